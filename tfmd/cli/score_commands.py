"""`tfmd score` and `tfmd compare`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading
from tfmd.cli.printing import describe_difference, print_cautions, print_report, print_table
from tfmd.errors import TfmdError, refuse_options
from tfmd.metrics.matching import MATCHES

if TYPE_CHECKING:
    from tfmd.workflows.scoring import Paired


def add_commands(commands: Any) -> None:
    parser = add_command(commands, score, shared.add_reading)
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("predicted", metavar="PREDICTED")
    _add_measuring(parser)
    parser.add_argument(
        "--singleton-probabilities", action="store_true", help="score those instead of the spans"
    )
    parser.add_argument("--html", metavar="PAGE", help="show hits, misses and false alarms")
    shared.add_force(parser)
    shared.add_scoring(parser)

    parser = add_command(commands, compare, shared.add_reading)
    for name in ("gold", "a", "b"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument(
        "--measure",
        help="f1 (the default), recall or precision; singleton_accuracy, singleton_f1; conll_f1 "
        "(the default with --coref), muc_f1, b_cubed_recall, lea_precision and so on",
    )
    parser.add_argument("--samples", type=int, default=10_000, metavar="N", help="default: 10000")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    _add_measuring(parser)
    shared.add_scoring(parser, breakdown=False)


def _add_measuring(parser: ArgumentParser) -> None:
    shared.add_input_format(parser)
    parser.add_argument("--coref", action="store_true", help="score the clusters")
    parser.add_argument(
        "--match", choices=MATCHES, help="when a mention counts as found; default: exact"
    )
    parser.add_argument(
        "--common", action="store_true", help="leave out the documents that a file lacks"
    )
    parser.add_argument("--labels", action="store_true", help="labels must be right too")
    parser.add_argument("--threshold", type=float, metavar="P", help="of a singleton; default: 0.5")


def score(options: Namespace) -> None:
    """Score one file's mentions against another's."""
    from tfmd.formats import write_documents
    from tfmd.formats.guard import protect_inputs
    from tfmd.metrics.report import coreference_report, matched_report, score_report, with_gold
    from tfmd.metrics.singletons import Judged, singleton_report

    probabilities = options.singleton_probabilities
    if probabilities:
        refuse_options(
            options, "labels no_singletons breakdown html coref", "to singleton probabilities"
        )
    else:
        refuse_options(options, "threshold", "without --singleton-probabilities")
    is_matched = options.match and not options.coref
    if is_matched:
        refuse_options(options, "singleton_probabilities labels breakdown html", "with --match")
    protect_inputs([options.gold, options.predicted], [options.html, "-"])
    paired = _paired(options, {"predicted": options.predicted}, probabilities, options.coref)
    pairs, singletons = paired.pairs["predicted"], not options.no_singletons
    if probabilities:
        report = singleton_report(Judged.of(pairs), _threshold(options))
    elif is_matched:
        report = matched_report(pairs, singletons, options.match)
    else:
        report = score_report(pairs, options.labels, singletons, options.breakdown)
    if options.coref:
        report |= coreference_report(pairs, singletons, options.match or "exact")
    if options.html:
        write_documents(with_gold(pairs, singletons), options.html, "html", force=options.force)
    print_report(report | {"documents": len(pairs), "left_out": paired.left_out}, options.json)


def compare(options: Namespace) -> None:
    """Test whether two systems' scores differ by more than chance."""
    from tfmd.formats.guard import protect_inputs
    from tfmd.metrics import significance
    from tfmd.metrics.measures import COREFERENCE_MEASURES, Options, find_measure
    from tfmd.metrics.report import basis, match_basis

    name = options.measure or ("conll_f1" if options.coref else "f1")
    measure, probabilities = find_measure(name), name.startswith("singleton_")
    refuse_options(options, "labels no_singletons" if probabilities else "threshold", f"to {name}")
    chains = name in COREFERENCE_MEASURES
    refuse_options(options, "labels" if chains else "coref match", f"to {name}")
    if name.startswith("span_"):
        refuse_options(options, "labels", f"to {name}")
    if options.samples < 1 or options.seed < 0:
        raise TfmdError("--samples must be 1 or more, and --seed 0 or more; mend that")
    chosen = Options(
        options.labels, not options.no_singletons, _threshold(options), options.match or "exact"
    )
    protect_inputs([options.gold, options.a, options.b], ["-"])
    paired = _paired(options, {"a": options.a, "b": options.b}, probabilities, chains)
    a, b = (measure.counts(pairs, chosen) for pairs in paired.pairs.values())
    if not len(a):
        raise TfmdError(f"{options.gold}: holds no documents; name the gold file")
    result = asdict(significance.compare(a, b, measure.score, options.samples, options.seed))
    result |= {} if probabilities else basis(paired.pairs["a"], chosen.singletons)
    if chains:  # of the two systems, report the one that lacks more heads
        said = [match_basis(p, chosen.singletons, chosen.match) for p in paired.pairs.values()]
        result |= max(said, key=lambda one: sum(one.get("without_heads", {}).values()))
    result["left_out"] = paired.left_out
    result["without_predictions"] = [
        side
        for side, pairs in paired.pairs.items()
        if not any(found.chains if chains else found.mentions for _, found in pairs)
    ]
    if options.json:
        print(json.dumps({"measure": name, **result}, allow_nan=False))
    else:
        rows = [[f"{s.upper()}: {getattr(options, s)}", f"{100 * result[s]:.2f}"] for s in "ab"]
        print_table([["", name], *rows])
        print(f"\nA - B: {describe_difference(result)}")
        print(f"Documents: {result['documents']:,}. Samples: {result['samples']:,}.")
    print_cautions(result, options.json)


def _threshold(options: Namespace) -> float:
    threshold = 0.5 if options.threshold is None else float(options.threshold)
    if not 0 <= threshold <= 1:
        raise TfmdError(f"the threshold cannot be {threshold}; make it from 0 to 1")
    return threshold


def _paired(
    options: Namespace, systems: dict[str, str], probabilities: bool, chains: bool
) -> "Paired":
    from tfmd.formats import read_documents
    from tfmd.workflows.scoring import Scored, pair_files

    read = partial(read_documents, format=options.input_format, **reading(options))
    scored = Scored(options.labels, chains, probabilities)
    return pair_files(options.gold, systems, read, scored, options.common)
