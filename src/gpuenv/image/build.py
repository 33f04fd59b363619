"""Building a lock into an image."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from types import MappingProxyType

from gpuenv._compat import keep_released_names
from gpuenv.download.blob_store import cache_mutex
from gpuenv.engine import Engine, ImageInfo
from gpuenv.engine.disk_space import require_store_space
from gpuenv.engine.min_versions import require_recent
from gpuenv.errors import HostError
from gpuenv.image.build_context import (
    files_of_project,
    files_to_build,
    fingerprint_copied_project,
    fingerprint_project,
    write_context,
)
from gpuenv.image.build_folder import cached_build_folder, require_free_folder
from gpuenv.image.compile_wheel import CudaWheels
from gpuenv.image.dockerfile import render_dockerfile
from gpuenv.image.host_build import NeedsDockerfileError, host_build
from gpuenv.image.wheel_cache import CompiledWheel
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.layers.store import WRITER_VERSION
from gpuenv.lock import BootstrappedBase, Lock, Sources
from gpuenv.lock.base_image import provide_base
from gpuenv.lock.changed_inputs import note_changed_inputs
from gpuenv.lock.context import Context
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.lock.fetch_files import fetch_into_cache
from gpuenv.matrix import Matrix
from gpuenv.model import digest_of
from gpuenv.progress import SILENT, Progress
from gpuenv.system.files import write_text
from gpuenv.system.memory import release_free_memory
from gpuenv.system.paths import CacheFolder, user_data_dir


def render(
    lock: Lock,
    folder: Path,
    *,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> None:
    """Download what the lock needs, and write a folder that plain `docker build` accepts.

    `folder` must be new, empty, or one that gpuenv wrote before. The files that the lock's additions name are copied
    from `project_folder`. `matrix` is the one that the lock was made with, and defaults to the built-in matrices.
    """
    fetch_and_render(lock, folder, project_folder, Context.of(sources, engine, progress, matrix))


def fetch_and_render(
    lock: Lock,
    folder: Path,
    project_folder: Path,
    context: Context,
    wheels: Mapping[str, CompiledWheel] = MappingProxyType({}),
) -> None:
    """Do the work of `render` for a caller that has a context, and perhaps the wheels of some CUDA stages."""
    require_free_folder(folder)
    project_files = files_of_project(lock, project_folder)
    with ThreadPoolExecutor(1) as background:
        if isinstance(lock.base, BootstrappedBase):
            # The base is made while the large files download.
            fetch_into_cache(lock, lock.base.packages, context)
            bootstrap = background.submit(bootstrapped_tar, lock.base, context.progress)
        else:
            bootstrap = None
        fetch_into_cache(lock, files_to_build(lock, wheels), context)
        if bootstrap:
            bootstrap.result()
    write_context(lock, folder, project_files, context, project_folder, wheels)


def build_image(
    lock: Lock,
    engine: Engine,
    name: str,
    *,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> ImageInfo:
    """Build the lock into an image called `name`, downloading what the cache lacks.

    gpuenv writes the layers and loads them, or with `use_dockerfile` the engine builds the Dockerfile. Nothing is built
    if that image was already built in the same way from the same inputs. The files that the lock's additions name are
    copied from `project_folder`. `matrix` is the one that the lock was made with, by default the built-in matrices.
    """
    context = Context.of(sources, engine, progress, matrix)
    with cache_in_use(lock):
        note_changed_inputs(lock, sources, progress, engine)
        image, dockerfile = engine.find_image(name), render_dockerfile(lock, matrix=context.matrix)
        way = [] if use_dockerfile else [f"layers {WRITER_VERSION}"]
        record = _build_record(dockerfile, engine, *way, *fingerprint_project(lock, project_folder, context.matrix))
        if image and record.is_file() and record.read_bytes() == image.id.encode():
            progress.note(f"{name} is up to date.")
            _record_last_build(image, engine, name, project_folder)
            return image
        prepare_engine(lock, engine, progress)
        installed = {*lock.apt, *lock.conda, *lock.nvcc, *lock.added_conda, *lock.pip, *lock.replaced}
        require_store_space(engine, sum(file.size or 0 for file in installed), progress)
        built = None if use_dockerfile else _load_layers(lock, engine, name, project_folder, context)
        release_free_memory()
        # The project's files may have been edited meanwhile, so the record is of those that were copied.
        image, copied = built or _build_dockerfile(lock, engine, name, project_folder, context)
        write_text(_build_record(dockerfile, engine, *way, *copied), image.id)
        _record_last_build(image, engine, name, project_folder)
    return image


def prepare_engine(lock: Lock, engine: Engine, progress: Progress) -> None:
    """Check that the engine can build, and give it the lock's base."""
    require_recent(engine.name, engine.version)
    if not isinstance(lock.base, BootstrappedBase):
        provide_base(lock.base, engine, progress)


