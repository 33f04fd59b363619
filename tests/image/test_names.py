from collections import defaultdict
from itertools import product
from pathlib import Path

import pytest

from gpuenv.image import default_name
from gpuenv.image.names import name_in_project
from gpuenv.matrix import frameworks
from gpuenv.oci import parse_reference
from gpuenv.resolver import Request, resolve
from gpuenv.resolver.locked_stack import install_digest
from gpuenv.resolver.solve import stack_or_reason

MXNET = Request(framework="mxnet", gpus=("rtx2080ti",))


def test_the_default_stack_and_a_plain_folder_keep_their_released_names():
    stack = resolve(MXNET)
    assert default_name(stack) == "localhost/gpuenv/mxnet:1.9.1-cuda11.8-sm75"
    assert name_in_project(Path("/My Thesis"), stack) == "localhost/my-thesis:mxnet-1.9.1-cuda11.8-sm75"


def test_a_name_says_what_differs_from_the_default():
    stack = resolve(MXNET.model_copy(update={"python": "3.8", "cudnn": "8.7"}))
    assert default_name(stack).startswith("localhost/gpuenv/mxnet:1.9.1-cuda11.8-sm75-py3.8-cudnn8.7")
    bases = (stack.model_copy(update={"base_image": base}) for base in (stack.base_image, "ubuntu:22.04", "lab/base"))
    assert len(set(map(default_name, bases))) == 3


def test_folders_whose_names_cannot_be_spelt_get_valid_names_of_their_own():
    folders = ("模型", "实验", "模型-v2", "实验-v2", "v2", "project", "__", "x" * 90, "x" * 91)
    names = {name_in_project(Path("/", folder), resolve(MXNET)) for folder in folders}
    assert len(names) == len(folders)
    assert {parse_reference(name).registry for name in names} == {"localhost"}


@pytest.mark.parametrize("framework", frameworks(), ids=lambda framework: framework.name)
def test_no_two_stacks_that_install_different_things_share_a_name(framework):
    installs_by_name = defaultdict(set)
    builds = [f"{framework.name}=={build.version}+{build.variant}" for build in framework.builds[-6:]]
    choices = ({}, {"python": "3.8"}, {"python": "3.12"}, {"cudnn": "8.7"}, {"driver": "470"}, {"driver": "535"})
    for build, gpu, choice in product([framework.name, *builds], ("t4", "gtx1660", "a100"), choices):
        if not isinstance(stack := stack_or_reason(Request(framework=build, gpus=(gpu,), **choice)), str):
            installs_by_name[default_name(stack)].add(install_digest(stack))
    assert installs_by_name
    assert [name for name, different in installs_by_name.items() if len(different) > 1] == []
