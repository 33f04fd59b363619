import pytest

from gpuenv.errors import InputError
from gpuenv.resolver import Request, check


def judged(framework, gpu=None, **facts):
    return check(Request(framework=framework, gpus=(gpu,) if gpu else (), **facts))


@pytest.mark.parametrize(
    ("framework", "gpu", "facts"),
    [
        ("pytorch==2.1.0+cu121", "a10", {"driver": "525.85.12"}),
        ("pytorch==2.6.0.dev20241112", "h100", {}),
        ("pytorch==2.7.0.dev20250110+cu128", "5080", {}),
        ("pytorch==2.0.1", "3060", {"cuda": "12.2"}),
        ("pytorch", "p100", {"cuda": "10.2"}),
        ("tensorflow==2.4.1", "3080", {"cuda": "11.0", "cudnn": "8"}),
        ("tensorflow==2.9.0", "t4", {"cuda": "V11.6.124", "cudnn": "8401"}),
        ("tensorflow==1.12.0", "1080ti", {"cuda": "9"}),
        ("tensorflow==1.12", "p100", {"cuda": "9.0"}),
        ("tensorflow==1.15.0", "p100", {"python": "2.7"}),
        ("pytorch==2.16.0", "t4", {"python": "3"}),
        ("jax==0.6.2", "5090", {}),
        ("jax==0.4.6", "t4", {"cuda": "11.8", "driver": "525"}),
        ("paddle==2.4.2.post117", "3090", {"cuda": "11.7"}),
        ("cupy==11.2", "a100", {"cuda": "11.4"}),
        ("matlab==2021b", "a5000", {}),
        ("cntk==2.7", "titan rtx", {}),
        ("pytorch==1.9.0", "Titan X", {}),
        ("tensorflow==2.2.0", "GeForce GTX 107...", {"cuda": "10.1", "cudnn": "7.65"}),
        ("tensorflow==2.6.0", "a40", {"cuda": "11.2", "cudnn": "cudnn-11.2-windows-x64-v8.1.1.33.zip"}),
        ("tensorflow==v1.12.1-60000-gabc1234 2.7.0-dev20210801", "3090", {"cuda": "11.2"}),
        ("cntk==2.2", "k80", {}),
        ("cupy==7.4", "2080ti", {"cuda": "10.1"}),
        ("cupy==13.2", "l4", {}),
        ("matlab==2022", "a100", {}),
        ("onnxruntime==1.4.0", "t4", {}),
        ("paddle==1.8.4.post107", "t4", {"cuda": "10.1"}),
        ("paddle==2.3.2.post112", "a10", {"cuda": "11.4", "cudnn": "8.2"}),
        ("pytorch==0.3.1", "1080ti", {}),
        ("pytorch==0.4.1", "v100", {}),
        ("matlab==2015b", "k20", {"driver": "346.46"}),
        ("matlab==9.13.0.2049777 (R2022b)", "3070", {}),
    ],
)
def test_sound_stacks(framework, gpu, facts):
    answer = judged(framework, gpu, **facts)
    assert (answer.verdict, answer.findings, answer.fix) == ("ok", (), None)


