"""What the uses of names show about whether they are one person's."""

from collections.abc import Sequence

from tfmd.linker.names.forms import Form

FEW = 4  # uses or meetings that may be chance
_OFTEN_TOGETHER = 0.04  # of the sentences with the rarer name
_OFTEN_SAID = 0.03  # of a speaker's turns
Forms = Sequence[Form]


def are_two(ours: Forms, theirs: Forms) -> bool:
    """Two people are named in one sentence, and speak of and to each other. One person does not."""
    met, of = meetings(ours, theirs)
    if met >= FEW and met > _OFTEN_TOGETHER * of:
        return True
    tags = [sum(form.tags for form in forms) for forms in (ours, theirs)]
    talks = sum(one.talks_with[other] for one in ours for other in theirs)
    if talks >= 3 and talks > 2 * _OFTEN_SAID * min(tags):
        return True
    for speakers, named, turns in ((ours, theirs, tags[0]), (theirs, ours, tags[1])):
        said = sum(form.said_by[speaker] for form in named for speaker in speakers)
        if said >= FEW and said > _OFTEN_SAID * turns:
            return True
    return False


def meetings(ours: Forms, theirs: Forms) -> tuple[int, int]:
    """The sentences that have both, and those that have the rarer."""
    met = sum(len(one.sentences & other.sentences) for one in ours for other in theirs)
    return met, min(sum(len(form.sentences) for form in forms) for forms in (ours, theirs))


def answers(called: Forms, speakers: Forms) -> int:
    return sum(form.answered_by[speaker] for form in called for speaker in speakers)


def narrated(forms: Forms) -> int:
    return sum(form.narrated for form in forms)
