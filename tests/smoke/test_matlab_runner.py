"""The .m runner and adapter under GNU Octave. That shows the protocol and the forward passes, and nothing of MATLAB."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gpuenv.certify.judge import Device, Report, Run, judge
from gpuenv.certify.workloads import WORKLOADS, data_parallel
from gpuenv.system.paths import data_dir
from support.needs import program

BY_NAME = {workload.name: workload for workload in (*WORKLOADS, data_parallel(2))}
TOOLBOX = f"source('{Path(__file__).with_name('toolbox.m')}');"
CPU = Device("cpu")

# An adapter that computes on the host, and writes in cuDNN's log as cuDNN would.
LOGGING_ADAPTER = r"""
function adapter = logging_adapter(kind, indices)
adapter = matlab_adapter('cpu', indices);
solve = adapter.operations.solve;
adapter.operations.solve = @(given, settings) logged(solve(given, settings));
adapter.gpusInUse = @() indices;
adapter.versions = @() struct('cuda', '12.2');
end

function results = logged(results)
file = fopen(getenv('CUDNN_LOGDEST_DBG'), 'a');
fprintf(file, 'I! CuDNN (v%s) function cudnnConvolutionForward() called:\n', getenv('VERSION'));
fclose(file);
end
"""


def run(folder, names, prelude="", adapter="matlab_adapter", kind="cpu"):
    """The runs that came to an end, by name."""
    for name in ("in", "out", "scratch"):
        (folder / name).mkdir()
    for path in data_dir("smoke").glob("*.m"):
        shutil.copy(path, folder)
    entries = []
    for workload in map(BY_NAME.get, names):
        inputs = workload.inputs()
        for name, array in inputs.items():
            array.tofile(folder / "in" / f"{workload.name}.{name}")
        shapes = {name: array.shape for name, array in inputs.items()}
        entries.append(
            {"id": workload.name, "operation": workload.operation, "settings": workload.settings, "inputs": shapes}
        )
    job = {"adapter": adapter, "kind": kind, "indices": [0], "workloads": entries}
    (folder / "job.json").write_text(json.dumps(job))
    command = [program("octave-cli"), "--norc", "--no-history", "--eval", f"{prelude} addpath('{folder}'); runner"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr

    def read(path):
        report = Report.model_validate_json(path.read_bytes())
        return Run(report, {name: path.with_suffix(f".{name}").read_bytes() for name in report.outputs})

    return {path.stem: read(path) for path in (folder / "out").glob("*.json")}


def test_what_needs_no_toolbox_passes_the_judge(tmp_path):
    names = ("fft", "solve", "compiled-kernel")
    runs = run(tmp_path, names)
    assert runs["start"].report == Report()
    assert [judge(BY_NAME[name], "matlab", CPU, runs[name]).outcome for name in names] == ["passed"] * 3


@pytest.fixture(scope="module")
def with_stand_ins(tmp_path_factory):
    return run(
        tmp_path_factory.mktemp("octave"), [*DIFFERENTIATED, "training", "convolution-fp16", "data-parallel"], TOOLBOX
    )


DIFFERENTIATED = ("convolution-ferplus-1", "activation", "pooling", "batch-norm-8", "lstm", "matmul-batched")


@pytest.mark.parametrize("name", DIFFERENTIATED)
def test_the_forward_pass_is_right_and_the_gradients_have_their_shapes(with_stand_ins, name):
    workload, whole = BY_NAME[name], with_stand_ins[name]
    forward = replace(whole, report=whole.report.model_copy(update={"forward_only": True}))
    assert judge(workload, "matlab", CPU, forward).outcome == "passed"
    shapes = {name: output.shape for name, output in whole.report.outputs.items()}
    assert shapes == {name: array.shape for name, array in workload.expected().items()}
    assert "wrong numbers" in judge(workload, "matlab", CPU, whole).message
    assert whole.report.needs_cudnn == (workload.operation == "convolution")


def test_training_starts_from_the_right_loss(with_stand_ins):
    losses, expected = np.frombuffer(with_stand_ins["training"].arrays["losses"], "<f4"), BY_NAME["training"].expected()
    assert losses.shape == expected["losses"].shape
    assert losses[0] == pytest.approx(expected["losses"][0], rel=1e-5)


def test_what_matlab_lacks_is_skipped_with_a_reason(with_stand_ins):
    assert "half precision" in with_stand_ins["convolution-fp16"].report.unavailable
    assert "worker process" in with_stand_ins["data-parallel"].report.unavailable


def test_a_failure_is_reported_and_ends_the_process(tmp_path):
    runs = run(tmp_path, ["solve", "activation", "fft"])
    assert set(runs) == {"start", "solve", "activation"}
    assert "dlarray" in runs["activation"].report.failure


def test_with_no_gpu_it_does_not_start_on_the_cpu_instead(tmp_path):
    runs = run(tmp_path, ["solve"], kind="cuda")
    assert set(runs) == {"start"}
    assert "gpuDevice" in runs["start"].report.failure


@pytest.mark.parametrize(("number", "version"), [("8902", "8.9.2"), ("91002", "9.10.2")])
def test_each_workload_gets_its_own_part_of_cudnns_log(tmp_path, monkeypatch, number, version):
    monkeypatch.setenv("VERSION", number)
    (tmp_path / "logging_adapter.m").write_text(LOGGING_ADAPTER)
    runs = run(tmp_path, ["solve", "fft"], adapter="logging_adapter", kind="cuda")
    first, second = runs["solve"].report, runs["fft"].report
    assert (first.cudnn_calls, second.cudnn_calls) == (("cudnnConvolutionForward",), ())
    assert (first.loaded, first.gpus_in_use) == ({"cuda": "12.2", "cudnn": version}, (0,))
    assert "fell back to the CPU" in judge(BY_NAME["solve"], "matlab", Device("cuda"), runs["solve"]).message
