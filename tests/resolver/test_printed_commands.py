"""Each command that is printed gives the stack that is named beside it."""

import re
import shlex
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuenv.doctor import installed_frameworks
from gpuenv.errors import RefusedError
from gpuenv.matrix import builtin
from gpuenv.resolver import Request, check, command_for, diagnose, resolve
from gpuenv.resolver.candidates import candidates
from gpuenv.system.host_gpus import HostGpu
from support.printed import contents, request_in

INSTALLABLE = [
    (name, candidate)
    for name in builtin().framework_names
    for candidate in candidates(name, builtin())
    if not candidate.obstacle
]


@settings(max_examples=300)
@given(
    st.sampled_from(INSTALLABLE),
    st.sampled_from(["k80", "1080", "v100", "1660", "t4", "a100", "l4", "h100", "5090"]),
    st.sets(st.sampled_from(["variant", "cuda", "cudnn"])),
    st.sampled_from([None, "452.39", "470", "535.104.05", "580"]),
    st.booleans(),
)
def test_the_command_for_any_stack_gives_that_stack(choice, gpu, named, driver, usual_index_only):
    name, candidate = choice
    tag = f"+{candidate.build.variant}" * ("variant" in named)
    request = Request(
        framework=f"{name}=={candidate.build.version}{tag}",
        gpus=(gpu,),
        driver=driver,
        allow_ptx=True,
        usual_index_only=usual_index_only,
        **{option: getattr(candidate, option) for option in named - {"variant"}},
    )
    with suppress(RefusedError):
        stack = resolve(request)
        assert contents_of(command_for(stack)) == contents(stack)


def contents_of(command):
    try:
        return contents(resolve(request_in(command)))
    except RefusedError as refusal:
        pytest.fail(f"{command}: {refusal}")


def test_cudnn_is_named_only_where_another_would_be_chosen():
    default, older = (resolve(Request(framework="mxnet", gpus=("t4",), cudnn=cudnn)) for cudnn in (None, "8.7"))
    assert (request_in(command_for(default)).cudnn, request_in(command_for(older)).cudnn) == (None, "8.7.0.84")


@pytest.mark.parametrize(
    "facts",
    [
        {"framework": "mxnet==1.3.0", "cuda": "9.0", "gpus": ("2080ti",), "driver": "460.91.03"},
        {"framework": "pytorch==1.4", "gpus": ("Ampere",)},
        {"framework": "pytorch==2.8.0", "gpus": ("Titan X",)},
        {"framework": "tensorflow==1.13.1", "gpus": ("Titan X", "3090")},
        {"framework": "matlab==2019a", "gpus": ("3090",)},
    ],
)
def test_the_command_beside_a_fix_builds_the_fix(facts):
    for answer in (check(Request(**facts)), diagnose("CUDNN_STATUS_EXECUTION_FAILED", Request(**facts))):
        assert contents_of(answer.command) == contents(answer.fix)


@pytest.mark.parametrize(
    "fields",
    [
        {"framework": "mxnet==1.9.1", "gpus": ("t4",), "cudnn": "8.7", "python": "3.13"},
        {"framework": "mxnet==1.9.1", "gpus": ("t4",), "cudnn": "9.1"},
        {"framework": "cntk", "gpus": ("t4",), "driver": "390"},
    ],
)
def test_a_refusals_command_gives_its_stack_even_over_a_project_that_asks_the_same(fields):
    with pytest.raises(RefusedError) as raised:
        resolve(Request(**fields))
    named, command = re.search(r", (.*):\n  (.*)", raised.value.hint).groups()
    stack = resolve(Request(**fields | request_in(command).model_dump(exclude_defaults=True)))
    assert named == f"{stack.package} {stack.version} fits, from driver {stack.min_driver}"
    assert contents_of(command) == contents(stack)


def test_doctors_question_comes_with_all_that_it_knows():
    gpus = [HostGpu(name="RTX 4000", compute_capability=None, driver="550.120")]
    (observation,) = installed_frameworks({"torch": "2.4.1"}, gpus)
    words = shlex.split(observation.remedy.split("`")[-2])
    assert words[:8] == ["gpuenv", "check", "--framework", "torch==2.4.1", "--gpu", "RTX 4000", "--driver", "550.120"]
