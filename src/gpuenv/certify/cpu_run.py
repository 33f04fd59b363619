"""The workloads on the CPU. That shows that the image is whole, and nothing about a GPU."""

import re
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from gpuenv.certify.certificate import WorkloadResult, all_passed
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.judge import Device
from gpuenv.certify.suite import Plan, run_suite
from gpuenv.certify.suite_identity import suite_digest
from gpuenv.errors import HostError
from gpuenv.lock import Sources
from gpuenv.lock.driver_stubs import driver_stubs
from gpuenv.model import digest_of
from gpuenv.progress import Progress
from gpuenv.system.files import matches_checksum, write_with_checksum
from gpuenv.system.paths import cache_dir

SECONDS_ON_A_CPU = 600
_TWO_DEVICES = Device("cpu", (0, 1))
_DRIVER_LIBRARY = re.compile(r"lib(cuda|nvidia-ml)\.so")
_Results = TypeAdapter(tuple[WorkloadResult, ...])


def rehearse(subject: ImageUnderTest, plan: Plan, sources: Sources, progress: Progress) -> tuple[WorkloadResult, ...]:
    """A pass is remembered, and is not repeated for the same image, workloads and scripts."""
    scripts = [(script.folder, script.name, script.sha256) for script in plan.scripts]
    suite = suite_digest((framework.name for framework in subject.frameworks), matrix=subject.matrix)
    key = digest_of([subject.image.content.digest, suite, scripts]).removeprefix("sha256:")
    record = cache_dir() / "rehearsals" / f"{key}.json"
    with suppress(OSError, ValidationError):
        if matches_checksum(record):
            remembered = _Results.validate_json(record.read_bytes())
            progress.note("This image passed the same rehearsal before, so those results stand.")
            return remembered
    stubs = driver_stubs(subject.inventory.lock, sources, progress)
    benches = subject.benches(plan.time_limit or SECONDS_ON_A_CPU, stubs=stubs)
    results = tuple(run_suite(benches, _TWO_DEVICES, plan.scripts, progress=progress, matrix=subject.matrix).workloads)
    lock = subject.inventory.lock
    if lock and not stubs and any(_DRIVER_LIBRARY.search(result.message or "") for result in results):
        raise HostError(
            "The framework needs the driver's stubs to start without a GPU, and offline there are none.",
            f"Put {' and '.join(stub.file_name for stub in lock.stubs)} from conda-forge in a --find-links folder.",
        )
    if all_passed(results):
        with write_with_checksum(record) as scratch:
            scratch.write_bytes(_Results.dump_json(results))
    return results
