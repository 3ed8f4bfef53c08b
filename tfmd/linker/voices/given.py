"""Who is spoken to where no quotation marks say: in a transcript, a letter or a message."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tfmd.languages.english.agreement import YOU
from tfmd.linker.links.table import MentionTable
from tfmd.linker.voices.clauses import Clauses
from tfmd.linker.voices.scene import NOBODY, Scene

_CLOSING_TOKENS = 40


def label_rows(table: MentionTable, clauses: Clauses) -> Iterator[tuple[int, int]]:
    """The mention that each `Name:` is, with its speaker's number."""
    for turn in table.given_turns:
        rows = clauses.between(turn.label_start, turn.start)
        words = turn.speaker.casefold().split()
        for row in rows:
            if table.text[table.head[row]].casefold() in words and table.spans[row, 1] < turn.start:
                yield row, table.speaker_numbers[turn.speaker]
                break


def addressees(scene: Scene) -> Iterator[int]:
    """Whoever a turn calls, else the next speaker if it asks something, else the one before."""
    table, present = scene.table, set(scene.given.values())
    runs = [list(run) for _, run in groupby(table.given_turns, lambda turn: turn.speaker)]
    speakers = [scene.given.get(table.speaker_numbers[run[0].speaker], NOBODY) for run in runs]
    for index, run in enumerate(runs):
        before, after = speakers[max(0, index - 1) : index], speakers[index + 1 : index + 2]
        for turn in run:
            rows = reversed(scene.clauses.between(turn.start, turn.stop))
            calls = (int(scene.entity[row]) for row in rows if scene.clauses.is_call[row])
            called = [entity for entity in calls if entity in present - {speakers[index]}]
            asks = "?" in table.text[max(turn.start, turn.stop - _CLOSING_TOKENS) : turn.stop]
            yield [*called, *after * asks, *before, *after, NOBODY][0]


def is_question(table: MentionTable, row: int) -> bool:
    starts, sentence = table.sentence_starts, table.sentence[row]  # it counts from 1
    return table.text[starts[sentence] - 1 if sentence < len(starts) else -1] == "?"


def called_yous(
    table: MentionTable, clauses: Clauses, rows: Sequence[int], lasts: int
) -> dict[int, int]:
    """For each `you` among one voice's rows, the last call, which `lasts` so many sentences."""
    found: dict[int, int] = {}
    calls = [row for row in rows if clauses.is_call[row] and is_plain_call(table, row)]
    by_sentence = {int(table.sentence[row]): row for row in calls}
    for row in (row for row in rows if calls and table.pronoun[row] == YOU):
        earlier = range(table.sentence[row], table.sentence[row] - lasts, -1)
        if near := [by_sentence[sentence] for sentence in earlier if sentence in by_sentence]:
            found[row] = near[0]
    return found


def is_plain_call(table: MentionTable, row: int) -> bool:
    """It begins or ends its sentence, since a name in a list or an aside is set off too."""
    start, end = table.mentions[row].span
    before, after = "".join(table.text[start - 1 : start]), "".join(table.text[end + 1 : end + 2])
    opens = table.sentence_start_of(start) >= start - 1
    return (after == "," and opens) or (before == "," and after in ".?!")
