"""What a few corrections give: python benchmarks/corrections.py PDNC_FOLDER --work FOLDER

PDNC_FOLDER holds a folder for each novel. A simulated reader knows whom each name in the table of
entities means, and mends the name with the most misplaced uses first. A leading character is right
if one entity has 90% of their names' uses, and 90% of that entity's named uses are theirs.
`--work` keeps the predictions, which a later run reuses, the corrections and their results.
"""

import argparse
import csv
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean

import tfmd
from tfmd.cli.printing import print_table
from tfmd.corpora.quotation_corpora import aliases_of, name_uses
from tfmd.corrections.draft import Draft
from tfmd.corrections.edits import EDITS
from tfmd.corrections.finding import Finder
from tfmd.corrections.syntax import parse
from tfmd.document import Document, Span
from tfmd.formats import read_documents, write_documents

MOST_LINES, FEWEST_USES = 15, 2
Use = tuple[str, Span | None]
"""Of a character's name, with the mention that has it."""


def uses_in(document: Document, character_of: dict[str, str]) -> Iterator[Use]:
    longest_first = sorted(document.mentions, key=lambda m: m.start - m.end)
    by_head, starts = {m.head: m.span for m in longest_first}, document.token_starts
    for (start, end), who in name_uses(document.text or "", character_of):
        tokens = range(bisect_left(starts, start), bisect_left(starts, end))
        yield who, next((by_head[token] for token in tokens if token in by_head), None)


def paired(uses: list[Use], entity: Mapping[Span, int]) -> dict[str, int]:
    pairs: dict[str, int] = {}
    for (who, number), _ in Counter((w, entity[s]) for w, s in uses if s).most_common():
        if who not in pairs and number not in pairs.values():
            pairs[who] = number
    return pairs


def right_characters(uses: list[Use], document: Document, leading: list[str]) -> int:
    entity = document.entity_numbers()
    pairs, totals = paired(uses, entity), Counter(who for who, _ in uses)
    sizes = Counter(entity[span] for _, span in uses if span)
    own = Counter(who for who, span in uses if span and entity[span] == pairs.get(who))
    return sum(own[w] >= 0.9 * max(totals[w], sizes[pairs.get(w, -1)]) for w in leading)


def reader_lines(uses: list[Use], document: Document) -> list[str]:
    draft, lines = Draft(document), list[str]()
    find, bearers = Finder(draft), defaultdict[str, Counter[str]](Counter)
    for who, span in uses:
        if span:
            bearers[draft.wordings[span][1]][who] += 1
    while len(lines) < MOST_LINES:
        line = next((n for n in _wanted(uses, draft, bearers) if n not in lines), None)
        if line is None:
            break
        lines.append(line)
        (parsed,) = parse(line, "line")
        EDITS[parsed.verb](draft, find, parsed.parts)
    return lines


def _wanted(uses: list[Use], draft: Draft, bearers: dict[str, Counter[str]]) -> Iterator[str]:
    pairs = paired(uses, draft.entity)
    owner = {number: who for who, number in pairs.items()}
    misplaced, usual = Counter[tuple[str, str, int]](), defaultdict[str, Counter[str]](Counter)
    for who, span in uses:
        if span and bearers[name := draft.wordings[span][1]].most_common(1)[0][0] == who:
            if draft.entity[span] == pairs.get(who):
                usual[who][name] += 1
            else:
                misplaced[who, name, draft.entity[span]] += 1
    for (who, name, number), count in misplaced.most_common():
        known = usual[who] or usual[owner.get(number, "")]
        if count >= FEWEST_USES and known:
            names = (
                re.sub(r"[|\[\]@\\]", r"\\\g<0>", n) for n in (known.most_common(1)[0][0], name)
            )
            yield f"{'join' if usual[who] else 'apart'} {' | '.join(dict.fromkeys(names))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novels", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--model")
    options = parser.parse_args()
    rows, shares = [["Novel", "leading characters", "right", "lines", "right after"]], []
    for novel in sorted(path for path in options.novels.iterdir() if path.is_dir()):
        found = options.work / "found" / (options.model or "default").replace("/", "_") / novel.name
        if not (found := found.with_suffix(".jsonlines")).exists():
            (text,) = read_documents(novel / "novel_text.txt")
            write_documents([tfmd.load(options.model, chains=True)(text)], found)
        (document,) = read_documents(found)
        with (novel / "character_info.csv").open(newline="", encoding="utf-8") as file:
            characters = list(csv.DictReader(file))
        uses = list(uses_in(document, aliases_of(characters)))
        leading = [row["Main Name"] for row in characters if row["Category"] != "minor"]
        leading = sorted({who for who, _ in uses}.intersection(leading))
        lines = reader_lines(uses, document)
        (options.work / f"{novel.name}.txt").write_text("\n".join(lines) + "\n", "utf-8")
        corrected = tfmd.Corrections.read(options.work / f"{novel.name}.txt").apply(document)
        write_documents([corrected], options.work / "corrected" / found.name)
        before, after = (right_characters(uses, d, leading) for d in (document, corrected))
        rows.append([novel.name, *map(str, (len(leading), before, len(lines), after))])
        shares.append((100 * before / len(leading), len(lines), 100 * after / len(leading)))
    rows.append(["Mean, in percent", "", *(f"{fmean(c):.1f}" for c in zip(*shares, strict=True))])
    print_table(rows)


if __name__ == "__main__":
    main()
