"""The adapters' GPU branches, as far as the real frameworks can check them without a GPU."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpuenv.certify.judge import Device, Report, Run, judge
from gpuenv.certify.workloads import WORKLOADS, data_parallel
from gpuenv.matrix import frameworks
from gpuenv.system.paths import data_dir
from support.needs import program

pytestmark = pytest.mark.full

PROBES = Path(__file__).with_name("probes")
CONDA_INSTALLER = Path(__file__).parents[2] / "scripts/install_test_tools.py"
BY_NAME = {workload.name: workload for workload in (*WORKLOADS, data_parallel(2))}
# CNTK also links Open MPI.
STOOD_IN_LIBRARY = re.compile(r"\blib(?:cu|nv|nccl|mpi)[\w-]*\.so[.0-9]*")
STOOD_IN_FUNCTION = re.compile(
    r" U ((?:_*cuda[A-Z]|cu[A-Z]|cu(?:dnn|blas|rand|fft|sparse|pti)|nv(?:ml|tx|rtc)|nccl|MPI_|ompi_|_ZN3MPI)\w*)"
)


def newest(name):
    (framework,) = (framework for framework in frameworks() if framework.name == name)
    return framework.builds[-1]


@pytest.fixture
def install(tmp_path):
    """Makes an environment of that Python and those packages, and gives its folder."""
    prefix = tmp_path / "environment"

    def install(python, packages, without_dependencies=()):
        subprocess.run([sys.executable, CONDA_INSTALLER, prefix, f"python {python}.*", "pip"], check=True)
        pip = [prefix / "bin/python", "-m", "pip", "install", "--quiet", "--no-cache-dir", "--no-compile"]
        subprocess.run([*pip, "--prefer-binary", *packages], check=True)
        if without_dependencies:
            subprocess.run([*pip, "--no-deps", *without_dependencies], check=True)
        return prefix

    yield install
    shutil.rmtree(prefix, ignore_errors=True)


def job_entry(workload):
    shapes = {name: array.shape for name, array in workload.inputs().items()}
    return {"id": workload.name, "operation": workload.operation, "settings": workload.settings, "inputs": shapes}


@pytest.mark.parametrize(
    ("python", "packages", "lstm"),
    [
        ("3.7", ["tensorflow-gpu==1.14.0", "protobuf<3.21", "numpy<1.20"], {"CudnnRNN", "CudnnRNNBackprop"}),
        # cuDNN 9 refuses the operations that take no sequence lengths.
        (
            newest("tensorflow").python,
            [f"tensorflow=={newest('tensorflow').version}", "numpy<2.6"],
            {"CudnnRNNV3", "CudnnRNNBackpropV3"},
        ),
    ],
    ids=["oldest", "newest"],
)
def test_tensorflow_has_a_gpu_kernel_for_every_operation(install, tmp_path, python, packages, lstm):
    printed = subprocess.check_output(
        [install(python, packages) / "bin/python", "-B", PROBES / "tensorflow_kernels.py"],
        input=json.dumps(list(map(job_entry, BY_NAME.values()))).encode(),
        env=os.environ | {"PYTHONPATH": str(data_dir("smoke")), "HOME": str(tmp_path)},
    )
    graphs = json.loads(printed.splitlines()[-1])
    assert set(graphs) == set(BY_NAME) - {"compiled-kernel"}
    assert {name: graph["without_gpu_kernel"] for name, graph in graphs.items() if graph["without_gpu_kernel"]} == {}
    assert {name for name in graphs["lstm"]["operations"] if name.startswith("Cudnn")} == lstm
    assert graphs["lstm"]["shapes"] == {name: list(array.shape) for name, array in BY_NAME["lstm"].expected().items()}


def idle_gpu(prefix, folder):
    """Builds the stand-in for all that the environment's packages link, and gives the variables that load it."""
    binaries = list(prefix.glob("lib/python3.*/site-packages/**/*.so"))
    source = (PROBES / "idle_gpu.c").read_text()
    functions = set(STOOD_IN_FUNCTION.findall(subprocess.check_output(["nm", "-Du", *binaries], text=True)))
    for provider in (path for path in binaries if path.name == "libonnxruntime_providers_cuda.so"):
        # It looks the driver's functions up by name.
        functions |= {name.decode() for name in re.findall(rb"\0(cu[A-Z]\w+)(?=\0)", provider.read_bytes())}
    defined = subprocess.check_output([program("gcc"), "-E", PROBES / "idle_gpu.c"], text=True)
    for name in sorted(functions - set(re.findall(r"(\w+)\(", defined))):
        if re.match(r"(cudnn|cublas|cublasLt|cusparse|curand|cudaStream|cudaEvent)Create", name):
            source += f"int {name}(void **handle) {{ return created(handle); }}\n"
        else:
            source += f"int {name}(void) {{ return {'logged(__func__)' if name.startswith('cudnn') else 0}; }}\n"

    folder.mkdir()
    for name, text in {"libcuda.so.1": source, "empty.so": ""}.items():
        subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / name], input=text.encode(), check=True)
    needed = re.findall(r"NEEDED.*", subprocess.check_output(["objdump", "-p", *binaries], text=True))
    # Older ONNX Runtimes load theirs from Python.
    needed += [path.read_text() for path in prefix.glob("lib/*/site-packages/onnxruntime/capi/_ld_preload.py")]
    for name in set(STOOD_IN_LIBRARY.findall("\n".join(needed))) - {"libcuda.so.1"}:
        (folder / name).symlink_to("empty.so")
    return {"LD_PRELOAD": str(folder / "libcuda.so.1"), "LD_LIBRARY_PATH": f"{folder}:{prefix / 'lib'}"}


