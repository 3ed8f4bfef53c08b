"""Fills the manual's tables from results/, and its Python reference from the docstrings.

Run it with `make docs`. It rewrites what stands between `<!-- made from NAME -->` and the next
`<!-- end -->`.
"""

import inspect
import pkgutil
import re
import runpy
import tomllib
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import tfmd

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "tfmd/pretrained/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
MADE = re.compile(r"(<!-- made from (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
PUBLIC = {
    "tfmd": (
        "load Detector Detector.__call__ Detector.pipe Detector.then load_singletons "
        "SingletonDetector SingletonDetector.__call__ SingletonDetector.pipe Stage Stage.pipe "
        "Stage.token_vectors "
        "Document Document.with_mentions Document.with_text Document.without_singletons Mention "
        "Entity Quotation Section to_pandas TfmdError "
        "Corrections Corrections.read Corrections.apply network_of Network Node Edge Passage "
        "entities_across SharedEntity Document.resolved Document.passages Resolved Replacement"
    ),
    "tfmd.formats": (
        "read_documents stream_documents documents_by_annotator parse_files write_documents "
        "output_format"
    ),
    "tfmd.features.rows": "make_rows",
    "tfmd.features.inputs": "Featurizer Featurizer.batch",
    "tfmd.spark": "with_mentions",
    "tfmd.cli": "main run_script",
    "tfmd.integrations.spacy": "make_component",
}
_computed = runpy.run_path(str(ROOT / "scripts" / "row_cells.py"))["computed"]
_OPENED_BY_A_FUNCTION = (tfmd.Detector, tfmd.SingletonDetector, tfmd.Stage, tfmd.TfmdError)


def updated(page: Path) -> str:
    def made(found: re.Match[str]) -> str:
        content = reference() if found[2] == "docstrings" else table(ROOT / found[2])
        return f"{found[1]}{content}\n{found[3]}"

    return MADE.sub(made, page.read_text("utf-8"))


def read_result(path: Path) -> dict[str, Any]:
    """Numbers keep the digits that they were written with."""
    return tomllib.loads(path.read_text("utf-8"), parse_float=Decimal)


def table(path: Path) -> str:
    result = read_result(path)
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in (result["columns"], *result["rows"])]
    lines.insert(1, "|" + "---|" * len(result["columns"]))
    if "commands" in result:
        commands = [f"`{command}`" for command in result["commands"]]
        how = f"with {commands[0]}." if len(commands) == 1 else "with these commands:"
        lines += ["", f"This was measured on {result['machine']}, {how}"]
        lines += ["", *(f"- {command}" for command in commands)] * (len(commands) > 1)
    return "\n".join(lines)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return " / ".join(map(_cell, value))
    if not isinstance(value, dict):
        return f"{value:,}".replace("-", "−")
    if "of" in value:
        return _cell(_computed(value))
    if "gain" in value:
        interval = " to ".join(map(_cell, value.get("interval", [])))
        return "+" * (value["gain"] > 0) + _cell(value["gain"]) + f" ({interval})" * bool(interval)
    rows = read_result(ROOT / "results" / f"{value['table']}.toml")["rows"]
    figure = rows[value["row"]][value["column"]]
    figure = _computed(figure) if isinstance(figure, dict) else figure
    figure = figure[value["part"]] if "part" in value else figure
    return _cell(figure.quantize(Decimal("0.1"), ROUND_HALF_UP))


def reference() -> str:
    sections = []
    for module, names in PUBLIC.items():
        sections.append(f"## `{module}`")
        for name in names.split():
            value = pkgutil.resolve_name(f"{module}:{name}")
            sections.append(f"### `{name}`")
            if value not in _OPENED_BY_A_FUNCTION:
                sections.append(f"`{name}({_parameters(value)})`")
            sections.append(inspect.cleandoc(value.__doc__))
    return "\n\n".join(sections)


def _parameters(function: Any) -> str:
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return str(inspect.Signature(bare))[1:-1].replace("<factory>", "...")


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(updated(page), "utf-8")
