"""Distillation: a teacher's probabilities are the targets, also on unlabelled text."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from tfmd.corpora.reading import Corpus
from tfmd.detection.distillation.label_folder import RECORD, LabelFolder, Labelled, Teacher
from tfmd.detection.distillation.labelling import Labeller, describe_teacher
from tfmd.detection.distillation.taught_text import TaughtText
from tfmd.detection.settings import DetectionSettings
from tfmd.document import Document
from tfmd.document.offsets import letters
from tfmd.errors import TfmdError
from tfmd.formats import read_documents, stream_documents
from tfmd.formats.folders import find_inputs
from tfmd.models.description import Description
from tfmd.models.identities import Provenance
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import StoredModel, find_model


@dataclass
class Teaching:
    settings: DetectionSettings
    corpus: Corpus
    dev: Corpus | None
    encoding: str | None

    def __post_init__(self) -> None:
        self.folder = Path(self.settings.teacher).expanduser().resolve()
        self._model: StoredModel | None = None
        if not (self.folder / RECORD).exists():
            self._model = find_model(self.settings.teacher, RunOptions.of(self.settings))
            self.folder = self._model.folder
        self._held_out = {letters(document) for document in self._dev_and_test()} - {""}

    def prepare(self, student: Description) -> tuple[Description, TaughtText]:
        """Label what is not yet labelled, gather the text, and record who taught the student."""
        labels = self._labels(student)
        text = TaughtText(labels.teacher.labels if student.labels else None)
        weight = self.settings.teacher_weight
        for document in self.corpus.documents:
            taught = self._read(labels, self.corpus.path, document) if weight else None
            text.add_gold(document, taught and taught[1], weight)
        # The digest of [teacher, texts] as JSON, without holding the texts.
        digest, words = hashlib.sha256(f'["{labels.teacher.digest}", ['.encode()), 0
        for number, (path, document) in enumerate(self._unlabelled()):
            sentences, found = self._read(labels, path, document)
            text.add(Document(document.doc_key, sentences), found)
            digest.update((", " * bool(number) + json.dumps(sentences)).encode())
            words += sum(map(len, sentences))
        digest.update(b"]]")
        name = labels.teacher.name + (f" over {words:,} more words" if words else "")
        return replace(student, teacher=Provenance(name, digest.hexdigest())), text

    def _labels(self, student: Description) -> LabelFolder:
        if self._model is None:
            labels = LabelFolder(self.folder)
            self._require_fit(labels.teacher, student)
            return labels
        teacher = describe_teacher(self._model)
        self._require_fit(teacher, student)
        # Beside the runs, so that a restart and other students find the work done.
        kept = Path(self.settings.log_root).expanduser() / f"labels-{teacher.digest[:12]}"
        labeller = Labeller(self._model, kept)
        gold = self.corpus.documents if self.settings.teacher_weight else []
        labeller.add(chain(gold, (document for _, document in self._unlabelled())))
        return labeller.labels

    def _require_fit(self, teacher: Teacher, student: Description) -> None:
        if student.labels and student.labels != teacher.labels:
            raise TfmdError(
                f"{self.folder}: the teacher's labels ({', '.join(teacher.labels) or 'none'}) "
                "are not the training file's; choose another, or set use_labels = false"
            )
        widest = teacher.max_span_width
        if widest and not 0 < student.settings.max_span_width <= widest:
            raise TfmdError(
                f"{self.folder}: the teacher scores no wider spans than {widest} tokens; "
                f"set max_span_width = {widest}"
            )

    def _read(self, labels: LabelFolder, path: object, document: Document) -> Labelled:
        if found := labels.read(document):
            return found
        raise TfmdError(
            f"{path}: '{document.doc_key}' has no labels in {labels.folder} as it now reads; "
            f"run: tfmd label {path} --model TEACHER -o {labels.folder}"
        )

    @property
    def _reading(self) -> dict[str, Any]:
        return {"encoding": self.encoding, "language": self.settings.language}

    def _dev_and_test(self) -> list[Document]:
        test = Path(self.settings.test_path).expanduser()
        tested = read_documents(test, **self._reading) if test.is_file() else []
        return tested + (self.dev.documents if self.dev else [])

    def _unlabelled(self) -> Iterator[tuple[str, Document]]:
        settings = self.settings
        for path, most in zip_longest(settings.unlabelled_paths, settings.unlabelled_words):
            words = 0
            for file, document in self._documents_in(str(Path(path).expanduser())):
                yield file, document
                words += document.token_count or 1
                if most and words >= most:
                    break

    def _documents_in(self, path: str) -> Iterator[tuple[str, Document]]:
        for file in find_inputs([path]):
            for document in stream_documents(file.path, otherwise="text", **self._reading):
                if letters(document) in self._held_out:
                    raise TfmdError(
                        f"{file.path}: '{document.doc_key}' is a dev or test document; "
                        "take it out of unlabelled_paths"
                    )
                yield file.path, replace(document, mentions=[], clusters=[])
