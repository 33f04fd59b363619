"""Keeping the matrices true: reading releases from the package index, and editing rows."""

from gpuenv._compat import keep_released_names
from gpuenv.upkeep.check_rows import verify
from gpuenv.upkeep.new_rows import refresh
from gpuenv.upkeep.report import Correction, Row
from gpuenv.upkeep.yaml_edit import Edit, edits

__all__ = ["Correction", "Edit", "Row", "edits", "refresh", "verify"]


keep_released_names(__name__)
