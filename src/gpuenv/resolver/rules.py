"""The one set of rules by which `resolve`, `check` and `diagnose` judge a combination."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from gpuenv.matrix import Build, Driver, Framework, Gpu, Matrix, code_support
from gpuenv.matrix.framework import Defect
from gpuenv.matrix.gpu_targets import Support, capability_of
from gpuenv.matrix.versions import maybe_within, number, within
from gpuenv.stack import Cause

Severity = Literal["broken", "risky", "note"]
_SEVERITIES: dict[str, Severity] = {"fatal": "broken", "partial": "risky", "occasional": "note"}
_code_support = lru_cache(maxsize=4096)(code_support)


@dataclass(frozen=True)
class Setup:
    """A combination of framework, libraries, GPUs and driver. None means unknown, and nothing is concluded from it."""

    framework: Framework | None
    gpus: tuple[Gpu, ...]
    build: Build | None = None
    release: str | None = None
    cuda: str | None = None
    """The CUDA that it runs on, which need not be the one that it was built for."""
    cudnn: str | None = None
    driver: Driver | None = None


@dataclass(frozen=True)
class Objection:
    """One reason why a combination may not work."""

    severity: Severity
    cause: Cause
    message: str
    defect: Defect | None = None
    needs_ptx: bool = False
    package: str | None = None
    """The Python package beside the framework that it is about."""
    requirement: str | None = None
    """What would end it, where that is a bound on another package."""


def judge(setup: Setup, matrix: Matrix) -> list[Objection]:
    """Return all that is known against a combination, the most severe first."""
    objections = []
    for gpu in setup.gpus:
        libraries = list(_judge_libraries(setup, gpu, matrix))
        hopeless = any(objection.severity == "broken" for objection in libraries)
        objections += [
            *libraries,
            *(objection for objection in _judge_code(setup, gpu) if not (hopeless and objection.needs_ptx)),
        ]
    objections += [*_judge_driver(setup, matrix), *_judge_defects(setup, matrix)]
    unique = {objection.message: objection for objection in objections}.values()
    return sorted(unique, key=lambda objection: ("broken", "risky", "note").index(objection.severity))


def support(build: Build, gpu: Gpu) -> Support | None:
    """Return how a build runs on a GPU, or None if it does not."""
    return _code_support(build.sass or (), build.ptx, gpu.compute_capability)


def driver_floor(setup: Setup, matrix: Matrix) -> str | None:
    """Return the lowest Linux driver for the libraries and for every GPU."""
    floors = [matrix.platform.architecture(gpu.compute_capability).min_driver for gpu in setup.gpus]
    if setup.cuda:
        floors.append(matrix.platform.lowest_driver(setup.cuda, ptx=_runs_on_ptx(setup) or _compiles_ptx(setup)))
    return max(filter(None, floors), key=number, default=None)


def _runs_on_ptx(setup: Setup) -> bool:
    return any(setup.build and support(setup.build, gpu) == "ptx" for gpu in setup.gpus)


def _compiles_ptx(setup: Setup) -> bool:
    releases = setup.framework.compiles_ptx if setup.framework else None
    return bool(releases and setup.release and within(setup.release, releases))


def _judge_libraries(setup: Setup, gpu: Gpu, matrix: Matrix) -> Iterator[Objection]:
    architecture = matrix.platform.architecture(gpu.compute_capability)
    earliest = matrix.platform.architecture(architecture.borrows_from) if architecture.borrows_from else architecture
    limits = (
        ("CUDA", setup.cuda, earliest.min_cuda, architecture.min_cuda, architecture.max_cuda),
        ("cuDNN", setup.cudnn, earliest.min_cudnn, architecture.min_cudnn, architecture.max_cudnn),
    )
    for name, version, runs_from, floor, ceiling in limits:
        if not version:
            continue
        label = f"the {gpu.name} ({architecture.name}, {gpu.compute_capability})"
        if runs_from and not maybe_within(version, f">={runs_from}"):
            message = f"{name} {version} predates {label}, which needs {name} {floor} or later."
            yield Objection("broken", "arch-too-new", message)
            return
        if ceiling and not maybe_within(version, f"<={ceiling}"):
            yield Objection("broken", "arch-dropped", f"{name} {version} has dropped {label}: {ceiling} was its last.")
            return
        if name == "CUDA" and floor and not maybe_within(version, f">={floor}"):
            message = (
                f"CUDA {version} predates {label}: earlier 8.x code runs, but kernels compiled at run time may not."
            )
            yield Objection("note", "arch-too-new", message)


def _judge_code(setup: Setup, gpu: Gpu) -> Iterator[Objection]:
    build = setup.build
    if not (setup.framework and build and build.sass) or (served := support(build, gpu)) == "native":
        return
    newest = max(number(capability_of(target)) for target in build.sass)
    cause: Cause = "arch-too-new" if number(gpu.compute_capability) > newest else "arch-dropped"
    lacks = f"{setup.framework.label(build)} has no machine code for the {gpu}"
    if served == "ptx":
        message = f"{lacks}. The driver must compile its PTX, which is slow to start and may fail or miscompute."
        yield Objection("risky", cause, message, needs_ptx=True)
    else:
        yield Objection("broken", cause, f"{lacks}, only for {', '.join(map(capability_of, build.sass))}.")


def _judge_driver(setup: Setup, matrix: Matrix) -> Iterator[Objection]:
    driver, platform = setup.driver, matrix.platform
    if not driver:
        return
    for gpu in setup.gpus:
        limits = platform.architecture(gpu.compute_capability)
        if limits.min_driver and not driver.reaches(limits.min_driver):
            message = f"Driver {driver} predates the {gpu}, which needs {limits.min_driver} or later."
            yield Objection("broken", "driver-too-old", message)
        if limits.max_driver and not _branch_at_most(driver, limits.max_driver, matrix):
            message = f"Driver {driver} has dropped the {gpu}: branch {limits.max_driver} was its last."
            yield Objection("broken", "arch-dropped", message)
    if not setup.cuda or number(setup.cuda) < number(next(iter(platform.toolkits))):
        return
    floor, ptx_floor = _floors(matrix, setup.cuda, driver.windows)
    if not driver.reaches(floor):
        message = f"CUDA {setup.cuda} needs driver {floor} or later, not {driver}."
        yield Objection("broken", "driver-too-old", message)
    elif not driver.reaches(ptx_floor) and (_runs_on_ptx(setup) or _compiles_ptx(setup)):
        message = (
            f"This stack hands the driver PTX from CUDA {setup.cuda}, which needs {ptx_floor} or later, not {driver}."
        )
        yield Objection("broken" if _runs_on_ptx(setup) else "risky", "driver-too-old", message)


@lru_cache(maxsize=256)
def _floors(matrix: Matrix, cuda: str, windows: bool) -> tuple[str, str]:
    """Return the first driver for this CUDA's machine code, and the first for its PTX."""
    lowest = matrix.platform.lowest_driver
    return lowest(cuda, windows=windows), lowest(cuda, ptx=True, windows=windows)


@lru_cache(maxsize=256)
def _branch_at_most(driver: Driver, branch: str, matrix: Matrix) -> bool:
    """Return whether a driver is of this branch or an earlier one.

    Windows numbers a branch on from its name (475.14 is of 470), up to the next branch.
    """
    later = [int(known) for known in matrix.platform.linux_branches if int(known) > int(branch)]
    return not later or number(driver.version)[0] < min(later)


def _judge_defects(setup: Setup, matrix: Matrix) -> Iterator[Objection]:
    gpu_facts: list[tuple[str | None, tuple[str, ...]]] = [(gpu.compute_capability, gpu.traits) for gpu in setup.gpus]
    for defect in (*(setup.framework.defects if setup.framework else ()), *matrix.shared_defects):
        if any(
            defect.when.holds(setup.release, setup.cuda, setup.cudnn, *facts) for facts in gpu_facts or [(None, ())]
        ):
            yield Objection(_SEVERITIES[defect.severity], defect.cause, f"{defect.symptom} {defect.remedy}", defect)
