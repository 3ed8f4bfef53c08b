"""The FINAL features by name: of a mention, of an antecedent, and of the pair."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmd.resolvers.berkeley.settings import BerkeleySettings
from tfmd.resolvers.parsed import Parsed

_FORMS = {
    "i": "i me my mine myself",
    "you": "you your yours yourself yourselves",
    "he": "he him his himself",
    "she": "she her hers herself",
    "it": "it its itself",
    "we": "we us our ours ourselves",
    "they": "they them their theirs themselves",
    "this": "this that these those",
}
_CITATION_FORM = {form: cited for cited, forms in _FORMS.items() for form in forms.split()}
TYPES = ("nominal", "name", "other pronoun", *_FORMS)
"""Each feature also counts with its mention's type, and with both mentions' types."""
_OPEN_CLASS = 2  # the first two types
_FAR = 10
Column = tuple[str, NDArray[Any]]
"""A pair feature's name, and its value for each pair, or -1 where it does not apply."""


@dataclass(frozen=True)
class Features:
    """Pairs are in the order of `np.tril_indices(mentions, -1)`."""

    types: NDArray[np.int64]
    of_mention: list[list[str]]
    """These also count for an antecedent, and for starting a chain, each with other weights."""
    of_anaphor: list[list[str]]
    """These count for a mention and for starting a chain, but not for an antecedent."""
    of_pair: list[list[Column]]
    """In groups, since a group has few distinct combinations."""


def common_words(documents: Iterable[Parsed], least: int) -> list[str]:
    counts = Counter(
        f"{place}={word}"
        for parsed in documents
        for words in _words(parsed)
        for place, (word, _) in words.items()
    )
    return sorted(word for word, count in counts.items() if count >= least)


def features_of(parsed: Parsed, common: Collection[str], settings: BerkeleySettings) -> Features:
    tokens = parsed.document.tokens
    types = np.array([_type(parsed, m.span, tokens) for m in parsed.mentions], np.int64)
    of_mention = []
    for mention, kind, words in zip(parsed.mentions, types, _words(parsed), strict=True):
        names = [f"length={mention.end - mention.start + 1}"]
        for place in words if kind < _OPEN_CLASS else ("before", "after"):
            word, tag = words[place]
            names.append(f"{place}={word}" if f"{place}={word}" in common else f"{place} tag={tag}")
        of_mention.append(names + _singleton_names(mention.singleton_probability, settings))
    ancestries = [_ancestry(parsed, m.span) for m in parsed.mentions]
    return Features(types, of_mention, ancestries, _pair_columns(parsed, types, settings))


def _type(parsed: Parsed, span: tuple[int, int], tokens: list[str]) -> int:
    facts, word = parsed.analysis.mentions[span], tokens[span[0]].lower()
    if facts.is_name:
        return TYPES.index("name")
    if span[0] == span[1] and word in _CITATION_FORM:
        return TYPES.index(_CITATION_FORM[word])
    return TYPES.index("other pronoun" if facts.kind == "PRONOMINAL" else "nominal")


def _words(parsed: Parsed) -> list[dict[str, tuple[str, str]]]:
    """For each mention, the word and tag at each place."""
    tagged = list(zip(map(str.lower, parsed.document.tokens), parsed.analysis.tags, strict=True))
    firsts, edge = {*parsed.document.sentence_starts, len(tagged)}, ("<s>", "<s>")
    return [
        {
            "head": tagged[parsed.analysis.mentions[m.span].head],
            "first": tagged[m.start],
            "last": tagged[m.end],
            "before": edge if m.start in firsts else tagged[m.start - 1],
            "after": edge if m.end + 1 in firsts else tagged[m.end + 1],
        }
        for m in parsed.mentions
    ]


def _ancestry(parsed: Parsed, span: tuple[int, int]) -> list[str]:
    """The tag and side of the head's parent, alone and with its grandparent's."""
    steps, token = [], parsed.analysis.mentions[span].head
    for _ in range(2):
        parent = parsed.analysis.parents[token] if token >= 0 else -1
        side = "left" if parent < token else "right"
        steps.append(f"{parsed.analysis.tags[parent]} {side}" if parent >= 0 else "none")
        token = parent
    return [f"parent={steps[0]}", f"parents={', '.join(steps)}"]


