"""Running the workloads and the imports on the CPU. That shows that the image is complete, and nothing about a GPU."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from gpuenv.certify.addon_run import addon_tests_digest, rehearsed_tests, run_addon_test
from gpuenv.certify.certificate import WorkloadResult, all_passed
from gpuenv.certify.facts import ImportResult
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.import_run import import_check_digest, run_imports
from gpuenv.certify.judge import Device
from gpuenv.certify.suite import Plan, run_suite
from gpuenv.certify.suite_identity import suite_digest
from gpuenv.errors import HostError
from gpuenv.lock import Sources
from gpuenv.lock.driver_stubs import driver_stubs
from gpuenv.model import digest_of
from gpuenv.progress import Progress
from gpuenv.system.files import matches_checksum, write_with_checksum
from gpuenv.system.paths import CacheFolder

SECONDS_ON_A_CPU = 600
_TWO_DEVICES = Device("cpu", (0, 1))
_DRIVER_LIBRARY = re.compile(r"lib(cuda|nvidia-ml)\.so")
_RESULTS = TypeAdapter(tuple[WorkloadResult, ...])
_IMPORTS = TypeAdapter(tuple[ImportResult, ...])
_Results = TypeVar("_Results")


def rehearse(subject: ImageUnderTest, plan: Plan, sources: Sources, progress: Progress) -> tuple[WorkloadResult, ...]:
    """Run the workloads on the CPU. A pass is cached, and not repeated for the same image, workloads and scripts."""
    scripts = [(script.folder, script.name, script.sha256) for script in plan.scripts]
    suite = suite_digest((framework.name for framework in subject.frameworks), matrix=subject.matrix)
    tests = rehearsed_tests(subject)
    cache_file = _cache_file(subject, suite, scripts, *filter(None, [addon_tests_digest(tests)]))
    if cached := _read(cache_file, _RESULTS):
        progress.note("This image passed the same rehearsal before, so those results are reused.")
        return cached
    stubs = driver_stubs(subject.inventory.lock, sources, progress, subject.matrix)
    runners = subject.benches(plan.time_limit or SECONDS_ON_A_CPU, stubs=stubs)
    results = tuple(run_suite(runners, _TWO_DEVICES, plan.scripts, progress=progress, matrix=subject.matrix).workloads)
    results += tuple(
        run_addon_test(test, dict(runners)[test.framework], Device("cpu"), progress).result for test in tests
    )
    lock = subject.inventory.lock
    if lock and not stubs and any(_DRIVER_LIBRARY.search(result.message or "") for result in results):
        names = " and ".join(stub.file_name for stub in lock.stubs)
        raise HostError(
            "The framework needs the driver's stubs to start without a GPU, and they cannot be downloaded offline.",
            f"Put {names} from conda-forge in a local folder of package files.",
            settings=("find_links",),
        )
    if all_passed(results):
        _write(cache_file, _RESULTS.dump_json(results))
    return results


def rehearse_imports(
    subject: ImageUnderTest, plan: Plan, sources: Sources, progress: Progress
) -> tuple[ImportResult, ...]:
    """Check the imports on the CPU. A pass is cached, as that of the workloads is."""
    if not subject.wanted_imports:
        return ()
    cache_file = _cache_file(subject, import_check_digest(subject.matrix))
    if cached := _read(cache_file, _IMPORTS):
        return cached
    stubs = driver_stubs(subject.inventory.lock, sources, progress, subject.matrix)
    results = run_imports(subject, plan, progress, stubs=stubs)
    if not any(result.outcome in ("failed", "warning") for result in results):
        _write(cache_file, _IMPORTS.dump_json(results))
    return results


def _cache_file(subject: ImageUnderTest, *inputs: object) -> Path:
    key = digest_of([subject.image.content.digest, *inputs]).removeprefix("sha256:")
    return CacheFolder.REHEARSALS.path / f"{key}.json"


def _read(cache_file: Path, kind: TypeAdapter[_Results]) -> _Results | None:
    with suppress(OSError, ValidationError):
        if matches_checksum(cache_file):
            return kind.validate_json(cache_file.read_bytes())
    return None


def _write(cache_file: Path, content: bytes) -> None:
    with write_with_checksum(cache_file) as temporary:
        temporary.write_bytes(content)
