"""Finding files in an image whose licences do not clearly allow redistribution."""

import fnmatch
from collections.abc import Sequence

from gpuenv._compat import keep_released_names
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.restricted_files import LicenceNote


def licence_notes(paths: Sequence[str], matrix: Matrix | None = None) -> tuple[LicenceNote, ...]:
    """Return the matrices' licence notes that apply to these paths, each with the paths that it matches."""
    notes = []
    for note in (matrix or builtin()).licences:
        if matching_paths := sorted({path for pattern in note.files for path in fnmatch.filter(paths, pattern)}):
            notes.append(note.model_copy(update={"files": tuple(matching_paths)}))
    return tuple(notes)


keep_released_names(__name__)
