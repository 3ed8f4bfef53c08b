"""Distillation: a trained model's probabilities are the targets, also on unlabelled text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tfmd.corpora.provenance import Provenance
from tfmd.decoding import mention_logits
from tfmd.document import Document
from tfmd.errors import TfmdError
from tfmd.features.rows import Row
from tfmd.features.targets import Teacher
from tfmd.formats import read_documents
from tfmd.formats.folders import find_inputs
from tfmd.inference import loading
from tfmd.inference.annotator import in_groups
from tfmd.model_folder import WEIGHTS, Description, read_description
from tfmd.offsets import letters
from tfmd.settings import Settings
from tfmd.storage import file_digest, value_digest


@dataclass(frozen=True)
class Teaching:
    folder: Path
    teacher: Description
    unlabelled: list[Document]

    @classmethod
    def read(
        cls, settings: Settings, held_out: Sequence[Document], encoding: str | None
    ) -> "Teaching":
        folder = Path(settings.teacher).expanduser()
        if not (folder / WEIGHTS).exists():
            raise TfmdError(f"{folder}: the teacher is not trained; run: tfmd train {folder.name}")
        forbidden = {letters(document) for document in held_out} - {""}
        unlabelled: list[Document] = []
        for path, words in zip_longest(settings.unlabelled_paths, settings.unlabelled_words):
            documents = _read_unlabelled(str(Path(path).expanduser()), forbidden, encoding)
            unlabelled += next(in_groups(documents, words), []) if words else documents
        return cls(folder, read_description(folder), unlabelled)

    def describe(self, student: Description) -> Description:
        """Check that the teacher can score what the student learns, and record who taught it."""
        if student.labels and student.labels != self.teacher.labels:
            raise TfmdError(
                f"{self.folder}: the teacher's labels ({', '.join(self.teacher.labels) or 'none'}) "
                "are not the training file's; choose another, or set use_labels = false"
            )
        widest = self.teacher.settings.max_span_width
        if widest and not 0 < student.settings.max_span_width <= widest:
            raise TfmdError(
                f"{self.folder}: the teacher scores no wider spans than {widest} tokens; "
                f"set max_span_width = {widest}"
            )
        words = sum(document.token_count for document in self.unlabelled)
        name = f"{self.folder.name} ({self.teacher.corpus}; {self.teacher.embeddings})"
        name += f" over {words:,} more words" if words else ""
        texts = [document.sentences for document in self.unlabelled]
        digest = value_digest([file_digest(self.folder / WEIGHTS), texts])
        return replace(student, teacher=Provenance(name, digest))

    def open(self, student: Description, documents: Sequence[Document]) -> Teacher:
        """`documents` are those that the rows will come from."""
        settings = student.settings
        vectors = loading.cached_vectors(self.teacher, settings.lm_path, settings.embedder)
        contextual = vectors(documents)
        network = loading.load_network(self.folder, self.teacher)
        featurizer = loading.make_featurizer(self.teacher, settings)
        score = loading.make_annotator(network, self.teacher, featurizer, vectors).score

        def probabilities(rows: list[Row], spans: NDArray[np.int32]) -> NDArray[np.float32]:
            scores = score(featurizer.batch(rows, contextual).inputs | {"spans": spans})
            if not student.labels:
                return np.exp(-np.logaddexp(0, -mention_logits(scores)[0]))[..., None]
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            return np.asarray(shares / shares.sum(axis=-1, keepdims=True))

        return probabilities


def _read_unlabelled(path: str, forbidden: set[str], encoding: str | None) -> Iterator[Document]:
    for file in find_inputs([path]):
        for document in read_documents(file.path, encoding=encoding, otherwise="text"):
            if letters(document) in forbidden:
                raise TfmdError(
                    f"{file.path}: '{document.doc_key}' is a dev or test document; "
                    "take it out of unlabelled_paths"
                )
            yield Document(document.doc_key, document.sentences)
