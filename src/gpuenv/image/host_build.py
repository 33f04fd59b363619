"""Following an image's plan on the host. Downloads, layers and their delivery all run at the same time.

The calling thread takes the steps in order, and runs those that need a container. Other threads write the layers of
wheels, and one more hands each finished layer on, from the bottom up.
"""

import os
import platform
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, assert_never

from packaging.utils import canonicalize_name

from gpuenv.engine import Engine, ImageInfo
from gpuenv.engine.archives import IncompleteArchiveError
from gpuenv.engine.push_pull import name_image
from gpuenv.image import plan as steps
from gpuenv.image.base_layers import bootstrapped_layers, engine_layers
from gpuenv.image.build_context import files_of_project, files_to_build, fingerprint_copied_project, write_archives
from gpuenv.image.compile_wheel import CudaWheels
from gpuenv.image.layer_maker import LayerMaker
from gpuenv.image.stage_wheels import StageRunner
from gpuenv.image_layout import APP, LABEL_PREFIX, PREFIX
from gpuenv.layers.file_tree import library_links, merged_files, removals
from gpuenv.layers.loader import LARGE_LAYER_BYTES, Loader
from gpuenv.layers.model import BuiltImage, BuiltLayer
from gpuenv.layers.store import keep_image
from gpuenv.layers.wheel_files import CachedWheel, PythonEnvironment
from gpuenv.layers.wheel_layer import WheelLayer
from gpuenv.lock import BootstrappedBase, Lock, LockedFile
from gpuenv.lock.background_fetch import BackgroundFetch
from gpuenv.lock.base_image import base_reference
from gpuenv.lock.context import Context
from gpuenv.model import digest_of
from gpuenv.system.paths import cache_dir
from gpuenv.system.tempfiles import temporary_folder
from gpuenv.system.threads import lower_priority
from gpuenv.text import format_size

# The base is copied into the cache, and read twice for each layer of Debian packages.
_LARGEST_BASE_BYTES = 2_000_000_000
_IMAGES_COMPARED = 8

_Wheels = list[tuple[WheelLayer, Sequence[LockedFile], Future[BuiltLayer]]]
"""Layers of wheels that are being written, each with the downloads that it needs."""


class NeedsDockerfileError(Exception):
    """The host cannot write this image's layers. The text says why, and follows "since"."""

    def note_for(self, engine: Engine) -> str:
        """Return what to tell the user."""
        return f"{engine.name} builds this image from its Dockerfile, since {self}."


@contextmanager
def host_build(
    lock: Lock, engine: Engine, project_folder: Path, context: Context, *, afresh: bool = False
) -> Iterator["HostBuild"]:
    """Start a build's downloads, and yield the build. The engine must have the base, unless that is bootstrapped.

    With `afresh`, no layer and no built wheel comes from a cache. All its threads have ended when the block is left.
    """
    base = None if isinstance(lock.base, BootstrappedBase) else engine.image(base_reference(lock.base))
    if not lock.stack.python:
        raise NeedsDockerfileError("it only adds a file to its base")
    if engine.cli.copies_layers:
        raise NeedsDockerfileError("its store would copy the whole image for each layer")
    if base and base.size > _LARGEST_BASE_BYTES:
        raise NeedsDockerfileError(f"its base is larger than {format_size(_LARGEST_BASE_BYTES)}")
    project_files, stop = files_of_project(lock, project_folder), threading.Event()
    cuda = CudaWheels(lock, project_folder, context, afresh=afresh)
    files = _in_order_of_use(lock, list(files_to_build(lock, cuda.by_stage)))
    with ExitStack() as cleanup:
        archives = cleanup.enter_context(temporary_folder(cache_dir()))
        write_archives(lock, archives, project_files)
        loader = cleanup.enter_context(_loader(lock, engine, base, stop))
        # The engine can take no wheels before Python, so the steps that make that go first.
        writers, courier = ThreadPoolExecutor(os.cpu_count(), initializer=lower_priority), ThreadPoolExecutor(1)
        for pool in (courier, writers):
            cleanup.callback(pool.shutdown, cancel_futures=True)
        downloads = cleanup.enter_context(BackgroundFetch(lock, files, context))
        cleanup.callback(stop.set)
        maker = LayerMaker(lock, engine, context, downloads, loader, stop, afresh)
        stages = StageRunner(lock, engine, project_folder, context, cuda, loader.load, afresh)
        yield HostBuild(maker, stages, base, archives, writers, courier)


