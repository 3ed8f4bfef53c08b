"""Notices that a text, or a second model, is not in a model's language."""

import logging
from collections.abc import Iterable, Iterator

from tfmd.document import Document
from tfmd.languages.familiar import LanguageCheck
from tfmd.models.description import Description
from tfmd.runtime.stored import StoredModel
from tfmd.settings.language_codes import ENGLISH
from tfmd.settings.tasks import TASKS

log = logging.getLogger(__name__)


def for_language_of(detector: StoredModel, later: StoredModel) -> StoredModel:
    """Return the `later` model of a pipeline, with a notice if its language is another."""
    ours, theirs = (model.description.settings.language for model in (detector, later))
    if ours != theirs:
        log.warning(
            "%s is for the language '%s', but the %s %s is for '%s', so its results may be poor; "
            "tfmd adapt trains one where the documents have chains",
            *(detector.name, ours, TASKS[later.task].model_noun, later.name, theirs),
        )
    return later


def with_language_check(
    documents: Iterable[Document], description: Description, name: str = ""
) -> Iterator[Document]:
    """Yield the documents of one input. Without its `name`, the notice names a document."""
    language = description.settings.language
    can_tell = language == ENGLISH or description.familiar
    doubt = LanguageCheck(description.familiar) if can_tell else None
    for document in documents:
        if doubt and doubt.is_foreign_after(document):
            doubt = None
            log.warning(
                "%s: does not look like %s, so the results may be poor; train a model for its "
                "language with: tfmd adapt ANNOTATED_FILES --language CODE -o FOLDER",
                name or document.doc_key,
                "English, the model's language"
                if language == ENGLISH
                else f"the model's language ({language})",
            )
        yield document