def _singleton_names(probability: float | None, settings: BerkeleySettings) -> list[str]:
    """All its features are indicators, so the probability comes in tenths."""
    names, coreferential = [], 1 - (probability or 0)
    if "probability" in settings.singleton_features:
        names.append(f"coreferential={min(int(10 * coreferential), 9)}")
    if "mentions" in settings.singleton_features:
        names.append(f"likely singleton={coreferential < settings.likely_singleton_below}")
        names.append(f"likely coreferential={coreferential > settings.likely_coreferential_above}")
    return names


def _pair_columns(
    parsed: Parsed, types: NDArray[np.int64], settings: BerkeleySettings
) -> list[list[Column]]:
    later, earlier = np.tril_indices(len(types), -1)
    document, facts = parsed.document, [parsed.analysis.mentions[m.span] for m in parsed.mentions]
    starts, ends = np.array([m.span for m in parsed.mentions], np.int64).reshape(-1, 2).T
    sentences = np.searchsorted(document.sentence_starts, starts, "right")
    tokens, speakers = document.tokens, document.speakers
    texts = [" ".join(tokens[m.start : m.end + 1]) for m in parsed.mentions]
    heads = [tokens[fact.head] for fact in facts]
    is_open, is_pronoun = types[later] < _OPEN_CLASS, types >= _OPEN_CLASS

    def same(values: Iterable[str]) -> NDArray[np.bool_]:
        ids = _numbered(values)
        return np.asarray(ids[later] == ids[earlier])

    def where(applies: NDArray[np.bool_], **values: NDArray[Any]) -> list[Column]:
        return [(name, np.where(applies, value, -1)) for name, value in values.items()]

    text_in, head_in = _contained(texts, texts), _contained(heads, texts)
    is_conversation = len(set(speakers)) > 1
    same_speaker = same(speakers[start] for start in starts) + 2 * is_conversation
    genders = np.array([("MALE", "FEMALE", "NEUTRAL", "UNKNOWN").index(f.gender) for f in facts])
    numbers = np.array([("SINGULAR", "PLURAL", "UNKNOWN").index(f.number) for f in facts])
    distances = [
        ("mentions_apart", np.minimum(later - earlier, _FAR)),
        ("sentences_apart", np.minimum(sentences[later] - sentences[earlier], _FAR)),
    ]
    agreement = [
        ("nested", (ends[later] <= ends[earlier]).astype(np.int64)),
        *where(
            is_open,
            same_text=same(map(str.lower, texts)),
            same_head=same(map(str.lower, heads)),
            text_in_antecedent=text_in[later, earlier],
            antecedent_in_text=text_in[earlier, later],
            head_in_antecedent=head_in[later, earlier],
            antecedents_head_in_text=head_in[earlier, later],
        ),
        *where(~is_open, gender=genders[earlier], number=numbers[earlier]),
        *where(~is_open & is_pronoun[earlier], speaker=same_speaker),
    ]
    if "pairs" not in settings.singleton_features:
        return [distances, agreement]
    coreferential = np.array([1 - (m.singleton_probability or 0) for m in parsed.mentions])
    flags = {
        "both_singletons": coreferential < settings.likely_singleton_below,
        "both_coreferential": coreferential > settings.likely_coreferential_above,
    }
    both = [(name, (f[later] & f[earlier]).astype(np.int64)) for name, f in flags.items()]
    return [distances, agreement, both]


def _numbered(values: Iterable[str]) -> NDArray[np.int64]:
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(value, len(ids)) for value in values], np.int64)


def _contained(parts: Sequence[str], wholes: Sequence[str]) -> NDArray[np.bool_]:
    """`[parts, wholes]`"""
    rows = {part: [part in whole for whole in wholes] for part in set(parts)}
    return np.array([rows[part] for part in parts], bool).reshape(len(parts), len(wholes))
