"""PDNC and LitBank's quotations, as documents whose speeches have speakers."""

import ast
import csv
import io
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tfmd.document import Document, Mention, Span
from tfmd.document.mention import KIND, NAME, NOMINAL, PRONOUN
from tfmd.document.voices import Speech, Voices
from tfmd.errors import TfmdError
from tfmd.formats.texts.text import from_text
from tfmd.io.textfile import decode
from tfmd.languages.english.agreement import HE, PRONOUN_CLASSES, SHE, YOU, I
from tfmd.languages.paragraphs import paragraph_starts

# The split and the narrators are ours.
PDNC_NOVELS = {
    "train": "APassageToIndia HardTimes HowardsEnd MansfieldPark NightAndDay NorthangerAbbey "
    "Persuasion SenseAndSensibility WhereAngelsFearToTread WinnieThePooh",
    "dev": "ARoomWithAView AlicesAdventuresInWonderland DaisyMiller PrideAndPrejudice "
    "TheInvisibleMan TheMysteriousAffairAtStyles",
    "test": "Emma TheAgeOfInnocence TheGambler ThePictureOfDorianGray",
}
_NARRATORS = {"TheMysteriousAffairAtStyles": "Mr. Hastings", "TheGambler": "Alexis Ivanovitch"}
# By their numbers in Project Gutenberg: LitBank's dev and test sets, and PDNC's.
_LITBANK_HELD_OUT = frozenset(
    """11 44 60 158 174 208 238 271 351 541 711 730 768 940 1023 1155 1342 1661 2641 2807
    2814 5230 6053 6593 15265 16357""".split()  # noqa: SIM905
)
_PASSAGE_TOKENS, _PASSAGES_PER_NOVEL = 800, 10
_LITBANK_KINDS = {"PROP": NAME, "NOM": NOMINAL, "PRON": PRONOUN}
Files = Mapping[str, bytes]


def split_pdnc(files: Files) -> dict[str, dict[str, list[Document]]]:
    by_name = {path.partition("/")[2]: content for path, content in files.items()}
    splits = {s: [_novel(by_name, n) for n in names.split()] for s, names in PDNC_NOVELS.items()}
    passages = [p for novel in splits.get("train", []) for p in _passages(by_name, novel)]
    return {"pdnc": splits, "pdnc_pronouns": {"train": passages}}


def _passages(files: Files, novel: Document) -> list[Document]:
    """Those with the most of `he` and `she` in speech. Only these and the names are marked."""
    character_of = aliases_of(_rows(files, f"{novel.doc_key}/character_info.csv"))
    text, starts = novel.text or "", novel.token_starts
    marked = [
        (place, (who, PRONOUN))
        for row in _rows(files, f"{novel.doc_key}/quotation_info.csv")
        for place, alias in _marked(row)
        if (who := character_of.get(alias))
        and PRONOUN_CLASSES.get(text[slice(*place)].lower()) in (HE, SHE)
    ]
    marked += [(place, (who, NAME)) for place, who in name_uses(text, character_of)]
    mentions = {(bisect_left(starts, a), bisect_left(starts, b) - 1): m for (a, b), m in marked}
    cuts = [0]
    for opening in paragraph_starts(novel):
        if opening - cuts[-1] >= _PASSAGE_TOKENS:
            cuts.append(opening)
    passages = []
    for first, stop in pairwise(cuts):
        own = {
            (a - first, b - first): m for (a, b), m in mentions.items() if first <= a <= b < stop
        }
        sentences = slice(*(bisect_left(novel.sentence_starts, n) for n in (first, stop)))
        passage = Document(
            f"{novel.doc_key}_{first}",
            novel.sentences[sentences],
            text=text[starts[first] : starts[stop]],
            token_starts=[start - starts[first] for start in starts[first:stop]],
        )
        passages.append(_annotated(passage, own, None))
    passages.sort(key=lambda passage: -sum(m.kind == PRONOUN for m in passage.mentions))
    return passages[:_PASSAGES_PER_NOVEL]


def _text(files: Files, path: str) -> str:
    if path not in files:
        raise TfmdError(f"{path} is missing")
    return decode(files[path], path)


def _rows(files: Files, path: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(_text(files, path), newline="")))


