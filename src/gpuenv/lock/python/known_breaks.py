"""Finding, in a solution, the conflicts between packages that no metadata states."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement

from gpuenv.download.locked_file import LockedFile
from gpuenv.matrix.known_breaks import KnownBreaks


@dataclass(frozen=True)
class FoundBreak:
    """A requirement that a locked package has without stating it, and that the solution does not meet."""

    needs: Requirement
    sentence: str


def find_breaks(files: Mapping[str, LockedFile], table: KnownBreaks) -> Iterator[FoundBreak]:
    """Yield each known break of these files, which are keyed by name."""
    for needs, _, sentence in table.unmet_in({name: file.version for name, file in files.items()}):
        yield FoundBreak(needs, sentence)
