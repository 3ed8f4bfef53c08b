"""Gathers quotations into turns, and reads each one's tag."""

from dataclasses import dataclass, field

from tfmd.languages.english.agreement import HE, SHE
from tfmd.languages.english.quotations import Quoted
from tfmd.languages.english.speech import GOING_ON, SPEAKING
from tfmd.linker.links.table import MentionTable
from tfmd.linker.voices.clauses import Clauses

_LATEST_VERB = 12  # tokens into a tag
_NEXT_TO = 5  # tokens of narration between a turn's tag and its answer
_PARTICLES = ("in", "on", "out", "up", "back")
_AUXILIARIES = ("had", "has", "would", "could", "was")
_BEFORE_LISTENERS = ("to", "at", "of", "addressing", "towards", "toward", "upon", "on")
NO_ROW = -1


@dataclass(frozen=True, slots=True)
class Tag:
    """`subject` and `listener` are rows. Without a verb of speech, it is only a likely tag."""

    subject: int = NO_ROW
    verb: str = ""
    listener: int = NO_ROW
    is_before: bool = False


@dataclass(slots=True)
class Turn:
    """What one speaker says in a row."""

    pieces: list[Quoted]
    tag: Tag
    spoken: list[int] = field(default_factory=list)
    """The rows in its speech, but not in the speech that it quotes."""
    calls: list[int] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def stop(self) -> int:
        return self.pieces[-1].stop

    @property
    def said_by(self) -> int:
        """The subject of a tag that follows its speech and has a verb of speaking."""
        return self.tag.subject if self.tag.verb in SPEAKING and not self.tag.is_before else NO_ROW


def is_answer(table: MentionTable, earlier: Turn, turn: Turn) -> bool:
    """Whether two tags in a row name or describe their speakers, who are then two."""
    if NO_ROW in (earlier.said_by, turn.said_by) or turn.tag.verb in GOING_ON:
        return False
    is_next = turn.start - earlier.pieces[-1].tag_stop <= _NEXT_TO
    is_other = table.stem[earlier.said_by] != table.stem[turn.said_by]
    return is_next and bool(is_other) and not table.pronoun[turn.said_by]


def find_turns(table: MentionTable, clauses: Clauses) -> list[Turn]:
    turns: list[Turn] = []
    for piece in table.quotations:
        tag = _tag_after(table, clauses, piece) or _tag_before(table, clauses, piece) or Tag()
        if turns and _goes_on(table, clauses, turns[-1], piece, tag):
            turns[-1].pieces.append(piece)
            if tag.verb and not turns[-1].tag.verb or turns[-1].tag.subject == NO_ROW:
                turns[-1].tag = tag
        else:
            turns.append(Turn([piece], tag))
        edges = [piece.start, *(edge for inner in piece.inner for edge in inner), piece.stop]
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            turns[-1].spoken += clauses.between(start, stop)
    for turn in turns:
        turn.calls = [row for row in turn.spoken if clauses.is_call[row]]
    return turns


def _goes_on(table: MentionTable, clauses: Clauses, turn: Turn, piece: Quoted, tag: Tag) -> bool:
    """Within a paragraph, a speaker keeps the floor until the narration turns to someone else."""
    last, speaker = turn.pieces[-1], turn.tag.subject
    if tag.subject != NO_ROW and speaker != NO_ROW and tag.verb:
        is_one_sentence = last.tag_stop == piece.start and table.text[piece.start - 1] in ",;"
        return is_one_sentence and last.paragraph == piece.paragraph
    if piece.turn == last.turn:
        return True
    if not table.has_paragraphs or last.paragraph != piece.paragraph or last.stop == piece.start:
        return False
    between = clauses.between(last.tag_stop, piece.start)
    actors = [row for row in between if clauses.is_subject[row] and clauses.is_person[row]]
    return all(_may_be(table, row, speaker) for row in actors)


def _may_be(table: MentionTable, row: int, speaker: int) -> bool:
    if speaker == NO_ROW or table.wording[row] == table.wording[speaker]:
        return True
    return table.pronoun[row] in (HE, SHE) and not table.pronoun[speaker]


def _tag_after(table: MentionTable, clauses: Clauses, piece: Quoted) -> Tag | None:
    text, stop = table.text, piece.tag_stop
    words = [place for place in range(piece.stop, stop) if text[place][:1].isalpha()]
    if not words:
        return None
    rows = clauses.between(words[0], stop)
    verb = next((p for p in words[:_LATEST_VERB] if text[p].lower() in SPEAKING), None)
    first = rows[0] if rows else NO_ROW
    before = text[words[0] : table.spans[first, 0]] if rows else []
    is_inverted = bool(before) and all(
        word.lower() in SPEAKING or word in _PARTICLES or word.endswith(("ly", "ed"))
        for word in before
    )
    if rows and (is_inverted or not before) and (verb is not None or clauses.is_person[first]):
        if not is_inverted and table.pronoun[first] and not clauses.is_subject[first]:
            return None
        said = text[verb].lower() if verb is not None else before[0] if before else ""
        return Tag(first, said, _listener(table, clauses, first, stop))
    if verb is not None and (subject := _subject_of(table, clauses, words[0], verb)) != NO_ROW:
        return Tag(subject, text[verb].lower(), _listener(table, clauses, subject, stop))
    return None


def _tag_before(table: MentionTable, clauses: Clauses, piece: Quoted) -> Tag | None:
    text, start = table.text, piece.start
    first = piece.lead_start
    if first == start and start and text[start - 1] in (":", ",", "--", "—"):
        if start != piece.paragraph:
            return None
        first = max(table.sentence_start_of(start - 1), start - 4 * _LATEST_VERB)
    verbs = (
        p
        for p in reversed(range(first, start))
        if text[p].lower() in SPEAKING or (text[p] in ("saying", "adding", "crying", "exclaiming"))
    )
    verb = next(verbs, None)
    subject = _subject_of(table, clauses, first, start if verb is None else verb)
    if subject == NO_ROW:
        return None
    listener = _listener(table, clauses, subject, start)
    return Tag(subject, "" if verb is None else text[verb].lower(), listener, True)


def _subject_of(table: MentionTable, clauses: Clauses, start: int, verb: int) -> int:
    """The mention just before the verb, or else the last person who acts before it."""
    rows = [
        r for r in clauses.between(start, verb) if clauses.is_subject[r] and not table.is_quoted[r]
    ]
    for row in reversed(rows):
        between = table.text[table.spans[row, 1] + 1 : verb]
        if all(word in _AUXILIARIES or word.endswith("ly") for word in between):
            return row
    return next((row for row in reversed(rows) if clauses.is_person[row]), NO_ROW)


def _listener(table: MentionTable, clauses: Clauses, subject: int, stop: int) -> int:
    for row in clauses.between(table.spans[subject, 1] + 1, stop):
        before = table.text[table.spans[row, 0] - 1].lower()
        is_object = before in _BEFORE_LISTENERS or before in SPEAKING
        is_whole = not table.pronoun[row] or table.depth[row] == 0
        if is_object and is_whole and clauses.is_person[row] and not clauses.is_subject[row]:
            return row
    return NO_ROW
