"""The spaCy component `tfmd`. spaCy imports this for every pipeline, so it imports little."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token

import tfmd
from tfmd.settings.tasks import CHAINS, RESOLVERS, SINGLETONS

_CHAIN_PREFIX = "coref_clusters_"
_QUOTATIONS = "quotations"
_DEFAULTS = {
    **dict.fromkeys(("model", "mode", "ratio", "threshold", "drop_singletons", "threads")),
    "types": None,
    "narrator": None,
    "corrections": None,
    "spans_key": "mentions",
    "singletons": False,
    "chains": False,
}


class MentionComponent:
    """Fills a span group, with the scores in its `attrs["scores"]`, as `spancat` has them.

    Chains go into `coref_clusters_1` and so on, as spaCy's own `coref` puts them.
    """

    def __init__(self, detector: "tfmd.Detector", spans_key: str) -> None:
        self.detector = detector
        self.spans_key = spans_key
        self._tasks = {stage.model.task for stage in detector.stages if hasattr(stage, "model")}

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """The detector makes its own batches."""
        ahead, behind = tee((doc, _sentences(doc, self.detector.language)) for doc in docs)
        texts = (_document(doc, sentences) for doc, sentences in ahead)
        for found, (doc, sentences) in zip(self.detector.pipe(texts), behind, strict=True):
            places = [token.i for sentence in sentences for token in sentence]
            spans = {
                m.span: Span(doc, places[m.start], places[m.end] + 1, m.label or "")
                for m in found.mentions
            }
            attrs: dict[str, list[Any]] = {"scores": [mention.score for mention in found.mentions]}
            if SINGLETONS in self._tasks:
                attrs["singleton_probabilities"] = [m.singleton_probability for m in found.mentions]
            if CHAINS in self._tasks:
                attrs["heads"] = [places[m.head or 0] for m in found.mentions]
                attrs["kinds"] = [m.kind for m in found.mentions]
            doc.spans[self.spans_key] = SpanGroup(
                doc, name=self.spans_key, attrs=attrs, spans=spans.values()
            )
            if self._tasks & {CHAINS, *RESOLVERS}:
                for stale in [key for key in doc.spans if key.startswith(_CHAIN_PREFIX)]:
                    del doc.spans[stale]
            groups = {}
            for number, chain in enumerate(sorted(found.chains, key=min), 1):
                doc.spans[f"{_CHAIN_PREFIX}{number}"] = [spans[span] for span in chain]
                groups[min(chain)] = f"{_CHAIN_PREFIX}{number}"
            if CHAINS in self._tasks:
                doc.spans[_QUOTATIONS] = _quotations(doc, found, places, groups)
            yield doc


@Language.factory("tfmd", default_config=_DEFAULTS, assigns=["doc.spans"])
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    mode: str | None,
    ratio: float | None,
    threshold: float | None,
    spans_key: str,
    singletons: bool | str = False,
    drop_singletons: float | None = None,
    threads: int | None = None,
    types: list[str] | None = None,
    chains: bool | str = False,
    narrator: str | None = None,
    corrections: str | None = None,
) -> MentionComponent:
    """spaCy calls this for `nlp.add_pipe("tfmd")`. The arguments are the keys of the config."""
    detector = tfmd.load(
        model,
        mode=mode,
        ratio=ratio,
        threshold=threshold,
        singletons=singletons,
        drop_singletons=drop_singletons,
        threads=threads,
        types=types,
        chains=chains,
        narrator=narrator,
        corrections=corrections,
    )
    return MentionComponent(detector, spans_key)


def _document(doc: Doc, sentences: list[list[Token]]) -> "tfmd.Document":
    """With its text, whose paragraphs tell one speaker's turn from the next."""
    words = [[token.text for token in sentence] for sentence in sentences]
    starts = [token.idx for sentence in sentences for token in sentence]
    return tfmd.Document("text", words, text=doc.text, token_starts=starts)


def _quotations(
    doc: Doc, found: "tfmd.Document", places: list[int], groups: dict[Any, str]
) -> SpanGroup:
    """`groups` names each chain's span group, by its first span."""
    quotations = found.quotations
    attrs: dict[str, list[Any]] = {
        "speakers": [q.speaker_name for q in quotations],
        "addressees": [q.addressee and q.addressee.name for q in quotations],
        "speaker_chains": [
            q.speaker and groups.get(min(m.span for m in q.speaker.mentions)) for q in quotations
        ],
        "scores": [q.score for q in quotations],
    }
    spans = [Span(doc, places[q.start], places[q.end] + 1) for q in quotations]
    return SpanGroup(doc, name=_QUOTATIONS, attrs=attrs, spans=spans)


def _sentences(doc: Doc, language: str) -> list[list[Token]]:
    """spaCy's tokens without the white space, in its sentences if it has them and else in ours."""
    if doc.has_annotation("SENT_START"):
        starts = [sentence.start_char for sentence in doc.sents]
    else:
        from tfmd.languages.segmentation import segment

        starts = [tokens[0][0] for tokens in segment(doc.text, language=language)]
    words = (token for token in doc if not token.is_space)
    return [list(group) for _, group in groupby(words, lambda t: bisect_right(starts, t.idx))]
