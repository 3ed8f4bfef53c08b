"""The keys `quotations` and `narrator` of a jsonlines record, which count within its `clusters`."""

from typing import Any

from tfmd.document import Document, Span
from tfmd.document.quotation import CUES, placed
from tfmd.document.section import section_at
from tfmd.document.voices import Speech, Voices
from tfmd.errors import TfmdError
from tfmd.formats.section_records import number_field

KEYS = ("quotations", "narrator", "narrator_name")


def voice_fields(document: Document) -> dict[str, Any]:
    if not (voices := document.voices):
        return {}
    wanted = {voices.narrator, *(s for q in voices.speeches for s in (q.speaker, q.addressee))}
    clusters = reversed(list(enumerate(document.clusters)))
    place_of: dict[Any, int] = {s: n for n, cluster in clusters for s in cluster if s in wanted}
    quotations = [
        {"start": speech.start, "end": speech.end, **place}
        | {"speaker": place_of.get(speech.speaker), "addressee": place_of.get(speech.addressee)}
        | {"score": speech.score}
        | ({"speaker_name": speech.speaker_name} if speech.speaker_name else {})
        | number_field(section_at(document.sections, place["start_char"]))
        for speech, place in placed(document, voices.speeches, document.extra.get(CUES))
    ]
    named = {"narrator_name": voices.narrator_name} if voices.narrator_name else {}
    return {"quotations": quotations, "narrator": place_of.get(voices.narrator), **named}


def has_voices(record: dict[str, Any]) -> bool:
    """A user's own keys of these names hold something else, and stay the user's."""
    quotations = record.get("quotations")
    return (
        isinstance(quotations, list)
        and all(isinstance(q, dict) and {"start", "end", "speaker"} <= q.keys() for q in quotations)
        and not isinstance(record.get("narrator", ""), str)
    )


def read_voices(record: dict[str, Any], document: Document) -> Voices:
    def entity(place: Any) -> Span | None:
        if place is None:
            return None
        if type(place) is not int or not 0 <= place < len(document.clusters):
            raise TfmdError(f"{place!r:.40} is no place in 'clusters'; count from 0, or write null")
        return next(iter(document.clusters[place]), None)

    speeches, count = [], document.token_count
    for number, item in enumerate(record["quotations"], 1):
        start, end, score, name = (
            item.get(key) for key in ("start", "end", "score", "speaker_name")
        )
        if type(start) is not int or type(end) is not int or not 0 <= start <= end < count:
            raise TfmdError(f"quotation {number} is not within the {count} tokens; mend its span")
        if type(score) not in (int, float, type(None)) or not isinstance(name, str | None):
            raise TfmdError(f"quotation {number} has a wrong score or speaker_name; remove that")
        people = entity(item["speaker"]), entity(item.get("addressee"))
        speeches.append(Speech(start, end, *people, score, name))
    name = record.get("narrator_name")
    return Voices(speeches, entity(record["narrator"]), None if name is None else str(name))
