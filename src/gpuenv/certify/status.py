"""The entry points that audit and test an image, and give it its status."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from gpuenv.audit import AuditReport, audit
from gpuenv.certify.addon_run import PACKAGE_PREFIX, AddonRun
from gpuenv.certify.certificate import Certificate, WorkloadResult, all_passed, any_failed, certified_for, standing
from gpuenv.certify.cpu_run import rehearse, rehearse_imports
from gpuenv.certify.facts import ImportResult, PackageResult, RunFacts, failed_imports, merged_imports, merged_packages
from gpuenv.certify.gpu_probe import NoFittingGpuError, find_gpus
from gpuenv.certify.gpu_run import (
    IMPORT_PREFIX,
    covers_addons,
    covers_imports,
    covers_scripts,
    fitting_gpus,
    is_still_valid,
    run_on_gpus,
)
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.outcome import Outcome, Status
from gpuenv.certify.package_results import package_results
from gpuenv.certify.store import keep_certificate, kept_certificates, kept_facts, save_failure
from gpuenv.certify.suite import Plan
from gpuenv.engine import Engine, apptainer
from gpuenv.lock import Sources
from gpuenv.matrix import Matrix, builtin
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver.auto_gpu import has_auto


def certify(
    engine: Engine,
    image: str,
    *,
    gpus: Sequence[str] = (),
    plan: Plan | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Outcome:
    """Audit any image, run the workloads and its project's imports on real GPUs, and store the certificates.

    The targets are `gpus`, or else the GPUs that the image was built for, or else (as for `auto`) all GPUs of the
    engine's host. Raise NoFittingGpuError if the host has none of them. `matrix` defaults to the built-in matrices.
    """
    matrix = matrix or builtin()
    named = _named_targets(gpus, matrix)
    return _certify(ImageUnderTest.inspect(engine, image, progress, matrix=matrix), named, plan, progress)


def certify_sif(
    path: Path,
    *,
    gpus: Sequence[str] = (),
    plan: Plan | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Outcome:
    """Certify an Apptainer file as `certify` does an image, with no engine.

    The certificate is valid for that file only, and not for the image that it was made from.
    """
    matrix = matrix or builtin()
    named = _named_targets(gpus, matrix)
    apptainer.require_sif(path)
    if not (ways := apptainer.gpu_access_methods()):
        raise NoFittingGpuError(
            "This host has no NVIDIA GPU, or its driver is not loaded.",
            "Run this in a job that has one: srun --gpus=1 gpuenv certify FILE",
        )
    with apptainer.open_sif(path, progress) as sif:
        return _certify(
            ImageUnderTest.inspect_sif(sif, path.name, ways, progress, matrix=matrix), named, plan, progress
        )


def examine(
    engine: Engine,
    image: str,
    *,
    plan: Plan | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
    name: str | None = None,
    matrix: Matrix | None = None,
) -> Outcome:
    """Audit a gpuenv image for all its targets, then certify it if a GPU fits, or else rehearse it on the CPU.

    A certificate that is still valid is reused. `name` is what to call an image that is given by its ID. `matrix`
    defaults to the built-in matrices.
    """
    under_test, plan = ImageUnderTest.inspect(engine, image, progress, name, matrix=matrix), plan or Plan()
    report = audit(under_test.inventory, under_test.stack.gpus if under_test.stack else (), matrix=under_test.matrix)
    try:
        return _outcome(under_test, report, _on_gpus(under_test, _built_for(under_test), plan, progress, report))
    except NoFittingGpuError as error:
        reason = error.message
    sources = sources or Sources()
    rehearsal = rehearse(under_test, plan, sources, progress)
    imports = rehearse_imports(under_test, plan, sources, progress)
    stored = standing(kept_certificates(under_test.image.content))
    of_targets = (stored[target] for target in _built_for(under_test) if target in stored)
    earlier = [certificate for certificate in of_targets if _still_counts(certificate, under_test, plan)]
    return _outcome(under_test, report, earlier, rehearsal, imports, None if earlier else reason)


def _still_counts(certificate: Certificate, under_test: ImageUnderTest, plan: Plan) -> bool:
    """Tell whether a certificate failed, or covers all that could fail the image."""
    wanted = under_test.wanted_imports
    has_imports = not wanted.strict or covers_imports(kept_facts(certificate), wanted)
    return certificate.result == "failed" or (covers_scripts(certificate, plan) and has_imports)


def _certify(under_test: ImageUnderTest, named: Sequence[str] | None, plan: Plan | None, progress: Progress) -> Outcome:
    targets = _built_for(under_test) if named is None else named
    return _outcome(under_test, None, _on_gpus(under_test, targets, plan or Plan(), progress, None))


def _named_targets(gpus: Sequence[str], matrix: Matrix) -> list[str] | None:
    """Return the compute capabilities of these GPUs: an empty list for `auto`, and None if none is named."""
    if has_auto(gpus):
        return []
    return [matrix.gpus.find(gpu).compute_capability for gpu in gpus] or None


def _built_for(under_test: ImageUnderTest) -> list[str]:
    return list(dict.fromkeys(gpu.compute_capability for gpu in under_test.stack.gpus)) if under_test.stack else []


def _on_gpus(
    under_test: ImageUnderTest, targets: Sequence[str], plan: Plan, progress: Progress, report: AuditReport | None
) -> list[Certificate]:
    """Return a certificate for each target. Given the image's audit, one that is still valid is reused."""
    host = find_gpus(under_test.runtime, under_test.image.id, under_test.python, under_test.gpu_ways)
    groups = fitting_gpus(host, targets)
    progress.note(f"GPUs reach the container through {host.access.name}. The driver is {host.driver}.")
    stored = standing(kept_certificates(under_test.image.content))
    certificates = []
    for gpus in groups:
        earlier = stored.get(gpus[0].compute_capability)
        if (
            earlier
            and report
            and is_still_valid(earlier, host, gpus, plan, matrix=under_test.matrix)
            and covers_imports(kept := kept_facts(earlier), under_test.wanted_imports)
            and covers_addons(kept, under_test, report)
        ):
            progress.note(
                f"The certificate of {earlier.created:%Y-%m-%d} is still valid. `gpuenv certify` repeats the run."
            )
            certificates.append(earlier)
            continue
        certificate, facts = run_on_gpus(under_test, host, gpus, plan, progress)
        keep_certificate(certificate, facts)
        certificates.append(certificate)
        if earlier and (earlier.result, certificate.result) == ("passed", "failed"):
            progress.note(f"This failure overrides the pass of {earlier.created:%Y-%m-%d}, until a later run passes.")
    return certificates


