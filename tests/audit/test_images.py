"""Real images in real engines, and the command."""

import json
import os

import pytest

from gpuenv.audit import inspect_image, inspection
from gpuenv.audit.rootfs import File, layer_entries
from gpuenv.cli.app import run
from gpuenv.image_layout import LOCK_PATH
from support.images import small_image
from support.libraries import SITE, library, lock_text, pytorch

CUDNN = f"{SITE}/nvidia/cudnn/lib"
LAYERS = f"""
RUN busybox rm {CUDNN}/libcudnn_adv.so.9 && busybox rm -r /replaced /now-a-file && busybox mkdir /replaced \\
 && echo > /replaced/new && echo > /now-a-file && busybox ln {CUDNN}/libcudnn_ops.so.9 /libhard.so
RUN busybox rm /now-a-file && busybox mkdir /now-a-file && echo > /now-a-file/new \\
 && busybox ln -s /etc/passwd /libout.so
"""


@pytest.fixture(scope="module")
def image(engine, tmp_path_factory):
    with small_image(engine, tmp_path_factory.mktemp("image"), pytorch() | {LOCK_PATH: lock_text()}) as tag:
        yield tag


def test_layers_in_place_give_what_the_export_gives(each_engine, tmp_path):
    files = pytorch() | dict.fromkeys(["/replaced/old/libold.so", "/now-a-file/libold.so"], library("libold.so"))
    files["/large.so"] = library("large.so", code="sm_80") + bytes(17 << 20)
    with small_image(each_engine, tmp_path, files, instructions=LAYERS) as tag:
        info = each_engine.image(tag)
        exported, in_place = inspection.read_export(each_engine, info), inspection.read_in_place(each_engine, info)
    assert not exported.has_file("*libold.so")
    assert not exported.has_file("*libcudnn_adv*")
    assert exported.binaries["/libhard.so"].soname == "libcudnn_ops.so.9"
    assert exported.binaries["/large.so"].code.sass == ("80",)
    if in_place is None:
        pytest.skip(f"this user cannot read {each_engine.name}'s layers")
    assert in_place.model_dump() == exported.model_dump()


def test_whiteouts_that_are_plain_files_hide_what_is_below(tmp_path):
    paths = "top/.wh.a top/b/.wh..wh..opq top/b/new top/c/new low/a/old low/b/old low/c/old"
    for path in map(tmp_path.joinpath, paths.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    os.mkfifo(tmp_path / "top/libpipe.so")
    entries = layer_entries([tmp_path / "top", tmp_path / "low"])
    assert sorted(entry.path for entry in entries if isinstance(entry, File)) == ["/b/new", "/c/new", "/c/old"]


def test_a_repeat_reads_nothing_and_a_damaged_cache_is_replaced(engine, image, cache, monkeypatch):
    first = inspect_image(engine, image).model_dump()
    (cache_file,) = cache.glob("inventories/*.json")
    cache_file.write_text(cache_file.read_text()[:100])
    assert inspect_image(engine, image).model_dump() == first
    monkeypatch.delattr(inspection, "take_inventory")
    assert inspect_image(engine, image).model_dump() == first


def test_the_command_takes_the_gpus_from_the_images_lock(image, capsys):
    assert run(["audit", image]) == 0
    assert ["libtorch_cuda.so", "sass"] in [line.split() for line in capsys.readouterr().out.splitlines()]


def test_the_command_fails_and_says_why(image, capsys):
    assert run(["audit", image, "--gpu", "h100", "--gpu", "v100", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["image"], result["passed"], result["cudnn"]) == (image, False, "9.1.0.70")
    assert "libtorch_cuda.so has no code for the Tesla V100" in result["errors"][0]["message"]


@pytest.mark.parametrize("arguments", [["--gpu", "h100", "--driver", "new"], ["--gpu", "abacus"]])
def test_the_command_refuses_bad_input(image, arguments):
    assert run(["audit", image, *arguments]) == 2
