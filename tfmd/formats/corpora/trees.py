"""A mention's head and kind, as the dependency trees of a CoNLL-U file give them."""

from dataclasses import replace

from tfmd.document import Document
from tfmd.document.mention import HEAD, KIND, NAME, NOMINAL, PRONOUN
from tfmd.formats.source import split_columns

_KINDS = {"PROPN": NAME, "PRON": PRONOUN}
_ID, _UPOS, _PARENT = 0, 3, 6


def with_tree_heads(document: Document) -> Document:
    """The head is the word nearest to the root, the first of several, and seldom punctuation.

    A document without trees stays as it is.
    """
    original = document.original_in("conllu")
    nodes = [split_columns(original.lines[n]) for n in original.token_lines] if original else []
    if not nodes or not all(node[_PARENT].isdecimal() for node in nodes):
        return document
    parents = [
        place - int(node[_ID]) + int(node[_PARENT]) if node[_PARENT] != "0" else -1
        for place, node in enumerate(nodes)
    ]

    def rank(place: int) -> tuple[bool, int]:
        is_punctuation, above = nodes[place][_UPOS] == "PUNCT", set()
        while 0 <= place < len(nodes) and place not in above:
            above.add(place)
            place = parents[place]
        return is_punctuation, len(above)

    ranks = list(map(rank, range(len(nodes))))
    mentions = []
    for mention in document.mentions:
        head = min(range(mention.start, mention.end + 1), key=ranks.__getitem__)
        found = {HEAD: head, KIND: _KINDS.get(nodes[head][_UPOS], NOMINAL)}
        mentions.append(replace(mention, extra=mention.extra | found))
    return replace(document, mentions=mentions)
