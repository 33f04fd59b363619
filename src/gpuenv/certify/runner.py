"""Running workloads in containers. All that comes back is untrusted: raw floats and JSON, of bounded size."""

import json
import posixpath
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from gpuenv.certify.judge import Device, Report, Run
from gpuenv.certify.licence import Licence
from gpuenv.certify.result_files import ResultFiles
from gpuenv.certify.runtime import Runtime, RuntimeContainer
from gpuenv.certify.workloads import Workload
from gpuenv.engine import ContainerSpec, Exit, GpuAccess
from gpuenv.errors import HostError
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full
from gpuenv.system.paths import data_dir

HOME = "/gpuenv-smoke"
KERNELS = "kernels.json"
"""Among the arrays of an add-on's run: the names of the kernels that the GPU ran."""
MAX_REPORT_BYTES = 1 << 20
MAX_ARRAY_BYTES = 64 << 20
MAX_RETURNED_BYTES = 256 << 20
_MAX_RETURNED_FILES = 1000
_NEXT_WORKLOAD = "gpuenv: next workload"
_SCRIPT_ID = "script"
_KILLED = 128 + 9
# Linux's SIGILL, SIGABRT, SIGFPE and SIGSEGV. A full disk can cause SIGBUS.
_CRASHED = tuple(128 + number for number in (4, 6, 8, 11))
_SHARED_MEMORY = re.compile(r"\bshm\b|shared memory|</torch_")


@dataclass(frozen=True)
class WorkloadRunner:
    """A runner of one framework's workloads in containers of one image."""

    runtime: Runtime
    image_id: str
    python: str
    adapter: str
    """A file in smoke/."""
    seconds: float
    """The time limit for starting the framework, and for each workload."""
    gpu: GpuAccess | None = None
    stubs: Mapping[str, bytes] = field(default_factory=dict)
    command: tuple[str, ...] = ()
    """The command that starts the runner, for a framework that is not a Python package."""
    licence: Licence | None = None
    unavailable: str | None = None
    """Why the framework cannot be started on this host."""
    working_dir: str = ""
    """The image's working folder."""

    def run(self, workloads: Sequence[Workload], device: Device) -> Iterator[tuple[Workload, Run]]:
        """Run the workloads in turn in one process. After a failure start a new one, so that each fails alone."""
        if self.unavailable:
            yield from ((workload, Run(Report(unavailable=self.unavailable))) for workload in workloads)
            return
        pending = list(workloads)
        while pending:
            files: dict[str, bytes] = {}
            entries = []
            for workload in pending:
                inputs = workload.inputs()
                files |= {f"in/{workload.name}.{name}": array.tobytes() for name, array in inputs.items()}
                shapes = {name: array.shape for name, array in inputs.items()}
                entries.append(
                    {
                        "id": workload.name,
                        "operation": workload.operation,
                        "settings": workload.settings,
                        "inputs": shapes,
                    }
                )
            runs = self._execute(PurePosixPath(self.adapter).stem, entries, files, device)
            yield from zip(pending, runs, strict=False)
            del pending[: len(runs)]

    def run_script(self, name: str, source: bytes, device: Device, folder: Sequence[str] = ()) -> Run:
        """Run a user's script from `folder` under the image's working folder, beside the files that it imports."""
        top = self.working_dir if self.working_dir.strip("/") else f"{HOME}/script"
        path, plain = posixpath.join(top, *folder, name), replace(self, command=(), licence=None)
        return plain._execute(None, [{"id": _SCRIPT_ID, "script": path}], {path: source}, device)[0]

    def _execute(
        self, adapter: str | None, entries: list[dict[str, Any]], files: dict[str, bytes], device: Device
    ) -> list[Run]:
        """Run one container and return at least one run. This empties `files`, to free their memory."""
        job = {"adapter": adapter, "kind": device.kind, "indices": device.indices, "workloads": entries}
        files |= {"job.json": json.dumps(job).encode(), **smoke_files()}
        files |= {f"stubs/{name}": content for name, content in self.stubs.items()}
        spec = ContainerSpec(
            self.image_id,
            self.command or (self.python, f"{HOME}/runner.py"),
            env={"HOME": f"{HOME}/scratch", "GPUENV_DEVICE": device.kind, "PYTHONFAULTHANDLER": "1"},
            gpu=self.gpu,
            library_dirs=(f"{HOME}/stubs",) if self.stubs else (),
        )
        if licence := self.licence:
            spec = replace(
                spec, env={**spec.env, licence.kind.variable: licence.value}, host_network=licence.needs_network
            )
            files |= {path.removeprefix(f"{HOME}/"): content for path, content in licence.files.items()}
        with self.runtime.container(spec) as container:
            container.put(
                {posixpath.join(HOME, name): files.pop(name) for name in list(files)},
                (f"{HOME}/out", f"{HOME}/scratch"),
            )
            ended = container.run(self.seconds, renew_on=_NEXT_WORKLOAD.encode(), renewals=len(entries))
            returned = _returned_files(container)
        if licence:
            ended = replace(ended, output=licence.hidden_in(ended.output))
        runs = list(self._runs([entry["id"] for entry in entries], returned, ended))
        for run in runs:
            _raise_if_host_failed(run, ended)
        return [_without_licence(run, licence) if licence else run for run in runs]

    def _runs(self, ids: Sequence[str], returned: ResultFiles, ended: Exit) -> Iterator[Run]:
        start = _report(returned.get("start.json")) or Report(failure=self._why_it_ended(ended))
        if start.failure or start.unavailable:
            failure = start.failure and f"the framework does not start: {start.failure}"
            yield from (Run(start.model_copy(update={"failure": failure}), log=ended.output) for _ in ids)
            return
        for workload_id in ids:
            report = _report(returned.get(f"{workload_id}.json")) or Report(
                failure=self._why_it_ended(ended, workload_id == _SCRIPT_ID)
            )
            arrays = returned.renamed({name: f"{workload_id}.{name}" for name in report.outputs} | {KERNELS: KERNELS})
            yield Run(report, arrays, ended.output)
            if report.failure:
                return

    def _why_it_ended(self, ended: Exit, is_script: bool = False) -> str:
        if ended.timed_out:
            return f"it hung: there was no result within {self.seconds:g} s"
        if ended.flooded:
            return "it printed without end, and was stopped"
        if not ended.status:
            return f"it gave no valid result within the limit of {MAX_ARRAY_BYTES >> 20} MB an array"
        how = signal.strsignal(ended.status - 128) if 128 < ended.status < 128 + signal.NSIG else None
        # Python's own report of a crash lists frames and modules, after the library's message.
        lines = re.split(r"Fatal Python error", ended.output.rpartition(_NEXT_WORKLOAD)[2])[0].splitlines()
        last_output = " ".join(line.strip() for line in lines[_NEXT_WORKLOAD in ended.output :][-3:])[-600:].strip()
        crash = f"it crashed ({how or f'exit status {ended.status}'})"
        ending = f"the script exited with {ended.status}" if is_script and not how else crash
        return ending + (f": {last_output}" if last_output else "")


