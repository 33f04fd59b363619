"""The audit itself: a pure function from an inventory and some GPUs to a report."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from gpuenv.audit.checks import addons, gpu_code, linking, shadowing
from gpuenv.audit.checks import lock as check_lock
from gpuenv.audit.extensions import Extensions
from gpuenv.audit.inventory import Inventory
from gpuenv.audit.load_simulation import Startup, simulate_startup
from gpuenv.audit.report import AuditFinding, AuditReport, Coverage, as_warning, error, warning
from gpuenv.audit.versions import nvidia_versions
from gpuenv.matrix import Driver, Gpu, Matrix, builtin
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import number


class AuditTarget(Protocol):
    """A GPU to audit for: anything with a name and a compute capability."""

    @property
    def name(self) -> str: ...

    @property
    def compute_capability(self) -> str: ...


def audit(
    inventory: Inventory,
    gpus: Sequence[AuditTarget],
    driver: str | Driver | None = None,
    *,
    matrix: Matrix | None = None,
) -> AuditReport:
    """Check whether an image can run on these GPUs and, if one is given, on this driver.

    Every framework's problems are errors, except in an image with a lock: there, a framework that nobody asked for
    gives only warnings. Pass the `matrix` that the inventory was taken with; the default is the built-in matrices.
    """
    matrix = matrix or builtin()
    targets = list(dict.fromkeys(Gpu(gpu.name, gpu.compute_capability) for gpu in gpus))
    host_driver = matrix.platform.parse_driver(driver) if isinstance(driver, str) else driver
    versions = nvidia_versions(inventory, matrix)
    started = [simulate_startup(installed, inventory, versions, matrix) for installed in inventory.frameworks]
    for_gpu = [startup for startup in started if startup.is_for_gpu]
    locked = [
        startup for startup in started if inventory.lock and startup.installed.name == inventory.lock.stack.framework
    ]
    added = [startup for startup in for_gpu if startup not in locked and inventory.is_asked_for(startup.installed)]
    required = [*locked[:1], *added] if locked else for_gpu or started

    findings: list[AuditFinding] = []
    coverage: list[Coverage] = []
    floors = []
    for startup in started:
        framework_findings = _check_framework(startup, inventory, versions, targets, host_driver)
        findings += framework_findings if startup in required else map(as_warning, framework_findings)
        if startup in required and startup.is_for_gpu:
            kernels = gpu_code.loaded_kernels(startup)
            coverage += gpu_code.coverage_of(kernels, targets)
            floors.append(gpu_code.lowest_driver_for(startup, kernels, targets))
    findings += _check_untested(for_gpu, inventory)
    if not started:
        titles = ", ".join(framework.title for framework in matrix.frameworks())
        findings.append(
            error("python-deps", f"No interpreter in the image has a framework that gpuenv knows: {titles}.")
        )
    if inventory.lock and locked:
        findings += check_lock.check_loaded(locked[0], inventory.lock)
    findings += check_lock.check_packages(inventory)
    extensions = Extensions(inventory, started, host_driver, matrix)
    others = dict.fromkeys(_other_libraries(inventory, started, matrix))
    packages = list(addons.check_packages(extensions, others, targets))
    findings += (finding for checked in packages for finding in checked.findings)
    needed = (path for checked in packages for path in checked.required)
    for library in gpu_code.extension_kernels(needed, inventory, matrix, is_core=True):
        if on_ptx := [gpu for gpu in targets if library.support(gpu) == "ptx"]:
            coverage += gpu_code.coverage_of([library], on_ptx)
            floors.append(library.ptx_driver())
    judged = {path for checked in packages for path in checked.judged}
    findings += _check_unknown([path for path in others if path not in judged], extensions, for_gpu, targets)

    errors = {finding.message: finding for finding in findings if finding.severity == "error"}
    warnings = {finding.message: finding for finding in findings if finding.message not in errors}
    first = next((startup for startup in required if startup.is_for_gpu), None)
    nvidia = matrix.libraries.nvidia
    return AuditReport(
        frameworks=inventory.frameworks,
        gpu_builds=tuple(startup.installed for startup in for_gpu),
        cuda=first.cuda.version if first and not first.lacks(nvidia.cuda) else None,
        cudnn=first.cudnn.version if first and not first.lacks(nvidia.cudnn) else None,
        min_driver=max(filter(None, floors), key=number, default=None),
        coverage=tuple(dict.fromkeys(coverage)),
        errors=tuple(errors.values()),
        warnings=tuple(warnings.values()),
        gpu_packages=tuple(checked.package for checked in packages),
    )


def _check_framework(
    startup: Startup, inventory: Inventory, versions: Mapping[str, str], gpus: Sequence[Gpu], driver: Driver | None
) -> Iterator[AuditFinding]:
    if not startup.is_for_gpu:
        where = startup.installed.location
        # A package that brings a framework's CPU build means it.
        if not inventory.is_dependency(startup.installed):
            yield error(
                "python-deps", f"{startup.label} in {where} has no library with GPU code. Install its GPU build."
            )
        return
    yield from gpu_code.check_kernels(gpu_code.loaded_kernels(startup), gpus, driver)
    yield from gpu_code.check_platform(startup, gpus, driver)
    yield from linking.check_startup(startup, inventory)
    yield from linking.check_records(startup, inventory)
    yield from shadowing.check_shadowing(startup, inventory, versions)
    yield from shadowing.check_driver_copies(startup, inventory)


def _check_unknown(
    paths: Sequence[str], extensions: Extensions, for_gpu: Sequence[Startup], gpus: Sequence[Gpu]
) -> Iterator[AuditFinding]:
    """Warn of the faults of libraries that nothing is known to load."""
    for startup in (startup for startup in for_gpu if startup.installed.python):
        beside = (path for path in paths if path.startswith(f"{startup.installed.location}/"))
        yield from linking.check_extensions(startup, beside, extensions.inventory)
    yield from (as_warning(finding) for path in paths for finding in extensions.missing_symbols(path))
    yield from map(as_warning, extensions.missing_code(paths, gpus))


def _check_untested(for_gpu: Sequence[Startup], inventory: Inventory) -> Iterator[AuditFinding]:
    """Warn of GPU frameworks that came as dependencies of the user's packages, since no workload tests them."""
    added = {file.name for file in inventory.lock.pip if file.added} if inventory.lock else set()
    for startup in for_gpu:
        if inventory.is_dependency(startup.installed) and added & set(startup.installed.distributions):
            advice = "To have it tested, add it to your requirements."
            yield warning("python-deps", f"{startup.label} came as a dependency, so no workload runs it. {advice}")


def _other_libraries(inventory: Inventory, started: Sequence[Startup], matrix: Matrix) -> Iterator[str]:
    """Return the libraries that no framework loads by itself, apart from NVIDIA's."""
    known = matrix.libraries
    loaded = {library.real for startup in started for library in startup.process.loaded}
    nvidias = (*known.nvidia.files, *known.driver.files)
    return (
        path for path in inventory.binaries if path not in loaded and not matches(posixpath.basename(path), nvidias)
    )
