"""Grouping a lock's files into layers, ordered from rarely to often changed so that images share the lower ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gpuenv._compat import keep_released_names
from gpuenv.lock import Lock, LockedFile
from gpuenv.lock.model import EditablePackage
from gpuenv.lock.python.git import TOP_FOLDER, subdirectory
from gpuenv.matrix.build_tools import BuildTools
from gpuenv.model import digest_of

# Layers of at most this size pull in parallel, and registries accept them.
_LARGEST_LAYER_BYTES = 2_000_000_000
# What a wheel grows by when it is installed. NVIDIA's hold GPU code that is compressed already.
_NVIDIA_GROWTH, _GROWTH = 1.8, 2.8


@dataclass(frozen=True)
class Layer:
    """Files that are installed in one step."""

    name: str
    """Its name, which is also its folder in the build context."""
    title: str
    files: tuple[LockedFile, ...]

    @property
    def fingerprint(self) -> str:
        """A short hash of the layer's files."""
        return digest_of([file.sha256 for file in self.files])[-16:]


@dataclass(frozen=True)
class Layers:
    """The layers of a stack."""

    system: Layer
    conda: tuple[Layer, ...]
    wheels: tuple[Layer, ...]
    sources: Layer
    """Source archives, which a separate stage turns into wheels."""
    builders: Layer


@dataclass(frozen=True)
class SourceBuild:
    """An added source archive. Each is built in its own stage, since their build requirements may conflict."""

    archive: LockedFile
    layer: Layer
    """The archive, then its build requirements."""

    @property
    def folder(self) -> str | None:
        """Where the package is in a packed Git commit."""
        return f"{TOP_FOLDER}/{subdirectory(self.archive)}" if self.archive.index == "git" else None


@dataclass(frozen=True)
class EditableBuild:
    """An editable package. It is built in its own stage too, from the image's copy of its sources."""

    package: EditablePackage
    commit: LockedFile | None
    """The packed commit of a Git requirement."""
    layer: Layer
    """Its build requirements."""

    @property
    def archive(self) -> str:
        """The path of its sources in the build context."""
        return f"layers/{self.layer.name}.tar"

    @property
    def folder(self) -> str:
        """Where its pyproject.toml or setup.py is in the project."""
        return f"{self.package.folder}/{subdirectory(self.commit) if self.commit else ''}".rstrip("/")


@dataclass(frozen=True)
class AddedLayers:
    """The layers that a project's additions put on top of the stack's."""

    system: Layer
    nvcc: Layer
    wheels: tuple[Layer, ...]
    compiler: Layer
    builds: tuple[SourceBuild, ...]
    conda: Layer = Layer("own-conda", "Your conda packages", ())
    editable: tuple[EditableBuild, ...] = ()
    toolchain: Layer = Layer("toolchain", "nvcc", ())


def added_layers(lock: Lock, tools: BuildTools) -> AddedLayers:
    """Group the files of the lock's additions into layers."""
    wheels = [file for file in lock.pip if file.added and not file.is_source_archive]
    archives = {file.name: file for file in lock.pip if file.added and file.is_source_archive}
    # Commits come first, since they change less often than the project's own code.
    editable = tuple(
        EditableBuild(
            package,
            None if package.path else archives.pop(package.name, None),
            Layer(f"editable-{n}", package.name, lock.builders.get(package.name, ())),
        )
        for n, package in enumerate(sorted(lock.editable, key=lambda package: bool(package.path)), 1)
    )
    groups = (files for files in _split_by_size(wheels, tools) if files)
    return AddedLayers(
        system=Layer("own-system", "Your Debian packages", tuple(file for file in lock.apt if file.added)),
        nvcc=Layer("nvcc", "nvcc", lock.nvcc),
        conda=Layer("own-conda", "Your conda packages", lock.added_conda),
        wheels=tuple(Layer(f"own-{n}", "Your Python packages", files) for n, files in enumerate(groups, 1)),
        compiler=Layer("compiler", "A compiler, which stays out of the image", lock.build_apt),
        builds=tuple(
            SourceBuild(archive, Layer(f"build-{n}", archive.name, (archive, *lock.builders.get(archive.name, ()))))
            for n, archive in enumerate(archives.values(), 1)
        ),
        editable=editable,
        toolchain=Layer("toolchain", "nvcc for the builds below", lock.toolchain.files if lock.toolchain else ()),
    )


def stack_layers(lock: Lock, tools: BuildTools) -> Layers:
    """Group the stack's files into layers. Additions never change these."""
    lock = lock.stack_alone()
    nvidia_conda, other_conda = _split_off_nvidia(lock.conda, tools)
    nvidia_wheels, other_wheels = _split_off_nvidia([file for file in lock.pip if not file.is_source_archive], tools)
    conda = [Layer("python", "Python", other_conda), Layer("conda-cuda", "CUDA and cuDNN", nvidia_conda)]
    wheels = [
        *(
            Layer(f"cuda-{n}", "NVIDIA's libraries", files)
            for n, files in enumerate(_split_by_size(nvidia_wheels, tools), 1)
        ),
        *(
            Layer(f"framework-{n}", f"{lock.stack.package} and what it needs", files)
            for n, files in enumerate(_split_by_size(other_wheels, tools), 1)
        ),
    ]
    return Layers(
        system=Layer("system", "Debian's packages", lock.apt),
        conda=tuple(layer for layer in conda if layer.files),
        wheels=tuple(layer for layer in wheels if layer.files),
        sources=Layer("sources", "Packages with no wheel", tuple(file for file in lock.pip if file.is_source_archive)),
        builders=Layer("builders", "What builds them", lock.build_pip),
    )


def _split_off_nvidia(
    files: Sequence[LockedFile], tools: BuildTools
) -> tuple[tuple[LockedFile, ...], tuple[LockedFile, ...]]:
    nvidia = tuple(file for file in files if tools.is_nvidia(file.name))
    return nvidia, tuple(file for file in files if file not in nvidia)


def _split_by_size(files: Sequence[LockedFile], tools: BuildTools) -> Iterator[tuple[LockedFile, ...]]:
    group: list[LockedFile] = []
    for file in files:
        if group and sum(_installed_size(wheel, tools) for wheel in (*group, file)) > _LARGEST_LAYER_BYTES:
            yield tuple(group)
            group = []
        group.append(file)
    yield tuple(group)


def _installed_size(wheel: LockedFile, tools: BuildTools) -> float:
    return (wheel.size or 0) * (_NVIDIA_GROWTH if tools.is_nvidia(wheel.name) else _GROWTH)


keep_released_names(__name__)
