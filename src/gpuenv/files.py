"""Reading and writing files so that nothing half-written passes for whole."""

import codecs
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.faults.scratch import scratch_file

MAX_TEXT_BYTES = 4 << 20

# UTF-32's marks begin with UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def sniff_encoding(start: bytes) -> str:
    """The encoding of a text that begins with these bytes, as editors and PowerShell save it."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # UTF-16 with no mark: every other byte of ASCII text is zero.
    if start[1::2].count(0) > len(start) / 4:
        return "utf-16-le"
    if start[::2].count(0) > len(start) / 4:
        return "utf-16-be"
    return "utf-8-sig"


def read_text(path: Path) -> str:
    """A file that a person wrote or kept, with plain newlines."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    if len(raw) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MAX_TEXT_BYTES >> 20} MB.", "Check that this is the right file.")
    try:
        text = raw.decode(sniff_encoding(raw[:256]))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text.", "Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path to write, which becomes `path` only if the block completes."""
    with scratch_file(path.parent, path.name) as scratch:
        yield scratch
        scratch.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def sealing(path: Path) -> Iterator[Path]:
    """As `replacing`, and keeps the file's hash beside it, for `is_intact`."""
    with replacing(path) as scratch:
        yield scratch
        sha256 = sha256_of(scratch)
    write_text(_seal_of(path), sha256)


def is_intact(path: Path) -> bool:
    """Whether it is there, and is still what `sealing` wrote."""
    try:
        return _seal_of(path).read_bytes() == sha256_of(path).encode()
    except OSError:
        return False


def _seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
