"""Which add-ons' workloads apply to an image, how their runs are judged, and what is then said of each package."""

import ast
import json
from dataclasses import replace

import numpy as np
import pytest

from gpuenv.audit import audit
from gpuenv.certify import FrameworkRun, ImportResult
from gpuenv.certify.addon_run import addon_tests, addon_tests_digest, judge_addon, rehearsed_tests, run_addon_test
from gpuenv.certify.addon_workloads import ADDON_WORKLOADS
from gpuenv.certify.gpu_run import with_own_cuda
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.judge import Device, Output, Report, Run
from gpuenv.certify.package_results import package_results
from gpuenv.certify.runner import KERNELS
from gpuenv.image_layout import LOCK_PATH
from gpuenv.lock import LocalBase, Lock, format_lock
from gpuenv.matrix import builtin, find_gpu
from gpuenv.progress import SILENT
from gpuenv.resolver import Request, resolve
from gpuenv.system.paths import data_dir
from support.libraries import MODERN, inventory_of, library, pytorch, wheel

TABLE = builtin().addons
LISTED = {name: addon.workload for name, addon in TABLE.addons.items() if addon.workload} | TABLE.framework_workloads
H100 = Device("cuda", (0,), "9.0")
COMPILER = {"/usr/bin/gcc": "", "/opt/gpuenv/include/python3.12/Python.h": ""}


def subject_with(*packages, code=MODERN):
    vision = wheel("torchvision", "0.20.1", {"torchvision/_C.so": library("_C.so", (), code)})
    files = pytorch() | vision | {path: content for package in packages for path, content in package.items()}
    subject = ImageUnderTest(None, (), "image", None, inventory_of(files))
    report = audit(subject.inventory, [find_gpu("h100")])
    return report, {test.name: test for test in addon_tests(subject, report.gpu_packages)}


def nms_run(kernels, change=lambda kept: kept):
    kept = change(ADDON_WORKLOADS["nms"].expected()["kept"])
    report = Report(outputs={"kept": Output(shape=kept.shape, devices=("cuda:0",))}, gpus_in_use=(0,))
    return Run(report, {"kept": kept.astype("<f4").tobytes(), KERNELS: json.dumps(kernels).encode()})


@pytest.mark.parametrize("name", LISTED)
def test_each_adapter_takes_exactly_its_workloads_arguments(name):
    workload = ADDON_WORKLOADS[LISTED[name].name]
    tree = ast.parse((data_dir("smoke") / LISTED[name].adapter).read_text())
    (method,) = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    recorder = "with self.recording():" if LISTED[name].framework == "any" else "@recorded"
    assert (method.name, recorder in ast.unparse(method)) == (workload.operation, True)
    assert {argument.arg for argument in method.args.args[1:]} == {*workload.makers, *workload.settings}
    assert set(LISTED[name].needs) <= TABLE.tools.keys()


@pytest.mark.parametrize("workload", ADDON_WORKLOADS.values(), ids=ADDON_WORKLOADS)
def test_rounding_cannot_change_an_answer(workload):
    random = np.random.RandomState(0)
    exact = {name: array.astype("f8") for name, array in workload.inputs().items()}
    noisy = {name: x * (1 + (name != "groups") * random.uniform(-1e-6, 1e-6, x.shape)) for name, x in exact.items()}
    for name, right in workload.expected().items():
        assert right.std() > 0
        assert np.abs(workload.reference(**noisy, **workload.settings)[name] - right).max() < 2e-5 * np.abs(right).max()


def test_the_references_on_cases_small_enough_to_do_in_the_head():
    def answer(name, *arguments):
        arrays = (np.array(each, "f8") if isinstance(each, list) else each for each in arguments)
        (result,) = ADDON_WORKLOADS[name].reference(*arrays).values()
        return result.ravel().tolist()

    assert answer("adam", [1], [[5], [5]], 0.1) == pytest.approx([0.8])
    assert answer("attention", [[[[0]], [[0]]]], [[[[1]], [[2]]]], [[[[4]], [[8]]]], True) == [4, 6]
    assert answer("box-iou", [[0, 0, 2, 2]] * 32 + [[1, 0, 3, 2]]) == pytest.approx([1 / 3] * 32)
    assert answer("causal-convolution", [[[1, 2, 3]]], [[10, 1]], [100]) == [101, 112, 123]
    assert answer("nearest-points", [[0]], [[5], [2], [9], [-1]], 2) == [1, 3]
    assert answer("regression-stump", [[0], [1], [2]], [1, 7, 9]) == [1, 8, 8]
    assert answer("transformer-layer", [[3, 1]], [[[0, 0]] * 2] * 6) == pytest.approx([2], 1e-4)
    assert answer("rms-norm", [[2, -2]], [1, 3], 0) == [1, -3]
    assert answer(
        "selective-scan", [[[1, 1]]], [[[2, 2]]], [[np.log(3) / 2]], [[[1, 5]]], [[[1, 10]]]
    ) == pytest.approx([2, 160])


