import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from gpuenv.errors import InputError, RefusedError
from gpuenv.matrix import builtin, frameworks
from gpuenv.matrix.versions import within
from gpuenv.resolver import Request, check, command_for, explain, resolve, stacks_for
from support.printed import contents, request_in


def stack_for(framework, *gpus, **more):
    return resolve(Request(framework=framework, gpus=gpus, **more))


def refusal(framework, *gpus, **more):
    with pytest.raises(RefusedError) as raised:
        stack_for(framework, *gpus, **more)
    return raised.value


def test_mxnet_gets_apaches_build_on_nvidias_wheels():
    stack = stack_for("mxnet", "rtx2080ti")
    assert (stack.package, stack.version, stack.built_for_cuda, stack.cuda) == ("mxnet-cu112", "1.9.1", "11.2", "11.8")
    assert stack.recipe.pip[0] == "mxnet-cu112==1.9.1"
    assert f"nvidia-cudnn-cu11=={stack.cudnn}" in stack.recipe.pip
    assert "numpy<1.24" in stack.recipe.constraints
    assert any("has ended" in warning for warning in stack.warnings)


def test_a_framework_that_compiles_ptx_gets_a_compiler_that_the_driver_can_read():
    assert stack_for("mxnet", "t4").min_driver == "520.61.05"
    assert stack_for("mxnet", "t4", driver="470.82.01").cuda == "11.2"


@pytest.mark.parametrize(
    ("framework", "gpu", "reason"),
    [
        ("mxnet", "h100", "no machine code for the H100"),
        ("cntk", "rtx3090", "CUDA 10.0 predates"),
        ("mxnet-cu117", "t4", "not confirmed"),
        ("pytorch", "jetson orin nano", "Arm"),
        ("pytorch", "sm_87", "Arm"),
        ("pytorch==9", "t4", "No known PyTorch release"),
    ],
)
def test_impossible_pairs_are_refused_with_the_reason(framework, gpu, reason):
    assert reason in refusal(framework, gpu).message


def test_a_refusal_offers_the_nearest_release_that_works():
    assert "pytorch==1.7.1" in refusal("pytorch==1.4", "rtx3090").hint


def test_pytorch_17_on_ampere_gets_cuda_11_from_pytorchs_index():
    stack = stack_for("pytorch==1.7", "rtx3090")
    assert (stack.cuda, stack.recipe.torch_backend, stack.recipe.pip[0]) == ("11.0", "cu110", "torch==1.7.1+cu110")
    assert any("predates" in warning for warning in stack.warnings)


def test_pascal_on_driver_535_gets_cuda_126_from_either_index():
    assert stack_for("pytorch", "gtx1080", driver="535").cuda == "12.6"
    from_pypi = stack_for("pytorch", "gtx1080", driver="535", usual_index_only=True)
    assert (from_pypi.version, from_pypi.cuda, from_pypi.recipe.torch_backend) == ("2.7.1", "12.6", None)


def test_python_is_chosen_by_its_minor_version():
    assert stack_for("mxnet", "t4", python="3.8.10").python == "3.8"


def test_volta_gets_a_cudnn_that_still_serves_it():
    assert within(stack_for("jax", "v100").cudnn, "<9.11")


def test_kepler_gets_a_cudnn_that_still_serves_it():
    assert stack_for("tensorflow", "k80").cudnn == "8.7.0.84"


def test_ptx_alone_is_never_sound():
    assert "--allow-ptx" in refusal("tensorflow", "rtx5090").hint
    stack = stack_for("tensorflow", "rtx5090", allow_ptx=True)
    assert stack.gpus[0].support == "ptx"
    assert any("PTX" in warning for warning in stack.warnings)
    for build in builtin().find_framework("tensorflow").builds:
        request = Request(framework=f"tensorflow=={build.version}", gpus=("rtx5090",), cuda="12.8")
        assert check(request).verdict in ("risky", "broken")