def _outcome(
    under_test: ImageUnderTest,
    report: AuditReport | None,
    certificates: Sequence[Certificate],
    rehearsal: Sequence[WorkloadResult] = (),
    rehearsed_imports: Sequence[ImportResult] = (),
    not_certified_because: str | None = None,
) -> Outcome:
    workloads = [*rehearsal, *(workload for certificate in certificates for workload in certificate.workloads)]
    facts = list(filter(None, map(kept_facts, certificates)))
    imports = merged_imports([*(result for run in facts for result in run.imports), *rehearsed_imports])
    listed_as_imports = {IMPORT_PREFIX + failure.name for failure in failed_imports(imports)}
    workloads = [workload for workload in workloads if workload.name not in listed_as_imports]
    errors = [finding.message for finding in report.errors] if report else []
    warnings = [finding.message for finding in report.warnings] if report else []
    for certificate in certificates:
        errors += certificate.audit_errors
        warnings += certificate.audit_warnings
    failures = (f"{workload.name}: {workload.message}" for workload in workloads if workload.outcome == "failed")
    not_imported = [f"{failure.name} does not import: {failure.message}" for failure in failed_imports(imports)]
    save_failure(under_test.image.content, next(chain(errors, failures, not_imported), None))
    return Outcome(
        image=under_test.name,
        image_id=under_test.image.id,
        size=under_test.image.size,
        status=_status([*errors, *not_imported], workloads, certificates),
        certified_for=certified_for(kept_certificates(under_test.image.content)),
        stack=under_test.stack,
        workloads=tuple(workloads),
        imports=imports,
        packages=_packages(report, imports, facts, rehearsal),
        audit_errors=tuple(dict.fromkeys(errors)),
        audit_warnings=tuple(dict.fromkeys(warnings)),
        certificates=tuple(certificates),
        not_certified_because=not_certified_because,
    )


def _packages(
    report: AuditReport | None,
    imports: Sequence[ImportResult],
    facts: Sequence[RunFacts],
    rehearsal: Sequence[WorkloadResult],
) -> tuple[PackageResult, ...]:
    """Return what the GPUs showed of each package. The audit for all targets adds its failures, and fills the gaps."""
    on_gpus = [result for run in facts for result in run.packages]
    known = {result.name for result in on_gpus}
    on_cpu = (AddonRun(result) for result in rehearsal if result.name.startswith(PACKAGE_PREFIX))
    audited = package_results(report, imports, on_cpu) if report else ()
    return merged_packages([*on_gpus, *(one for one in audited if one.outcome == "failed" or one.name not in known)])


def _status(errors: Sequence[str], workloads: Sequence[WorkloadResult], certificates: Sequence[Certificate]) -> Status:
    if errors or any_failed(workloads) or any(certificate.result == "failed" for certificate in certificates):
        return "failed"
    if certificates:
        return "certified"
    return "rehearsed" if all_passed(workloads) else "built"
