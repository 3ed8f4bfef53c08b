"""`tfmd setup` and `tfmd cache`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading
from tfmd.cli.printing import print_table
from tfmd.errors import TfmdError


def add_commands(commands: Any) -> None:
    parser = add_command(commands, setup)
    for flag, text in {
        "--corpora": "copies of the open corpora, and unlabelled text in its folder text",
        "--ontonotes": "the CoNLL-2012 *_gold_conll files, in train, development and test",
        "--arrau": "the CRAC 2018 *.CONLL files, in train, dev and test",
    }.items():
        parser.add_argument(flag, type=Path, metavar="DIR", help=text)
    parser.add_argument("--elmo", metavar="SOURCE", help="a TF-Hub handle or a module's folder")
    parser.add_argument("--bert", metavar="SOURCE", help="a name or folder, to stand in for ELMo")
    parser.add_argument("--glove", metavar="FILE", help="word vectors in GloVe's format, or none")

    parser = add_command(commands, cache, shared.add_reading, shared.add_threads)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "-o", "--output", type=Path, default="elmo_cache.hdf5", help="default: %(default)s"
    )
    parser.add_argument(
        "--embedder",
        default="auto",
        metavar="SOURCE",
        help="elmo, bert, a handle, a name or a folder; default: what the set-up chose",
    )


def setup(options: Namespace) -> None:
    """Prepare data/ with the best corpora and embeddings that can be had."""
    from tfmd.workflows.setup import TEXT, choose_embeddings, prepare_corpora

    chosen = prepare_corpora(options.corpora, options.ontonotes, options.arrau)
    rows = [[f"*_{name}", corpus or "not available"] for name, corpus in chosen.items()]
    rows.append(["unlabelled text", str(TEXT) if TEXT.exists() else "not available"])
    try:
        choices = choose_embeddings(options.elmo, options.bert, options.glove)
        rows.append(["contextual embeddings", str(choices.embedder)])
        rows.append(["word vectors", str(choices.word_vectors or "not available")])
    finally:
        print_table(rows, text_columns=2)


def cache(options: Namespace) -> None:
    """Store the contextual embeddings of documents in dali-md's HDF5 layout."""
    from tfmd.formats import read_documents
    from tfmd.formats.guard import protect_inputs
    from tfmd.runtime.caching import CachedFeatures, choose_embedder

    if options.embedder == "none":
        raise TfmdError("--embedder none has nothing to cache; choose elmo or bert")
    protect_inputs(options.files, [options.output])
    documents = [d for path in options.files for d in read_documents(path, **reading(options))]
    embedder = choose_embedder(options.embedder, options.output, documents)
    features = CachedFeatures(options.output, embedder, options.embedder)
    added = features.fill(documents)
    print(f"{features.cache.path}: {len(documents)} documents, {added} newly computed; {embedder}")
