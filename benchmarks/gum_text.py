"""GUM's documents as raw text, beside their annotation."""

import re
from pathlib import Path

from tfmd.document import Document
from tfmd.formats import read_documents

Paragraphs = list[tuple[list[str], Document]]


def read_paragraphs(folder: Path, split: str) -> Paragraphs:
    """`folder` is GUM as published. Paragraphs come from its `# text` and `# newpar` lines."""
    listed = (folder / "splits.md").read_text("utf-8").split(f"## {split}\n")[1].split("## ")[0]
    documents = []
    for name in re.findall(r"GUM_(?!reddit)\w+", listed):
        path = folder / "dep" / f"{name}.conllu"
        parts = path.read_text("utf-8").split("# newpar\n")
        paragraphs = (" ".join(re.findall(r"(?m)^# text = (.*)", part)) for part in parts)
        documents.append((list(filter(None, paragraphs)), read_documents(path)[0]))
    return documents
