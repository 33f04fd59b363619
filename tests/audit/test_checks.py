"""A correct installation passes with no findings, and each way to break it is reported."""

import struct

import pytest

from gpuenv.image_layout import LOCK_PATH
from gpuenv.matrix import builtin, frameworks
from support.libraries import (
    CUDNN_PARTS,
    MODERN,
    PYTHON,
    SITE,
    cudnn,
    fatbin,
    library,
    lock_text,
    nvidia_wheels,
    pytorch,
    report_of,
    wheel,
)

CUBLAS = f"{SITE}/nvidia/cublas/lib/libcublas.so.12"


def assert_one(findings, cause, *words):
    (finding,) = findings
    assert finding.cause == cause
    assert [word for word in words if word not in finding.message] == []


def without(files, ending):
    return {path: content for path, content in files.items() if not path.endswith(ending)}


def system_cudnn(version):
    files = cudnn("/system", version)
    return files, {path.removesuffix(version) + "9": path for path in files}


def test_every_framework_has_its_audit_section():
    assert set(builtin().libraries.frameworks) == {"none", *(framework.name for framework in frameworks())}


def test_a_correct_installation_passes():
    report = report_of(pytorch())
    assert (report.passed, report.warnings, report.needs_ptx) == (True, (), False)
    assert (report.cuda, report.cudnn, report.min_driver) == ("12.4.127", "9.1.0.70", "525.60.13")
    assert {row.support for row in report.coverage} == {"sass"}
    assert {CUBLAS, f"{SITE}/torch/lib/libtorch_cuda.so"} < {row.library for row in report.coverage}


def test_a_missing_library_is_named_with_what_needs_it():
    assert_one(
        report_of(without(pytorch(), "libcublas.so.12")).errors, "cuda-mismatch", "libcublas.so.12", "libtorch_cuda.so"
    )


def test_a_library_off_the_path_is_pointed_to():
    files = without(pytorch(), "libcublas.so.12") | {"/cuda/libcublas.so.12": pytorch()[CUBLAS]}
    assert_one(report_of(files).errors, "cuda-mismatch", "/cuda: add that to LD_LIBRARY_PATH")
    assert report_of(files, LD_LIBRARY_PATH="/cuda").passed


def test_a_folder_that_ldconfig_has_not_seen_gives_a_warning():
    files = without(pytorch(), "libcublas.so.12") | {
        "/cuda/libcublas.so.12": pytorch()[CUBLAS],
        "/etc/ld.so.conf": "include ld.so.conf.d/*.conf\ninclude /etc/ld.so.conf\n",
        "/etc/ld.so.conf.d/cuda.conf": "/cuda  # the toolkit\n",
    }
    assert_one(report_of(files).warnings, "cuda-mismatch", "libcublas.so.12", "ldconfig")


def test_a_missing_cudnn_is_not_reported_as_a_version():
    assert report_of(without(pytorch(), "libcudnn.so.9")).cudnn is None


@pytest.mark.parametrize("part", CUDNN_PARTS)
def test_a_removed_part_of_cudnn_is_named(part):
    name = f"libcudnn_{part}.so.9"
    assert_one(report_of(without(pytorch(), name)).errors, "cudnn-mismatch", name)


def test_a_removed_library_that_only_its_wheel_knows_is_a_warning():
    files = pytorch()
    files[f"{SITE}/nvidia_cudnn_cu12-9.1.0.70.dist-info/RECORD"] += "nvidia/cudnn/lib/libcudnn_new.so.9,,\n"
    assert_one(report_of(files).warnings, "cudnn-mismatch", "libcudnn_new.so.9", "removed")


@pytest.mark.parametrize("kept", [0, 10, 100, 5000, -100])
def test_a_library_that_was_cut_short_is_named(kept):
    assert_one(report_of(pytorch() | {CUBLAS: pytorch()[CUBLAS][:kept]}).errors, "cuda-mismatch", CUBLAS)


def test_a_library_for_another_processor_is_skipped():
    arm = pytorch()[CUBLAS][:18] + struct.pack("<H", 183) + pytorch()[CUBLAS][20:]
    assert report_of(pytorch() | {"/arm/libcublas.so.12": arm}, LD_LIBRARY_PATH="/arm").passed
    assert_one(report_of(pytorch() | {CUBLAS: arm}).errors, "cuda-mismatch", "another processor")


def test_damage_to_what_nothing_loads_is_harmless():
    report = report_of(pytorch() | {"/usr/lib/libc.so": "GROUP ( libc.so.6 )"})
    assert (report.errors, report.warnings) == ((), ())


@pytest.mark.parametrize(("has", "passed"), [("GLIBCXX_3.4.30", True), ("GLIBCXX_3.4.19", False)])
def test_symbol_versions_must_be_there(has, passed):
    files = pytorch() | {
        CUBLAS: library("libcublas.so.12", ("libstdc++.so.6",), MODERN, wants="GLIBCXX_3.4.30"),
        "/usr/lib64/libstdc++.so.6": library("libstdc++.so.6", defines=has),
    }
    assert ["GLIBCXX_3.4.30" in finding.message for finding in report_of(files).errors] == ([] if passed else [True])