def test_defects_steer_the_choice():
    assert stack_for("pytorch==1.8.0", "t4").variant == "cu111"
    assert stack_for("pytorch==1.10", "rtx2060").variant == "cu113"
    assert stack_for("pytorch==1.10", "gtx1660").variant == "cu102"
    assert any("cuFFT" in warning for warning in stack_for("pytorch==1.13", "l4").warnings)
    assert stack_for("tensorflow==2.4", "t4").recipe.env["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"


def test_two_gpus_that_cannot_share_a_stack_are_named():
    error = refusal("pytorch", "k80", "v100", "rtx5090")
    assert "Tesla K80 (3.7) and the GeForce RTX 5090 (12.0) cannot share one" in error.message


def test_cupy_can_share_the_libraries_of_torch_211():
    stack = stack_for("cupy==14.2.0", "h100", cuda="13.0", python="3.12", driver="580")
    assert stack.cudnn is None
    assert {"cupy-cuda13x==14.2.0", "nvidia-cublas==13.1.0.3", "nvidia-cuda-nvrtc==13.0.88"} <= set(stack.recipe.pip)


def test_recalled_architectures_are_a_last_resort_and_say_so():
    assert stack_for("matlab<R2024a", "a100").version == "R2022b"
    stack = stack_for("matlab<R2024a", "h100")
    assert stack.evidence == "recalled"
    assert any("not checked" in warning for warning in stack.warnings)


def test_explain_keeps_each_reason_and_a_stack_for_an_older_driver():
    answer = explain(Request(framework="pytorch", gpus=("v100",)))
    assert "has dropped" in answer.passed_over[0].reason
    assert answer.for_older_driver.cuda == "11.8"


def test_a_deleted_nvidia_tag_is_reported():
    assert stack_for("cntk", "titan rtx").nvidia_image_deleted
    assert stack_for("mxnet", "t4").nvidia_image.startswith("nvidia/cuda:11.8")


@pytest.mark.parametrize(
    "facts",
    [{"framework": ""}, {"gpus": ()}, {"framework": "pytorch>>2"}, {"cuda": "535"}, {"python": "x"}, {"driver": "new"}],
)
def test_bad_input_is_told_from_a_refusal(facts):
    with pytest.raises(InputError):
        resolve(Request(**{"framework": "pytorch", "gpus": ("t4",)} | facts))


def test_every_capability_and_framework_gives_a_stack_or_a_reason():
    kinds = {(gpu.compute_capability, gpu.traits): gpu for gpu in builtin().gpus.by_name.values()}
    served = set()
    for gpu in (gpu for gpu in kinds.values() if "arm" not in gpu.traits):
        for name, answer in stacks_for((gpu.compute_capability,) if not gpu.traits else (gpu.name,)).items():
            if isinstance(answer, str):
                assert answer.endswith("."), name
            else:
                assert answer.gpus[0].support == "native", name
                served.add((name, gpu.compute_capability))
    assert {(name, "7.5") for name in builtin().framework_names} | {("pytorch", "3.7"), ("pytorch", "12.0")} <= served
    assert not served & {("pytorch", "2.0"), ("cntk", "8.0"), ("mxnet", "9.0")}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from([(framework.name, build.version) for framework in frameworks() for build in framework.builds]),
    st.lists(
        st.sampled_from(["k80", "m60", "1080", "v100", "1660", "t4", "a100", "3090", "l4", "h100", "5090"]),
        min_size=1,
        max_size=2,
    ),
    st.sampled_from([None, "418.67", "452.39", "470", "535.104.05", "580", "620"]),
    st.booleans(),
)
def test_check_never_calls_a_resolved_stack_broken(release, gpus, driver, allow_ptx):
    try:
        stack = stack_for("{}<={}".format(*release), *gpus, driver=driver, allow_ptx=allow_ptx)
    except RefusedError:
        return
    same = {"gpus": tuple(gpus), "cuda": stack.cuda, "python": stack.python}
    facts = Request(framework=f"{stack.framework}=={stack.version}", cudnn=stack.cudnn, driver=stack.min_driver, **same)
    assert check(facts).verdict in ("ok", "risky")
    assert all(Requirement(line).name for line in (*stack.recipe.pip, *stack.recipe.constraints))
    assert contents(resolve(request_in(command_for(stack)))) == contents(stack)


@pytest.mark.parametrize("constraint", [{"python": "3.10"}, {"cudnn": "8.9"}])
def test_what_is_unknown_of_a_build_is_not_said_to_be_absent(constraint):
    assert "It is only in Paddle's own index" in refusal("paddle==3.0.0", "a100", **constraint).message


def test_a_framework_that_has_no_python_or_cudnn_says_so():
    assert "It uses no Python" in refusal("matlab", "a100", python="3.10").message
    assert "It loads no cuDNN" in refusal("cupy==14.2.0", "a100", cudnn="9").message
