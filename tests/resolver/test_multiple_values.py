"""A second GPU, version or framework is used or refused, and never dropped."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuenv.errors import InputError
from gpuenv.matrix import builtin, find_gpu, parse_driver
from gpuenv.resolver import Request, check, diagnose
from gpuenv.resolver.request import read_framework, read_version

SEPARATORS = [
    *" ,;+&/|:-_=\t\n\u00a0\uff0c",
    ", ",
    " - ",
    "\n  - ",
    " and ",
    " or ",
    " (",
    " [",
    " x ",
    " with ",
    " # ",
]
GPU_NAMES = [
    *builtin().gpus.by_name,
    *("t4", "v100", "a100", "h100", "gh200", "3090", "3070m", "rtx2080ti", "2x RTX 3080", "titan v", "orin", "thor"),
]
OTHER_FORMS = ["8.6", "sm_70", "sm_120", "g5.xlarge", "p3.2xlarge", "a2-highgpu-1g", "Standard_NC6s_v3", "RTX 509..."]
GPUS = st.sampled_from(GPU_NAMES) | st.sampled_from(OTHER_FORMS + GPU_NAMES[-12:])


def capabilities(text):
    return [{gpu.compute_capability for gpu in matches} for matches in builtin().gpus.read(text)]


@settings(max_examples=1000)
@given(GPUS, st.sampled_from(SEPARATORS), GPUS)
def test_a_second_gpu_is_never_dropped(first, separator, second):
    expected = capabilities(first) + capabilities(second)
    with suppress(InputError):
        actual = capabilities(first + separator + second)
        assert all(meant in actual for meant in expected)
        is_restated = second == "8.6" or builtin().gpus.read(first) == builtin().gpus.read(second)
        assert len(actual) == 2 or is_restated


@pytest.mark.parametrize(
    "second", ["v1000", "rtx3009", "bananas", "mi300x", "auto", "sm_99", "g9.xlarge", "Radeon RX 7900"]
)
@pytest.mark.parametrize("first", ["t4", "g5.xlarge", "8.6", "Turing", "GeForce RTX 208...", "GTX 1650 + Intel UHD"])
def test_a_second_gpu_that_is_unknown_is_refused(first, second):
    for separator in SEPARATORS:
        with pytest.raises(InputError):
            builtin().gpus.read(first + separator + second)


@pytest.mark.parametrize("text", ["t4,v100", "t4, sm_70", "g4dn.xlarge + p3.2xlarge", "Tesla T4, 7.5\nTesla V100, 7.0"])
def test_every_gpu_of_a_list_is_judged(text):
    assert capabilities(text) == [{"7.5"}, {"7.0"}]
    assert check(Request(framework="pytorch==2.16.0", gpus=(text,))).verdict == "broken"


def test_where_one_gpu_is_expected_two_of_one_capability_are_refused():
    with pytest.raises(InputError, match="one GPU is expected"):
        find_gpu("t4, gtx1660")


VERSIONS = {
    "cuda": ["11", "11.8", "12.4.131", "cu121", "V10.1.243"],
    "cudnn": ["8", "8.9", "7.6.5.32", "90100", "cudnn-11.2-windows-x64-v8.1.1.33.zip"],
    "python": ["3.10", "3.12", "Python 3.8.10", "2.7"],
    "driver": ["535", "R470", "550.120", "551.61", "525.60.13", "nvidia-driver-580", "31.0.15.3623"],
    "framework": [
        "pytorch",
        "pytorch==2.5",
        "jax[cuda12]",
        "mxnet-cu112",
        "tf==2.4.0rc1",
        "torch==1.13.1+cu117",
        "cupy<13",
    ],
    "release": ["pytorch==2.5", "pytorch==2.4.1+cu121", "matlab==2021b", "jax==nightly", "mxnet-cu112==1.9.1"],
}


def read(option, text):
    if option in ("framework", "release"):
        return read_framework(text, builtin())
    return parse_driver(text) if option == "driver" else read_version(option, text)


@pytest.mark.parametrize("option", VERSIONS)
def test_a_second_version_or_framework_is_refused(option):
    seconds = ["2.6", "1.8.0", "==2.6"] if option == "release" else VERSIONS[option]
    accepted = []
    for first in VERSIONS[option]:
        alone = read(option, first)
        for second in seconds:
            if option == "framework" and read(option, second).framework == alone.framework:
                continue
            for separator in SEPARATORS if second != first else ():
                with suppress(InputError):
                    accepted.append((first + separator + second, str(read(option, first + separator + second))[-40:]))
    assert accepted == []


@pytest.mark.parametrize("text", ["jax[cuda12,cuda13]", "mxnet-cu102==1.9.1+cu112", "mxnet-cu112 mxnet-cu102"])
def test_a_second_variant_is_refused(text):
    with pytest.raises(InputError, match="names builds for CUDA"):
        read_framework(text, builtin())


@pytest.mark.parametrize(
    ("option", "text", "version"),
    [
        ("cuda", "release 11.2, V11.2.152", "11.2"),
        ("cuda", "cuda_11.2.r11.2/compiler.29618528_0", "11.2"),
        ("cuda", "11.2 Update 1", "11.2"),
        ("cuda", "11.8.0-1", "11.8.0"),
        ("cuda", "12.x", "12"),
        ("cudnn", "8.9.7.29-1+cuda12.2", "8.9.7.29"),
        ("cudnn", "v8.9.7 for CUDA 12.x", "8.9.7"),
        ("cudnn", "cudnn-linux-x86_64-8.9.7.29_cuda12-archive.tar.xz", "8.9.7.29"),
        ("cudnn", "CUDNN_VERSION 8902", "8.9.2"),
        ("python", "Python 3.6.4 :: Anaconda, Inc.", "3.6.4"),
        ("python", "3.8.10 (default, Nov 14 2022, 12:59:47)", "3.8.10"),
        ("python", "3.13.0rc1", "3.13.0"),
        ("python", "3.9 (64-bit)", "3.9"),
    ],
)
def test_what_a_tool_prints_around_one_version_is_read(option, text, version):
    assert read_version(option, text) == version


@pytest.mark.parametrize(
    ("text", "release", "cuda"),
    [
        ("pytorch==2.1.0a0+32f93b1", "2.1.0", None),
        ("pytorch==2.6.0.dev20241112+cu124", "2.6.0", "12.4"),
        ("pytorch 1.12.1 py3.9_cuda11.3_cudnn8_0", "1.12.1", "11.3"),
        ("pytorch==1.13.1 (cu117)", "1.13.1", "11.7"),
        ("tensorflow==v2.4.0-rc4-71-g582c8d2", "2.4.0", None),
        ("tensorflow[and-cuda]==2.15.*", "2.15", None),
        ("pytorch==2.0.1-cuda11.7-cudnn8-devel", "2.0.1", "11.7"),
        ("tensorflow==2.0.0-beta1", "2.0.0", None),
        ("jax-cuda12-plugin==0.4.30", "0.4.30", "12"),
        ("onnxruntime-training==1.19.2", "1.19.2", None),
        ("MATLAB R2021a Update 3", "R2021a", None),
    ],
)
def test_what_says_only_which_build_it_is_may_follow_a_release(text, release, cuda):
    spec = read_framework(text, builtin())
    assert (spec.release, spec.cuda) == (release, cuda)


def test_a_log_may_go_on_after_a_name_or_a_release():
    picked_up = diagnose("Fetched torch-2.1.0.tar.gz for the Tesla T4 found in slot").picked_up
    assert picked_up == {"framework": "PyTorch 2.1.0", "gpu": "Tesla T4 (7.5)"}
