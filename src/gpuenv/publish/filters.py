"""What a reader needs of an image, and whether a certificate meets it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from gpuenv.certify import Certificate, FrameworkRun
from gpuenv.matrix import Driver, Gpu, Matrix, builtin
from gpuenv.matrix.versions import number, within
from gpuenv.resolver import Request
from gpuenv.resolver.auto_gpu import expand_auto
from gpuenv.resolver.request import FrameworkSpec, read_framework, read_version


@dataclass(frozen=True)
class ImageFilter:
    gpus: tuple[Gpu, ...]
    driver: Driver | None
    framework: FrameworkSpec | None
    versions: dict[str, str]
    """Of `cuda`, `cudnn` and `python`, where asked for."""
    matrix: Matrix = field(default_factory=builtin, repr=False, compare=False)

    @classmethod
    def of(cls, request: Request | None, *, matrix: Matrix | None = None) -> Self:
        matrix = matrix or builtin()
        request = expand_auto(request or Request(), matrix)
        asked = {name: read_version(name, getattr(request, name)) for name in ("cuda", "cudnn", "python")}
        return cls(
            tuple(map(matrix.gpus.find, request.gpus)),
            request.read_driver(matrix),
            read_framework(request.framework, matrix) if request.framework else None,
            {name: version for name, version in asked.items() if version},
            matrix,
        )

    def framework_in(self, certificate: Certificate) -> FrameworkRun | None:
        """The first framework that passed a workload and is what was asked for."""
        passed = {workload.framework for workload in certificate.workloads if workload.outcome == "passed"}
        fitting = (run for run in certificate.frameworks if run.name in passed and self._accepts(run, certificate))
        return next(fitting, None)

    def _accepts(self, run: FrameworkRun, certificate: Certificate) -> bool:
        stack, wanted = certificate.stack, self.framework
        if wanted and not (run.name == wanted.framework.name and within(run.version, wanted.bounds)):
            return False
        pairs = [(getattr(stack or run, name), version) for name, version in self.versions.items()]
        if wanted and wanted.cuda:
            pairs.append((stack.built_for_cuda if stack else run.cuda, wanted.cuda))
        return all(actual and within(actual, f"=={version}") for actual, version in pairs)

    def driver_floor(self, certificate: Certificate) -> str:
        """A certificate's floor is in Linux's numbering, and Windows' drivers for the same CUDA can be later."""
        cuda = (certificate.stack or certificate.frameworks[0]).cuda
        if self.driver and self.driver.windows and cuda:
            return max(certificate.min_driver, self.matrix.platform.lowest_driver(cuda, windows=True), key=number)
        return certificate.min_driver

    def driver_suits(self, certificate: Certificate) -> bool:
        return not self.driver or self.driver.reaches(self.driver_floor(certificate))

    def on_these_gpus(self, passes: Iterable[Certificate]) -> list[Certificate]:
        wanted = {gpu.compute_capability for gpu in self.gpus}
        return [certificate for certificate in passes if not wanted or certificate.compute_capability in wanted]

    def uncovered(self, passes: Iterable[Certificate]) -> list[Gpu]:
        covered = {certificate.compute_capability for certificate in passes}
        return [gpu for gpu in self.gpus if gpu.compute_capability not in covered]

    def are_met_by(self, passes: Sequence[Certificate]) -> bool:
        usable = [
            certificate
            for certificate in self.on_these_gpus(passes)
            if self.framework_in(certificate) and self.driver_suits(certificate)
        ]
        return bool(usable) and not self.uncovered(usable)
