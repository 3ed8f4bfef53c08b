"""Fills the manual's tables from results/, and its Python reference from the docstrings.

Run it with `make docs`. It rewrites what stands between `<!-- made from NAME -->` and the next
`<!-- end -->`. NAME is a file in results/, `docstrings`, or `reproduce:TABLE`.
"""

import inspect
import pkgutil
import re
import tomllib
from contextlib import chdir
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tfmd
from tfmd.workflows.reproduce.cells import Cells, cells_of
from tfmd.workflows.reproduce.reproduction import Reproduction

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
_OPENED_BY_A_FUNCTION = (tfmd.Detector, tfmd.SingletonDetector, tfmd.Stage, tfmd.TfmdError)


def updated(page: Path) -> str:
    def made(found: re.Match[str]) -> str:
        if found[2] == "docstrings":
            content = reference()
        elif found[2].startswith("reproduce:"):
            content = stored_table(found[2].removeprefix("reproduce:"))
        else:
            content = table(ROOT / found[2])
        return f"{found[1]}{content}\n{found[3]}"

    return MADE.sub(made, page.read_text("utf-8"))


def read_result(path: Path) -> dict[str, Any]:
    """Numbers keep the digits that they were written with."""
    return tomllib.loads(path.read_text("utf-8"), parse_float=Decimal)


def table(path: Path) -> str:
    result = read_result(path)
    lines = _markdown(result["columns"], result["rows"])
    if "commands" in result:
        commands = [f"`{command}`" for command in result["commands"]]
        how = f"with {commands[0]}." if len(commands) == 1 else "with these commands:"
        lines += ["", f"This was measured on {result['machine']}, {how}"]
        lines += ["", *(f"- {command}" for command in commands)] * (len(commands) > 1)
    return "\n".join(lines)


def _markdown(columns: list[str], rows: list[list[Any]]) -> list[str]:
    head, *body = (f"| {' | '.join(map(_cell, row))} |" for row in (columns, *rows))
    return [head, "|" + "---|" * len(columns), *body]


@cache
def stored_cells(name: str) -> list[Cells]:
    """What `tfmd reproduce NAME --stored` prints where no corpus has been set up."""
    with TemporaryDirectory() as empty, chdir(empty):
        return cells_of(name, Reproduction(ROOT / "results" / "rows", make=False).table(name))


def stored_table(name: str) -> str:
    rows = stored_cells(name)
    text = "\n".join(_markdown(list(rows[0]), [list(row.values()) for row in rows]))
    settings_and_names = r"\w+=\[.*?\]|\w+=[^\s|]+|\w+_\w+"
    return re.sub(settings_and_names, r"`\g<0>`", re.sub(r"(?<=[ (])-(?=\d)", "−", text))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return " / ".join(map(_cell, value))
    if not isinstance(value, dict):
        return f"{value:,}".replace("-", "−")
    if "gain" in value:
        interval = " to ".join(map(_cell, value.get("interval", [])))
        return "+" * (value["gain"] > 0) + _cell(value["gain"]) + f" ({interval})" * bool(interval)
    if "reproduce" in value:
        cells = {row["Row"]: row for row in stored_cells(value["reproduce"])}[value["row"]]
        figure: Any = [Decimal(part) for part in cells[value["column"]].split(" / ")]
    else:
        rows = read_result(ROOT / "results" / f"{value['table']}.toml")["rows"]
        figure = rows[value["row"]][value["column"]]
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