@pytest.mark.parametrize(
    ("adapter", "python", "packages", "without_dependencies", "skipped"),
    [
        ("cntk_adapter", "3.6", ["cntk-gpu==2.7.post2"], [], "fft solve compiled-kernel"),
        ("onnxruntime_adapter", "3.7", ["onnxruntime-gpu==1.11.1"], [], "fft solve compiled-kernel training"),
        (
            "onnxruntime_training_adapter",
            "3.10",
            ["onnxruntime-training==1.19.2", "onnx<1.18", "numpy<2", "typing-extensions"],
            ["torch==2.0.1"],
            "fft solve compiled-kernel",
        ),
    ],
    ids=["cntk", "onnxruntime", "onnxruntime-training"],
)
def test_on_a_gpu_that_computes_nothing_only_the_numbers_are_wrong(
    install, tmp_path, adapter, python, packages, without_dependencies, skipped
):
    prefix, home = install(python, packages, without_dependencies), tmp_path / "smoke"
    shutil.copytree(data_dir("smoke"), home)
    for name in ("in", "out", "scratch"):
        (home / name).mkdir()
    for workload in WORKLOADS:
        for name, array in workload.inputs().items():
            array.tofile(home / f"in/{workload.name}.{name}")
    job = {"adapter": adapter, "kind": "cuda", "indices": [0], "workloads": list(map(job_entry, WORKLOADS))}
    (home / "job.json").write_text(json.dumps(job))

    env = os.environ | idle_gpu(prefix, tmp_path / "gpu") | {"HOME": str(home / "scratch")}
    subprocess.run([prefix / "bin/python", home / "runner.py"], env=env, check=True)

    assert json.loads((home / "out/start.json").read_text()) == {}
    for workload in WORKLOADS:
        report = Report.model_validate_json((home / f"out/{workload.name}.json").read_text())
        arrays = {name: (home / f"out/{workload.name}.{name}").read_bytes() for name in report.outputs}
        result = judge(workload, adapter, Device("cuda", (0,), "7.5"), Run(report, arrays))
        if workload.name in skipped.split():
            assert result.outcome == "skipped"
        else:
            assert re.match(r"wrong numbers|`\w+` holds NaN", result.message), workload.name
            assert result.cudnn_calls or not report.needs_cudnn, workload.name
    shutil.rmtree(home)
