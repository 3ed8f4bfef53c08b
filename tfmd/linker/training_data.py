"""The documents that a linker learns from, with its detector's mentions and token vectors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfmd.corpora.reading import Corpus, read_corpus
from tfmd.detection.candidates import SpanScoring
from tfmd.detection.decoding import Selection, decode
from tfmd.document import Document
from tfmd.errors import TfmdError, suggest
from tfmd.features.projection import Projection
from tfmd.formats.corpora.trees import with_tree_heads
from tfmd.io.progress import progress_bar
from tfmd.linker.lexicon import Lexicon
from tfmd.linker.settings import LinkerSettings
from tfmd.linker.tokens import Tokens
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


def read_corpora(run: TrainingRun) -> tuple[list[Corpus], list[Corpus]]:
    """Those for training, and those for choosing the best epoch."""
    settings: LinkerSettings = run.experiment.settings

    def more(key: str) -> list[Corpus]:
        how = {"encoding": run.encoding, "language": settings.language}
        return [read_corpus(path, key, **how) for path in getattr(settings, key)]

    training, dev = (
        [run.corpus, *more("more_train_paths")],
        [*run.splits[1:], *more("more_eval_paths")],
    )
    keys = {document.doc_key for corpus in training for document in corpus.documents}
    for key in sorted(set(settings.left_out_documents) - keys):
        raise TfmdError(
            f"left_out_documents: no training document is '{key}'; {suggest(key, keys)}"
        )

    def prepared(corpus: Corpus) -> Corpus:
        kept = (d for d in corpus.documents if d.doc_key not in settings.left_out_documents)
        corpus = replace(corpus, documents=list(map(with_tree_heads, kept)))
        corpus.require_chains()
        return corpus

    return list(map(prepared, training)), list(map(prepared, dev))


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
