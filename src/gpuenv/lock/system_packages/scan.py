"""Searching a project's Python files for code that compiles at run time, or runs a program. Nothing is run."""

import os
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

MAX_ENTRIES = 200_000

_MAX_FILE_BYTES = 1 << 20
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages", "gpuenv-build"}
_MARKS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}
# A string on one line is matched only so that a # in it begins no comment. An unclosed string ends where it must.
_COMMENT_OR_STRING = re.compile(
    r"""\#.* | ("{3}|'{3}) (?:(?!\1)[^\\] | \\[\s\S])*+ \1?
    | (?P<kept> "(?:[^"\\\n] | \\[\s\S])*+"? | '(?:[^'\\\n] | \\[\s\S])*+'? )""",
    re.VERBOSE,
)


@dataclass
class CodeScan:
    """What a project's code holds."""

    files: dict[str, str] = field(default_factory=dict)
    """By pattern: the first file that matches it, relative to the project."""
    has_cuda_files: bool = False
    is_complete: bool = True


def scan_code(folder: Path, words_by_pattern: Mapping[str, str]) -> CodeScan:
    """Search the Python files, nearest to the top first, outside comments and docstrings.

    Each pattern comes with a word that all its matches hold, which is much quicker to look for.
    """
    scan, entries = CodeScan(), _entries(folder)
    unmatched = {pattern: word.encode() for pattern, word in words_by_pattern.items()}
    for entry in islice(entries, MAX_ENTRIES):
        if entry.name.endswith(".cu"):
            scan.has_cuda_files = True
        elif entry.name.endswith(".py") and entry.is_file(follow_symlinks=False):
            for pattern in _matching(entry.path, unmatched):
                scan.files[pattern] = Path(entry.path).relative_to(folder).as_posix()
                del unmatched[pattern]
    scan.is_complete = next(entries, None) is None
    return scan


def _entries(top: Path) -> Iterator[os.DirEntry[str]]:
    """Yield all but what is hidden or in an environment. Links are not followed: a target inside is reached anyway."""
    folders = deque([str(top)])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as listing:
            entries = sorted(islice(listing, MAX_ENTRIES + 1), key=lambda entry: entry.name)
            if any(entry.name in _MARKS_OF_AN_ENVIRONMENT and Path(entry.path).parent != top for entry in entries):
                continue
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in _SKIPPED_FOLDERS:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    yield entry


def _matching(path: str, words_by_pattern: Mapping[str, bytes]) -> list[str]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (making a Path takes longer than reading the file)
            content = file.read(_MAX_FILE_BYTES)
    except OSError:
        return []
    if not (candidates := [pattern for pattern, word in words_by_pattern.items() if word in content]):
        return []
    code = _COMMENT_OR_STRING.sub(r"\g<kept>", content.decode(errors="replace").replace("\r", "\n"))
    return [pattern for pattern in candidates if re.search(pattern, code)]
