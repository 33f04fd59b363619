"""Building a lock into an image."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import MappingProxyType

from gpuenv._compat import keep_released_names
from gpuenv.download.blob_store import cache_mutex
from gpuenv.engine import Engine, ImageInfo
from gpuenv.engine.disk_space import require_store_space
from gpuenv.engine.min_versions import require_recent
from gpuenv.errors import HostError
from gpuenv.image.build_context import fingerprint_of_app, write_context
from gpuenv.image.build_folder import foreign_file, remove_build_folder, require_free_folder
from gpuenv.image.compile_wheel import compile_wheel
from gpuenv.image.cuda_stages import cuda_stages
from gpuenv.image.dockerfile import render_dockerfile
from gpuenv.image.editable_sources import fingerprint_sources, fingerprint_written_sources
from gpuenv.image.layers import added_layers
from gpuenv.image.project_files import collect_project_files, fingerprint
from gpuenv.image.wheel_cache import CompiledWheel, cached_wheels, local_sources
from gpuenv.image_layout import LOCK_LABEL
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
from gpuenv.system.paths import CacheFolder, cache_dir, user_data_dir
from gpuenv.system.tar import TarEntry
from gpuenv.system.tempfiles import temporary_folder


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
    needed = lock if len(wheels) < len(lock.cuda_builds) else lock.model_copy(update={"toolchain": None})
    require_free_folder(folder)
    project_files = _project_files(lock, project_folder)
    with ThreadPoolExecutor(1) as background:
        if isinstance(lock.base, BootstrappedBase):
            # The base is made while the large files download.
            fetch_into_cache(lock, lock.base.packages, context)
            bootstrap = background.submit(bootstrapped_tar, lock.base, context.progress)
        else:
            bootstrap = None
        fetch_into_cache(lock, needed.files_above_base(), context)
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
) -> ImageInfo:
    """Build the lock into an image called `name`, downloading what the cache lacks.

    Nothing is built if that image was already built from the same Dockerfile and project files. The files that the
    lock's additions name are copied from `project_folder`. `matrix` is the one that the lock was made with, and
    defaults to the built-in matrices.
    """
    context = Context.of(sources, engine, progress, matrix)
    with cache_in_use(lock):
        note_changed_inputs(lock, sources, progress, engine)
        project_files = _project_files(lock, project_folder)
        image, dockerfile = engine.find_image(name), render_dockerfile(lock, matrix=context.matrix)
        editable = added_layers(lock, context.matrix.build_tools).editable
        app = [fingerprint(project_files)] if project_files else []
        record = _build_record(dockerfile, engine, *app, *fingerprint_sources(editable, project_folder))
        if image and record.is_file() and record.read_bytes() == image.id.encode():
            progress.note(f"{name} is up to date.")
            _record_last_build(image, engine, name, project_folder)
            return image
        require_recent(engine.name, engine.version)
        installed = {*lock.apt, *lock.conda, *lock.nvcc, *lock.added_conda, *lock.pip, *lock.replaced}
        require_store_space(engine, sum(file.size or 0 for file in installed), progress)
        if not isinstance(lock.base, BootstrappedBase):
            provide_base(lock.base, engine, progress)
        with _build_folder(lock.stack.framework) as folder:
            _render_with_wheels(lock, folder, project_folder, engine, context)
            # The files may have been edited during the downloads.
            app = [fingerprint_of_app(folder)] if project_files else []
            record = _build_record(dockerfile, engine, *app, *fingerprint_written_sources(editable, folder))
            with progress.step(f"Build with {engine.name} {engine.version}"):
                image = engine.build(folder, name, progress)
        if image.labels.get(LOCK_LABEL) != lock.digest:
            raise HostError(
                f"The build succeeded, but the image that {engine.name} made was not built from this lock.",
                "Use the engine's default builder.",
            )
        write_text(record, image.id)
        _record_last_build(image, engine, name, project_folder)
    return image


def _render_with_wheels(lock: Lock, folder: Path, project_folder: Path, engine: Engine, context: Context) -> None:
    """Write a build folder that compiles no CUDA code, after compiling each wheel that the cache lacks."""
    matrix, progress = context.matrix, context.progress
    stages, sources = cuda_stages(lock, matrix), local_sources(lock, project_folder, matrix)
    wheels = cached_wheels(stages, sources)
    for name in wheels:
        progress.note(f"{stages[name].package} was compiled from the same inputs before, so that wheel is reused.")
    fetch_and_render(lock, folder, project_folder, context, wheels)
    if pending := [stage for name, stage in stages.items() if name not in wheels]:
        if sources != local_sources(lock, project_folder, matrix):
            raise HostError("A local package's sources changed during the downloads.", "Run the same command again.")
        for stage in pending:
            wheels[stage.name] = compile_wheel(stage, sources.get(stage.name), folder, engine, progress, matrix)
        write_context(lock, folder, _project_files(lock, project_folder), context.silent(), project_folder, wheels)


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


@contextmanager
def _build_folder(framework: str) -> Iterator[Path]:
    """Yield a build folder, at the same path for every build of a framework if that path is free.

    BuildKit sends only the changed files of a folder that it has seen before.
    """
    folder = CacheFolder.CONTEXTS.path / framework
    if folder.is_symlink() or foreign_file(folder):
        with temporary_folder(cache_dir()) as temporary:
            yield temporary
        return
    try:
        yield folder
    finally:
        remove_build_folder(folder)


def _project_files(lock: Lock, project_folder: Path) -> list[TarEntry]:
    return collect_project_files(project_folder, lock.additions.files if lock.additions else ())


keep_released_names(__name__)
