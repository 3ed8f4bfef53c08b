"""Writes CorefUD CoNLL-U. A document that was read from it keeps all but its entities."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from urllib.parse import quote

from tfmd.document import Document, Mention, Span
from tfmd.document.mention import one_per_span
from tfmd.document.offsets import token_places
from tfmd.formats.corpora.brackets import bracketed, brackets
from tfmd.formats.corpora.conllu import BRACKET, COMMENT, NEWDOC, NODE_ID, OWN_LABEL
from tfmd.formats.fields import SENTENCE_IDS
from tfmd.formats.sink import Sink, UniqueNames
from tfmd.formats.source import split_columns
from tfmd.formats.texts.text import LONE_SURROGATE

_FIELDS = "eid-etype-head-other"
_RESERVED = re.compile(r"[-%()|=,\[\]\s\x00]")
_LINKS = ("Bridge=", "SplitAnte=", "Split=", "Bridging")
_OF_ENTITIES = (
    "Entity=",
    "coref_chains=",
    "ClusterId",
    "ClusterType",
    "MentionSpan",
    "MentionMisc",
)
_WITH_IDS = re.compile(
    r"(?<=[\s|])(?P<name>Entity|Bridge|SplitAnte|Split)=(?P<value>[^|\t]+)(?=[^\t]*\s*$)"
)
_SYNONYMS = {"GRP": "eid", "entity": "etype", "type": "etype"}


def write(documents: Iterable[Document], sink: Sink) -> None:
    """The first document's fields are the whole file's."""
    entities = sentences = 0
    declared, ids = "", _Ids(sink)
    for position, document in enumerate(documents):
        original = document.original_in("conllu")
        if original:
            lines, token_lines = list(original.lines), original.token_lines
        else:
            lines, token_lines = _new_lines(document, sentences, sink)
        sentences += sum(map(bool, document.sentences))
        file = owner = original.file if original else position
        fields = original.entity_fields if original and document.is_as_read else ""
        if not fields:
            entities += _set_entities(document, lines, token_lines, entities, sink)
        if not fields or "GRP" in fields:  # its ids hold only within the document
            owner = position
        fields = fields or _FIELDS
        declared = declared or fields
        rename = partial(ids.take, "entity", owner) if "GRP" not in declared else str
        refit = partial(_refitted, fields.split("-"), declared.split("-"), rename, sink)
        keys = [found["key"] if (found := COMMENT.fullmatch(line)) else "" for line in lines]
        newdoc = next((n for n, key in enumerate(keys) if key in NEWDOC), -1)
        if "global.Entity" not in keys and not (position and original):
            lines.insert(newdoc + 1, "# global.Entity")
        if position and newdoc < 0:
            lines.insert(0, _newdoc(document, sink))
        for n, line in enumerate(lines):
            if not (comment := COMMENT.fullmatch(line)):
                lines[n] = _WITH_IDS.sub(refit, line)
            elif comment["key"] == "global.Entity":
                lines[n] = f"# global.Entity = {declared}"
            elif comment["key"] in ("sent_id", "newdoc id") and (name := comment["value"]):
                lines[n] = ids.take(comment["key"], file, name).join(line.rsplit(name, 1))
        sink.write_lines("\n".join(lines).strip("\n"), "")


class _Ids:
    """Renames an id that another owner has used. In CorefUD, one id would make them one entity."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._given: dict[tuple[str, object, str], str] = {}
        self._names: dict[str, UniqueNames] = defaultdict(lambda: UniqueNames("_", str))

    def take(self, kind: str, owner: object, name: str) -> str:
        if (kind, owner, name) not in self._given:
            self._given[kind, owner, name] = unique = self._names[kind].take(name)
            self._sink.lost["ids that were taken (now renamed)"] += unique != name
        return self._given[kind, owner, name]


def _refitted(
    own: list[str],
    wanted: list[str],
    rename: Callable[[str], str],
    sink: Sink,
    found: re.Match[str],
) -> str:
    """An attribute that names entities, with their ids and fields as the whole file has them."""
    own, wanted = ([_SYNONYMS.get(field, field) for field in fields] for fields in (own, wanted))

    def bracket(old: re.Match[str]) -> str:
        values = (old["opens"] or old["closes"]).split("-", len(own) - 1)
        named = dict(zip(own if values[1:] else ["eid"], values, strict=False))
        name, mark, part = named.get("eid", values[0]).partition("[")
        named["eid"] = rename(name) + mark + part
        if own == wanted and rename(name) == name:
            return old[0]
        if old["closes"]:
            return named["eid"] + ")"
        others = [f"{k}:{v.replace(',', '%2C')}" for k, v in named.items() if v and k not in wanted]
        sink.lost["fields that the first document's header lacks"] += len(others) * (
            "other" not in wanted
        )
        named["other"] = ",".join(filter(None, [named.get("other"), *others]))
        values = [named.get(field, "1" if field == "head" else "") for field in wanted]
        return f"({'-'.join(values).rstrip('-')}{old['closed'] or ''}"

    if found["name"] == "Entity":
        return "Entity=" + BRACKET.sub(bracket, found["value"])
    return re.sub(r"(?<=[=,<])[^,<:]+", lambda entity: rename(entity[0]), found[0])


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
    numbers, labels = document.entity_numbers(), defaultdict[int, Counter[str]](Counter)
    for mention in (mention for mention in one_per_span(document.mentions) if mention.label):
        labels[numbers[mention.span]][mention.label or ""] += 1
    types = {
        span: max(labels[n], key=labels[n].__getitem__, default="") for span, n in numbers.items()
    }
    details = partial(_details, nodes, token_lines, types)
    marks = brackets(numbered, lambda number: f"e{earlier + number + 1}", details)
    entity_at = {
        token_lines[token]: "Entity=" + "".join(of_token) for token, of_token in marks.items()
    }
    for index, cells in nodes.items():
        misc = [] if cells[-1] == "_" else cells[-1].split("|")
        # These name the old entities, and the scorer refuses a name that is gone.
        sink.lost["bridging and split-antecedent links"] += sum(a.startswith(_LINKS) for a in misc)
        kept = [a for a in misc if not a.startswith(_OF_ENTITIES + _LINKS)]
        if index in entity_at:
            kept.insert(sum(attribute < "Entity" for attribute in kept), entity_at[index])
        if kept != misc:
            lines[index] = "\t".join([*cells[:-1], "|".join(kept) or "_"])
    return max((number for _, number in numbered), default=-1) + 1


def _details(
    nodes: dict[int, list[str]], token_lines: list[int], types: dict[Span, str], mention: Mention
) -> str:
    """Its entity's type, and its head: its own, else the first word that depends on none in it."""
    lines = range(token_lines[mention.start], token_lines[mention.end] + 1)
    words = [n for n in lines if n in nodes and "-" not in nodes[n][0]]
    if mention.head is None:
        inside = {nodes[n][0] for n in words} | {"_"}
        head = next((at for at, n in enumerate(words, 1) if nodes[n][6] not in inside), 1)
    else:
        head = words.index(token_lines[mention.head]) + 1
    kind, label = (
        _RESERVED.sub(lambda c: quote(c[0]).replace("-", "%2D"), name)
        for name in (types[mention.span], mention.label or "")
    )
    return f"-{kind}-{head}" + f"-{OWN_LABEL}:{label}" * (label != kind)
