"""Judging what a container returned. It is pure, and a wrong number, a NaN or the wrong device cannot pass."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import FiniteFloat

from gpuenv.certify.certificate import WorkloadResult
from gpuenv.certify.reference import Array, Arrays
from gpuenv.certify.workloads import Workload
from gpuenv.model import Model
from gpuenv.stack import Dotted

# cudnnCreate and the descriptors' calls show only that the library was loaded.
_COMPUTING_CALL = re.compile(r"cudnn(?!Get|Set|Find|Create|Destroy)\w{0,60}(Forward|Backward|Execute)\w{0,60}")
_FIRST_CUDNN_WITH_LOG = (7, 1)
# A certificate keeps these, and must stay small enough to be read again.
_MOST_CALLS = 50
_LONGEST_MESSAGE = 4100
_PIECES = 32


@dataclass(frozen=True)
class Device:
    """The CPU or the GPUs that a workload is asked to run on."""

    kind: Literal["cpu", "cuda"]
    indices: tuple[int, ...] = (0,)
    compute_capability: str | None = None

    def __str__(self) -> str:
        return f"{self.kind}:{','.join(map(str, self.indices))}"


class Output(Model):
    """The shape of one returned array, and the devices that it was computed on."""

    shape: tuple[int, ...]
    devices: tuple[str, ...]


class Report(Model):
    """The JSON report that the runner in the container wrote about one workload."""

    failure: str | None = None
    unavailable: str | None = None
    outputs: dict[str, Output] = {}
    forward_only: bool = False
    needs_cudnn: bool = False
    cudnn_calls: tuple[str, ...] = ()
    gpus_in_use: tuple[int, ...] = ()
    loaded: dict[Literal["cuda", "cudnn"], Dotted] = {}
    python: Dotted | None = None
    seconds: FiniteFloat | None = None


@dataclass(frozen=True)
class Run:
    """All that a container returned for one workload."""

    report: Report
    arrays: Mapping[str, bytes] = field(default_factory=dict)
    log: str = ""
    """The end of its container's output."""


def result_of(name: str, framework: str, device: Device, report: Report) -> WorkloadResult:
    """Return the result that a report gives by itself, before any number is checked."""
    calls = tuple(filter(_COMPUTING_CALL.fullmatch, report.cudnn_calls))[:_MOST_CALLS]
    return WorkloadResult(
        name=name,
        framework=framework,
        device=str(device),
        outcome="failed" if report.failure else "skipped" if report.unavailable else "passed",
        message=_clipped(report.failure or report.unavailable),
        cudnn_calls=calls,
        seconds=report.seconds and round(report.seconds, 2),
    )


def judge(workload: Workload, framework: str, device: Device, run: Run) -> WorkloadResult:
    """Check a run's numbers against the reference, its device against the one asked for, and its use of cuDNN."""
    result = result_of(workload.name, framework, device, run.report)
    if result.outcome != "passed":
        return result
    expected = workload.expected()
    forward_only = run.report.forward_only and any(name.startswith("d") for name in expected)
    if forward_only:
        expected = {name: array for name, array in expected.items() if not name.startswith("d")}
    tolerance = workload.tolerance(device.compute_capability)
    error, wrong_numbers = _compare(expected, run, tolerance)
    fault = _wrong_device(device, run.report) or wrong_numbers
    remarks = ["forward only"] if forward_only else []
    if not fault and device.kind == "cuda" and run.report.needs_cudnn and not result.cudnn_calls:
        if (cudnn := run.report.loaded.get("cudnn")) and _has_no_log(cudnn):
            remarks.append(f"use of cuDNN is not confirmed: cuDNN {cudnn} has no log")
        else:
            fault = "cuDNN was not called: its log shows no computing function, so it is switched off or bypassed"
    return result.model_copy(
        update={
            "outcome": "failed" if fault else "passed",
            "error": error,
            "tolerance": tolerance,
            "message": _clipped(fault or "; ".join(remarks)),
        }
    )


def _has_no_log(cudnn: str) -> bool:
    # The image supplies this text, and int() refuses very long numbers.
    return tuple(map(float, cudnn.split("."))) < _FIRST_CUDNN_WITH_LOG


def _clipped(message: str | None) -> str | None:
    """Shorten a message in the middle, since an error's kind is at its start and its cause often at its end."""
    text, half = (message or "").strip(), (_LONGEST_MESSAGE - len(" ... ")) // 2
    return f"{text[:half]} ... {text[-half:]}" if len(text) > _LONGEST_MESSAGE else text or None


def _wrong_device(device: Device, report: Report) -> str | None:
    asked = {f"cuda:{index}" for index in device.indices} if device.kind == "cuda" else {"cpu"}
    used = {each for output in report.outputs.values() for each in output.devices}
    if device.kind == "cuda" and "cpu" in used:
        return f"it fell back to the CPU: a result was not computed on {device}"
    if used != asked:
        return f"its results are on {', '.join(sorted(used)) or 'no device'}, not on {device}"
    if device.kind == "cuda" and not set(device.indices) <= set(report.gpus_in_use):
        return f"it fell back to the CPU: the framework names {device}, but the driver holds no context there"
    return None


def _compare(expected: Arrays, run: Run, tolerance: float) -> tuple[float | None, str | None]:
    errors = {}
    for name, right in expected.items():
        output, raw = run.report.outputs.get(name), run.arrays.get(name)
        if not output or raw is None:
            return None, f"it did not return `{name}`"
        if output.shape != right.shape or len(raw) != 4 * right.size:
            return None, f"`{name}` has the shape {output.shape} in {len(raw)} bytes, where {right.shape} is right"
        got = np.frombuffer(raw, "<f4").reshape(right.shape)
        if not np.isfinite(got).all():
            return None, f"`{name}` holds NaN or infinity ({np.count_nonzero(~np.isfinite(got))} of {got.size} values)"
        errors[name] = _relative_error(got, right)
    worst = max(errors, key=errors.__getitem__)
    error = float(f"{errors[worst]:.2e}")
    if errors[worst] > tolerance:
        return error, f"wrong numbers: `{worst}` differs from the reference by {error:.1e}, over {tolerance:.0e}"
    return error, None


def _relative_error(got: Array, right: Array) -> float:
    """Compute the error in pieces, since the whole difference would double the memory use."""
    pieces = zip(np.array_split(got.ravel(), _PIECES), np.array_split(right.ravel(), _PIECES), strict=True)
    largest = max(np.abs(one - other).max(initial=0) for one, other in pieces)
    return float(largest / max(right.max(), -right.min()))