@pytest.mark.parametrize(
    ("framework", "gpu", "facts", "verdict", "cause"),
    [
        ("pytorch==1.12.1", "a100", {}, "broken", "arch-too-new"),
        ("pytorch==1.12.1", "a100", {"cuda": "11.7"}, "risky", "arch-too-new"),
        ("pytorch==2.8.0", "p40", {}, "broken", "arch-dropped"),
        ("pytorch==2.4.1", "p40", {"driver": "590.44.01"}, "broken", "arch-dropped"),
        ("pytorch==2.4.1", None, {"driver": "470"}, "broken", "driver-too-old"),
        ("pytorch==1.13.1", "4090", {}, "risky", "known-defect"),
        ("pytorch==2.1.0+cpu", "t4", {}, "broken", "python-deps"),
        ("pytorch==1.7.1", "t4", {"python": "3.11"}, "risky", "python-deps"),
        ("pytorch==2.16.0", "t4", {"python": "3.7"}, "risky", "python-deps"),
        ("tensorflow==2.15.0", "t4", {"python": "3.7"}, "risky", "python-deps"),
        ("tensorflow==2.15.0", "t4", {"python": "3.12"}, "risky", "python-deps"),
        ("tensorflow==2.4.0", "3080", {"cuda": "11.2"}, "broken", "cuda-mismatch"),
        ("tensorflow==2.12.0", "t4", {"cuda": "11.8", "cudnn": "8.1"}, "broken", "cudnn-mismatch"),
        ("tensorflow==2.14.0", "h100", {"cuda": "11.8"}, "risky", "arch-too-new"),
        ("tensorflow==2.14.0", "h100", {"cuda": "11.8", "driver": "470"}, "broken", "driver-too-old"),
        ("tensorflow", None, {"cuda": "11.2", "driver": "451.48"}, "broken", "driver-too-old"),
        ("onnxruntime==1.19.0", "3090", {"cuda": "12.1", "cudnn": "8.9.7"}, "broken", "cudnn-mismatch"),
        ("jax==0.6.2", "v100", {"cudnn": "9.13"}, "broken", "arch-dropped"),
        ("mxnet", "h100", {}, "broken", "arch-too-new"),
        ("mxnet-cu100==1.5.0", "t4", {"cuda": "10.2"}, "broken", "cuda-mismatch"),
        ("pytorch", "GTX 1650", {"cuda": "11.3"}, "risky", "known-defect"),
        ("pytorch==1.5.1", "NVIDIA GeForce RTX 30...", {}, "broken", "arch-too-new"),
        ("tensorflow==1.12.0", "GF108 [GeForce GT 630]", {}, "broken", "arch-dropped"),
        ("tensorflow==1.15.2", "p100", {"cudnn": "7.4.2"}, "broken", "cudnn-mismatch"),
        ("tensorflow==2.5.0", "t4", {"cudnn": "8.04"}, "broken", "cudnn-mismatch"),
        ("paddle==2.3.2", "p4", {"cuda": "10.2", "cudnn": "7.5"}, "risky", "cudnn-mismatch"),
        ("paddle==3.2.0", "p40", {"cuda": "12.9"}, "broken", "arch-dropped"),
        ("matlab==9.7.0.1190202 (R2019b)", "a100", {}, "broken", "arch-too-new"),
        ("cntk==2.3.1", "v100", {}, "broken", "arch-too-new"),
        ("cntk==2.0", "gtx 460", {}, "broken", "arch-dropped"),
        ("cupy==6.7", "a100", {}, "broken", "arch-too-new"),
        ("cupy-cuda91", "p100", {"cuda": "9.2"}, "broken", "cuda-mismatch"),
        ("cupy-cuda111==9.4.0", "t4", {"cuda": "11.4"}, "broken", "cuda-mismatch"),
        ("jax==0.2.12", "5080", {}, "broken", "arch-too-new"),
        ("paddle==2.4.2.post112", "h100", {"cuda": "11.8"}, "broken", "arch-too-new"),
        ("matlab==2015a", "1070", {}, "broken", "arch-too-new"),
        ("mxnet==1.1.0", "2070", {}, "broken", "arch-too-new"),
        ("onnxruntime==1.6.0", "t4", {"cuda": "11.1"}, "broken", "cuda-mismatch"),
        ("paddle==1.8.5.post97", "t4", {}, "broken", "arch-too-new"),
        ("paddle==2.4.2.post117", "t4", {"cudnn": "7.6"}, "broken", "cudnn-mismatch"),
        ("paddle==2.5.2", "p100", {"cuda": "11.8"}, "broken", "arch-dropped"),
        ("pytorch==0.4.1", "v100", {"cuda": "8.0"}, "broken", "arch-too-new"),
        ("tensorflow==1.1.0", "k80", {"cudnn": "6"}, "broken", "cudnn-mismatch"),
        ("tensorflow==2.0.0", "t4", {"cudnn": "7.4.2"}, "broken", "cudnn-mismatch"),
        ("", "4090", {"cuda": "10.2"}, "broken", "arch-too-new"),
    ],
)
def test_unsound_stacks(framework, gpu, facts, verdict, cause):
    answer = judged(framework, gpu, **facts)
    assert (answer.verdict, answer.findings[0].cause) == (verdict, cause)


