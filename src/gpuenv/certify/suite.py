"""Running the whole suite on one image: every framework's workloads on every device, then the user's scripts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from gpuenv.audit import InstalledFramework
from gpuenv.certify.certificate import FrameworkRun, WorkloadResult
from gpuenv.certify.judge import Device, Run, judge, result_of
from gpuenv.certify.runner import WorkloadRunner
from gpuenv.certify.workloads import WORKLOADS, Workload, data_parallel
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import digest_of_bytes
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request, diagnose
from gpuenv.stack import CertificateCause
from gpuenv.system.files import read_bytes


@dataclass(frozen=True)
class Script:
    """A user's own workload. It passes if it exits with 0."""

    name: str
    """Its file's name."""
    source: bytes
    """Its file's content."""
    folder: tuple[str, ...] = ()
    """The parts of its folder's path within the project. It can import what the image has at that place."""

    @property
    def sha256(self) -> str:
        """The SHA-256 of its bytes, in hex."""
        return digest_of_bytes(self.source).removeprefix("sha256:")


def read_scripts(paths: Sequence[Path], project_folder: Path = Path()) -> tuple[Script, ...]:
    """Read users' Python scripts byte for byte. One inside `project_folder` keeps its place relative to that."""
    if not_python := [path for path in paths if path.suffix != ".py"]:
        raise InputError(f"{not_python[0]} is not a Python script.", "Name a file that ends in .py.")
    return tuple(Script(path.name, _source_of(path), _folder_of(path, project_folder)) for path in paths)


def _source_of(path: Path) -> bytes:
    source = read_bytes(path)
    if b"\0" in source:
        raise InputError(f"{path} is UTF-16 or is not text, and Python reads neither.", "Save the file as UTF-8.")
    return source


def _folder_of(script: Path, project_folder: Path) -> tuple[str, ...]:
    folder, top = script.parent.resolve(), project_folder.resolve()
    return folder.relative_to(top).parts if folder.is_relative_to(top) else ()


@dataclass(frozen=True)
class Plan:
    """The options of a test run: the user's scripts, and a time limit."""

    scripts: Sequence[Script] = ()
    """They run after gpuenv's workloads."""
    time_limit: float | None = None
    """In seconds, for each workload. By default it is longer where the driver must compile PTX."""


@dataclass
class SuiteResults:
    """The result of each workload, and the frameworks that ran them."""

    workloads: list[WorkloadResult] = field(default_factory=list)
    frameworks: list[FrameworkRun] = field(default_factory=list)


def run_suite(
    benches: Sequence[tuple[InstalledFramework, WorkloadRunner]],
    devices: Device,
    scripts: Sequence[Script],
    driver: str | None = None,
    progress: Progress = SILENT,
    *,
    matrix: Matrix | None = None,
) -> SuiteResults:
    """Run and judge the workloads and scripts.

    Each GPU runs every workload. CPU devices are all the same processor, so only the first does.
    """
    single_devices = [
        replace(devices, indices=(index,)) for index in devices.indices[: None if devices.kind == "cuda" else 1]
    ]
    fitting = [workload for workload in WORKLOADS if devices.kind == "cuda" or not workload.needs_gpu]
    rounds: list[tuple[Device, Sequence[Workload]]] = [(device, fitting) for device in single_devices]
    if len(devices.indices) > 1:
        rounds.append((devices, [data_parallel(len(devices.indices))]))

    results, matrix = SuiteResults(), matrix or builtin()
    for framework, runner in benches:
        versions: dict[str, str] = {}
        for device, workloads in () if matrix.find_framework(framework.name).is_cuda_alone else rounds:
            with progress.step(f"Run {_count(workloads)} with {framework.name} on {device}"):
                for workload, run in runner.run(workloads, device):
                    versions |= dict(_versions_in(run))
                    result = judge(workload, framework.name, device, run)
                    facts = _facts(framework, device, driver, versions)
                    results.workloads.append(_with_cause(result, run, facts, matrix))
        results.frameworks.append(FrameworkRun(name=framework.name, version=framework.version, **versions))
    framework, runner = benches[0]
    for script in scripts:
        with progress.step(f"Run {script.name} on {single_devices[0]}"):
            run = runner.run_script(script.name, script.source, single_devices[0], script.folder)
        result = _script_result(script, framework.name, single_devices[0], run)
        results.workloads.append(_with_cause(result, run, _facts(framework, single_devices[0], driver, {}), matrix))
    return results


def _count(workloads: Sequence[Workload]) -> str:
    return workloads[0].name if len(workloads) == 1 else f"{len(workloads)} workloads"


def _versions_in(run: Run) -> Iterator[tuple[str, str]]:
    yield from run.report.loaded.items()
    if run.report.python:
        yield "python", run.report.python


def _script_result(script: Script, framework: str, device: Device, run: Run) -> WorkloadResult:
    result = result_of(f"script:{script.name}", framework, device, run.report)
    unused = result.outcome == "passed" and device.kind == "cuda" and not run.report.gpus_in_use
    remark = "its own process did not use the GPU" if unused else result.message
    return result.model_copy(update={"script_sha256": script.sha256, "message": remark})


def _facts(framework: InstalledFramework, device: Device, driver: str | None, versions: Mapping[str, str]) -> Request:
    gpus = (device.compute_capability,) if device.compute_capability else ()
    return Request(framework=f"{framework.name}=={framework.version}", gpus=gpus, driver=driver, **versions)


def _with_cause(result: WorkloadResult, run: Run, facts: Request, matrix: Matrix) -> WorkloadResult:
    """Add the diagnosed cause to a failed result."""
    if result.outcome != "failed":
        return result
    log = f"{run.log}\n{result.message}"
    try:
        findings = diagnose(log, facts, matrix).findings
    except InputError:
        findings = diagnose(log, matrix=matrix).findings  # The image may report versions that make no sense.
    # gpuenv's own workloads are known to be correct, so only a user's script can have a bug of its own.
    possible = set(get_args(CertificateCause)) - (set() if result.script_sha256 else {"user-code"})
    causes = (finding.cause for finding in findings if finding.cause in possible)
    return result.model_copy(update={"cause": next(causes, None)})
