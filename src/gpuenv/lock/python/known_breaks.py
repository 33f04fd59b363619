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

    def is_met(requirement: Requirement) -> bool:
        file = files.get(requirement.name)
        return bool(file and requirement.specifier.contains(file.version, prereleases=True))

    for known in table.breaks:
        needs = Requirement(known.needs)
        if is_met(needs) or not (known.install or needs.name in files):
            continue
        if affected := next(filter(is_met, map(Requirement, known.affects)), None):
            yield FoundBreak(
                needs, f"{affected.name} {files[affected.name].version} needs {needs}, since {known.reason}"
            )
