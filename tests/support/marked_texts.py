"""Makes a linked document from a marked text, so that a test needs no model.

`{Ada|ada}` is a mention of the entity `ada`, and `{the mill|mill place}` has a type.
`<<words|ada tom>>` is what `ada` says to `tom`, and `-` is nobody.
"""

import re
from dataclasses import replace

from tfmd.document import Mention
from tfmd.document.offsets import place_spans
from tfmd.document.voices import Speech, Voices
from tfmd.formats.texts.text import from_text
from tfmd.languages.english.agreement import PRONOUN_CLASSES

_MARK = re.compile(r"(\{|<<)|\|([^|{}<>]*)(\}|>>)|(.)", re.DOTALL)


def linked(marked, key="text", narrator=None):
    text, opened, closed = "", [], []
    for opening, about, closing, character in _MARK.findall(marked):
        text += character
        if opening:
            opened.append(len(text))
        elif closing:
            closed.append((closing, (opened.pop(), len(text)), about.split()))
    document, spans = place_spans(from_text(text, key), [place for _, place, _ in closed])
    tokens, mentions, clusters, said = document.tokens, [], {}, []
    for (closing, _, about), span in zip(closed, spans, strict=True):
        if closing == ">>":
            said.append((span, about))
            continue
        score = float(about.pop()) if about[-1][0].isdigit() else 1.0
        extra = _head_and_kind(tokens, *span) | {"link_score": score}
        mentions.append(Mention(*span, label=[*about, "person"][1], extra=extra))
        clusters.setdefault(about[0], []).append(span)
    first = {name: min(cluster) for name, cluster in clusters.items()}
    speeches = [Speech(*span, *map(first.get, about), 0.8) for span, about in said]
    voices = Voices(speeches, first.get(narrator))
    chains = sorted(sorted(cluster) for cluster in clusters.values())
    return replace(document.with_mentions(mentions), clusters=chains, voices=voices)


def _head_and_kind(tokens, start, end):
    if start == end and tokens[start].lower() in PRONOUN_CLASSES:
        return {"head": start, "kind": "pronoun"}
    places = range(start, end + 1)
    capitals = [n for n in places if tokens[n][0].isupper() and tokens[n] not in ("The", "A")]
    if capitals and tokens[end] in (tokens[capitals[-1]], "'s", "’s"):
        return {"head": capitals[0], "kind": "name"}
    return {"head": end, "kind": "nominal"}


def chains(document):
    """Each entity's name, with the words of its mentions."""
    return {e.name: [mention.text for mention in e.mentions] for e in document.entities}