def test_an_older_cudnn_that_wins_is_an_error():
    files, links = system_cudnn("9.0.0")
    report = report_of(pytorch() | files, links, LD_LIBRARY_PATH="/system")
    assert_one(report.errors, "cudnn-mismatch", "/system/libcudnn.so.9.0.0", "LD_LIBRARY_PATH", "9.1.0.70")
    assert report.cudnn == "9.0.0"


def test_a_newer_cudnn_that_wins_is_a_warning():
    files, links = system_cudnn("9.5.1")
    report = report_of(pytorch() | files, links, LD_LIBRARY_PATH="/system")
    assert report.passed
    assert_one(report.warnings, "cudnn-mismatch", "/system/libcudnn.so.9.5.1")


def test_a_second_cudnn_that_loses_is_harmless():
    files, links = system_cudnn("9.0.0")
    report = report_of(pytorch() | files, links)
    assert (report.errors, report.warnings, report.cudnn) == ((), (), "9.1.0.70")


def test_cudnn_must_not_take_its_parts_from_another_copy():
    files, links = system_cudnn("9.5.1")
    report = report_of(pytorch(tag="rpath") | files, links, LD_LIBRARY_PATH="/system")
    assert_one(report.errors, "cudnn-mismatch", "9.1.0.70", "/system/libcudnn_graph.so.9.5.1")


def test_an_older_cuda_that_wins_is_an_error():
    files = pytorch() | {"/cuda/libcudart.so.12.1.105": library("libcudart.so.12")}
    report = report_of(files, {"/cuda/libcudart.so.12": "libcudart.so.12.1.105"}, LD_LIBRARY_PATH="/cuda")
    assert_one(report.errors, "cuda-mismatch", "12.1.105", "12.4.127")


@pytest.mark.parametrize("folder", ["/usr/local/cuda/lib64/stubs", "/usr/local/cuda/compat"])
def test_a_driver_library_is_a_fault_only_on_the_library_path(folder):
    files, links = (
        pytorch() | {f"{folder}/libcuda.so": library("libcuda.so.1")},
        {f"{folder}/libcuda.so.1": "libcuda.so"},
    )
    report = report_of(files, links)
    assert (report.errors, report.warnings) == ((), ())
    assert_one(report_of(files, links, LD_LIBRARY_PATH=folder).errors, "container-runtime", "libcuda.so.1", folder)


def test_a_driver_library_elsewhere_or_the_trace_of_one_is_a_warning():
    for path, content in (("/kept/libcuda.so.1", library("libcuda.so.1")), ("/usr/lib64/libcuda.so.1", b"")):
        report = report_of(pytorch() | {path: content})
        assert report.passed
        assert_one(report.warnings, "container-runtime", path)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sm_80", "arch-too-new"),
        ("sm_100 compute_100", "arch-dropped"),
        pytest.param(fatbin("sm_80") * 40 + fatbin("sm_90a"), "arch-too-new", id="one file in many"),
    ],
)
def test_a_core_library_without_code_for_the_gpu_is_named(code, cause):
    report = report_of(pytorch(code))
    assert_one(report.errors, cause, "libtorch_cuda.so", "H100")
    assert [row.library for row in report.coverage if row.support == "none"] == [f"{SITE}/torch/lib/libtorch_cuda.so"]


def test_each_part_of_cudnn_is_judged_by_itself():
    ops = f"{SITE}/nvidia/cudnn/lib/libcudnn_ops.so.9"
    report = report_of(pytorch() | {ops: library("libcudnn_ops.so.9", code="sm_80")}, gpu="t4")
    assert_one(report.errors, "arch-dropped", ops)


@pytest.mark.parametrize("path", [f"{SITE}/mine/_ops.cpython-312-x86_64-linux-gnu.so", "/app/kernels.so"])
def test_a_users_extension_without_code_for_the_gpu_is_a_warning(path):
    report = report_of(pytorch() | {path: library("x.so", ("libtorch_cuda.so",), "sm_80")})
    assert_one(report.warnings, "arch-too-new", path, "sm_80")


def test_an_extension_that_cannot_load_is_a_warning():
    report = report_of(pytorch() | {f"{SITE}/cv2/cv2.abi3.so": library("cv2.so", ("libGL.so.1",))})
    assert_one(report.warnings, "python-deps", "cv2.abi3.so", "libGL.so.1")


