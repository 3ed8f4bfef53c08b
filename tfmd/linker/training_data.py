"""The documents that a linker learns from, with its detector's mentions and token vectors."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tfmd.corpora.reading import Corpus, leaving_out, read_corpus
from tfmd.detection.candidates import SpanScoring
from tfmd.detection.decoding import Selection, decode
from tfmd.detection.distillation.label_folder import LabelFolder
from tfmd.detection.distillation.unlabelled import UnlabelledText
from tfmd.detection.links.taught import TaughtLinks
from tfmd.document import Document, Mention
from tfmd.errors import TfmdError
from tfmd.features.projection import Projection
from tfmd.formats.corpora.trees import with_tree_heads
from tfmd.io.progress import progress_bar
from tfmd.io.storage import value_digest
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.settings import LinkerSettings
from tfmd.linker.tokens import Tokens
from tfmd.models.identities import Provenance
from tfmd.nn.run_folder import TrainingRun
from tfmd.nn.settings import WORD_EMBEDDINGS
from tfmd.runtime.scoring import load_network, open_runner
from tfmd.runtime.stored import StoredModel, find_model
from tfmd.settings.tasks import MENTIONS

_MOST_WORDS, _FEWEST_USES = 500, 10


@dataclass(frozen=True)
class Detected:
    gold: Document
    predicted: Document
    tokens: Tokens


@dataclass(frozen=True)
class LinkCorpus:
    corpus: Corpus
    is_partial: bool = False
    """Whether it says nothing about the mentions that it does not mark."""
    links: list[TaughtLinks] | None = None
    """For each document, if a teacher labelled it."""


def read_corpora(run: TrainingRun) -> tuple[list[LinkCorpus], list[LinkCorpus]]:
    """Those for training, and those for choosing the best epoch."""
    settings: LinkerSettings = run.experiment.settings

    def more(key: str) -> list[Corpus]:
        how = {"encoding": run.encoding, "language": settings.language}
        return [read_corpus(path, key, **how) for path in getattr(settings, key)]

    def prepared(corpus: Corpus, is_partial: bool = False) -> LinkCorpus:
        corpus.require_chains()
        headed = replace(corpus, documents=list(map(with_tree_heads, corpus.documents)))
        return LinkCorpus(headed, is_partial)

    whole, partial = [run.corpus, *more("more_train_paths")], more("partial_paths")
    dev = [*run.splits[1:], *more("more_eval_paths")]
    kept = leaving_out([*whole, *partial, *dev], settings.left_out_documents)
    count = len(whole) + len(partial)
    training = [prepared(corpus, n >= len(whole)) for n, corpus in enumerate(kept[:count])]
    if settings.unlabelled_paths:
        held_out = [document for corpus in dev for document in corpus.documents]
        training.append(_taught(settings, UnlabelledText(settings, held_out, run.encoding)))
    return training, list(map(prepared, kept[count:]))


def _taught(settings: LinkerSettings, text: UnlabelledText) -> LinkCorpus:
    labels = LabelFolder(Path(settings.teacher).expanduser())
    labels.require_links()
    documents, links = [], []
    for path, document in text:
        sentences, _, own = labels.require(path, document)
        if sentences != document.sentences:
            document = Document(document.doc_key, sentences)
        members = defaultdict(list)
        for start, end, entity in np.unique(own[:, :3], axis=0).tolist():
            members[entity].append((start, end))
        mentions = [Mention(*span) for spans in members.values() for span in spans]
        documents.append(replace(document, clusters=list(members.values())).with_mentions(mentions))
        links.append(own)
    words = sum(document.token_count for document in documents)
    digest = value_digest([labels.teacher.linker, [document.sentences for document in documents]])
    name = f"{words:,} words that {labels.teacher.name} labelled"
    return LinkCorpus(Corpus(labels.folder, documents, Provenance(name, digest)), links=links)


def common_words(documents: Sequence[Document]) -> list[str]:
    """By the number of documents that use them, so that no one's name is among them."""
    uses = Counter(word for d in documents for word in sorted({t.lower() for t in d.tokens}))
    return [word for word, count in uses.most_common(_MOST_WORDS) if count >= _FEWEST_USES]


def fit_lexicon(settings: LinkerSettings) -> Lexicon:
    if not settings.word_model:
        return Lexicon.empty()
    model = find_model(settings.word_model).require(MENTIONS)
    if not model.description.wordpieces:
        raise TfmdError(f"{settings.word_model}: is no BERT; set word_model to one, or to nothing")
    embeddings = load_network(model).named_weights()[WORD_EMBEDDINGS].numpy()
    return Lexicon.fit(model.description.wordpieces.pieces, embeddings, settings.word_size)


def detect(
    detector: StoredModel,
    corpus: Corpus,
    projection: Projection,
    words: list[str],
    lexicon: Lexicon,
) -> list[Detected]:
    selection = Selection.choose(detector.description.settings, "high_f1")
    scoring = SpanScoring(open_runner(detector), selection.floor, [projection])
    total, labels = sum(d.token_count for d in corpus.documents), detector.description.labels
    with progress_bar(desc="Finding mentions", total=total, unit=" words", delay=3) as bar:
        return [
            Detected(
                gold,
                decode(gold, spans, selection, labels),
                Tokens.of(gold.tokens, spans.token_vectors[0], words, lexicon),
            )
            for gold, spans in scoring.in_parts(corpus.documents, bar.update)
        ]
