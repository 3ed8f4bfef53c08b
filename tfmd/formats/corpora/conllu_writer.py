"""Writes CorefUD CoNLL-U. A document that was read from it keeps all but its entities."""

import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import quote

from tfmd.document import Document, Mention
from tfmd.document.offsets import token_places
from tfmd.formats.corpora.brackets import bracketed, brackets
from tfmd.formats.corpora.conllu import COMMENT, NEWDOC, NODE_ID
from tfmd.formats.fields import SENTENCE_IDS
from tfmd.formats.sink import Sink
from tfmd.formats.source import split_columns
from tfmd.formats.texts.text import LONE_SURROGATE

_FIELDS = "eid-etype-head-other"
_RESERVED = re.compile(r"[-%()|=,\[\]\s\x00]")
_LINKS = ("Bridge=", "SplitAnte=", "Split=")


def write(documents: Iterable[Document], sink: Sink) -> None:
    entities = sentences = 0  # ids are unique in a file
    declared = ""
    for position, document in enumerate(documents):
        original = document.original_in("conllu")
        if original:
            lines, token_lines = list(original.lines), original.token_lines
        else:
            lines, token_lines = _new_lines(document, sentences, sink)
        sentences += sum(map(bool, document.sentences))
        fields = original.entity_fields if original else ""
        if not (document.is_as_read and original and document.mentions):
            entities += _set_entities(document, lines, token_lines, entities, sink)
            fields = _FIELDS
        keys = [found["key"] if (found := COMMENT.fullmatch(line)) else "" for line in lines]
        header = f"# global.Entity = {fields}"
        lines = [header if k == "global.Entity" else x for k, x in zip(keys, lines, strict=True)]
        newdoc = next((n for n, key in enumerate(keys) if key in NEWDOC), -1)
        if "global.Entity" not in keys and (fields != declared or not original):
            lines.insert(newdoc + 1, header)
        if position and newdoc < 0:
            lines.insert(0, _newdoc(document, sink))
        declared = fields
        sink.write_lines("\n".join(lines).strip("\n"), "")


def _newdoc(document: Document, sink: Sink) -> str:
    return f"# newdoc id = {sink.cell(document.doc_key, 'document keys')}"


def _sentence_ids(document: Document) -> list[str | None]:
    """The CorefUD scorer refuses a file whose ids are not the key's."""
    ids = document.extra.get(SENTENCE_IDS)
    if not isinstance(ids, list) or len(ids) != len(document.sentences):
        return [None] * len(document.sentences)
    return [n if isinstance(n, str) and not LONE_SURROGATE.search(n) else None for n in ids]


def _form(word: str, sink: Sink, kind: str = "tokens") -> str:
    """CoNLL-U allows a space inside a word, as in `10 000`."""
    parts = word.split(" ")
    return (
        " ".join(sink.cell(part, kind) for part in parts) if all(parts) else sink.cell(word, kind)
    )


def _new_lines(document: Document, number: int, sink: Sink) -> tuple[list[str], list[int]]:
    places = token_places(document) if document.text is not None else []
    glued = {index for index in range(len(places) - 1) if places[index][1] == places[index + 1][0]}
    lines, token_lines, speakers = [_newdoc(document, sink)], [], document.speakers
    starts, ids = document.sentence_starts, _sentence_ids(document)
    for sentence, offset, name in zip(document.sentences, starts, ids, strict=True):
        if not sentence:
            continue
        number += 1
        forms = {token: _form(word, sink) for token, word in enumerate(sentence, offset)}
        text = "".join(form + " " * (token not in glued) for token, form in forms.items())
        lines.append(f"# sent_id = {_form(name, sink, 'sentence ids') if name else number}")
        if speakers[offset] != "-":
            lines.append(f"# speaker = {sink.cell(speakers[offset], 'speakers')}")
        sink.lost["changes of speaker in a sentence"] += len({speakers[t] for t in forms}) > 1
        lines.append(f"# text = {text.rstrip()}")
        for token, form in forms.items():
            token_lines.append(len(lines))
            misc = "SpaceAfter=No" if token in glued else "_"
            lines.append("\t".join([str(token - offset + 1), form, *"_" * 7, misc]))
        lines.append("")
    return lines, token_lines


def _set_entities(
    document: Document, lines: list[str], token_lines: list[int], earlier: int, sink: Sink
) -> int:
    """Replace the entities in `lines`, and return how many numbers they took."""
    mentions = sink.within_sentences(document)
    numbered = bracketed(document, mentions, sink)
    sink.lost["second labels of one span"] += len(mentions) - len(numbered)
    nodes = {n: split_columns(line) for n, line in enumerate(lines) if NODE_ID.match(line.lstrip())}
    details = partial(_details, nodes, token_lines)
    marks = brackets(numbered, lambda number: f"e{earlier + number + 1}", details)
    entity_at = {
        token_lines[token]: "Entity=" + "".join(of_token) for token, of_token in marks.items()
    }
    for index, cells in nodes.items():
        misc = [] if cells[-1] == "_" else cells[-1].split("|")
        # These name the old entities, and the scorer refuses a name that is gone.
        sink.lost["bridging and split-antecedent links"] += sum(a.startswith(_LINKS) for a in misc)
        kept = [a for a in misc if not a.startswith(("Entity=", *_LINKS))]
        if index in entity_at:
            kept.insert(sum(attribute < "Entity" for attribute in kept), entity_at[index])
        if kept != misc:
            lines[index] = "\t".join([*cells[:-1], "|".join(kept) or "_"])
    return max((number for _, number in numbered), default=-1) + 1


def _details(nodes: dict[int, list[str]], token_lines: list[int], mention: Mention) -> str:
    """Its type, and its head: its own, else the first word that depends on none in it."""
    lines = range(token_lines[mention.start], token_lines[mention.end] + 1)
    words = [n for n in lines if n in nodes and "-" not in nodes[n][0]]
    if mention.head is None:
        inside = {nodes[n][0] for n in words} | {"_"}
        head = next((at for at, n in enumerate(words, 1) if nodes[n][6] not in inside), 1)
    else:
        head = words.index(token_lines[mention.head]) + 1
    label = _RESERVED.sub(lambda c: quote(c[0]).replace("-", "%2D"), mention.label or "")
    return f"-{label}-{head}"
