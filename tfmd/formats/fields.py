"""The user's own columns and keys, which travel in a document's `extra`."""

from collections.abc import Collection
from typing import Any

from tfmd.document import Document
from tfmd.document.quotation import CUES

SENTENCE_IDS = "sent_ids"
OF_CORPORA = ("speakers", SENTENCE_IDS)
"""The keys of `extra` that column formats read and write."""
OF_TOKENS = ("doc_key", "sentences", "clusters", "clusters_from_input", "mentions")
OF_A_RECORD = (*OF_TOKENS, "text", "token_starts")
"""The keys that a jsonlines record has for a document, without and with its text."""
SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations", "input_mentions")


def is_task(record: dict[str, Any]) -> bool:
    """Whether it has a key of an annotation tool's."""
    return any(key in record for key in ("_task_hash", "_input_hash", "relations", *SPAN_KEYS))


def users_fields(document: Document) -> dict[str, Any]:
    """Those of a Label Studio task, which has them under `data`, count too."""
    fields = {
        name: value
        for name, value in document.extra.items()
        if not (name in (*OF_CORPORA, CUES) and isinstance(value, list))
    }
    return fields.pop("data") | fields if isinstance(fields.get("data"), dict) else fields


def set_aside(fields: dict[str, Any], ours: Collection[str]) -> dict[str, Any]:
    """Rename the fields that have one of our names, as `input_NAME`."""
    renamed: dict[str, Any] = {}
    for name, value in fields.items():
        if name in ours:
            while name in fields or name in renamed:
                name = f"input_{name}"
        renamed[name] = value
    return renamed
