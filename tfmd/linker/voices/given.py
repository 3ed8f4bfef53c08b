"""Who is spoken to where no quotation marks say: in a transcript, a letter or a message."""

from collections.abc import Iterator, Sequence

from tfmd.languages.english.agreement import YOU
from tfmd.linker.links.table import MentionTable
from tfmd.linker.voices.clauses import Clauses


def label_rows(table: MentionTable, clauses: Clauses) -> Iterator[tuple[int, int]]:
    """The mention that each `Name:` is, with its speaker's number."""
    for turn in table.given_turns:
        rows = clauses.between(turn.label_start, turn.start)
        words = turn.speaker.casefold().split()
        for row in rows:
            if table.text[table.head[row]].casefold() in words and table.spans[row, 1] < turn.start:
                yield row, table.speaker_numbers[turn.speaker]
                break


def called_yous(
    table: MentionTable, clauses: Clauses, rows: Sequence[int], lasts: int
) -> dict[int, int]:
    """For each `you` among one voice's rows, the last call, which `lasts` so many sentences."""
    found: dict[int, int] = {}
    calls = [row for row in rows if clauses.is_call[row] and _has_comma(table, row)]
    by_sentence = {int(table.sentence[row]): row for row in calls}
    for row in (row for row in rows if calls and table.pronoun[row] == YOU):
        earlier = range(table.sentence[row], table.sentence[row] - lasts, -1)
        if near := [by_sentence[sentence] for sentence in earlier if sentence in by_sentence]:
            found[row] = near[0]
    return found


def _has_comma(table: MentionTable, row: int) -> bool:
    """A name in a heading or in a list is set off too."""
    start, end = table.mentions[row].span
    before, after = "".join(table.text[start - 1 : start]), "".join(table.text[end + 1 : end + 2])
    opens = table.sentence_start_of(start) >= start - 1
    return (after == "," and opens) or (before == "," and after in ".?!")
