"""What the audit, the imports and the workloads together show of each GPU package."""

from collections.abc import Iterable, Sequence

from gpuenv.audit import AuditReport, GpuPackage
from gpuenv.certify.addon_run import PACKAGE_PREFIX, AddonRun
from gpuenv.certify.facts import ImportResult, PackageResult


def package_results(
    report: AuditReport, imports: Sequence[ImportResult], runs: Iterable[AddonRun] = (), *, on_gpu: bool = False
) -> tuple[PackageResult, ...]:
    """Return a result for each GPU package of the report."""
    by_name = {run.result.name.removeprefix(PACKAGE_PREFIX): run for run in runs}
    return tuple(
        _result(package, report, imports, by_name.get(package.name), on_gpu) for package in report.gpu_packages
    )


def _result(
    package: GpuPackage, report: AuditReport, imports: Sequence[ImportResult], run: AddonRun | None, on_gpu: bool
) -> PackageResult:
    def result(outcome: str, **more: str | None) -> PackageResult:
        return PackageResult(name=package.name, version=package.version, outcome=outcome, **more)

    imported = next((each for each in imports if each.name == package.name), None)
    if finding := next((error for error in report.errors if error.package == package.name), None):
        return result("failed", cause=finding.cause, message=finding.message)
    if run and run.location not in (None, package.location):
        return result("audited", message="another copy of it was tested")
    if imported and imported.outcome == "failed":
        return result("failed", cause="python-deps", message=imported.message)
    if run and run.result.outcome == "failed":
        return result("failed", cause="extension-mismatch" if run.fell_back else None, message=run.result.message)
    if run and run.kernel:
        return result("run", kernel=run.kernel)
    was_imported = any(each and each.outcome == "passed" for each in (imported, run and run.result))
    why_not_run = (run.result.message or "its workload passed on the CPU") if run else None
    why_not_run = why_not_run or ("gpuenv has no workload for it" if on_gpu else None)
    return result("imported" if was_imported else "audited", message=why_not_run)
