"""A fleet's locks, one for each image, kept in a folder beside its file so that pins move only when asked."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.fleet.images import FleetImage, installs
from gpuenv.progress import Progress

if TYPE_CHECKING:
    from gpuenv.engine import Engine
    from gpuenv.lock import Lock, Sources


@dataclass(frozen=True)
class Locking:
    """How to make the locks that are lacking."""

    upgrade: bool = False
    """Lock every image afresh."""
    sources: "Sources | None" = None
    engine: "Engine | None" = None
    """Needed only to look inside a `base_image`."""

    def solve(self, image: FleetImage, progress: Progress) -> "Lock":
        from gpuenv.lock import lock_stack

        with progress.step(f"Lock {image.name}"):
            return lock_stack(
                image.stack, base_image=image.base_image, sources=self.sources, engine=self.engine, progress=progress
            )


def locks_beside(fleet_file: Path) -> Path:
    """fleet.yaml has fleet.locks/."""
    return fleet_file.with_name(f"{fleet_file.stem}.locks")


def kept_lock(image: FleetImage, path: Path) -> "Lock | None":
    if not path.exists():
        return None
    from gpuenv.lock import read_lock

    lock = read_lock(path)
    if installs(lock.stack) != installs(image.stack) or lock.additions:
        raise InputError(f"{path} locks something else than its name says.", "Restore the file, or delete it.")
    return lock


def save_lock(lock: "Lock", path: Path) -> None:
    from gpuenv.lock import write_lock

    write_lock(lock, path)


keep_released_names(__name__)
