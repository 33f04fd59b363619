"""Refreshing or verifying the matrices, and writing the changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import gpuenv
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.overlays import SITE_VARIABLE
from gpuenv.progress import SILENT, Progress
from gpuenv.upkeep.check_rows import verify
from gpuenv.upkeep.new_rows import refresh
from gpuenv.upkeep.report import Row
from gpuenv.upkeep.yaml_edit import Edit, edits


@dataclass(frozen=True)
class MatrixUpdate:
    """The rows that were looked at, and the edits that follow from them."""

    rows: tuple[Row, ...]
    edits: tuple[Edit, ...]
    diff: str
    written: bool

    @property
    def needs_attention(self) -> bool:
        """Whether a row has a problem that no edit fixes, or a wrong value that was not written."""
        return any(row.problem or (row.corrections and not self.written) for row in self.rows)


def refresh_matrices(
    frameworks: Sequence[str] = (), *, write: bool = False, progress: Progress = SILENT, matrix: Matrix | None = None
) -> MatrixUpdate:
    """Read the releases that the matrices lack, as `refresh` does, and with `write` add their rows."""
    return _update(lambda: refresh(frameworks, matrix, progress=progress), write, matrix or builtin())


def verify_matrices(
    frameworks: Sequence[str] = (),
    *,
    read: Literal["none", "defaults", "all"] | None = None,
    write: bool = False,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> MatrixUpdate:
    """Check the rows against the index and their binaries, as `verify` does, and with `write` correct them."""
    return _update(lambda: verify(frameworks, read, matrix, progress=progress), write, matrix or builtin())


def _update(read_rows: Callable[[], tuple[Row, ...]], write: bool, matrix: Matrix) -> MatrixUpdate:
    # This is checked before the downloads.
    if write and matrix.folders[-1].is_relative_to(gpuenv.__path__[0]):
        raise InputError(
            "These matrices are part of the installed gpuenv, and an upgrade would undo the change.",
            f"Set {SITE_VARIABLE} to a folder of your own.",
        )
    rows = read_rows()
    changes = edits(rows, matrix)
    if write:
        for edit in changes:
            edit.write()
    return MatrixUpdate(rows, changes, "\n".join(edit.diff for edit in changes), write)
