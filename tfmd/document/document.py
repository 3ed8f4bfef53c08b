"""The document that every reader, model and scorer shares."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

from tfmd.document.entities import Entity, entities_of
from tfmd.document.mention import Mention, Span
from tfmd.document.quotation import CUES, Quotation, quotations_of
from tfmd.document.resolving.passages import passages
from tfmd.document.resolving.replacing import MIN_SCORE, Replacer, Resolved
from tfmd.document.section import Section, section_at
from tfmd.document.voices import Voices
from tfmd.errors import LimitError, TfmdError
from tfmd.limits import MAX_NESTING


class InputClusters(list[list[Span]]):
    """Clusters that a detector only passed on. A stage that puts others in their place has none."""


@dataclass(frozen=True)
class Original:
    """A document's lines in a column format, so that writing it back changes only its mentions."""

    format: str
    lines: list[str]
    token_lines: list[int]
    """Which of the lines holds each token."""
    as_read: "Document"
    has_more: bool
    """Whether the lines hold annotation that a `Document` does not."""
    word_column: int = 1
    entity_fields: str = ""
    file: str = ""
    """Ids are unique within it."""


class TableRow(NamedTuple):
    """How a document stood in its table. `keys` gives the key in `extra` of each other column."""

    columns: tuple[str, ...]
    text_column: str
    keys: dict[str, str]


