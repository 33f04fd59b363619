"""Checks that each library has code for each GPU, and that CUDA, cuDNN and the driver support that GPU."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from gpuenv.audit.fatbin import GpuCode
from gpuenv.audit.inventory import Inventory
from gpuenv.audit.load_simulation import Startup
from gpuenv.audit.report import AuditFinding, Coverage, error, warning
from gpuenv.matrix import Driver, Gpu, Matrix, builtin
from gpuenv.matrix.gpu_targets import Support, capability_of
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import number
from gpuenv.resolver.rules import Setup, driver_floor, judge
from gpuenv.stack import Cause
from gpuenv.text import some_of

# A framework compiles a few files for extra targets, which must not count as support. NVIDIA's libraries
# are split by architecture instead: a T4 is served by 6% of cuBLASLt 13's fat binaries.
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Kernels:
    """A library that holds GPU code."""

    path: str
    code: GpuCode
    is_core: bool
    matrix: Matrix = field(default_factory=builtin, repr=False, compare=False)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def support(self, gpu: Gpu) -> Support | None:
        """Return how the library runs on a GPU, or None if it has no code for it."""
        is_nvidias = matches(self.name, self.matrix.libraries.nvidia.files)
        return self.code.support(gpu.compute_capability, 0 if is_nvidias else LEAST_SHARE)

    def ptx_driver(self, windows: bool = False) -> str:
        """Return the oldest driver that can compile the library's PTX."""
        cuda = self.matrix.libraries.nvidia.cuda_of_ptx(self.code.ptx_isa or (0, 0))
        return self.matrix.platform.lowest_driver(cuda, ptx=True, windows=windows)


def loaded_kernels(startup: Startup) -> list[Kernels]:
    """Return the libraries with GPU code that a framework loads."""
    nvidia = startup.matrix.libraries.nvidia
    return [
        Kernels(
            library.real,
            library.elf.code,
            library in startup.core or matches(library.name, nvidia.core),
            startup.matrix,
        )
        for library in startup.process.loaded
        if library.elf.code and not matches(library.name, nvidia.opaque)
    ]


def extension_kernels(
    paths: Iterable[str], inventory: Inventory, matrix: Matrix, *, is_core: bool = False
) -> list[Kernels]:
    """Return those of `paths` that have GPU code. With `is_core`, their package cannot do without them."""
    return [Kernels(path, code, is_core, matrix) for path in paths if (code := inventory.binaries[path].code)]


def coverage_of(libraries: Sequence[Kernels], gpus: Sequence[Gpu]) -> Iterator[Coverage]:
    """Yield how each core library runs on each GPU."""
    for gpu in gpus:
        for library in (kernels for kernels in libraries if kernels.is_core):
            support = library.support(gpu)
            yield Coverage(
                gpu=gpu.name,
                compute_capability=gpu.compute_capability,
                library=library.path,
                support="sass" if support == "native" else support or "none",
            )


def check_kernels(libraries: Sequence[Kernels], gpus: Sequence[Gpu], driver: Driver | None) -> Iterator[AuditFinding]:
    """Report libraries that have no code for a GPU, or only PTX."""
    for gpu in gpus:
        compiled = []
        for library in libraries:
            support, make_finding = library.support(gpu), error if library.is_core else warning
            if not support:
                compiled_for = f"It was compiled for {_targets(library.code)}."
                yield make_finding(
                    _direction(library.code, gpu), f"{library.path} has no code for the {gpu}. {compiled_for}"
                )
            elif support == "ptx" and driver and not driver.reaches(floor := library.ptx_driver(driver.windows)):
                needs = f"which needs driver {floor} or later, not {driver}"
                yield make_finding("driver-too-old", f"{library.path} has only PTX for the {gpu}, {needs}.")
            elif support == "ptx":
                compiled.append(library.name)
        if compiled:
            risk = "which is slow to start and may fail or miscompute"
            yield warning(
                "arch-too-new", f"For the {gpu} the driver must compile {some_of(compiled)} from PTX, {risk}."
            )


def check_platform(startup: Startup, gpus: Sequence[Gpu], driver: Driver | None) -> Iterator[AuditFinding]:
    """Apply the resolver's rules to the versions that are really loaded."""
    for objection in judge(_setup(startup, gpus, driver), startup.matrix):
        if not objection.defect:
            yield (error if objection.severity == "broken" else warning)(objection.cause, objection.message)
        elif objection.severity == "broken" and not objection.defect.mend:
            # Only the workloads can show whether a known defect occurs, so it is a warning here.
            yield warning(objection.cause, objection.message)


def lowest_driver_for(startup: Startup, libraries: Sequence[Kernels], gpus: Sequence[Gpu]) -> str | None:
    """Return the oldest driver that runs the loaded CUDA on these GPUs, and compiles any PTX that they need."""
    compiled = (
        library for library in libraries if library.is_core and any(library.support(gpu) == "ptx" for gpu in gpus)
    )
    floors = [
        driver_floor(_setup(startup, gpus, None), startup.matrix),
        *(library.ptx_driver() for library in compiled),
    ]
    return max(filter(None, floors), key=number, default=None)


def _setup(startup: Startup, gpus: Sequence[Gpu], driver: Driver | None) -> Setup:
    release = startup.installed.version
    return Setup(
        startup.framework,
        tuple(gpus),
        release=release,
        cuda=startup.cuda.version,
        cudnn=startup.cudnn.version,
        driver=driver,
    )


def _direction(code: GpuCode, gpu: Gpu) -> Cause:
    oldest = min(number(capability_of(target)) for target in (*code.sass, *code.ptx))
    return "arch-dropped" if number(gpu.compute_capability) < oldest else "arch-too-new"


def _targets(code: GpuCode) -> str:
    sass = ", ".join(f"sm_{target}" for target in code.sass) or "no GPU's machine code"
    return f"{sass}, with {'PTX for ' + ', '.join(code.ptx) if code.ptx else 'no PTX'}"
