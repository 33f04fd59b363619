"""`auto` means the same in Python as on the command line."""

import pytest

from gpuenv import pipeline
from gpuenv.errors import HostError
from gpuenv.fleet import plan_fleet, read_fleet
from gpuenv.lock import read_lock
from gpuenv.matrix import builtin
from gpuenv.model import digest_of
from gpuenv.project import find_project, read_inputs
from gpuenv.publish.filters import ImageFilter
from gpuenv.resolver import Request, check, default_to_host_gpus, diagnose, expand_auto, explain, resolve, stacks_for
from gpuenv.system import host_gpus
from support.manual import ROOT

AUTO = Request(framework="pytorch==2.4.1", gpus=("auto",))
NAMED = Request(framework="pytorch==2.4.1", gpus=("Tesla T4",), driver="470.82.01")


@pytest.fixture(autouse=True)
def t4(monkeypatch):
    gpus = (host_gpus.HostGpu(name="Tesla T4", compute_capability="7.5", driver="470.82.01"),) * 2
    monkeypatch.setattr(host_gpus, "detect_gpus", lambda: gpus)


@pytest.mark.parametrize(
    "route",
    [
        resolve,
        explain,
        check,
        pipeline.choose_stack,
        ImageFilter.of,
        lambda request: diagnose("CUDNN_STATUS_EXECUTION_FAILED", request),
        lambda request: stacks_for(request.gpus, request.driver),
    ],
)
def test_auto_gives_what_the_hosts_gpu_and_driver_give(route):
    assert route(AUTO) == route(NAMED)


def test_a_project_and_a_fleet_take_auto(tmp_path):
    (tmp_path / "gpuenv.yaml").write_text("framework: pytorch==2.4.1\ngpus: [auto]")
    assert resolve(read_inputs(find_project(tmp_path)).request) == resolve(NAMED)
    (tmp_path / "fleet.yaml").write_text("frameworks: [mxnet]\ngpus: [t4, a100]")
    planned = plan_fleet(read_fleet(tmp_path / "fleet.yaml"), tmp_path, gpus=["auto"])
    assert [job.gpu for job in planned.certify] == ["t4"]


def test_a_lock_that_recorded_the_hosts_request_is_current_for_auto():
    recorded = digest_of([{"framework": "pytorch==2.4.1", "gpus": ["Tesla T4"], "driver": "470.82.01"}, None])
    lock = read_lock(ROOT / "tests/formats/lock-1.yaml").model_copy(update={"request": recorded})
    for request in (AUTO, expand_auto(AUTO)):
        assert pipeline.choose_stack(request, lock) is lock.stack


@pytest.mark.parametrize(
    ("kernel", "windows"), [("6.1.0-18-amd64", False), ("5.15.153.1-microsoft-standard-WSL2", True)]
)
@pytest.mark.parametrize("driver", ["535.98", "625.40"])
def test_auto_knows_whose_number_the_driver_has(monkeypatch, kernel, windows, driver):
    monkeypatch.setattr(
        host_gpus, "detect_gpus", lambda: (host_gpus.HostGpu(name="T4", compute_capability="7.5", driver=driver),)
    )
    monkeypatch.setattr("platform.release", lambda: kernel)
    assert expand_auto(Request(gpus=("auto",))).read_driver(builtin()).windows == windows


def test_without_a_gpu_only_diagnose_goes_on(monkeypatch):
    monkeypatch.setattr(host_gpus, "detect_gpus", tuple)
    with pytest.raises(HostError, match="found no GPU"):
        resolve(AUTO)
    assert "found no GPU" in diagnose("CUDA out of memory", AUTO).notes[0]


def test_a_request_with_no_gpu_gets_the_hosts_if_it_has_one(monkeypatch):
    unnamed, other = Request(framework=AUTO.framework), Request(gpus=("a100",))
    assert (default_to_host_gpus(unnamed), default_to_host_gpus(other)) == (expand_auto(AUTO), other)
    monkeypatch.setattr(host_gpus, "detect_gpus", tuple)
    assert default_to_host_gpus(unnamed) == unnamed
