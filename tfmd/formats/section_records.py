"""The key `sections` of a jsonlines record, and the `chapter` or `page` of what lies in them."""

from dataclasses import asdict, fields
from typing import Any

from tfmd.document import Document, Section
from tfmd.document.section import KINDS
from tfmd.errors import TfmdError

KEY = "sections"
_TYPES = {field.name: field.type for field in fields(Section)}


def section_fields(document: Document) -> dict[str, Any]:
    return {KEY: list(map(asdict, document.sections))} if document.sections else {}


def number_field(section: Section | None) -> dict[str, int]:
    return {section.kind: section.number} if section else {}


def take_sections(document: Document) -> None:
    """From its other keys. A user's own key of that name holds something else, and stays there."""
    items = document.extra.get(KEY)
    if document.text is None or not isinstance(items, list) or not items:
        return
    if not all(isinstance(item, dict) and item.keys() == _TYPES.keys() for item in items):
        return
    reached = 0
    for place, item in enumerate(document.extra.pop(KEY), 1):
        is_typed = all(type(item[name]) is kind for name, kind in _TYPES.items())
        if not (is_typed and item["kind"] in KINDS) or not (
            reached <= item["start_char"] <= item["end_char"] <= len(document.text)
        ):
            raise TfmdError(f"section {place} does not fit the text; mend or remove '{KEY}'")
        document.sections.append(Section(**item))
        reached = item["end_char"]
