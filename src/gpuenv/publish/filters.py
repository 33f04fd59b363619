"""Matching certificates against what a user needs of an image."""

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
    """The GPUs, driver, framework and versions that an image must suit."""

    gpus: tuple[Gpu, ...]
    driver: Driver | None
    framework: FrameworkSpec | None
    versions: dict[str, str]
    """The `cuda`, `cudnn` and `python` versions that were asked for."""
    matrix: Matrix = field(default_factory=builtin, repr=False, compare=False)

    @classmethod
    def of(cls, request: Request | None, *, matrix: Matrix | None = None) -> Self:
        """Parse a request. None gives a filter that asks for nothing."""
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
        """Return the first framework that passed a workload and is what was asked for."""
        passed = {workload.framework for workload in certificate.workloads if workload.outcome == "passed"}
        fitting = (run for run in certificate.frameworks if run.name in passed and self._accepts(run, certificate))
        return next(fitting, None)

    def _accepts(self, run: FrameworkRun, certificate: Certificate) -> bool:
        stack, spec = certificate.stack, self.framework
        if spec and not (run.name == spec.framework.name and within(run.version, spec.bounds)):
            return False
        pairs = [(getattr(stack or run, name), version) for name, version in self.versions.items()]
        if spec and spec.cuda:
            pairs.append((stack.built_for_cuda if stack else run.cuda, spec.cuda))
        return all(actual and within(actual, f"=={version}") for actual, version in pairs)

    def driver_floor(self, certificate: Certificate) -> str:
        """Return the oldest driver that the image needs.

        A certificate uses Linux's numbering, and Windows' drivers for the same CUDA can be later.
        """
        cuda = (certificate.stack or certificate.frameworks[0]).cuda
        if self.driver and self.driver.windows and cuda:
            return max(certificate.min_driver, self.matrix.platform.lowest_driver(cuda, windows=True), key=number)
        return certificate.min_driver

    def driver_suits(self, certificate: Certificate) -> bool:
        return not self.driver or self.driver.reaches(self.driver_floor(certificate))

    def on_these_gpus(self, passes: Iterable[Certificate]) -> list[Certificate]:
        """Return the passes on the filter's compute capabilities, or all if it names no GPU."""
        capabilities = {gpu.compute_capability for gpu in self.gpus}
        return [
            certificate for certificate in passes if not capabilities or certificate.compute_capability in capabilities
        ]

    def uncovered(self, passes: Iterable[Certificate]) -> list[Gpu]:
        """Return the filter's GPUs that none of the passes is for."""
        covered = {certificate.compute_capability for certificate in passes}
        return [gpu for gpu in self.gpus if gpu.compute_capability not in covered]

    def are_met_by(self, passes: Sequence[Certificate]) -> bool:
        """Return whether the passes cover every GPU, with the right framework and driver."""
        usable = [
            certificate
            for certificate in self.on_these_gpus(passes)
            if self.framework_in(certificate) and self.driver_suits(certificate)
        ]
        return bool(usable) and not self.uncovered(usable)
