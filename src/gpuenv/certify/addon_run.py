"""Running each listed add-on's own workload on a GPU, and checking that its own kernel did the work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gpuenv.audit import GpuCode, GpuPackage, InstalledFramework, audit
from gpuenv.audit.checks.gpu_code import LEAST_SHARE
from gpuenv.certify.addon_workloads import ADDON_WORKLOADS
from gpuenv.certify.certificate import WorkloadResult
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.judge import Device, Report, Run, judge, result_of
from gpuenv.certify.runner import KERNELS, WorkloadRunner
from gpuenv.certify.suite_identity import digest_of_code
from gpuenv.errors import InputError
from gpuenv.matrix.addons import AddonWorkload
from gpuenv.matrix.versions import within
from gpuenv.model import digest_of
from gpuenv.progress import Progress
from gpuenv.system.paths import data_dir
from gpuenv.text import shortened, some_of

PACKAGE_PREFIX = "package:"
"""A certificate lists a package's workload under its name, after this."""

_ANY_FRAMEWORK = "any"
_ON_THE_HOST = ("addon_workloads.py", "addon_reference.py", "addon_run.py")
_KERNEL_NAMES = TypeAdapter(list[str])


@dataclass(frozen=True)
class AddonTest:
    """A workload that applies to an image."""

    name: str
    """Its name in a certificate."""
    workload: AddonWorkload
    framework: InstalledFramework
    skipped_because: str | None
    optional_code: tuple[GpuCode, ...] | None = None
    """The GPU code of a package that is also of use without any."""


@dataclass(frozen=True)
class AddonRun:
    """The result of such a workload."""

    result: WorkloadResult
    kernel: str | None = None
    """The package's own kernel that was seen on the GPU."""
    fell_back: bool = False
    """Whether other kernels were seen, and not that one."""
    location: str | None = None
    """The site-packages whose copy of the package ran, where the image may have several."""


def addon_tests(subject: ImageUnderTest, packages: Sequence[GpuPackage]) -> list[AddonTest]:
    """Return the workloads for these packages of an image, and for the parts of its frameworks that have their own."""
    table, tests = subject.matrix.addons, list[AddonTest]()
    for framework in subject.frameworks:
        candidates = [(name, workload, framework.version) for name, workload in table.framework_workloads.items()]
        candidates += [
            (PACKAGE_PREFIX + package.name, addon.workload, package.version)
            for package in packages
            if package.location == framework.location and (addon := table.find(package.name)) and addon.workload
        ]
        for name, workload, version in candidates:
            applies = workload.framework in (framework.name, _ANY_FRAMEWORK) and within(version, workload.releases)
            if applies and all(test.name != name for test in tests):
                package = name.removeprefix(PACKAGE_PREFIX)
                is_excused = subject.inventory.is_excused(package)
                reason = "skip_imports names it" if is_excused else next(_missing_tools(subject, workload), None)
                tests.append(AddonTest(name, workload, framework, reason, _optional_code(subject, package, framework)))
    return tests


def rehearsed_tests(subject: ImageUnderTest) -> list[AddonTest]:
    """Return the workloads that run on the CPU as well: those of an image with no framework to rehearse."""
    if not subject.has_cuda_alone:
        return []
    return addon_tests(subject, audit(subject.inventory, (), matrix=subject.matrix).gpu_packages)


def addon_tests_digest(tests: Sequence[AddonTest]) -> str | None:
    """Return a digest of these workloads' data and code, or None if none of them would run."""
    if not (to_run := [test for test in tests if not test.skipped_because]):
        return None
    adapters = (data_dir("smoke") / test.workload.adapter for test in to_run)
    code = digest_of_code(adapters, map(Path(__file__).with_name, _ON_THE_HOST))
    return digest_of([code, {test.name: test.workload.model_dump(mode="json") for test in to_run}])


def run_addon_test(test: AddonTest, runner: WorkloadRunner, device: Device, progress: Progress) -> AddonRun:
    """Run a workload in a container of its own, since add-ons can spoil each other's process."""
    floor, reason = test.workload.min_capability, test.skipped_because
    if floor and float(device.compute_capability or 0) < float(floor):
        reason = reason or f"its workload needs compute capability {floor}"
    capability, code = device.compute_capability, test.optional_code
    if capability and code is not None and not any(each.support(capability, LEAST_SHARE) for each in code):
        reason = reason or f"it has no code for compute capability {capability}, and so works on the CPU alone"
    if reason:
        skipped = result_of(test.name, test.framework.name, device, Report(unavailable=reason))
        return AddonRun(skipped, location=test.framework.location)
    if not (workload := ADDON_WORKLOADS.get(test.workload.name)):
        message = f"addons.yaml gives {test.name} the workload {test.workload.name}, which does not exist."
        raise InputError(message, f"Name one of {', '.join(ADDON_WORKLOADS)}.")
    with progress.step(f"Run {workload.name} with {test.name.removeprefix(PACKAGE_PREFIX)} on {device}"):
        ((_, run),) = replace(runner, adapter=test.workload.adapter).run([workload], device)
    return replace(judge_addon(test, device, run), location=test.framework.location)


def judge_addon(test: AddonTest, device: Device, run: Run) -> AddonRun:
    """Judge a run as any other, and then look for the package's own kernel among those that the GPU ran."""
    result = judge(ADDON_WORKLOADS[test.workload.name], test.framework.name, device, run)
    result = result.model_copy(update={"name": test.name})
    if result.outcome != "passed" or device.kind == "cpu":
        return AddonRun(result)
    try:
        seen = _KERNEL_NAMES.validate_json(run.arrays.get(KERNELS, b""))
    except ValidationError:
        seen = []
    if own := next(filter(re.compile(test.workload.kernel).search, seen), None):
        return AddonRun(result, shortened(own))
    if not seen:
        remark = "the numbers are right, but the profiler saw no kernel at all, so its own is not confirmed"
        return AddonRun(result.model_copy(update={"message": remark}))
    others = some_of([shortened(name, 60) for name in seen])
    message = f"its own kernel, {test.workload.kernel}, did not run. The GPU ran only {others}"
    return AddonRun(result.model_copy(update={"outcome": "failed", "message": message}), fell_back=True)


def _optional_code(subject: ImageUnderTest, name: str, beside: InstalledFramework) -> tuple[GpuCode, ...] | None:
    addon, inventory = subject.matrix.addons.find(name), subject.inventory
    if not addon or addon.kernels != "optional":
        return None
    copies = (package for package in inventory.packages if (package.name, package.location) == (name, beside.location))
    libraries = (inventory.binaries.get(path) for package in copies for path in package.libraries)
    return tuple(library.code for library in libraries if library and library.code)


def _missing_tools(subject: ImageUnderTest, workload: AddonWorkload) -> Iterator[str]:
    for name, tool in subject.matrix.addons.tools.items():
        if name in workload.needs and not all(any(map(subject.inventory.has_file, row)) for row in tool.files):
            yield tool.missing
