"""Importing what a project asked for, in a container of its image."""

import json
from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from gpuenv.certify.facts import ImportResult
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.import_judge import ImportFailure, ImportReport, WantedImports, judge_import
from gpuenv.certify.runner import HOME, MAX_ARRAY_BYTES, smoke_files
from gpuenv.certify.suite import Plan
from gpuenv.engine import ContainerSpec, Exit, GpuAccess
from gpuenv.errors import HostError
from gpuenv.matrix import Matrix
from gpuenv.model import digest_of, digest_of_bytes
from gpuenv.progress import Progress
from gpuenv.system.disk_space import says_disk_is_full
from gpuenv.text import count_of

SECONDS_FOR_AN_IMPORT = 300
_SCRIPTS = ("import_check.py", "package_modules.py")
_STILL_RUNNING = b"gpuenv: next import"
# The script keeps the time limit of each import itself. The container's is for the script.
_SPARE_SECONDS = 60
_RENEWALS_FOR_AN_IMPORT = 10
_KILLED = -9
_REPORTS = TypeAdapter(tuple[ImportReport, ...])


def run_imports(
    subject: ImageUnderTest,
    plan: Plan,
    progress: Progress,
    *,
    gpu: GpuAccess | None = None,
    stubs: Mapping[str, bytes] | None = None,
) -> tuple[ImportResult, ...]:
    """Import each package and module that the image's lock asks for, with no network. With none, start no container.

    Raise HostError for a failure that the host caused.
    """
    if not (wanted := subject.wanted_imports):
        return ()
    seconds = plan.time_limit or SECONDS_FOR_AN_IMPORT
    files = import_job(wanted, subject.image.content.working_dir or "/", seconds, subject.matrix)
    files |= {f"stubs/{name}": content for name, content in (stubs or {}).items()}
    spec = ContainerSpec(
        subject.image.id,
        # -E: the image's PYTHONPATH is for the imports, and could hide a module that the script needs.
        (subject.python, "-E", f"{HOME}/{_SCRIPTS[0]}"),
        env={"HOME": f"{HOME}/scratch"},
        gpu=gpu,
        library_dirs=(f"{HOME}/stubs",) if stubs else (),
    )
    with progress.step(f"Check {count_of(len(wanted.names), 'import')}"), subject.runtime.container(spec) as container:
        container.put({f"{HOME}/{name}": data for name, data in files.items()}, (f"{HOME}/out", f"{HOME}/scratch"))
        renewals = _RENEWALS_FOR_AN_IMPORT * len(wanted.names)
        ended = container.run(seconds + _SPARE_SECONDS, renew_on=_STILL_RUNNING, renewals=renewals)
        returned = (content.read() for file, content in container.files(f"{HOME}/out") if file.size <= MAX_ARRAY_BYTES)
        reports = _reports(next(returned, b""), ended, wanted)
    for report in reports:
        _raise_if_host_failed(report)
    used = {entry for report in reports for entry in report.skipped_by}
    if unused := [entry for entry in wanted.skip if entry not in used]:
        progress.note(f"skip_imports has no effect on {', '.join(unused)}: nothing that is checked has such a name.")
    return tuple(judge_import(report, wanted, bool(gpu), subject.matrix) for report in reports)


def import_job(wanted: WantedImports, folder: str, seconds: float, matrix: Matrix) -> dict[str, bytes]:
    """Return the script and its input, by file name. `folder` is where the project's modules are imported from."""
    checks = matrix.import_checks
    job = {
        "packages": wanted.packages,
        "modules": wanted.modules,
        "skip": wanted.skip,
        "folder": folder,
        "seconds": seconds,
        "junk": checks.junk,
        "package_modules": {name: next(iter(modules), None) for name, modules in checks.modules.items()},
        "import_first": checks.import_first,
    }
    return {"job.json": json.dumps(job).encode(), **{name: smoke_files()[name] for name in _SCRIPTS}}


def import_check_digest(matrix: Matrix) -> str:
    """Return a digest of the script and the data that check imports."""
    scripts = [digest_of_bytes(smoke_files()[name]) for name in _SCRIPTS]
    return digest_of([scripts, matrix.import_checks.model_dump(mode="json")])


def _reports(raw: bytes, ended: Exit, wanted: WantedImports) -> tuple[ImportReport, ...]:
    """Parse the script's answer. If there is none, the way that it ended is the failure of every import."""
    try:
        reports = _REPORTS.validate_json(raw)
    except ValidationError:
        reports = ()
    if tuple(report.name for report in reports) == wanted.names:
        return reports
    failure = ImportFailure(
        status=128 - ended.status if ended.status > 128 else ended.status,
        stopped="hung" if ended.timed_out else "flooded" if ended.flooded else None,
        output=ended.output.rpartition(_STILL_RUNNING.decode())[2],
    )
    return tuple(ImportReport(name=name, module=name, failure=failure) for name in wanted.names)


def _raise_if_host_failed(report: ImportReport) -> None:
    if not (failure := report.failure):
        return
    if any(map(says_disk_is_full, failure.errors or [failure.output])):
        problem, remedy = "found no space left on its disk", "Free some space in the engine's store"
    elif failure.status == _KILLED and not failure.stopped:
        problem, remedy = "was killed from outside, as when memory runs out", "Check the host's free memory"
    else:
        return
    raise HostError(
        f"The import of {report.name} {problem}. This does not count against the image.",
        f"{remedy}, then run the same command again.",
    )