def _novel(files: Files, name: str) -> Document:
    """Its mentions are the uses of its characters' names, and their `I` and `you`."""
    document = from_text(_text(files, f"{name}/novel_text.txt"), name)
    starts, classes = (
        document.token_starts,
        [PRONOUN_CLASSES.get(t.lower()) for t in document.tokens],
    )

    def span_of(start: int, stop: int) -> Span:
        return bisect_left(starts, start), bisect_left(starts, stop) - 1

    character_of = aliases_of(_rows(files, f"{name}/character_info.csv"))
    names = {span_of(*place): who for place, who in name_uses(document.text or "", character_of)}
    first_use = {who: span for span, who in reversed(names.items())}
    meant: dict[Span, str | None] = {}
    if name in _NARRATORS:
        meant = {(n, n): character_of[_NARRATORS[name]] for n, c in enumerate(classes) if c == I}
    speeches = []
    for row in _rows(files, f"{name}/quotation_info.csv"):
        speaker, listeners = character_of.get(row["speaker"]), Counter[str | None]()
        for span, who in _marked(row):
            start, end = span_of(*span)
            if start == end and classes[start] == YOU:
                meant[start, end] = character_of.get(who)
                listeners[character_of.get(who)] += 1
        if len(listed := ast.literal_eval(row["addressees"] or "[]")) == 1:
            listeners[character_of.get(listed[0])] += 1
        addressee = first_use.get(max(listeners, key=listeners.__getitem__, default=None) or "")
        for start, end in (span_of(*part) for part in ast.literal_eval(row["quoteByteSpans"])):
            meant |= {(n, n): speaker for n in range(start, end + 1) if classes[n] == I}
            if start <= end:
                voice = first_use.get(speaker or "")
                speeches.append(Speech(start, end, voice, addressee, None, row["speaker"]))
    mentions = {s: (who, PRONOUN) for s, who in meant.items() if who and who in first_use}
    mentions |= {span: (who, NAME) for span, who in names.items()}
    narrator = first_use.get(character_of.get(_NARRATORS.get(name, ""), ""))
    return _annotated(document, mentions, Voices(sorted(speeches, key=lambda s: s.start), narrator))


def aliases_of(characters: list[dict[str, str]]) -> dict[str, str]:
    """A name that two characters share is given to neither."""
    owners = defaultdict(set)
    for row in characters:
        for alias in ast.literal_eval(row["Aliases"]):
            owners[alias].add(row["Main Name"])
    found = {alias: min(own) if len(own) == 1 else "" for alias, own in owners.items()}
    return found | {row["Main Name"]: row["Main Name"] for row in characters}


def name_uses(text: str, character_of: dict[str, str]) -> Iterator[tuple[tuple[int, int], str]]:
    longest_first = sorted(filter(str.strip, character_of), key=lambda alias: (-len(alias), alias))
    choices = "|".join(re.escape(alias).replace(r"\ ", r"\s+") for alias in longest_first)
    for found in re.finditer(rf"(?<![\w-])({choices})(?![\w-])", text):
        if who := character_of.get(" ".join(found[0].split())):
            yield found.span(), who


def _marked(row: dict[str, str]) -> Iterator[tuple[Any, str]]:
    """The mentions of one character. A few rows have more places than characters, and give none."""
    places, people = (
        [item for part in ast.literal_eval(row[key]) for item in part]
        for key in ("mentionSpansList", "mentionEntitiesList")
    )
    pairs = zip(places, people, strict=True) if len(places) == len(people) else ()
    return ((place, who[0]) for place, who in pairs if len(who) == 1)


def _annotated(
    document: Document, mentions: dict[Span, tuple[str, str]], voices: Voices | None
) -> Document:
    """`mentions` gives each span's entity and kind."""
    clusters = defaultdict(list)
    for span in sorted(mentions):
        clusters[mentions[span][0]].append(span)
    marked = (Mention(*span, extra={KIND: kind}) for span, (_, kind) in mentions.items())
    return replace(document, clusters=list(clusters.values()), voices=voices).with_mentions(marked)


def split_litbank_quotations(files: Files) -> dict[str, dict[str, list[Document]]]:
    names = sorted(p.rpartition("/")[2][:-4] for p in files if re.match(r"quotations/.*\.ann", p))
    kept = [name for name in names if name.partition("_")[0] not in _LITBANK_HELD_OUT]
    return {"litbank_quotations": {"train": [_excerpt(files, name) for name in kept]}}


def _excerpt(files: Files, name: str) -> Document:
    def lines(path: str, kind: str) -> list[list[str]]:
        rows = (line.split("\t") for line in _text(files, path).splitlines())
        return [row[1:] for row in rows if row[0] == kind]

    text = _text(files, f"quotations/tsv/{name}.txt")
    document = Document(name, [line.split(" ") for line in text.splitlines() if line])
    firsts = document.sentence_starts

    def span_of(row: list[str]) -> Span:
        return firsts[int(row[1])] + int(row[2]), firsts[int(row[3])] + int(row[4])

    coreference, quotations = f"coref/tsv/{name}.ann", f"quotations/tsv/{name}.ann"
    entity_of = {row[0]: row[1] for row in lines(coreference, "COREF")}
    mentions = {
        span_of(row): (entity_of.get(row[0], row[0]), _LITBANK_KINDS[row[7]])
        for row in lines(coreference, "MENTION")
    }
    spans, tokens = sorted(mentions), document.tokens
    first_use = {mentions[span][0]: span for span in reversed(spans)}
    speaker_of, speeches = {row[0]: row[1] for row in lines(quotations, "ATTRIB")}, []
    for row in lines(quotations, "QUOTE"):
        start, end = span_of(row)
        within = spans[bisect_left(spans, (start, 0)) : bisect_right(spans, (end, end))]
        you = next((s for s in within if PRONOUN_CLASSES.get(tokens[s[1]].lower()) == YOU), None)
        speeches.append(Speech(start, end, first_use.get(speaker_of.get(row[0], "")), you))
    return _annotated(document, mentions, Voices(sorted(speeches, key=lambda s: s.start)))
