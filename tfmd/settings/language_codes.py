"""Languages are known by their shortest ISO 639 code."""

from tfmd.errors import TfmdError, brief

ENGLISH = "en"


def language_code(given: object) -> str:
    """`en` for `EN`, `eng` and `en-GB` too."""
    if given == ENGLISH:
        return ENGLISH
    import langcodes  # slow to import

    is_valid = isinstance(given, str) and langcodes.tag_is_valid(given)
    if is_valid and (code := langcodes.Language.get(str(given)).language):
        return code
    raise TfmdError(f"language cannot be {brief(given)}; give its ISO 639 code, such as no or nl")
