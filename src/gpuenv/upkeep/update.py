"""Refreshing or verifying the matrices, and writing the changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import gpuenv
from gpuenv.errors import InputError
from gpuenv.lock import Sources
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.overlays import SITE_VARIABLE
from gpuenv.progress import SILENT, Progress
from gpuenv.upkeep.addon_rows import AddonReader
from gpuenv.upkeep.check_rows import verify
from gpuenv.upkeep.index import WheelIndex
from gpuenv.upkeep.new_rows import refresh
from gpuenv.upkeep.report import Row
from gpuenv.upkeep.selection import split_addons
from gpuenv.upkeep.yaml_edit import Edit, edits


@dataclass(frozen=True)
class MatrixUpdate:
    """The rows that were looked at, and the edits that follow from them."""

    rows: tuple[Row, ...]
    """One for each build that was looked at."""
    edits: tuple[Edit, ...]
    """The changes to the files."""
    diff: str
    """Those changes, as a unified diff."""
    written: bool
    """Whether they were made."""

    @property
    def needs_attention(self) -> bool:
        """Whether a row has a problem that no edit fixes, or a wrong value that was not written."""
        return any(row.problem or (row.corrections and not self.written) for row in self.rows)


def refresh_matrices(
    frameworks: Sequence[str] = (), *, write: bool = False, progress: Progress = SILENT, matrix: Matrix | None = None
) -> MatrixUpdate:
    """Read the releases of frameworks and add-ons that the matrices lack, and with `write` add their rows."""
    matrix = _writable(matrix or builtin(), write)
    named, addons = split_addons(frameworks, matrix)
    reader = AddonReader(matrix, WheelIndex(Sources()), progress)
    rows = [] if named is None else [*refresh(named, matrix, progress=progress)]
    return _update([*rows, *(row for addon in addons for row in reader.refresh(addon))], write, matrix)


def verify_matrices(
    frameworks: Sequence[str] = (),
    *,
    read: Literal["none", "defaults", "all"] | None = None,
    write: bool = False,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> MatrixUpdate:
    """Check the rows of frameworks and add-ons against the index and their binaries, and with `write` correct them."""
    matrix = _writable(matrix or builtin(), write)
    named, addons = split_addons(frameworks, matrix)
    reader = AddonReader(matrix, WheelIndex(Sources()), progress)
    rows = [] if named is None else [*verify(named, read, matrix, progress=progress)]
    return _update([*rows, *(row for addon in addons for row in reader.verify(addon, read))], write, matrix)


def _writable(matrix: Matrix, write: bool) -> Matrix:
    if write and matrix.folders[-1].is_relative_to(gpuenv.__path__[0]):
        raise InputError(
            "These matrices are part of the installed gpuenv, and an upgrade would undo the change.",
            f"Set {SITE_VARIABLE} to a folder of your own.",
        )
    return matrix


def _update(rows: Sequence[Row], write: bool, matrix: Matrix) -> MatrixUpdate:
    changes = edits(rows, matrix)
    if write:
        for edit in changes:
            edit.write()
    return MatrixUpdate(tuple(rows), changes, "\n".join(edit.diff for edit in changes), write)
