"""The path to a GPU, with a stand-in driver. It has no way to compute, so nothing here can end `certified`."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from gpuenv.certify import NoFittingGpuError, Plan, Script, certify, examine, kept_certificates
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.engine import GpuAccess
from gpuenv.engine.gpu_access import CDI, DEVICE_REQUEST, gpu_access_methods
from gpuenv.errors import HostError
from support.driver import stand_in_driver
from support.images import built_image
from support.libraries import inventory_of, pytorch, wheel
from support.toy import SITE


@pytest.fixture
def host_with(tmp_path, monkeypatch):
    def install(**host):
        by_hand = stand_in_driver(tmp_path / "driver", **host)
        # The first way gives no GPU, as on a host without NVIDIA's toolkit.
        monkeypatch.setattr(
            "gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: (GpuAccess("nothing"), by_hand)
        )
        monkeypatch.setattr(
            "gpuenv.certify.suite.WORKLOADS", [workload for workload in WORKLOADS if workload.name == "solve"]
        )

    return install


@pytest.mark.parametrize(
    ("host", "error", "words"),
    [
        ({"count": 0}, NoFittingGpuError, "No GPU reaches a container"),
        ({"sm": 90}, NoFittingGpuError, r"target is compute capability 7\.5.*Stand-in \(9\.0\)"),
        ({"version": "440.33"}, NoFittingGpuError, "needs driver"),
        ({"free_mib": 300}, HostError, "full or busy"),
    ],
)
def test_an_unfit_host_never_fails_the_image(engine, toy, host_with, host, error, words):
    host_with(**host)
    with pytest.raises(error, match=words) as raised:
        certify(engine, toy.image)
    assert raised.value.exit_status == 3
    assert not kept_certificates(engine.image(toy.image).content)


def test_each_gpu_runs_and_a_failure_is_recorded_and_outlasts_a_rehearsal(
    engine, toy, host_with, tmp_path, monkeypatch
):
    host_with(count=2)
    with built_image(engine, tmp_path / "image", f"FROM {toy.image}\nENV OWN=copy") as image:
        outcome = certify(engine, image)
        (certificate,) = kept_certificates(engine.image(image).content)
        monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
        later = examine(engine, image)
    assert (outcome.status, outcome.certified_for, later.status) == ("failed", (), "failed")
    assert [(result.name, result.device, result.outcome) for result in outcome.workloads] == [
        ("solve", "cuda:0", "failed"),
        ("solve", "cuda:1", "failed"),
        ("data-parallel", "cuda:0,1", "failed"),
    ]
    assert (certificate.result, certificate.driver, len(certificate.gpus)) == ("failed", "535.104.05", 2)


def machine(root, *files):
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def access_methods(root, name="docker", is_local=True):
    return list(gpu_access_methods(SimpleNamespace(name=name, is_local=is_local), root))


def test_a_local_engine_with_no_device_nodes_is_not_even_tried(tmp_path):
    assert access_methods(tmp_path) == []


def test_a_remote_engine_is_given_nothing_of_this_host(tmp_path):
    root = machine(tmp_path, "dev/nvidiactl", "usr/local/nvidia/lib64/libcuda.so.1")
    assert access_methods(root, is_local=False) == [DEVICE_REQUEST, CDI]
    assert access_methods(root, "podman", is_local=False) == [CDI]


def test_without_the_toolkit_only_the_drivers_own_files_are_mounted(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/cuda/stubs:/cuda/compat:/lib")
    monkeypatch.setenv("PATH", "")
    driver = ["libcuda.so.1", "libnvidia-ml.so.1", "libnvidia-ptxjitcompiler.so.1"]
    others = ["cuda/stubs/libcuda.so.1", "cuda/stubs/libnvidia-ml.so.1", "cuda/compat/libcuda.so.1", "lib/libc.so.6"]
    root = machine(
        tmp_path, "dev/nvidia0", "dev/nvidiactl", "dev/nvidia-caps/1", *others, *(f"lib/{n}" for n in driver)
    )
    by_hand = access_methods(root)[-1]
    assert [Path(device).name for device in by_hand.devices] == ["nvidia0", "nvidiactl"]
    assert [mount.source for mount in by_hand.mounts] == [str(root / "lib" / name) for name in driver]


def test_wsl2_has_one_device_and_one_folder(tmp_path):
    by_hand = access_methods(machine(tmp_path, "dev/dxg"))[-1]
    assert (by_hand.devices, by_hand.library_dirs) == (("/dev/dxg",), ("/usr/lib/wsl/lib",))


def test_a_script_alone_earns_no_certificate(engine, toy, host_with, tmp_path):
    host_with()
    declines = f"RUN echo 'import base; raise base.UnavailableError(\"too old\")' >{SITE}/mxnet/__init__.py"
    with built_image(engine, tmp_path / "image", f"FROM {toy.image}\n{declines}") as image:
        with pytest.raises(NoFittingGpuError, match=r"No workload can run .*too old"):
            certify(engine, image, plan=Plan([Script("empty.py", b"")]))
        assert not kept_certificates(engine.image(image).content)


def test_a_cpu_build_beside_a_gpu_build_is_not_asked_to_use_the_gpu():
    inventory = inventory_of(pytorch() | wheel("onnxruntime", "1.20.0"), PATH="/opt/gpuenv/bin")
    assert {framework.name for framework in inventory.frameworks} == {"pytorch", "onnxruntime"}
    assert [framework.name for framework in ImageUnderTest(None, (), "image", None, inventory).frameworks] == [
        "pytorch"
    ]