class HostBuild:
    """One build. Call either `load` or `write`, once."""

    def __init__(
        self,
        maker: LayerMaker,
        stages: StageRunner,
        base: ImageInfo | None,
        archives: Path,
        writers: ThreadPoolExecutor,
        courier: ThreadPoolExecutor,
    ) -> None:
        self._maker, self._stages, self._base, self._archives = maker, stages, base, archives
        self._writers, self._courier = writers, courier
        self._lock, self._context = maker.lock, maker.context
        self._environment = PythonEnvironment(maker.lock.stack.python or "", is_venv=bool(maker.lock.base_python))
        self._layers: list[Future[BuiltLayer]] = []
        self._deliveries: list[Future[None]] = []
        self._on_layer: Callable[[BuiltLayer], None]
        self._for_engine = False
        self._settings: dict[str, Any] = {}
        self._env: dict[str, str] = {}
        self._system: BuiltImage
        """The base and its Debian packages. Steps that do not touch the Python environment run on this alone."""
        self._python: BuiltImage | None = None
        """The first image that has the environment's Python."""
        self._started: dict[steps.InstallWheels, _Wheels] = {}
        self._built: dict[str, list[CachedWheel]] = {}

    def load(self, name: str) -> ImageInfo:
        """Write the image, and give it to the engine under this name."""
        engine, loader, so_far = self._maker.engine, self._maker.loader, list[BuiltLayer]()

        def load_if_large(layer: BuiltLayer) -> None:
            so_far.append(layer)
            image = BuiltImage(layers=tuple(so_far), settings={})
            if layer.tar_size >= LARGE_LAYER_BYTES and not loader.has_layers_of(image):
                loader.load(image)

        self._for_engine = True
        with self._context.progress.step(f"Build with {engine.name} {engine.version}"):
            image_id = engine.image(loader.load(self.write(load_if_large))).id
            name_image(engine, image_id, name)
        return engine.image(image_id)

    def write(self, on_layer: Callable[[BuiltLayer], None]) -> BuiltImage:
        """Write the image into the cache. Another thread calls `on_layer` with each layer, from the bottom up."""
        self._on_layer, plan = on_layer, steps.plan_image(self._lock, self._context.matrix)
        # These depend on nothing below them, and take longest.
        self._started = {step: self._start_locked(step) for step in plan.steps if isinstance(step, steps.InstallWheels)}
        self._start_from(self._base_layers())
        for part in (plan.system, plan.python):
            self._follow(part)
        for part in (plan.packages, plan.project):
            self._build_wheels([step for step in part if isinstance(step, steps.InstallBuilt)])
            self._follow(part)
        self._settings["Labels"] = {**self._settings.get("Labels", {}), **plan.labels}
        image = BuiltImage(layers=self._written(), settings=self._settings | {"Env": self._variables()})
        for position, layer in enumerate(image.layers[1:], 1):
            folders = (path for path, kind in layer.files.items() if kind == "folder" and path.startswith(PREFIX[1:]))
            _require_no_link(list(folders), image.layers[:position])
        for delivery in self._deliveries:
            delivery.result()
        keep_image(image)
        return image

    def fingerprints(self) -> list[str]:
        """Return fingerprints of the project's files, as they were copied."""
        return fingerprint_copied_project(self._lock, self._archives, self._context.matrix)

    def _base_layers(self) -> BuiltImage:
        maker = self._maker
        if isinstance(base := self._lock.base, BootstrappedBase):
            maker.downloads.wait_for(base.packages)
            return bootstrapped_layers(base, self._context.progress, maker.stop)
        assert self._base
        try:
            return engine_layers(self._base, maker.engine, maker.stop)
        except IncompleteArchiveError as error:
            raise NeedsDockerfileError("it cannot save the whole base image") from error

    def _start_from(self, base: BuiltImage) -> None:
        _require_no_link(["etc", "opt", PREFIX[1:], APP[1:]], base.layers)
        self._settings = {**base.settings, "User": "root"}
        self._env = dict(entry.partition("=")[::2] for entry in base.settings.get("Env", ()))
        self._env.setdefault("PATH", steps.DEFAULT_PATH)
        for layer in base.layers:
            self._add(layer)
        self._system = self._so_far()

    def _follow(self, part: Sequence[steps.Step]) -> None:
        for step in part:
            match step:
                case steps.InstallDebs() | steps.InstallConda() | steps.CreateVenv():
                    self._run(step)
                case steps.InstallWheels():
                    self._install(self._started[step], replaces=not step.of_the_stack)
                case steps.InstallBuilt():
                    wheels = tuple(wheel for stage in step.packages for wheel in self._built[stage])
                    self._install(self._start(WheelLayer(step.title, wheels, self._environment)), replaces=True)
                case steps.AddArchive():
                    self._add(layer := self._maker.of_archive(step.title, self._archives / step.archive))
                    if step.archive == steps.MOUNT_POINTS_ARCHIVE:
                        self._system = self._system.with_layer(layer)
                case steps.LinkLibraries():
                    links = library_links(self._written(), steps.LINKS, step.patterns, step.renamed)
                    self._add(self._maker.of_headers("Links to libraries", links))
                case steps.SetVariable():
                    self._env[step.name] = step.applied_to(self._env.get(step.name, ""))
                case steps.SetWorkdir():
                    self._settings["WorkingDir"] = step.path
                case _:
                    assert_never(step)

    def _run(self, step: steps.ContainerStep) -> None:
        is_python = isinstance(step, steps.CreateVenv) or (isinstance(step, steps.InstallConda) and step.into == PREFIX)
        below = self._so_far() if is_python else self._system
        self._add(layer := self._maker.of_container_step(step, below))
        if is_python:
            self._python = self._python or below.with_layer(layer)
        elif isinstance(step, steps.InstallDebs):
            self._system = below.with_layer(layer)

    def _start_locked(self, step: steps.InstallWheels) -> _Wheels:
        left_out = self._context.matrix.build_tools.left_out.of(self._lock.stack.framework) if step.of_the_stack else ()
        started = []
        for layer in step.layers:
            wheels = tuple(
                CachedWheel(canonicalize_name(file.name), file.file_name, file.sha256) for file in layer.files
            )
            started += self._start(WheelLayer(layer.title, wheels, self._environment, tuple(left_out)), layer.files)
        return started

    def _start(self, layer: WheelLayer, files: Sequence[LockedFile] = ()) -> _Wheels:
        return [(layer, files, self._writers.submit(self._maker.of_wheels, layer, files, for_engine=self._for_engine))]

    def _install(self, wheels: _Wheels, *, replaces: bool) -> None:
        maker, layers = self._maker, [layer for layer, _, _ in wheels]
        names = {wheel.name for layer in layers for wheel in layer.wheels}
        if replaces and (whiteouts := removals(self._written(), names, self._environment.site_packages)):
            self._add(maker.of_headers("Without the packages that are replaced", whiteouts))
        for _, _, written in wheels:
            self._add(written)
        # Before 3.7, bytecode can name its source only by a time.
        if self._python and self._environment.python != "3.6":
            bytecode = maker.of_bytecode(layers, [file for _, files, _ in wheels for file in files], self._python)
            if bytecode.files:
                self._add(bytecode)

    def _build_wheels(self, built: Sequence[steps.InstallBuilt]) -> None:
        if not built:
            return
        self._maker.downloads.wait_for(self._maker.downloads.files)
        self._built |= self._stages.wheels(built, self._so_far(), self._archives)

    def _add(self, layer: BuiltLayer | Future[BuiltLayer]) -> None:
        future = layer if isinstance(layer, Future) else Future[BuiltLayer]()
        if isinstance(layer, BuiltLayer):
            future.set_result(layer)
        earlier = self._deliveries[-1:]

        def deliver() -> None:
            for delivery in earlier:
                delivery.result()
            self._on_layer(future.result())

        self._layers.append(future)
        self._deliveries.append(self._courier.submit(deliver))

    def _written(self) -> tuple[BuiltLayer, ...]:
        return tuple(layer.result() for layer in self._layers)

    def _variables(self) -> list[str]:
        return [f"{name}={value}" for name, value in self._env.items()]

    def _so_far(self) -> BuiltImage:
        """Return the image that the next step runs in. It has none of the base's volumes, which would hide changes."""
        return BuiltImage(layers=self._written(), settings={"Env": self._variables(), "User": "root"})


def _loader(lock: Lock, engine: Engine, base: ImageInfo | None, stop: threading.Event) -> Loader:
    """Return a loader whose names belong to the mutex of `cache_in_use`."""
    framework = lock.stack.framework
    related = engine.images_labelled(f"{LABEL_PREFIX}framework={framework}")[:_IMAGES_COMPARED]
    prefix = f"localhost/gpuenv/step:{digest_of([platform.node(), str(cache_dir()), framework])[-12:]}-"
    return Loader(engine, prefix, filter(None, [base, *map(engine.find_image, related)]), stop)


def _in_order_of_use(lock: Lock, files: Sequence[LockedFile]) -> list[LockedFile]:
    of_base = lock.base.packages if isinstance(lock.base, BootstrappedBase) else ()
    return [*of_base, *lock.tools, *files]


def _require_no_link(folders: Sequence[str], below: Sequence[BuiltLayer]) -> None:
    """A layer's folder would hide a link of the same name below it, whereas an installer follows that."""
    if any(layer.files.get(path) == "link" for layer in below for path in folders):
        files = merged_files(below)
        if link := next((path for path in folders if files.get(path) == "link"), None):
            raise NeedsDockerfileError(f"files go in /{link}, which is a symbolic link")
