"""Files in an image whose licences do not plainly allow passing them on."""

import fnmatch
from collections.abc import Sequence

from gpuenv._compat import keep_released_names
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.licences import LicenceNote


def licence_notes(paths: Sequence[str], matrix: Matrix | None = None) -> tuple[LicenceNote, ...]:
    notes = []
    for known in (matrix or builtin()).licences:
        if found := sorted({path for pattern in known.files for path in fnmatch.filter(paths, pattern)}):
            notes.append(known.model_copy(update={"files": tuple(found)}))
    return tuple(notes)


keep_released_names(__name__)
