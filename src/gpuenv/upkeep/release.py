"""Reading one release from the index: its own wheel, and those of its family that it requires."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from gpuenv._compat import keep_released_names
from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import minor_of, number
from gpuenv.progress import Progress
from gpuenv.upkeep.index import Wheel, WheelIndex
from gpuenv.upkeep.wheel import UnreadableError, WheelContents, read_wheel
from gpuenv.upkeep.wheel_facts import StatedVersion, gpu_targets_of, linked_version, required_version

_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64", "os_name": "posix"}
_CUDA_WHEELS = ("cuda-toolkit", "nvidia-cuda-runtime", "nvidia-cuda-runtime-cu*")
_CUDNN_WHEELS = ("nvidia-cudnn", "nvidia-cudnn-cu*")
_FIRST_CUDA_NAMED_BY_MAJOR = 11


@dataclass(frozen=True)
class ReleaseFacts:
    """What a release's wheels say of its GPU code, libraries, Pythons and date."""

    sass: tuple[str, ...]
    ptx: tuple[str, ...]
    cuda: StatedVersion | None
    cudnn: StatedVersion | None
    pythons: tuple[str, ...]
    """The Pythons that have a wheel, in order. Empty: the wheels are not tied to any."""
    uploaded: tuple[date, ...]


@dataclass(frozen=True)
class ReleaseReader:
    """A reader of releases from a package index."""

    matrix: Matrix
    index: WheelIndex
    progress: Progress

    def listed(self, framework: Framework, build: Build) -> list[Wheel]:
        """Return the wheels of a row that are not yanked. Raise UnreadableError if there are none."""
        try:
            version = Version(build.version)
        except InvalidVersion as error:
            raise UnreadableError("Its version is not that of a Python package.") from error
        name = framework.distribution(build)
        return unyanked([wheel for wheel in self.index.wheels(name) if wheel.version == version], f"{name} {version}")

    def read(self, framework: Framework, build: Build) -> ReleaseFacts:
        """Download and read a release, or raise UnreadableError.

        `build` gives the version, the requirement and the Python to prefer.
        """
        release_wheels = self.listed(framework, build)
        extras = Requirement(framework.requirement_name(build)).extras
        with self.progress.step(f"Read {framework.distribution(build)} {build.version}"):
            parts = list(self._family(framework, release_wheels, extras, build.python, {framework.distribution(build)}))
        libraries = [library for _, contents in parts for library in contents.libraries.values()]
        requirements = [requirement for _, contents in parts for requirement in contents.requirements]
        sass, ptx = gpu_targets_of([library.code for library in libraries if library.code])
        if not sass and not ptx:
            raise UnreadableError("Its core libraries hold no GPU code: it may be a CPU build, or they have moved.")
        cuda = _stated(required_version(requirements, _CUDA_WHEELS), _cuda_of(linked_version(libraries, "libcudart")))
        tied = [pythons for wheels, _ in parts if (pythons := {python for wheel in wheels for python in wheel.pythons})]
        return ReleaseFacts(
            sass=sass,
            ptx=ptx,
            cuda=cuda and StatedVersion(minor_of(cuda.version), cuda.exact),
            cudnn=_stated(required_version(requirements, _CUDNN_WHEELS), linked_version(libraries, "libcudnn")),
            pythons=tuple(sorted(set.intersection(*tied), key=number)) if tied else (),
            uploaded=tuple(sorted({wheel.uploaded for wheel in release_wheels if wheel.uploaded})),
        )

    def _family(
        self, framework: Framework, wheels: list[Wheel], extras: set[str], python: str | None, seen: set[str]
    ) -> Iterator[tuple[list[Wheel], WheelContents]]:
        """Read a wheel, and the framework's other wheels that it requires. JAX keeps its GPU code in a plug-in."""
        chosen = max(wheels, key=lambda wheel: (-_distance(wheel, python), wheel.build))
        core = self.matrix.libraries.frameworks[framework.name].core
        contents = read_wheel(chosen, core, self.index.sources, self.progress)
        # Where no extra is asked for, those on offer still tell which CUDA it wants.
        applicable = (
            requirement
            for requirement in contents.requirements
            if _applies(requirement.marker, extras or contents.extras, python)
        )
        yield wheels, replace(contents, requirements=tuple(applicable))
        for requirement in contents.requirements:
            name = canonicalize_name(requirement.name)
            if (
                name not in seen
                and matches(name, framework.distributions)
                and _applies(requirement.marker, extras, python)
            ):
                seen.add(name)
                fitting = [wheel for wheel in self.index.wheels(name) if wheel.version in requirement.specifier]
                fitting = unyanked(fitting, f"{name}{requirement.specifier}")
                newest = max(wheel.version for wheel in fitting)
                release = [wheel for wheel in fitting if wheel.version == newest]
                yield from self._family(framework, release, requirement.extras, python, seen)


def unyanked(wheels: Sequence[Wheel], name: str) -> list[Wheel]:
    """Return those of a release's wheels that are not yanked. Raise UnreadableError if there are none."""
    if not wheels:
        raise UnreadableError(f"The index has no Linux x86-64 wheel of {name}.")
    if all(wheel.yanked for wheel in wheels):
        raise UnreadableError(f"{name} is yanked: {' '.join(str(wheels[0].yanked).split())[:200].rstrip('.')}.")
    return [wheel for wheel in wheels if not wheel.yanked]


def _distance(wheel: Wheel, python: str | None) -> int:
    def ordinal(version: str) -> int:
        return 100 * number(version)[0] + number(version)[-1]

    return min((abs(ordinal(supported) - ordinal(python)) for supported in wheel.pythons), default=0) if python else 0


def _applies(marker: Marker | None, extras: set[str], python: str | None) -> bool:
    versions = {"python_version": python, "python_full_version": f"{python}.0"} if python else {}
    return not marker or any(marker.evaluate(_LINUX | versions | {"extra": extra}) for extra in ("", *extras))


def _cuda_of(cudart: str | None) -> str | None:
    """Return the CUDA version that libcudart's number implies. Every CUDA 11 names its library 11.0."""
    return str(number(cudart)[0]) if cudart and number(cudart)[0] >= _FIRST_CUDA_NAMED_BY_MAJOR else cudart


def _stated(required: StatedVersion | None, linked: str | None) -> StatedVersion | None:
    """Return the version that a release needs. What it links wins over metadata that names another major version."""
    if linked and not (required and number(required.version)[0] == number(linked)[0]):
        return StatedVersion(linked, exact=True)
    return required


keep_released_names(__name__)