def test_ptx_needs_the_driver_of_its_own_toolkit():
    files = pytorch(fatbin("sm_80 compute_80", isa=(8, 4)))
    report = report_of(files, driver="550.54.15")
    assert (report.passed, report.needs_ptx, report.min_driver.partition(".")[0]) == (True, True, "550")
    assert_one(report.warnings, "arch-too-new", "libtorch_cuda.so", "PTX")
    assert_one(report_of(files, driver="535").errors, "driver-too-old", "libtorch_cuda.so", "550")


@pytest.mark.parametrize(
    ("isa", "cuda"), [((6, 0), "9.0"), ((6, 5), "10.2"), ((7, 8), "11.8"), ((8, 8), "12.9"), ((9, 4), "13.4")]
)
def test_the_toolkit_of_a_ptx_version(isa, cuda):
    assert builtin().libraries.nvidia.cuda_of_ptx(isa) == cuda


def test_the_driver_must_run_the_cuda():
    assert_one(report_of(pytorch(), gpu="t4", driver="470").errors, "driver-too-old", "CUDA 12.4")


def test_a_cudnn_below_the_gpus_floor_fails_whatever_its_code():
    assert_one(report_of(pytorch(cudnn_version="8.0.5") | cudnn_8()).errors, "arch-too-new", "cuDNN 8.0.5")


def cudnn_8():
    stems = (f"libcudnn_{kind}_{use}.so.8" for kind in ("ops", "cnn", "adv") for use in ("infer", "train"))
    return {f"{SITE}/nvidia/cudnn/lib/{name}": library(name, code=MODERN) for name in stems}


def test_ptx_does_not_excuse_a_cuda_that_predates_the_gpu():
    own = {"mxnet/libmxnet.so": library("libmxnet.so", ("libcudart.so.9.0",), fatbin("sm_70 compute_70", isa=(6, 0)))}
    files = {PYTHON: library("python"), "/usr/lib64/libcudart.so.9.0": library("libcudart.so.9.0")}
    files |= wheel("mxnet-cu90", "1.3.0", own)
    assert report_of(files, gpu="v100").passed
    assert_one(report_of(files, gpu="rtx3080").errors, "arch-too-new", "CUDA 9.0")


def jax(version):
    rest = ("libcufft.so.11", "libcusolver.so.11", "libcusparse.so.12")
    plugin = {"jax_plugins/xla_cuda12/xla_cuda_plugin.so": library("plugin.so", code=MODERN)}
    files = {PYTHON: library("python")} | nvidia_wheels() | wheel("jax", version)
    files |= {f"{SITE}/nvidia/rest/lib/{name}": library(name) for name in rest}
    return files | wheel("jax-cuda12-pjrt", version, plugin)


def test_what_a_framework_loads_by_path_beats_the_library_path():
    stale = {"/cuda/libcudart.so.12.1.105": library("libcudart.so.12")}
    report = report_of(
        jax("0.11.2") | stale, {"/cuda/libcudart.so.12": "libcudart.so.12.1.105"}, LD_LIBRARY_PATH="/cuda"
    )
    assert (report.errors, report.cuda) == ((), "12.4.127")


def test_what_a_framework_opens_at_run_time_must_be_there():
    assert_one(report_of(without(jax("0.11.2"), "libcufft.so.11")).errors, "cuda-mismatch", "libcufft.so.11")


def test_a_search_that_the_user_must_ask_for_is_a_warning():
    provider = library("provider.so", ("libcublas.so.12",), MODERN)
    files = wheel("onnxruntime-gpu", "1.22.0", {"onnxruntime/capi/libonnxruntime_providers_cuda.so": provider})
    report = report_of({PYTHON: library("python")} | files | nvidia_wheels())
    assert report.passed
    assert_one(report.warnings, "cuda-mismatch", "libcublas.so.12", "preload_dlls")


def test_a_cpu_build_fails_alone_and_is_a_warning_beside_a_gpu_build():
    cpu = wheel("mxnet", "1.9.1", {"mxnet/libmxnet.so": library("libmxnet.so")})
    assert_one(report_of({PYTHON: library("python")} | cpu).errors, "python-deps", "MXNet", "GPU build")
    report = report_of(pytorch() | cpu)
    assert (report.passed, report.cuda) == (True, "12.4.127")
    assert_one(report.warnings, "python-deps", "MXNet")


def test_an_image_with_no_framework_does_not_pass():
    assert_one(report_of({PYTHON: library("python")}).errors, "python-deps", "PyTorch")


def test_a_library_that_gpuenv_leaves_out_is_no_warning(monkeypatch):
    files = pytorch() | {LOCK_PATH: lock_text()}
    (record,) = (path for path in files if "nvidia_cudnn" in path and path.endswith("RECORD"))
    files[record] += "nvidia/cudnn/lib/libunused.so.1,sha256=x,1\n"
    assert_one(report_of(files).warnings, "python-deps", "libunused.so.1", "removed")
    monkeypatch.setitem(builtin().build_tools.left_out.by_framework, "pytorch", ("nvidia/cudnn/lib/libunused.so*",))
    assert not report_of(files).warnings
