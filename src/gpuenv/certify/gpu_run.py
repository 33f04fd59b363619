"""Running the workloads on real GPUs. This is the only place where a certificate is made."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from gpuenv import __version__
from gpuenv.audit import AuditReport, audit
from gpuenv.certify.addon_run import addon_tests, addon_tests_digest, run_addon_test
from gpuenv.certify.certificate import Certificate, FrameworkRun, GpuUsed, WorkloadResult, all_passed, any_failed
from gpuenv.certify.facts import ImportResult, RunFacts, certificate_digest, failed_imports
from gpuenv.certify.gpu_probe import GpuHost, NoFittingGpuError, VisibleGpu, find_gpus
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.import_judge import WantedImports
from gpuenv.certify.import_run import run_imports
from gpuenv.certify.judge import Device
from gpuenv.certify.package_results import package_results
from gpuenv.certify.suite import Plan, run_suite
from gpuenv.certify.suite_identity import has_current_suite, suite_digest
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import minor_of, number
from gpuenv.progress import Progress
from gpuenv.resolver.locked_stack import warnings_on
from gpuenv.stack import Stack

SECONDS_ON_A_GPU = 180
SECONDS_WITH_PTX = 3600
IMPORT_PREFIX = "import:"
"""A certificate lists a failed import as a workload whose name starts so, which every release reads as a failure."""


def fitting_gpus(host: GpuHost, targets: Sequence[str]) -> list[tuple[VisibleGpu, ...]]:
    """Group the host's GPUs by compute capability, keeping those in `targets`, or all if that is empty."""
    present = dict.fromkeys(gpu.compute_capability for gpu in host.gpus)
    fitting = [capability for capability in present if capability in targets or not targets]
    if not fitting:
        available = ", ".join(dict.fromkeys(f"{gpu.name} ({gpu.compute_capability})" for gpu in host.gpus))
        raise NoFittingGpuError(
            f"The target is compute capability {' or '.join(targets)}, and the engine's host has {available}.",
            "Only a GPU of that capability can certify it. Use a host with one, or name this host's GPU as the target.",
            settings=("gpu",),
        )
    return [tuple(gpu for gpu in host.gpus if gpu.compute_capability == capability) for capability in fitting]


def run_on_gpus(
    subject: ImageUnderTest, host: GpuHost, gpus: Sequence[VisibleGpu], plan: Plan, progress: Progress
) -> tuple[Certificate, RunFacts | None]:
    """Audit an image, run its workloads and imports on GPUs of one compute capability, and return the certificate.

    If the host causes a failure, raise HostError and make no certificate.
    """
    report = audit(subject.inventory, gpus[:1], matrix=subject.matrix)
    floors = [floor for floor in (report.min_driver, subject.stack and subject.stack.min_driver) if floor]
    min_driver = max(floors, key=number, default=host.driver)
    if not subject.matrix.platform.parse_driver(host.driver).reaches(min_driver):
        raise NoFittingGpuError(
            f"The image needs driver {min_driver} or later, and the engine's host has {host.driver}.",
            f"Update the driver, or build for this one: `gpuenv build --driver {host.driver}`.",
        )
    for gpu in gpus:
        gpu.require_free()

    seconds = plan.time_limit or (SECONDS_WITH_PTX if report.needs_ptx else SECONDS_ON_A_GPU)
    devices = Device("cuda", tuple(gpu.index for gpu in gpus), gpus[0].compute_capability)
    runners = subject.benches(seconds, host.access)
    results = run_suite(runners, devices, plan.scripts, host.driver, progress, matrix=subject.matrix)
    imports = run_imports(subject, plan, progress, gpu=host.access)
    tests, first = addon_tests(subject, report.gpu_packages), replace(devices, indices=devices.indices[:1])
    addons = [run_addon_test(test, dict(runners)[test.framework], first, progress) for test in tests]
    of_addons = [run.result for run in addons]
    if any_failed((*results.workloads, *of_addons)) or failed_imports(imports):
        # Another job may have taken the GPU meanwhile.
        for gpu in find_gpus(subject.runtime, subject.image.id, subject.python, [host.access]).gpus:
            if gpu.index in devices.indices:
                gpu.require_free()
    elif report.passed and subject.has_cuda_alone:
        if not all_passed(of_addons):
            raise NoFittingGpuError(
                f"{subject.name} has no framework, and no add-on with a workload that can run.",
                "That neither passes nor fails it. Add a framework, such as CuPy, whose workloads then certify it.",
            )
    elif report.passed and not all_passed(results.workloads):
        raise NoFittingGpuError(
            f"No workload can run in {subject.name}: {results.workloads[0].message}.",
            "That neither passes nor fails it. Use a later release of the framework.",
        )
    # A certificate must not name a framework whose workloads were all skipped.
    ran = {
        workload.framework
        for workload in (*results.workloads, *of_addons)
        if workload.outcome != "skipped" and not workload.script_sha256
    }
    frameworks = tuple(with_own_cuda(run, subject, report) for run in results.frameworks if run.name in ran or not ran)
    failures = (_as_workload(failure, frameworks[0].name, gpus[0]) for failure in failed_imports(imports))
    workloads = (*results.workloads, *of_addons, *failures)
    certificate = Certificate(
        result="passed" if report.passed and all_passed(workloads) else "failed",
        created=datetime.now(UTC).replace(microsecond=0),
        gpuenv_version=__version__,
        image=subject.name,
        content=subject.image.content,
        stack=subject.stack and _with_warnings(subject.stack, gpus[0], subject.matrix),
        lock_digest=subject.inventory.lock.digest if subject.inventory.lock else None,
        frameworks=frameworks,
        compute_capability=gpus[0].compute_capability,
        gpus=tuple(GpuUsed(name=gpu.name, memory_mib=gpu.memory_mib) for gpu in gpus),
        driver=host.driver,
        min_driver=min_driver,
        audit_errors=tuple(finding.message for finding in report.errors),
        audit_warnings=tuple(finding.message for finding in report.warnings),
        suite=suite_digest((run.name for run in frameworks), matrix=subject.matrix),
        workloads=workloads,
    )
    facts = RunFacts(
        certificate=certificate_digest(certificate),
        imports=imports,
        packages=package_results(report, imports, addons, on_gpu=True),
        addon_suite=addon_tests_digest(tests),
    )
    return certificate, facts if imports or facts.packages or facts.addon_suite else None


