"""Merging one package's pages from several indexes, as pip does: every file counts, whichever index has it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gpuenv.download.index_pages import IndexFile

_IMAGE_WHEEL = re.compile(r"[-.](any|linux_x86_64|manylinux\w*_x86_64)[.]")


def merge_pages(pages: Sequence[Sequence[IndexFile]], preferred_hashes: Collection[str] = ()) -> list[IndexFile]:
    """Return one file of each name: one with a preferred hash, else one that is not yanked, else the first."""
    copies: dict[str, list[IndexFile]] = {}
    for page in pages:
        for file in page:
            copies.setdefault(file.name, []).append(file)
    return [same[0] if len(same) == 1 else _best_copy(same, preferred_hashes) for same in copies.values()]


def without_other_platforms(files: Sequence[IndexFile]) -> list[IndexFile]:
    """Drop the wheels for other platforms, which are most of a large page.

    A release that has only those keeps them: they state its needs, and explain why it cannot be used.
    """
    served = {version_of(file) for file in files if _IMAGE_WHEEL.search(file.name)}
    return [
        file
        for file in files
        if _IMAGE_WHEEL.search(file.name) or not (file.name.endswith(".whl") and version_of(file) in served)
    ]


def with_release_dates(files: Sequence[IndexFile]) -> list[IndexFile]:
    """Give each undated file the date of its release: 1.0+lab1 is as old as the first dated file of 1.0.

    Otherwise a mirror with no dates would bring the newest releases into an old stack.
    """
    first: dict[str, str] = {}
    for file in files:
        if file.uploaded:
            first[_release(file)] = min(file.uploaded, first.get(_release(file), file.uploaded))
    return [file if file.uploaded else replace(file, uploaded=first.get(_release(file))) for file in files]


@lru_cache(maxsize=1024)
def is_too_new(python: str, requires_python: str | None) -> bool:
    """Tell whether anything but a lower bound rules this Python out. uv reads only the lower bound."""
    try:
        bounds = SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return False  # pip ignores one that is malformed, too.
    return any(not bound.contains(python) for bound in bounds if bound.operator not in (">", ">="))


def version_of(file: IndexFile) -> str:
    """Return the version in the name of a wheel or source archive."""
    if file.name.endswith(".whl"):
        return file.name.partition("-")[2].partition("-")[0]
    return file.name.rpartition(".")[0].removesuffix(".tar").rpartition("-")[2]


def _release(file: IndexFile) -> str:
    return version_of(file).partition("+")[0]


def _best_copy(copies: Sequence[IndexFile], preferred_hashes: Collection[str]) -> IndexFile:
    best = min(copies, key=lambda file: (file.sha256 not in preferred_hashes, bool(file.yanked)))
    # A mirror often leaves out what the first index stated, or dates the file anew.
    identical = [file for file in copies if file.sha256 and file.sha256 == best.sha256]
    return replace(
        best,
        uploaded=min((file.uploaded for file in copies if file.uploaded), default=None),
        size=next((file.size for file in (best, *identical) if file.size), None),
        requires_python=next((file.requires_python for file in (best, *identical) if file.requires_python), None),
    )
