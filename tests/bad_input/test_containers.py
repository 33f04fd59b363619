"""A container that prints or hands back without end, and an image of damaged files."""

import json

import pytest

from gpuenv.certify.judge import Device, Output, Report, Run, judge
from gpuenv.certify.runner import WorkloadRunner
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.errors import HostError
from gpuenv.image_layout import LOCK_PATH
from support.capped import capped
from support.images import small_image
from support.libraries import fatbin, library, pytorch

# The "Python" is a shell script, so that the real limits are met with no framework.
RUN = """
import json, sys
from gpuenv.certify.judge import Device
from gpuenv.certify.runner import WorkloadRunner
from gpuenv.engine import connect
with connect(sys.argv[1]) as engine:
    for python in sys.argv[3:]:
        run = WorkloadRunner(engine, sys.argv[2], python, "", 300).run_script("own.py", b"", Device("cpu"))
        print(json.dumps([run.report.failure, len(run.log), list(run.arrays)]))
"""
START = "#!/bin/sh\ncd /gpuenv-smoke/out; echo {} >start.json\n"
SCRIPTS = {
    "/floods": f"{START}yes {'x' * 4000}",
    "/hands-back": START
    + """echo '{"outputs": {"a": {"shape": [], "devices": []}, "z": {"shape": [], "devices": []}}}' >script.json
    busybox ln -s /bin/busybox script.a; busybox mkfifo script.pipe; busybox truncate -s 200G z-endless""",
}


def test_neither_costs_the_host_its_memory(engine, tmp_path):
    with small_image(engine, tmp_path, SCRIPTS) as image:
        ended = capped(engine.name, image, *SCRIPTS, cwd=tmp_path, code=RUN)
    assert ended.returncode == 0, ended.stderr
    (flood, kept, _), (_, _, arrays) = map(json.loads, ended.stdout.splitlines())
    assert (flood, kept, arrays) == ("it printed without end, and was stopped", 256 << 10, [])


def test_a_crash_fails_whatever_its_last_words_blame(engine, tmp_path):
    ends = {f"/{status}": f"{START}echo 'warning: No space left on device'; exit {status}" for status in (134, 139, 1)}
    with small_image(engine, tmp_path, ends) as image:

        def run(python):
            return WorkloadRunner(engine, image, python, "", 300).run_script("own.py", b"", Device("cpu"))

        assert [run(status).report.failure[:10] for status in ("/134", "/139")] == ["it crashed"] * 2
        with pytest.raises(HostError, match="does not count against the image"):
            run("/1")


@pytest.mark.parametrize(
    "report",
    [
        Report(failure="x" * 1_000_000),
        Report(
            cudnn_calls=[f"cudnnForward{number}" for number in range(40_000)] + ["cudnn" + "Forward" * 100_000 + "!"]
        ),
        Report(outputs={"y": Output(shape=[1] * 400_000, devices=["cpu"])}),
    ],
    ids=["message", "calls", "shape"],
)
def test_what_it_says_cannot_make_a_certificate_too_large_to_read(report):
    pooling = next(workload for workload in WORKLOADS if workload.name == "pooling")
    result = judge(pooling, "mxnet", Device("cpu"), Run(report, {"y": b""}))
    assert result.outcome == "failed"
    assert len(result.message) <= 4100
    assert len(result.model_dump_json()) < 10_000


def test_an_image_of_damaged_files_fails_its_audit(engine, tmp_path):
    files = pytorch() | {LOCK_PATH: "format: 99"}
    cublas, cudart = (next(path for path in files if name in path) for name in ("libcublas.so", "libcudart.so"))
    files[cublas] = library("libcublas.so.12", code=fatbin("sm_90")[:8] + b"\xff" * 8)
    files[cudart] = files[cudart][:700]
    with small_image(engine, tmp_path, files) as image:
        ended = capped("audit", image, "--gpu", "h100", cwd=tmp_path, env={"GPUENV_ENGINE": engine.name})
    assert ended.returncode == 1, ended.stderr
    assert [
        phrase for phrase in ("damaged fat binary", "is cut short", "format 99") if phrase not in ended.stdout
    ] == []
