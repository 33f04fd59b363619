"""One stack for two frameworks, and stacks as of a date."""

from datetime import date

import pytest

from gpuenv.errors import RefusedError
from gpuenv.matrix import builtin
from gpuenv.resolver import Request, resolve
from gpuenv.resolver.several_frameworks import frameworks_in


def stack_of(framework, *alongside, gpu="a100", **more):
    return resolve(Request(framework=framework, alongside=alongside, gpus=(gpu,), **more))


def releases(stack):
    return {framework.name: release for framework, release in frameworks_in(stack, builtin())}


def test_two_frameworks_share_one_library_set():
    stack = stack_of("jax==0.6.2", "tensorflow==2.19")
    assert releases(stack) == {"jax": "0.6.2", "tensorflow": "2.19.1"}
    assert [text for text in stack.recipe.pip if "cudnn" in text] == [f"nvidia-cudnn-cu12=={stack.cudnn}"]
    assert "tensorflow==2.19.1" in stack.recipe.pip  # Its extra would pin another cuDNN.
    assert stack.recipe.library_path


@pytest.mark.parametrize("order", [("pytorch==2.6.0+cu124", "onnxruntime"), ("onnxruntime", "pytorch==2.6.0+cu124")])
def test_a_framework_that_pins_its_libraries_provides_them(order):
    stack = stack_of(*order)
    assert (stack.framework, stack.cuda, stack.cudnn) == (order[0].partition("=")[0], "12.4", "9.1.0.70")
    assert releases(stack) == {"pytorch": "2.6.0", "onnxruntime": "1.26.0"}  # 1.27 needs CUDA 13.
    assert {"nvidia-cudnn-cu12", "nvidia-cuda-runtime-cu12==12.4.*"} <= set(stack.recipe.pip)


def test_a_conflict_names_both_sides_and_a_way_out():
    with pytest.raises(RefusedError) as refusal:
        stack_of("jax==0.4.33", "tensorflow==2.16")
    assert all(side in refusal.value.message for side in ("JAX 0.4.33", "cuDNN >=9.1", "TensorFlow 2.16.2", "<9"))
    assert "tensorflow-cpu" in refusal.value.hint


def test_what_a_recipe_brings_is_no_second_framework():
    assert list(releases(stack_of("onnxruntime-training"))) == ["onnxruntime-training"]


@pytest.mark.parametrize(
    ("framework", "gpu", "day", "release", "python"),
    [
        ("pytorch", "v100", "2020-08-03", "1.6.0", "3.8"),
        ("pytorch", "v100", "2020-07-27", "1.5.1", "3.8"),
        ("pytorch", "h100", "2020-08-03", "2.0.0", "3.8"),
        ("tensorflow", "v100", "2020-06-01", "2.2.3", "3.8"),
        ("tensorflow>=1.11", "v100", "2018-10-31", "1.14.0", "3.6"),
    ],
)
def test_a_date_gives_the_release_of_its_day_or_the_first_later_one_that_fits(framework, gpu, day, release, python):
    stack = stack_of(framework, gpu=gpu, as_of=date.fromisoformat(day))
    assert (stack.version, stack.python) == (release, python)


def test_a_preferred_cuda_chooses_among_a_releases_builds_and_gives_way():
    assert stack_of("pytorch==1.12.1", gpu="t4", preferred_cuda="11.3").cuda == "11.3"
    assert stack_of("pytorch==2.0.1", gpu="h100", preferred_cuda="11.7").cuda == "11.8"
