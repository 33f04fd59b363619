import numpy as np
import pytest

from gpuenv.certify import reference
from gpuenv.certify.judge import Device, Output, Report, Run, judge
from gpuenv.certify.workloads import WORKLOADS

BY_NAME = {workload.name: workload for workload in WORKLOADS}
CONVOLUTION = BY_NAME["convolution-ferplus-1"]
TURING, AMPERE = Device("cuda", (1,), "7.5"), Device("cuda", (1,), "8.6")


def run_of(change=lambda arrays: arrays, device="cuda:1", **report):
    arrays = change(CONVOLUTION.expected())
    outputs = {name: Output(shape=array.shape, devices=(device,)) for name, array in arrays.items()}
    healthy = {"needs_cudnn": True, "cudnn_calls": ("cudnnCreate", "cudnnBackendExecute"), "gpus_in_use": (1,)}
    raw = {name: array.astype("<f4").tobytes() for name, array in arrays.items()}
    return Run(Report(outputs=outputs, **(healthy | report)), raw)


def one_value(name, value):
    def change(arrays):
        arrays[name].flat[5] = value
        return arrays

    return change


def test_right_numbers_through_cudnn_on_the_gpu_pass():
    result = judge(CONVOLUTION, "pytorch", TURING, run_of())
    assert (result.outcome, result.device, result.cudnn_calls) == ("passed", "cuda:1", ("cudnnBackendExecute",))
    assert result.error < 1e-7


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (lambda: run_of(one_value("dx", 99)), "wrong numbers: `dx`"),
        (lambda: run_of(lambda arrays: {name: 0 * array for name, array in arrays.items()}), "wrong numbers"),
        (lambda: run_of(one_value("y", np.nan)), "NaN"),
        (lambda: run_of(one_value("dw", np.inf)), "infinity"),
        (lambda: run_of(lambda arrays: {"y": arrays["y"]}), "did not return `dx`"),
        (lambda: run_of(lambda arrays: arrays | {"y": arrays["y"][0]}), "has the shape"),
        (lambda: run_of(lambda arrays: {}), "no device"),
        (lambda: run_of(device="cpu"), "fell back to the CPU"),
        (lambda: run_of(gpus_in_use=()), "driver holds no context"),
        (lambda: run_of(device="cuda:0"), "on cuda:0, not on cuda:1"),
        (lambda: run_of(cudnn_calls=()), "cuDNN was not called"),
        (lambda: run_of(cudnn_calls=("cudnnGetConvolutionForwardWorkspaceSize",)), "cuDNN was not called"),
    ],
)
def test_a_fault_fails_and_is_named(run, words):
    result = judge(CONVOLUTION, "pytorch", TURING, run())
    assert result.outcome == "failed"
    assert words in result.message


@pytest.mark.parametrize("cudnn", ["6.0.21", "7.0.4"])
def test_a_cudnn_without_a_log_passes_and_the_result_says_so(cudnn):
    result = judge(CONVOLUTION, "cntk", TURING, run_of(cudnn_calls=(), loaded={"cudnn": cudnn}))
    assert (result.outcome, result.cudnn_calls) == ("passed", ())
    assert result.message == f"use of cuDNN is not confirmed: cuDNN {cudnn} has no log"


@pytest.mark.parametrize("cudnn", ["7.1", "7.1.1", "7.3.1", "8.0.5", "10.0.0", pytest.param("9" * 5000, id="endless")])
def test_a_cudnn_with_a_log_must_show_a_call(cudnn):
    result = judge(CONVOLUTION, "cntk", TURING, run_of(cudnn_calls=(), loaded={"cudnn": cudnn}))
    assert result.outcome == "failed"
    assert "cuDNN was not called" in result.message


def test_a_cudnn_without_a_log_excuses_nothing_else():
    def result(*change, **report):
        return judge(CONVOLUTION, "cntk", TURING, run_of(*change, cudnn_calls=(), loaded={"cudnn": "7.0.4"}, **report))

    assert result(one_value("dx", 99)).outcome == result(gpus_in_use=()).outcome == "failed"
    assert result(forward_only=True).message.startswith("forward only; use of cuDNN is not confirmed")
    assert result(needs_cudnn=False).message is None


def test_only_a_gpu_with_tf32_may_be_as_imprecise_as_tf32():
    rough = run_of(lambda arrays: {name: array * 1.001 for name, array in arrays.items()})
    assert [judge(CONVOLUTION, "pytorch", device, rough).outcome for device in (TURING, AMPERE)] == ["failed", "passed"]
    assert BY_NAME["batch-norm-64"].tolerance("8.6") == BY_NAME["batch-norm-64"].tolerance("7.5")


def test_fp16_may_be_as_imprecise_as_cudnns_winograd_was_on_a_real_gpu_and_not_twice_that():
    (half,) = (workload for workload in WORKLOADS if workload.settings.get("half"))
    assert 3.1e-2 < half.tolerance("7.5") < 6.2e-2


def test_a_framework_without_gradients_is_judged_forward_and_says_so():
    result = judge(CONVOLUTION, "cupy", TURING, run_of(lambda arrays: {"y": arrays["y"]}, forward_only=True))
    assert (result.outcome, result.message) == ("passed", "forward only")


def test_the_loss_that_a_training_run_must_match_falls():
    losses = BY_NAME["training"].expected()["losses"]
    assert (np.diff(losses) < 0).all()
    assert losses[-1] < losses[0] / 10


@pytest.mark.parametrize(
    ("operation", "shapes"),
    [
        (
            lambda **inputs: reference.convolution(**inputs, half=False),
            {"x": (2, 2, 11, 4), "w": (3, 2, 3, 3), "dy": (2, 3, 11, 4)},
        ),
        (reference.activation, {"x": (3, 4), "dy": (3, 4)}),
        (reference.pooling, {"x": (1, 2, 4, 4), "dy": (1, 2, 2, 2)}),
        (reference.batch_norm, {"x": (5, 3), "scale": (3,), "shift": (3,), "dy": (5, 3)}),
        (reference.lstm, {"x": (3, 2, 5), "w": (8, 5), "r": (8, 2), "bias": (8,), "dy": (3, 2, 2)}),
        (reference.matmul, {"a": (2, 3, 4), "b": (2, 4, 5), "dy": (2, 3, 5)}),
        (reference.data_parallel, {"x": (4, 3), "w": (3, 2), "dy": (4, 2)}),
    ],
)
def test_the_references_gradients_agree_with_finite_differences(operation, shapes):
    random = np.random.RandomState(0)
    inputs = {name: random.standard_normal(shape) for name, shape in shapes.items()}
    gradients = {name[1:]: array for name, array in operation(**inputs).items() if name != "y"}
    assert gradients
    for name, gradient in gradients.items():
        step = 1e-6 * random.standard_normal(gradient.shape)
        above, below = (operation(**inputs | {name: inputs[name] + offset})["y"] for offset in (step, -step))
        assert np.sum((above - below) / 2 * inputs["dy"]) == pytest.approx(np.sum(gradient * step), rel=1e-5)
