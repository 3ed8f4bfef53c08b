"""Reads inputs a document at a time, all with the same choices."""

import io
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError, suggest
from tfmd.formats.catalogue import READERS
from tfmd.formats.detect import detect_format, refuse_lookalikes
from tfmd.formats.opening import Opener, is_pipe
from tfmd.formats.source import EVERYONE, Choices, Source, ending_of
from tfmd.formats.tables.turns import as_transcripts
from tfmd.formats.tools import cas, layers, webanno
from tfmd.io.textfile import require_size

log = logging.getLogger(__name__)

Opening = Callable[[Opener], Iterator[Source]]
_LAYERED = {"webanno": webanno.span_layers, "xmi": cas.span_layers, "casjson": cas.span_layers}
_MAYBE_LAYERED = (".tsv", ".xmi", ".xml", ".json", ".zip")


@dataclass(frozen=True)
class Reader:
    format: str | None = None
    encoding: str | None = None
    strict: bool = False
    otherwise: str | None = None
    choices: Choices = field(default_factory=Choices)

    def __post_init__(self) -> None:
        if self.format and self.format not in READERS:
            raise TfmdError(
                f"cannot read the format '{self.format}'; {suggest(self.format, READERS)}"
            )

    def for_paths(self, paths: Sequence[str]) -> "Reader":
        """Return a reader that takes the same layer from all of these."""
        found = [
            partial(Opener.of_path, path=path)
            for path in paths
            if not is_pipe(path) and self._may_have_layers(path)
        ]
        is_one_file = len(paths) == 1 and ending_of(paths[0]) != ".zip" and Path(paths[0]).is_file()
        return self._with_layer(found, paths[0] if paths else "", is_one_file)

    def for_bytes(self, files: Sequence[tuple[str, bytes]], title: str) -> "Reader":
        found = [partial(_of_bytes, *file) for file in files if self._may_have_layers(file[0])]
        return self._with_layer(found, title, is_one_file=False)

    def of_paths(self, paths: Iterable[str], title: str) -> Iterator[Document]:
        found = self._read((partial(self._open, path) for path in paths), title)
        return (document for _, document in found)

    def of_bytes(self, files: Iterable[tuple[str, bytes]], title: str) -> Iterator[Document]:
        found = self._read((partial(_of_bytes, *file) for file in files), title)
        return (document for _, document in found)

    def format_of(self, path: str) -> str | None:
        """Nothing for a pipe, which cannot be read twice."""
        opener = Opener(self.choices, self.encoding)
        with suppress(TfmdError):
            for source in [] if is_pipe(path) else opener.of_path(path):
                return self._format_of(source)
        return None

    def by_annotator(self, paths: Iterable[str], title: str) -> dict[str, list[Document]]:
        reader = replace(self, choices=replace(self.choices, annotator=EVERYONE))
        found = defaultdict(list)
        for source, document in reader._read((partial(self._open, p) for p in paths), title):
            if source.annotator:
                found[source.annotator].append(document)
        return dict(sorted(found.items()))

    def _open(self, path: str, opener: Opener) -> Iterator[Source]:
        is_text = self.format == "text" or (not self.format and ending_of(path) == ".txt")
        if is_text and path != "-" and Path(path).is_file():
            require_size(Path(path).stat().st_size, path)
        return opener.of_path(path)

    def _read(self, openings: Iterable[Opening], title: str) -> Iterator[tuple[Source, Document]]:
        opener = Opener(self.choices, self.encoding, self.strict)
        is_empty = True
        for source in (source for opening in openings for source in opening(opener)):
            for document in self._documents(source):
                is_empty = False
                yield source, document
        wanted, known = self.choices.annotator, opener.annotators
        if wanted and is_empty and known and wanted not in (EVERYONE, *known):
            raise TfmdError(f"{title}: holds no work of '{wanted}'; {suggest(wanted, known)}")
        if counts := [f"{kind}: {count:,}" for kind, count in opener.left_out.items() if count]:
            log.warning("%s: left out %s", title, "; ".join(counts))

    def _documents(self, source: Source) -> Iterator[Document]:
        try:
            documents = READERS[self._format_of(source)](source)
            for document in (
                as_transcripts(source, documents) if self.choices.speaker_column else documents
            ):
                source.end_record()
                yield document
        except LimitError as error:
            raise TfmdError(f"{source.name}: {error}") from None

    def _format_of(self, source: Source) -> str:
        if self.format in ("conll", "conllu", "crac", "webanno"):
            refuse_lookalikes(source, source.opening(1))
        return self.format or detect_format(source, self.otherwise)

    def _may_have_layers(self, name: str) -> bool:
        if self.format:
            return self.format in _LAYERED
        return ending_of(name) in _MAYBE_LAYERED or Path(name).is_dir()

    def _with_layer(self, openings: Sequence[Opening], title: str, is_one_file: bool) -> "Reader":
        """A file lists only the layers that it uses, so each would choose another by itself."""
        wanted, found = self.choices.layer, []
        if is_one_file and not wanted:
            return self
        for layer in (layer for opening in openings for layer in self._layers(opening)):
            if wanted and layers.is_named(layer, wanted):
                return self
            found.append(layer)
        if wanted and found:
            remedy = suggest(wanted, set(map(layers.short_name, found)))
            raise TfmdError(f"{title}: has no span layer '{wanted}'; {remedy}")
        return replace(self, choices=replace(self.choices, layer=wanted or layers.likeliest(found)))

    def _layers(self, opening: Opening) -> Iterator[str]:
        with suppress(TfmdError):  # it is reported when the file is read
            for source in opening(Opener(self.choices, self.encoding, every_version=True)):
                with suppress(TfmdError):
                    yield from _LAYERED.get(self._format_of(source), lambda _: [])(source)


def _of_bytes(name: str, data: bytes, opener: Opener) -> Iterator[Source]:
    return opener.of_stream(name, io.BytesIO(data), lambda _: None)
