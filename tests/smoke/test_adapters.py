"""What can be shown of the adapters without their frameworks. tests/full runs them."""

import ast
import importlib
import json
import sys
from types import ModuleType
from unittest import mock

import numpy as np
import pytest

from gpuenv.certify.workloads import WORKLOADS, data_parallel
from gpuenv.matrix import frameworks
from gpuenv.system.paths import data_dir

SMOKE = data_dir("smoke")
CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@pytest.mark.parametrize("framework", frameworks(), ids=lambda framework: framework.name)
def test_every_framework_has_its_adapter(framework):
    assert (SMOKE / framework.adapter).is_file()


@pytest.mark.parametrize("path", sorted(SMOKE.glob("*.py")), ids=lambda path: path.name)
def test_it_is_python_3_6_and_takes_each_workloads_arguments(path):
    arguments = {
        workload.operation: [*workload.makers, *workload.settings] for workload in (*WORKLOADS, data_parallel(2))
    }
    tree = ast.parse(path.read_text(), feature_version=(3, 6))
    methods = [node for kind in tree.body if isinstance(kind, ast.ClassDef) for node in kind.body]
    for method in (node for node in methods if getattr(node, "name", None) in arguments):
        assert [argument.arg for argument in method.args.args[1:]] == arguments[method.name]


@pytest.fixture
def load(monkeypatch):
    """Imports an adapter's module, with stand-ins for its framework's modules."""
    monkeypatch.syspath_prepend(SMOKE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(name, **stand_ins):
        with mock.patch.dict(sys.modules, stand_ins):
            return importlib.import_module(name)

    return load


@pytest.fixture
def device_in(tmp_path, load):
    """Where ONNX Runtime's adapter says that a session with these nodes ran."""
    adapter = load("onnxruntime_adapter", onnxruntime=ModuleType("onnxruntime"))

    def device(**providers):
        nodes = [
            {"cat": "Node", "args": {"op_name": name, "provider": provider}} for name, provider in providers.items()
        ]
        (tmp_path / "profile_1.json").write_text(json.dumps([{"cat": "Session", "args": {}}, *nodes]))
        return adapter.device_in_profile(tmp_path, 1)

    return device


def test_one_real_node_on_the_cpu_is_a_fall_back(device_in):
    assert device_in(Conv=CUDA, ConvGrad=CUDA, Shape=CPU) == "cuda:1"
    assert device_in(MaxPool=CUDA, MaxPoolGrad=CPU) == "cpu"
    assert device_in(MemcpyFromHost=CUDA, FusedMatMul=CPU) == "cpu"


def test_a_profile_with_no_real_node_proves_nothing(device_in):
    with pytest.raises(RuntimeError, match="does not say"):
        device_in(MemcpyFromHost=CUDA)


def mxnet(version):
    return mock.MagicMock(__version__=version, MXNetError=OSError)


def test_mxnet_skips_the_compiled_kernel_only_if_it_was_built_without_a_compiler(load):
    framework = mxnet("1.3.1")
    module = load("mxnet_adapter", mxnet=framework)
    framework.rtc.CudaModule.side_effect = [
        OSError("Compile with USE_CUDA=1 and ENABLE_CUDA_RTC=1 to have CUDA runtime compilation."),
        OSError("nvrtc: error: failed to open libnvrtc-builtins.so"),
    ]
    for raised in (module.UnavailableError, OSError):
        with pytest.raises(raised):
            module.Adapter("cuda", [0]).compiled_kernel(np.zeros(4))


def test_mxnet_1_2_skips_the_lstm_only_on_a_cpu(load):
    (lstm,) = (workload for workload in WORKLOADS if workload.name == "lstm")
    old, new = (load("mxnet_adapter", mxnet=mxnet(version)) for version in ("1.2.1", "1.3.0"))
    with pytest.raises(old.UnavailableError, match="only on a GPU"):
        old.Adapter("cpu", [0]).lstm(**lstm.inputs())
    for adapter in (old.Adapter("cuda", [0]), new.Adapter("cpu", [0])):
        assert set(adapter.lstm(**lstm.inputs())) == {"y", "dx", "dw", "dr"}


def test_jax_is_skipped_before_its_arrays_name_their_devices(load):
    old, new = (load("jax_adapter", jax=mock.MagicMock(__version__=version)) for version in ("0.3.25", "0.4.7"))
    with pytest.raises(old.UnavailableError, match=r"0\.4 or later"):
        old.Adapter("cuda", [0])
    with mock.patch.dict("os.environ"):
        assert len(new.Adapter("cuda", [0]).devices) == 1
