"""A few model-written, model-labelled documents: enough to see that training runs, no more."""

import re
from pathlib import Path

from tfmd.corpora.open_corpora import SPLITS, Splits
from tfmd.document import Document
from tfmd.formats.corpora.builder import DocumentBuilder
from tfmd.formats.source import Source

SAMPLE_NAME = "the model-labelled smoke-test sample"
_ITEM = re.compile(r"\[(?P<entity>\d+)|(?P<end>\])|[^\s\[\]]+")


def read_sample() -> Splits:
    path = Path(__file__).with_name("sample.txt")
    source = Source(path.name, path.read_text("utf-8"), strict=True)
    splits: Splits = {split: [] for split in SPLITS}
    for block in source.text.split("\n\n"):
        if not block.startswith("#"):
            key, *lines = block.strip().split("\n")
            splits[key.partition("/")[0]].append(_read_document(source, f"sample/{key}", lines))
    return splits


def _read_document(source: Source, key: str, sentences: list[str]) -> Document:
    builder = DocumentBuilder(source, key)
    for sentence in sentences:
        unclosed = []
        for item in _ITEM.finditer(sentence):
            if item["entity"]:
                unclosed.append((builder.token_count, item["entity"]))
            elif item["end"]:
                start, entity = unclosed.pop()
                builder.add_mention(start, builder.token_count - 1, entity=entity)
            else:
                builder.add_token(item[0])
        builder.end_sentence()
    return builder.finish()
