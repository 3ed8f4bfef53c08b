"""Which word lists a language has."""

from tfmd.languages.english.words import ENGLISH_LISTS
from tfmd.languages.words import NO_LISTS, WordLists
from tfmd.settings.language_codes import ENGLISH


def lists_of(language: str) -> WordLists:
    """Stored models depend on these, so lists for a further language need a setting that asks."""
    return ENGLISH_LISTS if language == ENGLISH else NO_LISTS