def test_what_compiles_at_run_time_is_skipped_with_no_compiler():
    _, tests = subject_with(wheel("triton", "3.1.0"))
    assert list(tests) == ["torch.compile", "package:torchvision", "package:triton"]
    result = run_addon_test(tests["torch.compile"], None, H100, SILENT).result
    assert (result.outcome, "so it cannot compile" in result.message) == ("skipped", True)
    _, able = subject_with(wheel("triton", "3.1.0"), COMPILER)
    assert [test.skipped_because for test in able.values()] == [None] * 3
    assert addon_tests_digest(list(able.values())) != addon_tests_digest(list(tests.values()))
    on_t4 = run_addon_test(able["package:triton"], None, replace(H100, compute_capability="7.5"), SILENT).result
    assert (on_t4.outcome, "8.0" in on_t4.message) == ("skipped", True)


def test_a_release_or_a_python_that_the_workload_does_not_suit_has_none():
    elsewhere = wheel("deepspeed", "0.20", site="/other/lib/python3.9/site-packages")
    report, tests = subject_with(wheel("triton", "2.0.0"), elsewhere)
    assert list(tests) == ["torch.compile", "package:torchvision"]
    results = {result.name: (result.outcome, result.message) for result in package_results(report, (), on_gpu=True)}
    assert results["triton"] == results["deepspeed"] == ("audited", "gpuenv has no workload for it")


@pytest.mark.parametrize(
    ("run", "workload", "package", "cause"),
    [
        (lambda: nms_run(["cos_kernel", "void nms_kernel_impl<float>()"]), "passed", "run", None),
        (lambda: nms_run(["cos_kernel"]), "failed", "failed", "extension-mismatch"),
        (lambda: nms_run(["nms_kernel"], lambda kept: kept[::-1]), "failed", "failed", None),
        (lambda: nms_run([]), "passed", "imported", None),
        (lambda: nms_run({"nms_kernel": 1}), "passed", "imported", None),
    ],
)
def test_a_package_has_run_only_if_its_own_kernel_gave_the_right_numbers(run, workload, package, cause):
    report, tests = subject_with()
    judged = judge_addon(tests["package:torchvision"], H100, run())
    (result,) = package_results(report, (), [judged])
    assert (judged.result.outcome, result.outcome, result.cause) == (workload, package, cause)
    assert (bool(result.kernel), bool(result.message)) == (package == "run", package != "run")


def test_with_no_gpu_a_package_is_at_best_imported_and_the_audit_names_its_cause():
    imports = [ImportResult(name="torchvision", outcome="passed")]
    assert [result.outcome for result in package_results(subject_with()[0], imports)] == ["imported"]
    (failed,) = package_results(subject_with(code="sm_80")[0], imports)
    assert (failed.outcome, failed.cause) == ("failed", "extension-mismatch")


def test_the_certificate_names_the_frameworks_own_cuda_where_the_image_has_two():
    subject = ImageUnderTest(None, (), "image", None, inventory_of(pytorch()))
    report = audit(subject.inventory, ()).model_copy(update={"cuda": "13.0.96"})
    runs = (FrameworkRun(name="pytorch", version="2", cuda=cuda) for cuda in ("12.9", "13.1"))
    assert [with_own_cuda(run, subject, report).cuda for run in runs] == ["13.0", "13.1"]


def test_a_workload_on_numpy_runs_beside_any_framework_and_is_rehearsed_only_with_none():
    xgboost = wheel("xgboost", "3.3.0", {"xgboost/lib/libxgboost.so": library("libxgboost.so", (), MODERN)})
    assert "package:xgboost" in subject_with(xgboost)[1]
    assert not rehearsed_tests(ImageUnderTest(None, (), "image", None, inventory_of(pytorch() | xgboost)))

    stack = resolve(Request(framework="none", gpus=("h100",), cuda="12.9"))
    lock = Lock(format=4, stack=stack, base=LocalBase(image="base", digest="sha256:" + "0" * 64))
    cudart = {"nvidia/cuda_runtime/lib/libcudart.so.12": library("libcudart.so.12")}
    files = xgboost | wheel("nvidia-cuda-runtime-cu12", "12.9.79", cudart) | {LOCK_PATH: format_lock(lock)}
    files |= {path: content for path, content in pytorch().items() if "site-packages" not in path}
    subject = ImageUnderTest(None, (), "image", None, inventory_of(files))
    report = audit(subject.inventory, [find_gpu("h100")])
    assert (report.errors, report.cuda, report.min_driver) == ((), "12.9.79", "525.60.13")
    assert [(test.name, test.framework.name) for test in rehearsed_tests(subject)] == [("package:xgboost", "none")]
    assert [error.cause for error in audit(subject.inventory, [find_gpu("h100")], "470").errors] != []


def test_a_package_that_is_also_of_use_on_the_cpu_is_not_run_on_a_gpu_that_it_has_no_code_for():
    _, tests = subject_with(wheel("xgboost", "3.3.0", {"xgboost/lib/libxgboost.so": library("x.so", (), "sm_70")}))
    result = run_addon_test(tests["package:xgboost"], None, H100, SILENT).result
    assert (result.outcome, "works on the CPU alone" in result.message) == ("skipped", True)


def test_only_the_copy_that_ran_counts_as_run():
    report, tests = subject_with(wheel("torchvision", "0.4.0", site="/other/lib/python3.9/site-packages"))
    test = tests["package:torchvision"]
    run = replace(judge_addon(test, H100, nms_run(["nms_kernel"])), location=test.framework.location)
    outcomes = {result.version: result.outcome for result in package_results(report, (), [run])}
    assert outcomes == {"0.20.1": "run", "0.4.0": "audited"}