def _load_layers(
    lock: Lock, engine: Engine, name: str, project_folder: Path, context: Context
) -> tuple[ImageInfo, list[str]] | None:
    """Return the image and the fingerprints of the project's files in it, or None if it takes the Dockerfile."""
    try:
        with host_build(lock, engine, project_folder, context) as build:
            return build.load(name), build.fingerprints()
    except NeedsDockerfileError as reason:
        context.progress.note(reason.note_for(engine))
        return None


def _build_dockerfile(
    lock: Lock, engine: Engine, name: str, project_folder: Path, context: Context
) -> tuple[ImageInfo, list[str]]:
    with cached_build_folder(lock.stack.framework) as folder:
        _render_with_wheels(lock, folder, project_folder, engine, context)
        copied = fingerprint_copied_project(lock, folder, context.matrix)
        with context.progress.step(f"Build with {engine.name} {engine.version}"):
            image = engine.build(folder, name, context.progress)
    if image.labels.get(LOCK_LABEL) != lock.digest:
        raise HostError(
            f"The build succeeded, but the image that {engine.name} made was not built from this lock.",
            "Use the engine's default builder.",
        )
    return image, copied


def _render_with_wheels(lock: Lock, folder: Path, project_folder: Path, engine: Engine, context: Context) -> None:
    """Write a build folder that compiles no CUDA code, after compiling each wheel that the cache lacks."""
    wheels = CudaWheels(lock, project_folder, context)
    fetch_and_render(lock, folder, project_folder, context, wheels.by_stage)
    if wheels.pending:
        wheels.compile(folder, engine)
        files = files_of_project(lock, project_folder)
        write_context(lock, folder, files, context.silent(), project_folder, wheels.by_stage)


def last_built(engine: Engine, name: str | None, project_folder: Path) -> str | None:
    """Return the ID of the image that this project last built under `name`, or under any name if that is None.

    Other projects may have used the same name since.
    """
    if not (record := _last_build_record(name, project_folder)).is_file():
        return None
    image_id, _, built_by = record.read_text(encoding="utf-8", errors="replace").partition(" ")
    return image_id if built_by == engine.address else None


def cache_in_use(lock: Lock) -> AbstractContextManager[object]:
    """Take the mutex that keeps `cache prune`, and other builds of this framework, away from the cached files."""
    return cache_mutex(f"context-{lock.stack.framework}")


def _build_record(dockerfile: str, engine: Engine, *fingerprints: str) -> Path:
    """Return the file that holds the ID of the image that these inputs gave."""
    # The Dockerfile holds the lock's digest, so it covers every input but the project's own files.
    inputs = [engine.name, dockerfile, *fingerprints]
    return CacheFolder.BUILT.path / digest_of(inputs).removeprefix("sha256:")


def _record_last_build(image: ImageInfo, engine: Engine, name: str, project_folder: Path) -> None:
    for key in (name, None):
        write_text(_last_build_record(key, project_folder), f"{image.id} {engine.address}")


def _last_build_record(name: str | None, project_folder: Path) -> Path:
    return user_data_dir() / "builds" / digest_of([name, str(project_folder.resolve())]).removeprefix("sha256:")


keep_released_names(__name__)
