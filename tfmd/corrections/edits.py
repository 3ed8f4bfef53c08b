"""What each kind of line does to a draft."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from tfmd.corrections.draft import Draft
from tfmd.corrections.finding import Finder
from tfmd.corrections.splitting import akin_names, spoken_pronouns, tag_pronouns, take_names
from tfmd.corrections.syntax import NOBODY, Part
from tfmd.document import Span
from tfmd.languages.english.agreement import YOU, I


def join(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    target, (entities, uses) = find.entity(parts[0]), _all_of(find, parts)
    for entity in entities:
        draft.merge(entity, target)
    strays = defaultdict(list)
    for span in uses:
        strays[draft.entity[span]].append(span)
    for entity in sorted(strays.keys() - {target}):
        take_names(draft, strays[entity], target)
    draft.confirmed.update(uses)


def drop(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    """A stray use goes alone, since the pronouns after it may well be its entity's."""
    entities, uses = _all_of(find, parts)
    draft.give(uses, None)
    for entity in entities:
        draft.merge(entity, None)


def _all_of(find: Finder, parts: Sequence[Part]) -> tuple[list[int], set[Span]]:
    entities = [entity for part in parts for entity in find.called(part)]
    return entities, {span for part in parts for span in find.uses(part)}


def apart(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    source, uses = find.entity(parts[0]), find.uses(parts[1])
    staying = set(find.uses(parts[0]))
    leaving = {span for span in uses if draft.entity[span] == source} - staying
    if not leaving:
        return
    elsewhere = [entity for entity in find.called(parts[1]) if entity != source]
    if not parts[1].is_place:
        distinct = {draft.wordings[span]: span for span in staying}.values()
        leaving |= set(akin_names(draft, min(leaving), distinct)) - staying
    take_names(draft, leaving, elsewhere[0] if elsewhere else draft.new_entity())


def move(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    span, target = find.mention(parts[0]), _someone(find, parts[1])
    source, target = draft.entity[span], draft.new_entity() if target is None else target
    if draft.members[source] == {span} and source not in draft.given:
        draft.merge(source, target)  # with what it says
    draft.give([span], target)
    draft.confirmed.add(span)


def rename(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    draft.renamed[find.entity(parts[0])] = parts[1].words


def retype(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    known = {label.casefold(): label for label in sorted(draft.document.labels)}
    for entity in find.called(parts[0]) or [find.entity(parts[0])]:
        draft.set_label(entity, known.get(parts[1].words.casefold(), parts[1].words))


def speaker(draft: Draft, find: Finder, parts: Sequence[Part]) -> None:
    turn, who = find.turn(parts[0]), _someone(find, parts[1])
    whom = turn.speaker if who is not None and who == turn.addressee else turn.addressee
    whom = _someone(find, parts[2]) if parts[2:] else whom
    firsts = spoken_pronouns(draft, turn, I, turn.speaker) + tag_pronouns(draft, turn)
    seconds = spoken_pronouns(draft, turn, YOU, turn.addressee) if whom != turn.addressee else []
    for spans, entity in ((firsts, who), (seconds, whom)):
        draft.give(spans, draft.new_entity() if entity is None else entity)
    draft.confirmed.update(firsts, seconds if parts[2:] else [])
    turn.speaker, turn.addressee, turn.score = who, whom, None if who is None else 1.0


def _someone(find: Finder, part: Part) -> int | None:
    return None if part == Part(NOBODY) else find.entity(part)


EDITS: dict[str, Callable[[Draft, Finder, Sequence[Part]], None]] = {
    "join": join,
    "apart": apart,
    "move": move,
    "rename": rename,
    "type": retype,
    "drop": drop,
    "speaker": speaker,
}
