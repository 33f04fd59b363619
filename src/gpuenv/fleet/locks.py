"""A fleet's locks, one for each image. They are kept in a folder beside its file, so pins change only on request."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.fleet.images import FleetImage
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import latest_patch
from gpuenv.progress import Progress
from gpuenv.resolver.locked_stack import install_digest

if TYPE_CHECKING:
    from gpuenv.engine import Engine
    from gpuenv.lock import Lock, Sources


@dataclass(frozen=True)
class Locking:
    """Settings for making a fleet's missing locks."""

    upgrade: bool = False
    """Ignore the existing locks, and lock every image again."""
    sources: "Sources | None" = None
    """Where packages come from. By default, the user's settings say."""
    engine: "Engine | None" = None
    """Needed only to look inside a `base_image`."""

    def solve(self, image: FleetImage, progress: Progress, matrix: Matrix | None = None) -> "Lock":
        """Solve a new lock for the image."""
        from gpuenv.lock import Additions, lock_additions, lock_stack

        with progress.step(f"Lock {image.name}"):
            lock = lock_stack(
                image.stack,
                base_image=image.base_image,
                sources=self.sources,
                engine=self.engine,
                progress=progress,
                matrix=matrix,
            )
            if not image.pip:
                return lock
            return lock_additions(
                lock,
                Additions(pip=image.pip),
                keep_pins=False,
                sources=self.sources,
                engine=self.engine,
                progress=progress,
                matrix=matrix,
            )


def is_lock_for(lock: "Lock", image: FleetImage) -> bool:
    """Tell whether a lock has the image's stack and packages, and nothing else on top."""
    from gpuenv.lock import Additions
    from gpuenv.lock.python.conflicts import applies

    versions = {file.name: file.version for file in lock.pip}
    lines = [line for line in map(Requirement, image.pip) if applies(line, latest_patch(lock.stack.python or "3"))]
    in_bounds = all(line.specifier.contains(versions[line.name], True) for line in lines if line.name in versions)
    locked, wanted = (
        one.without_wording(set(versions)) for one in (lock.additions or Additions(), Additions(pip=image.pip))
    )
    has_all = bool(lock.additions) == bool(image.pip) and all(line.url or line.name in versions for line in lines)
    return install_digest(lock.stack) == install_digest(image.stack) and locked == wanted and has_all and in_bounds


def locks_beside(fleet_file: Path) -> Path:
    """Return the folder of a fleet file's locks: fleet.locks/ for fleet.yaml."""
    return fleet_file.with_name(f"{fleet_file.stem}.locks")


def read_saved_lock(image: FleetImage, path: Path) -> "Lock | None":
    """Read the image's lock, or return None if it has none. Raises InputError if the file locks something else."""
    if not path.exists():
        return None
    from gpuenv.lock import read_lock

    lock = read_lock(path)
    if not is_lock_for(lock, image):
        raise InputError(f"{path} locks something else than its name says.", "Restore the file, or delete it.")
    return lock


def save_lock(lock: "Lock", path: Path) -> None:
    from gpuenv.lock import write_lock

    write_lock(lock, path)


keep_released_names(__name__)
