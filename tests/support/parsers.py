"""gpuenv's own parsers as functions of bytes, for the fuzzer and the property tests.

Whatever the bytes, each must answer or refuse, and what it answers must hold together.
"""

import io
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from gpuenv.audit.binary import BinaryReader, DamagedError
from gpuenv.audit.elf import Elf, read_elf
from gpuenv.audit.fatbin import read_fatbins
from gpuenv.errors import InputError
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.matrix import builtin, find_gpu, sass_serves
from gpuenv.oci import parse_reference
from gpuenv.project.requirements_file import Requirements
from gpuenv.resolver import decode_log, diagnose
from support.libraries import fatbin, library


def fat_binary(data):
    with suppress(DamagedError):
        if code := read_fatbins(BinaryReader(io.BytesIO(data)), 0, len(data)):
            assert code.sass or code.ptx
            assert (code.support("9.0") == "native") == any(sass_serves(target, "9.0") for target in code.sass)


def elf(data):
    found = read_elf(io.BytesIO(data))
    assert not (found.damage and found.code)
    assert Elf.model_validate_json(found.model_dump_json()) == found


def log(data):
    """No log is bad input: whatever it says is a fact, or is skipped."""
    assert diagnose(decode_log(io.BytesIO(data))).model_dump_json()


def gpu_name(data):
    with suppress(InputError):
        found = find_gpu(data.decode(errors="surrogateescape"))
        assert found.compute_capability in {generation.capability for generation in builtin().gpus._table.generations}


def reference(data):
    try:
        found = parse_reference(data.decode(errors="surrogateescape"))
    except InputError:
        return
    assert parse_reference(str(found)) == found


def requirements(data):
    if re.search(rb"(?im)^\W*-+[rc].*[/\\]", data):
        return  # It would include a file from outside the scratch folder.
    found = Requirements()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "r.txt").write_bytes(data)
        with suppress(InputError):
            found.read(Path(scratch, "r.txt"))
    # A lock keeps each as text, and reads it again.
    for requirement in found.wanted:
        assert parse_requirement(str(requirement), "lock") == requirement


PARSERS = {parser.__name__: parser for parser in (fat_binary, elf, log, gpu_name, reference, requirements)}

_TEXTS = {
    "log": (
        "torch 1.13.1+cu117 Python 3.8.10\nNVIDIA H100 PCIe with CUDA capability sm_90 is not compatible with the "
        "current PyTorch installation.\nRuntimeError: CUDA error: no kernel image is available for execution",
        "| NVIDIA-SMI 410.48 Driver Version: 410.48 CUDA Version: 10.0 |\n|   0  GeForce RTX 208...  Off  |\n"
        "mxnet-cu90==1.3.0.post0\nCheck failed: e == CUDNN_STATUS_SUCCESS (8 vs. 0) CUDNN_STATUS_EXECUTION_FAILED",
        "TensorFlow version: v2.4.0-rc4-71-g582c8d2 2.4.0\nLoaded runtime CuDNN library: 8.0.5 but source was compiled "
        "with: 8.1.0.\nname: Tesla T4, compute capability: 7.5\nCould not load dynamic library 'libcudart.so.11.0'",
        "\x1b[31mjax 0.4.30 jaxlib==0.4.30+cuda12.cudnn89\x1b[0m\r\nDNN library initialization failed. cuDNN 8902",
        "MATLAB R2021a paddlepaddle-gpu==2.4.2.post117 cupy-cuda11x 12.0.0 onnxruntime-gpu 1.17.1 cntk 2.7 sm_120",
    ),
    "gpu_name": (
        "2x RTX2080Ti (11 GB)",
        "GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-1)",
        "GeForce RTX 208...",
        "sm_90a",
        "compute capability 8.6",
        "aws ml.g4dn.xlarge",
        "Intel UHD + GTX 1650 Mobile and Titan Xp, 30 series",
    ),
    "reference": ("debian", "localhost:5000/a/b-c__d:1.0", "[::1]:80/x@sha256:" + "0" * 64, "Host.test/a.b:_T"),
    "requirements": (
        "# all\nnumpy>=1.20,<2 ; python_version < '3.12'  # why\npandas[excel]==2.2.* \\\n  --hash=sha256:00\n",
        "-r r.txt\n-c r.txt\n--pre\n-i 'https://${HOME}@index.test/simple'\n--find-links=wheels\n--no-index\n",
        "-e git+https://git.test/a.git@main#egg=a&subdirectory=b\nhttps://b.test/b-1-py3-none-any.whl ; os_name=='x'",
        "c @ git+ssh://git@git.test:22/c.git\nd @ https://[::1]/d.zip#sha256=00\ne===1.0+cu117\n",
    ),
}


def seeds(name):
    """Sound inputs, to be changed."""
    if name == "fat_binary":
        return [fatbin("sm_75 sm_90a sm_100f compute_90") + bytes(24) + fatbin("sm_80")]
    if name == "elf":
        needs = ("liba.so", "libb.so")
        return [
            library("libx.so.1", needs, "sm_75 compute_90", runpath="$ORIGIN:/x", wants="A_1"),
            library("liby.so", rpath="/y", defines="Y_1"),
        ]
    return [text.encode() for text in _TEXTS[name]]