@pytest.mark.parametrize(
    ("framework", "gpu", "asked"),
    [
        ("pytorch==2.4.1", None, "Which GPU"),
        ("pytorch", "t4", "Which release"),
        ("mxnet==1.9.1", "3090", "Which CUDA"),
        ("pytorch==2.8.0", "RTX 4000", None),
        ("pytorch==2.4.1", "RTX 4000", "Is the GPU the"),
    ],
)
def test_too_few_facts_give_the_missing_question(framework, gpu, asked):
    answer = judged(framework, gpu)
    assert answer.verdict == ("unknown" if asked else "ok")
    assert (answer.question or "").startswith(asked or "")


@pytest.mark.parametrize(
    ("release", "gpu", "bad", "good"), [("1.3", "k20", "1.3.1", "1.3.0"), ("1.8", "t4", "1.8.0", "1.8.1")]
)
def test_a_short_release_is_not_taken_for_one_of_its_patches(release, gpu, bad, good):
    answer = judged(f"pytorch=={release}", gpu)
    assert answer.verdict == "risky"
    assert f"holds for {bad} but not for {good}" in answer.question
    assert [judged(f"pytorch=={patch}", gpu).verdict for patch in (bad, good)] == ["broken", "ok"]


def test_a_name_that_is_cut_short_is_not_taken_for_a_whole_one():
    assert judged("pytorch==2.8.0", "Quadro P...").verdict == "broken"
    assert judged("pytorch==1.5.1", "GeForce RTX 20...").verdict == "unknown"
    with pytest.raises(InputError, match="cut too short"):
        judged("pytorch", "NVIDIA GeForce ...")


def test_a_release_is_not_taken_for_a_variant_that_came_long_after_it():
    assert judged("jax==0.4.6", "t4", driver="515").verdict != "broken"


def test_a_build_that_only_the_cuda_suggests_is_named_as_a_guess():
    assert "Taken as the cu116 build" in judged("paddle==2.4.2", "a10", cuda="11.6").notes[0]
    assert "Taken as" not in judged("paddle==2.4.2.post116", "a10").notes[0]


def test_a_mismatch_is_judged_against_the_build_that_suits_the_gpu():
    assert [finding.cause for finding in judged("mxnet==1.9.1", "a100", cuda="12.1").findings] == ["cuda-mismatch"]


@pytest.mark.parametrize(("cuda", "warned"), [("12.2", True), ("10.1", False), ("11.2", False)])
def test_a_later_cuda_may_be_only_what_the_driver_allows(cuda, warned):
    assert any("nvidia-smi" in note for note in judged("tensorflow==2.10.0", "t4", cuda=cuda).notes) == warned


def test_the_fix_keeps_the_release_and_the_driver_where_it_can():
    fix = judged("pytorch==2.4.1", "t4", driver="470", python="3.9.7").fix
    assert (fix.version, fix.cuda, fix.python) == ("2.4.1", "11.8", "3.9")


def test_the_fix_names_the_driver_where_nothing_else_fixes_it():
    answer = judged("tensorflow==2.18.1", "t4", cuda="12.5", driver="470")
    assert answer.fix.version == "2.18.1"
    assert "Update the driver to 525.60.13 or later." in answer.notes
