import pytest

from gpuenv.errors import InputError
from gpuenv.resolver import list_builds, list_gpus


def test_gpus_are_found_by_name_architecture_or_capability():
    assert {gpu.compute_capability for gpu in list_gpus("Turing")} == {"7.5"}
    assert list_gpus("7.5") == list_gpus("turing")
    assert "GeForce RTX 2080 Ti" in [gpu.name for gpu in list_gpus("2080ti")]
    with pytest.raises(InputError, match="No GPU has 'banana'"):
        list_gpus("banana")


def test_builds_are_those_in_the_range():
    assert {build.version for build in list_builds("mxnet==1.9.1")} == {"1.9.1"}
    with pytest.raises(InputError, match="No known release"):
        list_builds("mxnet>99")
