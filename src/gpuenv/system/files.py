"""Reading text files, and writing files atomically."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.system.tempfiles import temporary_file

MAX_TEXT_BYTES = 4 << 20


def detect_encoding(start: bytes) -> str:
    """Return which of UTF-8, UTF-16 and UTF-32 a text is in, with or without a byte order mark."""
    # The json module's rule serves any text. A statistical detector takes a line such as `torch~=2.1.0` for Chinese.
    return json.detect_encoding(start)


def read_bytes(path: Path) -> bytes:
    """Read a file that the user named, up to the size limit for a text file."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    if len(raw) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MAX_TEXT_BYTES >> 20} MB.", "Check that this is the right file.")
    return raw


def read_text(path: Path) -> str:
    """Read a text file that the user wrote or saved, and normalise its newlines."""
    raw = read_bytes(path)
    try:
        text = raw.decode(detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text.", "Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which becomes `path` only if the block completes.

    As with a plain write, a symbolic link stays and its target changes, and a file keeps its permissions.
    """
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file.", "Name another path to write.")
    with temporary_file(target.parent, target.name) as temporary:
        yield temporary
        with suppress(FileNotFoundError):
            shutil.copymode(target, temporary)
        temporary.replace(target)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, atomically unless the path is a device or a pipe."""
    is_stream = path.is_char_device() or path.is_fifo()  # as /dev/stdout is
    with nullcontext(path) if is_stream else atomic_write(path) as target:
        target.write_text(text, encoding="utf-8", newline="\n")


def files_under(folder: Path) -> Iterator[Path]:
    """Yield everything but folders, at any depth. A symbolic link is listed, and not followed."""
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in files)
        yield from filter(Path.is_symlink, (Path(parent, name) for name in folders))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def write_with_checksum(path: Path) -> Iterator[Path]:
    """Write as `atomic_write` does, and save the file's SHA-256 beside it for `matches_checksum`."""
    with atomic_write(path) as temporary:
        yield temporary
        sha256 = sha256_of(temporary)
    write_text(_checksum_path(path), sha256)


def matches_checksum(path: Path) -> bool:
    """Return whether the file exists and is still what `write_with_checksum` wrote."""
    try:
        return _checksum_path(path).read_bytes() == sha256_of(path).encode()
    except OSError:
        return False


def _checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