@dataclass
class Document:
    """A tokenised text with its mentions.

    - `doc_key` is its name.
    - `sentences` is a list of lists of tokens, and `tokens` is the same as one list.
    - `mentions` is a list of `Mention`, in reading order.
    - `clusters` holds a list of spans for each entity. `chains` holds those with several spans.
      A detector leaves them as they were in its input, and then `has_input_clusters` is true.
    - `entities` lists an `Entity` for each cluster, the most mentioned first. It is made anew each
      time that it is read. Without chains of its own, each mention is an entity.
    - `quotations` lists a `Quotation` for each stretch of speech that the linker found, and
      `narrator` is the `Entity` who tells the story, or `None`. They too are made anew each time.
    - `text` is what the tokens were cut from, if that is known. `token_starts` then gives the
      place of each token in it.
    - `sections` lists a `Section` for each chapter or page of the text, in order, if it has any.
    - `gold` holds the input's annotated mentions, if `mentions` are predictions.
    - `extra` holds any other keys of its JSON record.
    """

    doc_key: str
    sentences: list[list[str]]
    mentions: list[Mention] = field(default_factory=list)
    clusters: list[list[Span]] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    text: str | None = None
    token_starts: list[int] = field(default_factory=list, repr=False)
    gold: list[Mention] | None = field(default=None, compare=False, repr=False)
    original: Original | None = field(default=None, compare=False, repr=False)
    stage_vectors: dict[int, Any] | None = field(default=None, compare=False, repr=False)
    """Within a pipeline, the encoder's `[tokens, size]` by the `id` of each stage that asked."""
    voices: Voices | None = field(default=None, compare=False, repr=False)
    """It is `None` unless speech was looked for."""
    cells: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The values of `extra` as Arrow holds them, so that Parquet's columns keep their types."""
    sections: list[Section] = field(default_factory=list, repr=False)
    row: TableRow | None = field(default=None, compare=False, repr=False)
    unfiltered: "Document | None" = field(default=None, compare=False, repr=False)
    """It before a choice of types. Its entities keep the numbers that they had there."""

    @property
    def tokens(self) -> list[str]:
        return list(chain.from_iterable(self.sentences))

    @property
    def token_count(self) -> int:
        return sum(map(len, self.sentences))

    @property
    def sentence_starts(self) -> list[int]:
        """The document-level index of each sentence's first token."""
        return list(accumulate(map(len, self.sentences), initial=0))[:-1]

    @property
    def labels(self) -> set[str]:
        return {mention.label for mention in self.mentions if mention.label is not None}

    @property
    def speakers(self) -> list[str]:
        """Each token's speaker, or `-`."""
        given = self.extra.get("speakers")
        nested = given if isinstance(given, list) else []
        flat = [str(name) for names in nested if isinstance(names, list) for name in names]
        return flat if len(flat) == self.token_count else ["-"] * self.token_count

    def original_in(self, format: str) -> Original | None:
        """Its lines in that format, if it was read from such and still has their words."""
        original = self.original
        fits = (
            original and original.format == format and original.as_read.sentences == self.sentences
        )
        return original if fits else None

    @property
    def is_as_read(self) -> bool:
        """Whether its annotation is still that of its original lines."""
        before = self.original and (self.original.as_read.mentions, self.original.as_read.clusters)
        return before == (self.mentions, self.clusters)

    def with_mentions(self, mentions: Iterable[Mention]) -> "Document":
        """Return a copy with these mentions: in reading order, each once, and with their text."""
        distinct: dict[tuple[int, int, str], Mention] = {}
        for mention in mentions:
            distinct.setdefault((mention.start, mention.end, mention.label or ""), mention)
        _require_shallow(distinct, self.doc_key)
        tokens = self.tokens
        ordered = [self._located(distinct.pop(key), tokens) for key in sorted(distinct)]
        return replace(self, mentions=ordered)

    def _located(self, mention: Mention, tokens: list[str]) -> Mention:
        """The one place where tokens become characters."""
        start, end = mention.span
        if self.text is not None:
            first, stop = self.token_starts[start], self.token_starts[end] + len(tokens[end])
            text, section = self.text[first:stop], section_at(self.sections, first)
            return replace(mention, text=text, start_char=first, end_char=stop, section=section)
        return mention if mention.text else replace(mention, text=" ".join(tokens[start : end + 1]))

    def with_text(self) -> "Document":
        """Return the document with a `text`. If it had none, its sentences become the lines."""
        if self.text is not None:
            return self
        text = "\n".join(" ".join(sentence) for sentence in self.sentences if sentence)
        starts = list(accumulate((len(token) + 1 for token in self.tokens), initial=0))[:-1]
        return replace(self, text=text, token_starts=starts).with_mentions(self.mentions)

    @property
    def has_input_clusters(self) -> bool:
        """Whether `clusters` came with a detector's input, and so are no prediction."""
        return isinstance(self.clusters, InputClusters)

    def with_input_clusters(self) -> "Document":
        return replace(self, clusters=InputClusters(self.clusters)) if self.clusters else self

    @property
    def chains(self) -> list[list[Span]]:
        """The clusters of more than one span."""
        return [cluster for cluster in self.clusters if len(set(cluster)) > 1]

    @property
    def has_own_chains(self) -> bool:
        """After prediction, `clusters` are still the input's, and must not link what was found."""
        spans = {mention.span for mention in self.mentions}
        among_mentions = all(span in spans for cluster in self.clusters for span in cluster)
        return among_mentions and self.gold is None and not self.has_input_clusters

    def entity_numbers(self) -> dict[Span, int]:
        """Number the entities from 0, in reading order. A span is in its first cluster only."""
        clusters = list(enumerate(self.clusters if self.has_own_chains else []))
        cluster_of = {span: index for index, cluster in reversed(clusters) for span in cluster}
        numbers: dict[object, int] = defaultdict(count().__next__)
        own = {m.span: numbers[cluster_of.get(m.span, m.span)] for m in self.mentions}
        earlier = self.unfiltered.entity_numbers() if self.unfiltered else {}
        return {span: earlier[span] for span in own} if _group_alike(own, earlier) else own

    @property
    def entities(self) -> list[Entity]:
        voices = self.voices if self.has_own_chains else None
        return entities_of(self, self.mentions, self.entity_numbers(), voices)

    @property
    def quotations(self) -> list[Quotation]:
        speeches = self.voices.speeches if self.voices else []
        who = self._entities_at({span for s in speeches for span in (s.speaker, s.addressee)})
        return quotations_of(self, speeches, self.extra.get(CUES), who, self.sections)

    @property
    def narrator(self) -> Entity | None:
        span = self.voices.narrator if self.voices else None
        return self._entities_at({span}).get(span)

    def _entities_at(self, spans: set[Span | None]) -> dict[Span | None, Entity]:
        if not any(spans) or not self.has_own_chains:
            return {}
        numbers = self.entity_numbers()
        wanted = {span: numbers[span] for span in spans if span in numbers}
        ids = set(wanted.values())
        mentions = (mention for mention in self.mentions if numbers[mention.span] in ids)
        entities = {e.id: e for e in entities_of(self, mentions, numbers, self.voices)}
        return {span: entities[number] for span, number in wanted.items()}

    def resolved(self, min_score: float = MIN_SCORE) -> Resolved:
        """Return a `Resolved`: the text, with third-person pronouns replaced by what they mean.

        A pronoun stays if its replacement's score would be below `min_score`.
        """
        return self._replacer(min_score).whole()

    def passages(self, words: int = 200, min_score: float = MIN_SCORE) -> list[Resolved]:
        """Return a `Resolved` for each passage of up to so many words, with names in full."""
        return list(passages(self.with_text(), self._replacer(min_score), words, self.sections))

    def _replacer(self, min_score: float) -> Replacer:
        is_predicted = any(mention.score is not None for mention in self.mentions)
        if self.mentions and not (self.clusters and self.has_own_chains):
            raise TfmdError(f"{self.doc_key}: has no chains; load the model with chains=True")
        has_scores = any(mention.link_score is not None for mention in self.mentions)
        if min_score and self.chains and is_predicted and not has_scores:
            raise TfmdError(
                f"{self.doc_key}: its links have no scores; link it again by naming a detector "
                "with --model, or trust them all with --min-score 0 (in Python: min_score=0)"
            )
        document, speeches = self.with_text(), self.voices.speeches if self.voices else []
        return Replacer(document, document.entities, speeches, min_score)

    @property
    def linked_spans(self) -> set[Span]:
        return set(chain.from_iterable(self.chains))

    def without_singletons(self) -> "Document":
        """Return a copy with only the mentions that corefer with another."""
        linked = self.linked_spans
        mentions = [mention for mention in self.mentions if mention.span in linked]
        return replace(self, mentions=mentions, clusters=type(self.clusters)(self.chains))

    def clusters_among(self, spans: Container[Span]) -> list[list[Span]]:
        """What is left of the clusters without the other spans. The input's stay marked as such."""
        left = ([span for span in cluster if span in spans] for cluster in self.clusters)
        return type(self.clusters)(filter(None, left))

    def _repr_html_(self) -> str:
        """How a notebook shows it. The formats build on this module, so it is reached by name."""
        return str(import_module("tfmd.formats.page.html").frame(self))


def _group_alike(numbers: dict[Span, int], others: dict[Span, int]) -> bool:
    """Whether `others` has all these spans, and makes the same entities of them."""
    if not numbers.keys() <= others.keys():
        return False
    pairs = {(number, others[span]) for span, number in numbers.items()}
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def _require_shallow(spans: Collection[tuple[int, int, str]], doc_key: str) -> None:
    """Each mention holds its text, so deep nesting would take quadratic memory."""
    if len(spans) <= MAX_NESTING:
        return
    starts, ends = sorted(span[0] for span in spans), sorted(span[1] for span in spans)
    for start, end in zip(starts[MAX_NESTING:], ends, strict=False):
        if start <= end:
            raise LimitError(
                f"token {start} of '{doc_key}' is in more mentions than the limit of "
                f"{MAX_NESTING}; check its annotation"
            )
