"""Writing files whole or not at all, locking them, and recognising their content."""

import hashlib
import json
import logging
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from tfmd.errors import TfmdError, first_line

log = logging.getLogger(__name__)

_SECONDS_UNLOCKED = 60  # far longer than a writer takes before its lock, or to rename after it
_NAME_BYTES = 255  # on all common file systems


def fitted_name(stem: str, ending: str) -> str:
    """Join the two. If that is too long, the stem is cut, and a digest tells it apart."""
    whole = os.fsencode(stem)
    if len(whole) + len(ending) <= _NAME_BYTES:
        return stem + ending
    ending = f"-{hashlib.sha256(whole).hexdigest()[:8]}{ending}"
    return whole[: _NAME_BYTES - len(ending)].decode(errors="ignore") + ending


def beside(path: Path, ending: str, hidden: bool = False) -> Path:
    """A file that belongs to `path`, and is named after it."""
    return path.with_name(fitted_name("." * hidden + path.name, ending))


def create_like(path: Path, model: Path) -> BinaryIO:
    """Open a file to write that is at no time open to more people than `model`, if that exists."""
    if not model.exists():
        return path.open("wb")
    stream = open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    _copy_access(model, path)
    return stream


def _copy_access(model: Path, path: Path) -> None:
    wanted = model.stat()
    mode = stat.S_IMODE(wanted.st_mode)
    try:
        if path.stat().st_gid != wanted.st_gid:
            os.chown(path, -1, wanted.st_gid)
    except PermissionError:  # our own group must not get the other's rights
        mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # as on FAT
        path.chmod(mode)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only when the block ends without an error."""
    if path.is_dir():
        raise TfmdError(f"{path}: this is a folder; name a file to write")
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    partial = beside(target, f".{uuid.uuid4().hex[:8]}.partial", hidden=True)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with create_like(partial, target) as stream:
            _try_lock(stream)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise TfmdError(f"{path}: cannot write ({cause}); mend that and run again") from error
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def atomic_folder(folder: Path, keep_earlier: bool) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` when the block ends without an error.

    A block that removes it leaves `folder` as it was.
    """
    folder = folder.resolve()
    staged, lock = (beside(folder, ending, hidden=True) for ending in (".partial", ".lock"))
    with exclusive(lock, f"{folder}: is being written; wait for that"):
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        try:
            if folder.is_dir():
                _copy_access(folder, staged)
            yield staged
        except BaseException:
            shutil.rmtree(staged, ignore_errors=True)
            raise
        earlier = set_aside(folder) if staged.exists() and folder.exists() else None
        if staged.exists():
            staged.rename(folder)
        if earlier and keep_earlier and any(earlier.iterdir()):
            log.warning("What %s held is kept in %s", folder, earlier)
        elif earlier:
            shutil.rmtree(earlier)
    lock.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Delete the partial files of writers that were killed; a living one holds a lock on its."""
    for partial in folder.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError), partial.open("rb") as stream:
            if _try_lock(stream) and time.time() - partial.stat().st_mtime > _SECONDS_UNLOCKED:
                partial.unlink()


def _try_lock(stream: BinaryIO) -> bool:
    try:
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError):
        return False
    return True


def remove_partial_files(folder: Path) -> None:
    """Delete what killed writers left behind. The caller holds the folder's lock."""
    for partial in folder.glob(".*.partial"):
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink()


def set_aside(folder: Path) -> Path:
    """Rename a folder to the first free `NAME.old-N`, and return that."""
    names = (beside(folder, f".old-{number}") for number in count(1))
    return folder.rename(next(name for name in names if not name.exists()))


def write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as stream:
        stream.write(json.dumps(value, indent=1).encode() + b"\n")


def read_json(path: Path, remedy: str) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise TfmdError(f"{path}: cannot be read ({first_line(error)}); {remedy}") from error
    if not isinstance(value, dict):
        raise TfmdError(f"{path}: expected a JSON object; {remedy}")
    return value


@contextmanager
def exclusive(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file `path`, or refuse at once. A killed holder leaves it free."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout:
        raise TfmdError(refusal) from None
    with held:
        yield


def file_digest(*paths: Path) -> str:
    """Return the SHA-256 of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def value_digest(value: Any) -> str:
    """Return the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
