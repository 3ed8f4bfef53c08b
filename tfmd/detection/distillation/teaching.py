"""Distillation: a teacher's probabilities are the targets, also on unlabelled text."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from tfmd.corpora.reading import Corpus
from tfmd.detection.distillation.label_folder import RECORD, LabelFolder, Teacher
from tfmd.detection.distillation.labelling import Labeller, describe_teacher
from tfmd.detection.distillation.taught_text import TaughtText
from tfmd.detection.distillation.unlabelled import UnlabelledText
from tfmd.detection.settings import DetectionSettings
from tfmd.document import Document
from tfmd.errors import TfmdError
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
    chained: Sequence[Corpus] = ()
    """Their chains are gold, but their mentions follow other rules, so those are the teacher's."""

    def __post_init__(self) -> None:
        self.folder = Path(self.settings.teacher).expanduser().resolve()
        self._model: StoredModel | None = None
        if not (self.folder / RECORD).exists():
            self._model = find_model(self.settings.teacher, RunOptions.of(self.settings))
            self.folder = self._model.folder
        more = self.settings.more_labels
        self._more = LabelFolder(Path(more).expanduser()) if more else None
        dev = self.dev.documents if self.dev else []
        self._unlabelled = UnlabelledText(self.settings, dev, self.encoding)

    def prepare(self, student: Description) -> tuple[Description, TaughtText]:
        """Label what is not yet labelled, gather the text, and record who taught the student."""
        if more := self._more:
            self._require_fit(more.teacher, student, more.folder)
        labels = self._labels(student)
        text = TaughtText(labels.teacher.labels if student.labels else None)
        weight = self.settings.teacher_weight
        if self.settings.link_weight and self.settings.unlabelled_paths:
            labels.require_links()
        for document in self.corpus.documents:
            taught = labels.require(self.corpus.path, document) if weight else None
            text.add_gold(document, taught, weight)
        for corpus in self.chained:
            for document in corpus.documents:
                text.add_chained(document, labels.require(corpus.path, document), weight)
        # The digest of [teacher, texts] as JSON, without holding the texts.
        digest, words = hashlib.sha256(f'["{labels.teacher.digest}", ['.encode()), 0
        for number, (path, document) in enumerate(self._unlabelled):
            holder = more if more and more.holds(document) else labels
            sentences, found, links = holder.require(path, document)
            text.add(Document(document.doc_key, sentences), found, links)
            digest.update((", " * bool(number) + json.dumps(sentences)).encode())
            words += sum(map(len, sentences))
        digest.update(b"]]")
        name = labels.teacher.name
        if more:
            digest.update(more.teacher.digest.encode())
            name += f" and {more.teacher.name}"
        name += f" over {words:,} more words" if words else ""
        for corpus in self.chained:
            digest.update(corpus.provenance.digest.encode())
            name += f", with the chains of {corpus.provenance}"
        return replace(student, teacher=Provenance(name, digest.hexdigest())), text

    def _labels(self, student: Description) -> LabelFolder:
        if self._model is None:
            labels = LabelFolder(self.folder)
            self._require_fit(labels.teacher, student, self.folder)
            return labels
        teacher = describe_teacher(self._model)
        self._require_fit(teacher, student, self.folder)
        # Beside the runs, so that a restart and other students find the work done.
        kept = Path(self.settings.log_root).expanduser() / f"labels-{teacher.digest[:12]}"
        labeller = Labeller(self._model, kept)
        gold = self.corpus.documents if self.settings.teacher_weight else []
        chained = (document for corpus in self.chained for document in corpus.documents)
        unlabelled = (d for _, d in self._unlabelled if not (self._more and self._more.holds(d)))
        labeller.add(chain(gold, chained, unlabelled))
        return labeller.labels

    def _require_fit(self, teacher: Teacher, student: Description, folder: Path) -> None:
        if student.labels and student.labels != teacher.labels:
            raise TfmdError(
                f"{folder}: the teacher's labels ({', '.join(teacher.labels) or 'none'}) "
                "are not the training file's; choose another, or set use_labels = false"
            )
        widest = teacher.max_span_width
        if widest and not 0 < student.settings.max_span_width <= widest:
            raise TfmdError(
                f"{folder}: the teacher scores no wider spans than {widest} tokens; "
                f"set max_span_width = {widest}"
            )
