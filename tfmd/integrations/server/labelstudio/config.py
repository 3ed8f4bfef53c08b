"""What a Label Studio project's labelling interface shows, and under which names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from defusedxml import DefusedXmlException, ElementTree

from tfmd.errors import LimitError, TfmdError, first_line
from tfmd.formats.tools.standoff import is_coreference

_MAX_CHARACTERS = 1_000_000
_VARIABLE = re.compile(r"\$([\w\[\].]*[\w\]])")
_UNNAMED = "$undefined$"  # the field of a task that was uploaded as a text file


@dataclass(frozen=True)
class TextField:
    """A `Text` tag, with the `Labels` tags that mark it."""

    name: str
    value: str
    controls: dict[str, str]
    """For each label, the name of its `Labels` tag."""
    hints: dict[str, str]
    """From the labels' `predicted_values` and the values behind their aliases."""
    relation: str | None
    """The project's name for coreference, if it has one."""

    def text_of(self, data: dict[str, Any], place: str) -> str | None:
        """The text as the annotator sees it, or `None` where the task has something else."""
        if whole := _VARIABLE.fullmatch(self.value):
            found = _look_up(data, whole[1], place)
            return found if isinstance(found, str) else None
        return _VARIABLE.sub(lambda name: str(_look_up(data, name[1], place) or ""), self.value)


def text_fields(config: str) -> list[TextField]:
    root = _parse(config)
    relations = (tag.get("value", "") for tag in _tags(root, "Relation"))
    relation = next((name for name in relations if name and is_coreference(name)), None)
    groups: dict[str, list[Any]] = {}
    for group in _tags(root, "Labels"):
        for name in _attribute(group, "toName").split(","):
            groups.setdefault(name.strip(), []).append(group)
    fields = []
    for text in _tags(root, "Text"):
        name, controls, hints = text.get("name", ""), dict[str, str](), dict[str, str]()
        for group in groups.pop(name, []):
            for tag in _tags(group, "Label"):
                if label := tag.get("alias") or tag.get("value"):
                    controls.setdefault(label, group.get("name", ""))
                    others = [tag.get("value", ""), *tag.get("predicted_values", "").split(",")]
                    hints |= {other.strip().casefold(): label for other in others}
        if controls and _attribute(text, "valueType").lower() == "url":
            raise TfmdError(
                f"the project reads '{name}' from an address, and tfmd fetches none; put the "
                'texts into the tasks, and remove valueType="url"'
            )
        if controls:
            fields.append(TextField(name, text.get("value", ""), controls, hints, relation))
    if not fields:
        raise TfmdError(
            "the project's labelling interface marks no text; give it a <Text> tag, and a "
            "<Labels> tag whose toName is that tag's name and which holds a <Label>"
        )
    return fields


def _parse(config: str) -> Any:
    if len(config) > _MAX_CHARACTERS:
        raise LimitError(
            f"the labelling interface is over the limit of {_MAX_CHARACTERS:,} characters; "
            "shorten it"
        )
    try:
        return ElementTree.fromstring(config.strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise TfmdError("the labelling interface has a DOCTYPE; remove that") from None
    except (ElementTree.ParseError, ValueError) as error:
        raise TfmdError(
            f"the labelling interface is no XML ({first_line(error)}); mend it in Label Studio"
        ) from None


def _tags(parent: Any, name: str) -> Iterator[Any]:
    """Label Studio ignores the case of tags and attributes."""
    return (tag for tag in parent.iter() if tag.tag.lower() == name.lower())


def _attribute(tag: Any, name: str) -> str:
    return next((value for key, value in tag.items() if key.lower() == name.lower()), "")


def _look_up(data: dict[str, Any], path: str, place: str) -> Any:
    if path in data or _UNNAMED in data:
        return data.get(path, data.get(_UNNAMED))
    value: Any = data
    try:
        for step in re.findall(r"\w+", path):
            value = value[int(step) if isinstance(value, list) else step]
    except (LookupError, TypeError, ValueError):
        raise TfmdError(
            f"{place}: its data lacks '{path}', which the labelling interface shows; add that"
        ) from None
    return value
