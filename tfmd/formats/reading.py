"""Reads inputs a document at a time, all with the same choices."""

import io
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from tfmd.document import Document
from tfmd.errors import LimitError, TfmdError, suggest
from tfmd.formats.catalogue import READERS
from tfmd.formats.detect import detect_format, refuse_lookalikes
from tfmd.formats.folders import unique_stems
from tfmd.formats.opening import Opener, is_pipe
from tfmd.formats.source import EVERYONE, Choices, Source, ending_of, stem_of
from tfmd.formats.tables.turns import as_transcripts
from tfmd.formats.tools import cas, layers, span_records, webanno
from tfmd.formats.tools.projects import NOBODY
from tfmd.io.textfile import require_size

log = logging.getLogger(__name__)

Opening = Callable[[Opener], Iterator[Source]]
_LAYERED = {"webanno": webanno.span_layers, "xmi": cas.span_layers, "casjson": cas.span_layers}
_SIGNED = dict.fromkeys(("jsonlines", "prodigy", "doccano"), span_records.annotators)
_MAYBE_LAYERED = (".tsv", ".xmi", ".xml", ".json", ".zip")


@dataclass(frozen=True)
class Reader:
    format: str | None = None
    encoding: str | None = None
    strict: bool = False
    otherwise: str | None = None
    choices: Choices = field(default_factory=Choices)
    stems: dict[str, str] = field(default_factory=dict)
    """What each input's documents are named after, and in `owners` the other way round."""
    owners: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.format and self.format not in READERS:
            raise TfmdError(
                f"cannot read the format '{self.format}'; {suggest(self.format, READERS)}"
            )

    def for_paths(self, paths: Sequence[str]) -> "Reader":
        """Return a reader that takes the same layer and person from all, and makes unique keys."""
        files = {path: partial(Opener.of_path, path=path) for path in paths if not is_pipe(path)}
        is_one_file = len(paths) == 1 and ending_of(paths[0]) != ".zip" and Path(paths[0]).is_file()
        stems = unique_stems(paths)
        reader = replace(self, stems=stems, owners={stem: path for path, stem in stems.items()})
        return reader._settled(files, paths[0] if paths else "", is_one_file)

    def of_paths(self, paths: Iterable[str], title: str) -> Iterator[Document]:
        return (pair[1] for pair in self._read((partial(self._open, p) for p in paths), title))

    def of_bytes(self, files: Iterable[tuple[str, bytes]], title: str) -> Iterator[Document]:
        openings = [(name, partial(_of_bytes, name, data)) for name, data in files]
        reader = self._settled(dict(openings), title, False)
        return (pair[1] for pair in reader._read((pair[1] for pair in openings), title))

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
        for annotator, document in reader._read((partial(self._open, p) for p in paths), title):
            if annotator:
                found[annotator].append(document)
        return dict(sorted(found.items()))

    def _open(self, path: str, opener: Opener) -> Iterator[Source]:
        is_text = self.format == "text" or (not self.format and ending_of(path) == ".txt")
        if is_text and path != "-" and Path(path).is_file():
            require_size(Path(path).stat().st_size, path)
        own = self.stems.get(path)
        for source in opener.of_path(path):
            if own and source.stem == stem_of(path):
                source.stem = own
            elif self.owners.setdefault(source.stem, path) != path:  # a document of an export
                source.stem = f"{own}/{source.stem}"
            source.other_stems = self.owners
            yield source

    def _read(self, openings: Iterable[Opening], title: str) -> Iterator[tuple[Any, Document]]:
        """Yield each document after its annotator."""
        opener, is_empty = Opener(self.choices, self.encoding, self.strict), True
        sources = (source for opening in openings for source in opening(opener))
        for choose, run in groupby(sources, lambda source: source.choose):
            found = ((s.annotator, document) for s in run for document in self._documents(s))
            if choose:
                found = ((None, d) for d in choose((s.annotator, self._documents(s)) for s in run))
            for pair in found:
                is_empty = False
                yield pair
        known = opener.annotators
        for wanted in (name for name in self.choices.annotators if name not in known):
            if is_empty and known:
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
        format = None if source.annotator == NOBODY else self.format  # an export's own source
        if format in ("conll", "conllu", "crac", "webanno"):
            refuse_lookalikes(source, source.opening(1))
        return format or detect_format(source, self.otherwise)

    def _settled(self, files: Mapping[str, Opening], title: str, is_one_file: bool) -> "Reader":
        """A file shows only its own layers and people, so each would choose others by itself."""
        layer, annotator = self.choices.layer, self.choices.annotator
        if self.choices.annotators:
            known = set(self._survey(files.values(), _SIGNED))
            annotator = ",".join(
                span_records.full_name(title, n, known) for n in self.choices.annotators
            )
        if layer or not is_one_file:
            layered = [opening for name, opening in files.items() if self._may_have_layers(name)]
            layer = layers.for_all(title, self.choices, self._survey(layered, _LAYERED))
        return replace(self, choices=replace(self.choices, layer=layer, annotator=annotator))

    def _may_have_layers(self, name: str) -> bool:
        if self.format:
            return self.format in _LAYERED
        return ending_of(name) in _MAYBE_LAYERED or Path(name).is_dir()

    def _survey(self, openings: Iterable[Opening], by_format: dict[str, Any]) -> Iterator[str]:
        everything = replace(self.choices, annotator=EVERYONE)
        for opening in openings:
            with suppress(TfmdError):  # it is reported when the file is read
                for source in opening(Opener(everything, self.encoding)):
                    with suppress(TfmdError):
                        yield from by_format.get(self._format_of(source), lambda _: [])(source)


def _of_bytes(name: str, data: bytes, opener: Opener) -> Iterator[Source]:
    return opener.of_stream(name, io.BytesIO(data), lambda _: None)
