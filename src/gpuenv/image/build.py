"""Building a lock into an image."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

from gpuenv.engine import Engine, ImageInfo
from gpuenv.engine.releases import require_recent
from gpuenv.engine.room import require_store_room
from gpuenv.errors import HostError
from gpuenv.files import write_text
from gpuenv.image.bootstrap import bootstrapped
from gpuenv.image.context import require_free_folder, write_context
from gpuenv.image.dockerfile import render_dockerfile
from gpuenv.image.own_files import fingerprint, gather
from gpuenv.layout import LOCK_LABEL
from gpuenv.lock import Additions, BootstrappedBase, Lock, Sources, fetch
from gpuenv.lock.archives import Entry
from gpuenv.lock.base import provide_base
from gpuenv.lock.cache import exclusive
from gpuenv.model import digest_of
from gpuenv.paths import cache_dir
from gpuenv.progress import SILENT, Progress
from gpuenv.stack import Stack


def default_name(stack: Stack, additions: Additions | None = None) -> str:
    """Under localhost/, so that no engine looks for it in a public registry."""
    targets = sorted({gpu.compute_capability for gpu in stack.gpus}, key=float)
    parts = [stack.version, f"cuda{stack.cuda}", *(f"sm{each.replace('.', '')}" for each in targets)]
    parts += [digest_of(additions.model_dump(exclude_defaults=True))[-8:]] if additions else []
    return f"localhost/gpuenv/{stack.framework}:" + re.sub(r"[^A-Za-z0-9_.-]", "-", "-".join(parts))


def render(
    lock: Lock,
    folder: Path,
    *,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
) -> None:
    """Fetches what the lock needs, and writes a folder that plain `docker build` accepts."""
    require_free_folder(folder)
    own = _own_files(lock, project_folder)
    with ThreadPoolExecutor(1) as background:
        if isinstance(lock.base, BootstrappedBase):
            # The base is made while the large files download.
            fetch(lock, lock.base.packages, sources=sources, progress=progress)
            making = background.submit(bootstrapped, lock.base, progress)
        else:
            making = None
        fetch(lock, lock.files_above_base(), sources=sources, engine=engine, progress=progress)
        if making:
            making.result()
    write_context(lock, folder, progress, own)


def build_image(
    lock: Lock,
    engine: Engine,
    name: str,
    *,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> ImageInfo:
    """Builds nothing if the image of this name is the one that the same Dockerfile gave before."""
    # The Dockerfile holds the lock's digest, so it stands for every input but the project's own files.
    own = _own_files(lock, project_folder)
    inputs = [engine.name, render_dockerfile(lock), *([fingerprint(own)] if own else [])]
    record = cache_dir() / "built" / digest_of(inputs).removeprefix("sha256:")
    # BuildKit sends only the changed files of a folder that it has seen, so a framework keeps one path.
    context = cache_dir() / "contexts" / lock.stack.framework
    with cache_in_use(lock):
        image = engine.find_image(name)
        if image and record.is_file() and record.read_bytes() == image.id.encode():
            progress.note(f"{name} is up to date.")
            return image
        require_recent(engine.name, engine.version)
        installed = {*lock.apt, *lock.conda, *lock.nvcc, *lock.pip, *lock.replaced}
        require_store_room(engine, sum(each.size or 0 for each in installed), progress)
        if not isinstance(lock.base, BootstrappedBase):
            provide_base(lock.base, engine, progress)
        shutil.rmtree(context, ignore_errors=True)  # What a killed build left may lack its mark.
        try:
            render(lock, context, project_folder=project_folder, sources=sources, engine=engine, progress=progress)
            with progress.step(f"Build with {engine.name} {engine.version}"):
                image = engine.build(context, name, progress)
        finally:
            shutil.rmtree(context, ignore_errors=True)
        if image.labels.get(LOCK_LABEL) != lock.digest:
            raise HostError(
                f"The build ended well, but {name} in {engine.name} is not its image.",
                "Use the engine's default builder, and let no other build take that name meanwhile.",
            )
        write_text(record, image.id)
    return image


def cache_in_use(lock: Lock) -> AbstractContextManager[object]:
    """Holds off `cache prune`, and other builds of the framework."""
    return exclusive(f"context-{lock.stack.framework}")


def _own_files(lock: Lock, project_folder: Path) -> list[Entry]:
    return gather(project_folder, lock.additions.files if lock.additions else ())
