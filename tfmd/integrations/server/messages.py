"""What programs send and get. `/docs` shows each field's docstring."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field

from tfmd.integrations.server.settings import Described, Options

# Both stop at the first fault, since a list of millions would take gigabytes to describe.
_Tokens = Annotated[list[str], Field(fail_fast=True)]
_Text = str | Annotated[list[_Tokens], Field(fail_fast=True)]
_EXAMPLE: Any = {"texts": ["Ada sold her bicycle."]}
_EXAMPLE_REPLY: Any = {
    "doc_key": "text",
    "sentences": [["Ada", "ran", "."]],
    "clusters": [],
    "text": "Ada ran.",
    "token_starts": [0, 4, 7],
    "mentions": [
        {"start": 0, "end": 0, "text": "Ada", "score": 0.99, "label": "person"}
        | {"start_char": 0, "end_char": 3}
    ],
}


class MentionsRequest(Options):
    """An option that is left out keeps the value that the server was started with."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    texts: list[_Text] = Field(fail_fast=True)
    """Each is a string, or a list of sentences of tokens."""


class MentionRecord(Described):
    start: int
    """Its first token, counted from 0 over the document."""
    end: int
    """Its last token, which is included."""
    text: str
    """Its words."""
    score: float
    """The probability that it is a mention."""
    label: str | None
    """Its type, which is one of those that `/v1/model` lists."""
    start_char: int | None = None
    """Where it starts in the text, in code points, if a string was sent."""
    end_char: int | None = None
    """Where it ends in the text. That character is not included."""
    singleton_probability: float | None = None
    """The probability that it is in no chain, with `singletons`."""
    head: int | None = None
    """Its head token, with `chains`."""
    kind: str | None = None
    """`name`, `nominal` or `pronoun`, with `chains`."""
    link_score: float | None = None
    """The probability that it belongs to its entity, if `chains` put it in a chain."""
    entity_name: str | None = None
    """The name that the server's `--corrections` give its entity. One mention holds it for all."""


class QuotationRecord(Described):
    start: int
    """Its first token, without the quotation mark."""
    end: int
    """Its last token, which is included."""
    start_char: int | None
    """Where it starts in the text, in code points, if a string was sent."""
    end_char: int | None
    """Where it ends in the text. That character is not included."""
    speaker: int | None
    """Who says it, as a place in `clusters`."""
    addressee: int | None
    """Whom it is said to, as a place in `clusters`."""
    score: float | None
    """The probability that the speaker is right."""
    speaker_name: str | None = None
    """The name that a transcript gives the speaker."""


class DocumentRecord(Described):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE_REPLY]})

    doc_key: str
    """`text` for the first text, `text_1` for the second, and so on."""
    sentences: list[list[str]]
    """Each sentence's tokens."""
    clusters: list[list[tuple[int, int]]]
    """For each entity, the `[start, end]` of its mentions. It is empty without `chains`."""
    quotations: list[QuotationRecord] | None = None
    """The stretches of direct speech, with `chains`."""
    narrator: int | None = None
    """Who says `I` outside speech, as a place in `clusters`."""
    narrator_name: str | None = None
    """The name that was given as `narrator`."""
    text: str | None = None
    """The string that was sent."""
    token_starts: list[int] | None = None
    """Where each token starts in the text, in code points."""
    mentions: list[MentionRecord]
    """The mentions in reading order. One may lie inside another."""


class MentionsReply(Described):
    documents: list[DocumentRecord]
    """One for each text, in order."""


class ModelReply(Described):
    version: str
    """It changes whenever the answers may."""
    types: list[str]
    """The labels that a mention can have."""
    options: Options
    """What holds where a request gives no option."""
    learning: dict[str, Any] | None
    """With `--learn`, the numbers of corrected texts, and the last round's scores or error."""