def with_own_cuda(run: FrameworkRun, subject: ImageUnderTest, report: AuditReport) -> FrameworkRun:
    """Name the framework's own CUDA, where the process asked a second runtime that an add-on brought."""
    if subject.matrix.find_framework(run.name).is_cuda_alone:
        return run.model_copy(update={"cuda": minor_of(run.version)})
    has_two = any(package.name in subject.matrix.build_tools.side_by_side for package in subject.inventory.packages)
    if has_two and run.cuda and report.cuda and number(run.cuda)[0] != number(report.cuda)[0]:
        return run.model_copy(update={"cuda": minor_of(report.cuda)})
    return run


def _as_workload(failure: ImportResult, framework: str, gpu: VisibleGpu) -> WorkloadResult:
    return WorkloadResult(
        name=IMPORT_PREFIX + failure.name,
        framework=framework,
        device=f"cuda:{gpu.index}",
        outcome="failed",
        message=failure.message,
        cause="python-deps",
    )


def _with_warnings(stack: Stack, gpu: VisibleGpu, matrix: Matrix) -> Stack:
    """Add the resolver's warnings to a stack. An image stores none, and a certificate's readers should see them."""
    warnings = (
        stack.warnings
        or warnings_on(stack, [gpu.name], matrix=matrix)
        or warnings_on(stack, [gpu.compute_capability], matrix=matrix)
    )
    return stack.model_copy(update={"warnings": warnings})


def is_still_valid(
    certificate: Certificate, host: GpuHost, gpus: Sequence[VisibleGpu], plan: Plan, *, matrix: Matrix | None = None
) -> bool:
    """Return whether a certificate is a pass with the same driver, GPUs, suite and scripts as a new run would have."""
    return (
        certificate.result == "passed"
        and certificate.driver == host.driver
        and has_current_suite(certificate, matrix=matrix)
        and [gpu.name for gpu in certificate.gpus] == [gpu.name for gpu in gpus]
        and covers_scripts(certificate, plan)
    )


def covers_imports(facts: RunFacts | None, wanted: WantedImports) -> bool:
    """Tell whether the run with these facts checked every import. One by gpuenv 0.1 checked none."""
    return set(wanted.names) <= {result.name for result in (facts.imports if facts else ())}


def covers_addons(facts: RunFacts | None, subject: ImageUnderTest, report: AuditReport) -> bool:
    """Tell whether the run with these facts had today's workloads for the image's add-ons."""
    return addon_tests_digest(addon_tests(subject, report.gpu_packages)) == (facts.addon_suite if facts else None)


def covers_scripts(certificate: Certificate, plan: Plan) -> bool:
    """Tell whether a certificate's run included every script of the plan, with the same content."""
    return {script.sha256 for script in plan.scripts} <= {workload.script_sha256 for workload in certificate.workloads}