def _raise_if_host_failed(run: Run, ended: Exit) -> None:
    """Raise HostError for a failure that the host caused, so that it does not count against the image."""
    if not (failure := run.report.failure) or ended.status in _CRASHED:
        return
    if says_disk_is_full(failure) and not _SHARED_MEMORY.search(failure):
        raise DiskFullError(
            "A workload found no space left on its disk. This does not count against the image.",
            "Free some space in the engine's store, then run the same command again.",
        )
    if ended.status == _KILLED and not (ended.timed_out or ended.flooded):
        raise HostError(
            "A workload was killed from outside, as when its engine stops or memory runs out. "
            "This does not count against the image.",
            "Check the engine and the host's free memory, then run the same command again.",
        )


def _without_licence(run: Run, licence: Licence) -> Run:
    """Redact the licence in a run's failure. Raise HostError if the licence was refused."""
    if not run.report.failure:
        return run
    failure = licence.hidden_in(run.report.failure)
    licence.require_accepted(f"{run.log.rpartition(_NEXT_WORKLOAD)[2]}\n{failure}")
    return replace(run, report=run.report.model_copy(update={"failure": failure}))


def smoke_files() -> dict[str, bytes]:
    """Return the files of smoke/, which run inside the container, by name."""
    return {path.name: path.read_bytes() for path in data_dir("smoke").iterdir() if path.is_file()}


def _returned_files(container: RuntimeContainer) -> ResultFiles:
    returned = ResultFiles()
    bytes_left = MAX_RETURNED_BYTES
    for member, content in container.files(f"{HOME}/out"):
        bytes_left -= member.size
        if bytes_left < 0 or len(returned) >= _MAX_RETURNED_FILES:
            break
        if member.size <= (MAX_REPORT_BYTES if member.name.endswith(".json") else MAX_ARRAY_BYTES):
            returned.add(PurePosixPath(member.name).name, content.read())
    return returned


def _report(raw: bytes | None) -> Report | None:
    try:
        return Report.model_validate_json(raw) if raw else None
    except ValidationError:
        return None
