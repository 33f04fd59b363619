"""The five public reports that define the product. docs/concepts/five-reports.md tells them."""

import pytest

from gpuenv.resolver import Request, check, diagnose, resolve


def test_cntk_on_a_titan_rtx_gets_a_stack_and_its_successor():
    answer = check(Request(framework="cntk", gpus=("TITAN RTX",), python="3.5"))
    assert (answer.fix.version, answer.fix.cuda) == ("2.7.post2", "10.0")
    assert any("has ended" in note and "ONNX Runtime" in note for note in answer.notes)
    assert check(Request(framework="cntk==2.6", gpus=("TITAN RTX",))).verdict == "broken"


@pytest.mark.parametrize(("cuda", "cudnn"), [("9.0", "7"), ("9.2", "7.3")])
def test_mxnet_on_two_2080_tis_gets_the_nearest_stack_that_works(cuda, cudnn):
    answer = check(Request(framework="mxnet==1.3.0", gpus=("2 x RTX 2080 Ti",), cuda=cuda, cudnn=cudnn, python="2.7"))
    assert (answer.verdict, answer.findings[0].cause) == ("broken", "arch-too-new")
    assert (answer.fix.package, answer.fix.version) == ("mxnet-cu100", "1.3.1")


def test_tensorflow_on_a_t2000_is_by_the_book_so_memory_or_cudnn_is_likely():
    request = Request(framework="tensorflow==2.4", gpus=("Quadro T2000 with Max-Q Design",), cuda="11.0", cudnn="8.0.4")
    answer = diagnose("CUDNN_STATUS_EXECUTION_FAILED\nInternalError: Failed to call ThenRnnBackward", request)
    assert check(request).verdict == answer.verdict == "ok"
    assert [finding.cause for finding in answer.findings[:2]] == ["out-of-memory", "known-defect"]
    assert "4 GB" in answer.findings[0].message
    assert answer.command.startswith("gpuenv build --framework tensorflow==2.4.4")


def test_pytorch_gets_a_cause_from_the_log_alone_and_the_deciding_question():
    log = (
        "CUDA 9.0.176\n"
        '  File "/opt/conda/lib/python3.7/site-packages/torch/nn/functional.py", line 1623, in batch_norm\n'
        "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"
    )
    answer = diagnose(log)
    assert answer.picked_up == {"framework": "PyTorch", "cuda": "9.0.176", "python": "3.7"}
    assert answer.findings[0].cause == "arch-too-new"
    assert "Turing" in answer.findings[0].message
    assert answer.question.startswith("Which GPU")
    assert diagnose(log, Request(gpus=("rtx2080",))).verdict == "broken"
    assert diagnose(log, Request(gpus=("gtx1080",))).findings[0].cause == "user-code"


@pytest.mark.parametrize("release", ["R2018a", "R2018b"])
def test_matlab_gets_one_release_for_all_the_gpus(release):
    gpus = ("2 x RTX 2080", "TITAN Xp", "RTX 3070")
    answer = check(Request(framework=f"matlab=={release}", gpus=gpus))
    assert (answer.verdict, answer.fix.version) == ("broken", "R2021b")
    stack = resolve(Request(framework="matlab", gpus=gpus))
    assert [gpu.support for gpu in stack.gpus] == ["native"] * 3
    assert (stack.python, stack.recipe.pip) == (None, ())
    assert stack.base_image == f"mathworks/matlab-deep-learning:{stack.version.lower()}"
