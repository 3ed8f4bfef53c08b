"""Why a request is refused, as a status and one line."""

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.responses import JSONResponse

from tfmd.errors import LimitError, TfmdError, printable, suggest
from tfmd.integrations.server.settings import Options

_NAMES_A_FILE = ("model", "singleton_model", "linker", "embedder", "word_vectors")
_KNOWN = ("texts", *Options.model_fields)
_LONGEST_MESSAGE = 1000  # one may quote the request


class Refusal(TfmdError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def overloaded(cause: str) -> Refusal:
    return Refusal(503, f"the server is overloaded, since {cause}; try again in a moment")


def response_to(error: TfmdError) -> JSONResponse:
    """What is not known to be something else is the request's mistake."""
    status = getattr(error, "status", 413 if isinstance(error, LimitError) else 422)
    headers = {401: {"WWW-Authenticate": 'Bearer realm="tfmd"'}, 503: {"Retry-After": "1"}}
    message = str(error)
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 2 :]}"
    return JSONResponse({"detail": message}, status, headers.get(status))


def malformed(problems: Sequence[Mapping[str, Any]]) -> TfmdError:
    """Pydantic's first complaint, without the copy of the input that it comes with."""
    problem = problems[0]
    path = [step for step in problem["loc"][1:] if "[" not in str(step) and step != "str"]
    if problem["type"] == "json_invalid":
        cause = f"{problem['ctx']['error']} at character {path[0]}"
        return TfmdError(f"the body is no JSON ({cause}); mend it")
    if problem["type"] == "extra_forbidden":
        name = str(path[-1])[:40]
        if name in _NAMES_A_FILE:
            flag = name.replace("_", "-")
            return TfmdError(f"a request cannot name a {name}; start the server with --{flag}")
        return TfmdError(f"there is no option '{name}'; {suggest(name, _KNOWN)}")
    unknown = [other for other in problems if other["type"] == "extra_forbidden"]
    if problem["type"] == "missing" and unknown:  # likely a misspelling of the missing one
        return malformed(unknown)
    place = "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path)
    if path[:1] == ["texts"] and problem["type"] == "string_type":
        remedy = 'give a string, or sentences of tokens: [["Ada", "ran"]]'
        return TfmdError(f"texts[{path[1]}]: is no text; {remedy}")
    cause = printable(problem["msg"][:1].lower() + problem["msg"][1:])
    return TfmdError(f"{place.lstrip('.') or 'the body'}: {cause}; /docs shows what to send")
