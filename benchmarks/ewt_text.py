"""The English Web Treebank's documents as raw text, beside their sentences and tokens."""

import re
from pathlib import Path

from gum_text import Paragraphs, paragraphs_of

from tfmd.formats import read_documents
from tfmd.io.textfile import decode


def read_paragraphs(folder: Path, split: str) -> Paragraphs:
    """`folder` holds UD_English-EWT's CoNLL-U files, which may be gzipped."""
    (path,) = folder.glob(f"*{split}.conllu*")
    parts = re.split(r"(?m)^# newdoc.*", decode(path.read_bytes(), str(path)))[1:]
    return list(zip(map(paragraphs_of, parts), read_documents(path), strict=True))
