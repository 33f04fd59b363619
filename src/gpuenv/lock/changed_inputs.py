"""Noticing that a local file or base image no longer has the content that was locked."""

from collections.abc import Iterator
from pathlib import Path

from gpuenv.download.blob_store import cached_path
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.lock.base_image import base_reference
from gpuenv.lock.model import BootstrappedBase, LocalBase, Lock
from gpuenv.progress import Progress
from gpuenv.system.files import sha256_of
from gpuenv.text import some_of


def note_changed_inputs(lock: Lock, sources: Sources | None, progress: Progress, engine: Engine | None = None) -> None:
    """Tell the user which locked files have changed in a find-links folder and, with an engine, if the base has."""
    changed = [*_changed_base(lock, engine), *map(str, _changed_files(lock, sources or Sources()))]
    if changed:
        differ = "differs" if len(changed) == 1 else "differ"
        progress.note(
            f"{some_of(changed)} now {differ} from what was locked. "
            "Keeping the locked version. Use --upgrade to update it."
        )


def _changed_base(lock: Lock, engine: Engine | None) -> Iterator[str]:
    base = lock.base
    if isinstance(base, BootstrappedBase) or not (engine and (named := engine.find_image(base.image))):
        return
    if isinstance(base, LocalBase):
        differs = named.content.digest != base.digest
    else:
        differs = (pinned := engine.find_image(base_reference(base))) is not None and pinned.content != named.content
    if differs:
        yield f"The base image {base.image}"


def _changed_files(lock: Lock, sources: Sources) -> Iterator[Path]:
    for file in dict.fromkeys(lock.files()):
        paths = [path for folder in sources.find_links if (path := folder / file.file_name).is_file()]
        if paths and not any(_is_copy_of(file, path) for path in paths):
            yield paths[0]


def _is_copy_of(file: LockedFile, path: Path) -> bool:
    stat, cached = path.stat(), cached_path(file.sha256)
    # Such a folder may hold gigabytes, so a file that is unchanged since it was cached is not read again.
    unchanged = cached.is_file() and stat.st_size == cached.stat().st_size and stat.st_ctime < cached.stat().st_mtime
    return unchanged or sha256_of(path) == file.sha256
