"""Keeping the matrices up to date: reading releases from the package index, and editing rows."""

from gpuenv._compat import keep_released_names
from gpuenv.upkeep.check_rows import verify
from gpuenv.upkeep.new_rows import refresh
from gpuenv.upkeep.report import Correction, Row
from gpuenv.upkeep.update import MatrixUpdate, refresh_matrices, verify_matrices
from gpuenv.upkeep.yaml_edit import Edit, edits

__all__ = [
    "Correction",
    "Edit",
    "MatrixUpdate",
    "Row",
    "edits",
    "refresh",
    "refresh_matrices",
    "verify",
    "verify_matrices",
]


keep_released_names(__name__)
