import io
import json

import pytest

from gpuenv.cli.app import run
from gpuenv.system import host_gpus


@pytest.fixture
def gpuenv(capsys):
    def call(line):
        status = run(line.split())
        out = capsys.readouterr().out
        return status, json.loads(out) if "--json" in line else out

    return call


def test_resolve_prints_the_stack_at_the_top_level(gpuenv):
    status, answer = gpuenv("resolve --framework mxnet --gpu rtx2080ti --json")
    assert status == 0
    assert answer["gpus"] == [{"name": "GeForce RTX 2080 Ti", "compute_capability": "7.5", "support": "native"}]
    assert {"framework", "version", "package", "python", "cuda", "cudnn", "base_image", "min_driver"} <= set(answer)


@pytest.mark.parametrize(
    ("line", "expected", "text"),
    [
        ("resolve --framework pytorch --gpu v100 --explain", 0, "has dropped"),
        ("resolve --framework mxnet --gpu h100", 1, ""),
        ("resolve --framework mxnet --gpu h999", 2, ""),
        ("check --framework cntk==2.6 --gpu t4", 1, "gpuenv build --framework cntk==2.7.post2"),
        ("check --framework cntk==2.7 --gpu t4", 0, "ok"),
        ("check --framework pytorch==2.16.0 --gpu t4,v1000", 2, ""),
        ("check --framework cntk==2.6 --framework cntk==2.7 --gpu t4", 2, ""),
        ("check --framework cntk==2.7 --gpu t4 --python=3.9 --python 3.6", 2, ""),
        ("list stacks --gpu t4 --driver 390 --driver 535", 2, ""),
        ("check --framework cntk==2.7 --gpu t4 --python=3.6 --python 3.6", 0, "ok"),
        ("check", 0, "Which GPU"),
        ("diagnose no-such.log", 2, ""),
        ("list", 0, "onnxruntime-training"),
        ("list gpus turing", 0, "TITAN RTX"),
        ("list builds --framework mxnet==1.9", 0, "cu112"),
        ("list --gpu h100", 0, "no machine code"),
    ],
)
def test_exit_statuses_and_text(gpuenv, line, expected, text):
    status, out = gpuenv(line)
    assert status == expected
    assert text in out


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("3090", "gpuenv list stacks --gpu 3090"),
        ("rtx 3090", "gpuenv list stacks --gpu 'rtx 3090'"),
        ("torch", "gpuenv list builds --framework torch"),
        ("bananas", "gpuenv list --help"),
    ],
)
def test_list_points_a_name_to_the_command_that_takes_it(gpuenv, words, hint):
    status, answer = gpuenv(f"list {words} --json")
    assert status == 2
    assert hint in answer["error"]["hint"]


def test_diagnose_reads_standard_input(gpuenv, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"CUDA out of memory")))
    status, answer = gpuenv("diagnose - --json")
    assert (status, answer["findings"][0]["cause"]) == (0, "out-of-memory")


def test_auto_takes_the_hosts_driver_and_trusts_its_capability(gpuenv, monkeypatch):
    gpus = (host_gpus.HostGpu(name="NVIDIA GeForce GT 730", compute_capability="3.5", driver="418.39"),)
    monkeypatch.setattr(host_gpus, "detect_gpus", lambda: gpus)
    _, answer = gpuenv("resolve --framework pytorch --gpu auto --json")
    assert (answer["version"], answer["gpus"][0]["compute_capability"]) == ("1.3.0", "3.5")


def test_auto_without_a_gpu_says_what_to_type(gpuenv, monkeypatch):
    monkeypatch.setattr(host_gpus, "detect_gpus", tuple)
    status, answer = gpuenv("resolve --framework pytorch --gpu auto --json")
    assert status == 3
    assert "--gpu" in answer["error"]["hint"]


def test_diagnose_reads_the_log_where_auto_finds_no_gpu(gpuenv, monkeypatch):
    monkeypatch.setattr(host_gpus, "detect_gpus", tuple)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"GeForce RTX 3090: CUBLAS_STATUS_EXECUTION_FAILED")))
    status, answer = gpuenv("diagnose - --framework tensorflow==1.13.1 --gpu auto --json")
    assert (status, answer["findings"][0]["cause"], answer["verdict"]) == (0, "arch-too-new", "broken")


def test_a_fix_comes_with_its_warnings_and_its_cost(gpuenv):
    _, out = gpuenv("check --framework tensorflow==1.13.1 --gpu 3090")
    assert "from TensorFlow 1.13.1 to 2.4.4, another major release" in out
    assert "Warning: CUDA 11.0 predates" in out


@pytest.mark.parametrize("facts", ["mxnet==1.3.0 --cuda 9.0 --gpu 2080ti", "matlab==2019a --gpu 3090"])
def test_a_fix_within_a_major_release_or_to_another_year_is_not_called_major(gpuenv, facts):
    _, out = gpuenv(f"check --framework {facts}")
    assert "The smallest change" in out
    assert "major release" not in out
