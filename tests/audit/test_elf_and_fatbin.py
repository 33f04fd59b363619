"""The ELF and fat binary readers, on real libraries and on damaged ones."""

import io
import re
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuenv.audit import fatbin as fatbin_module
from gpuenv.audit import read_gpu_code
from gpuenv.audit.elf import read_elf
from gpuenv.errors import InputError
from gpuenv.matrix import sass_serves
from support.libraries import fatbin, library
from support.needs import program
from support.wheels import install

TARGETS = "sm_75 sm_90a sm_100f compute_90"


def read(content):
    return read_elf(io.BytesIO(content))


def sample():
    return library("libx.so.1", ("liba.so", "libb.so"), TARGETS, runpath="$ORIGIN:/x", wants="A_1")


def test_what_the_linker_wrote_is_read_back():
    elf = read(sample())
    assert (elf.soname, elf.needed, elf.rpath, elf.runpath) == (
        "libx.so.1",
        ("liba.so", "libb.so"),
        (),
        ("$ORIGIN", "/x"),
    )
    assert elf.needed_versions == {"liba.so": ("A_1",)}
    assert (elf.code.sass, elf.code.ptx, elf.code.ptx_isa) == (("75", "90a", "100f"), ("90",), (8, 4))


def test_padding_between_fat_binaries_is_skipped():
    code = read(library("x.so", code=fatbin("sm_70") + bytes(5000) + fatbin("sm_80") + bytes(3))).code
    assert code.sass == ("70", "80")


@pytest.mark.parametrize(
    "section",
    [fatbin("sm_80")[:-9], b"not a fat binary", fatbin("sm_80")[:20] + bytes(68), fatbin("sm_5"), fatbin("sm_4000000")],
    ids=["cut", "foreign", "entry of no size", "tiny target", "huge target"],
)
def test_a_damaged_fat_binary_is_damage(section):
    assert "fat binary" in read(library("x.so", code=section)).damage


def test_the_number_of_headers_is_limited(monkeypatch):
    monkeypatch.setattr(fatbin_module, "MAX_HEADERS", 10)
    assert "more than 10" in read(library("x.so", code=fatbin("") * 11)).damage


def test_a_damaged_file_is_bad_input(tmp_path):
    (tmp_path / "x.so").write_bytes(sample()[:3000])
    with pytest.raises(InputError, match=r"x\.so is cut short"):
        read_gpu_code(tmp_path / "x.so")


@settings(max_examples=300)
@given(st.data())
def test_no_change_to_a_library_crashes_the_reader(data):
    content = bytearray(sample())
    meaningful = [index for index in range(len(content)) if content[index]]
    for index in data.draw(st.lists(st.sampled_from(meaningful), min_size=1, max_size=6)):
        patch = data.draw(st.binary(min_size=1, max_size=8) | st.just(b"\xff" * 8))
        content[index : index + len(patch)] = patch
    elf = read(bytes(content))
    assert not (elf.damage and elf.code)
    if elf.code:
        assert (elf.code.support("9.0") == "native") == any(sass_serves(target, "9.0") for target in elf.code.sass)


def assert_agrees_with_cuobjdump(folder):
    compared = 0
    for path in (path for path in folder.rglob("*.so*") if path.is_file()):
        dump = subprocess.run([program("cuobjdump"), path], capture_output=True, text=True, check=False).stdout
        pieces = re.findall(r"^Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)\ncode version = \[(\d+),(\d+)\]", dump, re.M)
        code = read_gpu_code(path)
        groups = code.groups if code else ()
        ours = Counter()
        for group in groups:
            ours.update({("elf", target): group.count for target in group.sass})
            ours.update({("ptx", target): group.count for target in group.ptx})
        assert ours == Counter(piece[:2] for piece in pieces), path
        isas = [(int(major), int(minor)) for kind, _, major, minor in pieces if kind == "ptx"]
        assert (code and code.ptx_isa) == max(isas, default=None), path
        compared += bool(pieces)
    assert compared


def test_a_small_real_library_reads_as_in_cuobjdump(tmp_path):
    program("cuobjdump")
    assert_agrees_with_cuobjdump(install(tmp_path, "nvidia-nvjpeg-cu12==12.4.0.76"))


@pytest.mark.full
@pytest.mark.parametrize(
    "requirement",
    ["nvidia-cudnn-cu13==9.19.0.56", "nvidia-cublas==13.1.0.3", "nvidia-nccl-cu12==2.27.5", "mxnet-cu112==1.9.1"],
)
def test_large_real_libraries_read_as_in_cuobjdump(tmp_path, requirement):
    program("cuobjdump")
    assert_agrees_with_cuobjdump(install(tmp_path, requirement))
