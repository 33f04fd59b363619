"""Layers of wheels, read back with Python's own gzip and tarfile."""

import csv
import gzip
import io
import random
import struct
import tarfile
import threading
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gpuenv.cache import prune, usage
from gpuenv.download.blob_store import cached_path, store_blob
from gpuenv.errors import RefusedError
from gpuenv.layers.file_tree import library_links, merged_files, removals
from gpuenv.layers.model import BuiltImage
from gpuenv.layers.store import cached_layer, is_whole
from gpuenv.layers.wheel_files import CachedWheel, PythonEnvironment
from gpuenv.layers.wheel_layer import WheelLayer
from gpuenv.layers.writer import header_of, writing_layer
from gpuenv.model import digest_of_bytes

SITE = "opt/gpuenv/lib/python3.11/site-packages"
NOISE = random.Random(0).randbytes(300_000)


def zipped(files, name="toy", method=zipfile.ZIP_DEFLATED):
    info = {
        f"{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        f"{name}-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for path, content in (files | {path: files.get(path, text) for path, text in info.items()}).items():
            archive.writestr(path, content)
    return buffer.getvalue()


def wheels_of(*contents, names=("toy", "other"), left_out=()):
    wheels = (
        CachedWheel(name, f"{name}-1-py3-none-any.whl", store_blob([raw]))
        for name, raw in zip(names, contents, strict=False)
    )
    return WheelLayer("Toys", tuple(wheels), PythonEnvironment("3.11", is_venv=False), left_out)


def written(wheels):
    with writing_layer(threading.Event()) as writer:
        return wheels.write(writer)


def layer_of(headers):
    with writing_layer(threading.Event()) as writer:
        for header in headers:
            writer.add(header)
        return writer.finish("Empty files")


def files_in(layer):
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(b"".join(layer.compressed())))) as archive:
        return {member.name: (archive.extractfile(member).read(), member.mode) for member in archive if member.isfile()}


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.from_regex(r"([a-cé]{1,70}/){0,3}[a-c ]{1,9}\.x", fullmatch=True),
        st.binary(max_size=600) | st.sampled_from([NOISE, bytes(1 << 20), bytes(5 << 20), bytes(512)]),
        max_size=4,
    ),
    st.sampled_from([zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED]),
    st.floats(0, 1),
)
def test_any_wheel_gives_a_gzip_of_its_files_with_the_stated_digests(files, method, share):
    layer = written(wheels := wheels_of(zipped(files, method=method)))
    compressed = b"".join(layer.compressed())
    tar = gzip.decompress(compressed)
    assert (layer.digest, layer.size) == (digest_of_bytes(compressed), len(compressed))
    assert (layer.diff_id, layer.tar_size, wheels.tar_size) == (digest_of_bytes(tar), len(tar), len(tar))
    assert b"".join(layer.tar()) == tar
    assert b"".join(layer.compressed(start := int(share * layer.size))) == compressed[start:]
    assert {path: files_in(layer)[f"{SITE}/{path}"][0] for path in files} == files


def test_the_cache_holds_no_second_copy_of_a_deflated_file():
    layer = written(wheels_of(zipped({"noise.so": NOISE})))
    assert layer.size > len(NOISE) > 50 * layer.pieces_path.stat().st_size


def test_the_diff_id_does_not_depend_on_how_the_wheel_was_packed():
    files = {"b.py": "b", "a/z.py": "z"}
    packed = zipped(files), zipped(dict(reversed(files.items())), method=zipfile.ZIP_STORED)
    assert len({written(wheels_of(raw)).diff_id for raw in packed}) == 1


def test_each_kind_of_file_goes_to_its_folder_and_the_record_says_where():
    (program := zipfile.ZipInfo("toy/program")).external_attr = 0o744 << 16
    wheel = {
        program: "",
        "toy/__pycache__/old.cpython-39.pyc": "",
        "toy-1.data/scripts/old": "#!python -u\nprint()",
        "toy-1.data/scripts/shell": "#!/bin/sh",
        "toy-1.data/data/share/toy.txt": "",
        "toy-1.data/headers/toy.h": "",
        "toy-1.data/purelib/pure.py": "",
        "toy-1.dist-info/entry_points.txt": "[console_scripts]\ntoy = toy.cli:main",
        "toy-1.dist-info/RECORD": "\ntoy/program,sha256=stated,0\nsloppy\n",
    }
    files = files_in(written(wheels_of(zipped(wheel))))
    assert files["opt/gpuenv/bin/old"] == (b"#!/opt/gpuenv/bin/python\nprint()", 0o755)
    assert files["opt/gpuenv/bin/shell"] == (b"#!/bin/sh", 0o755)
    assert b"from toy.cli import main" in files["opt/gpuenv/bin/toy"][0]
    assert (files[f"{SITE}/toy/program"][1], files[f"{SITE}/pure.py"][1]) == (0o755, 0o644)
    record = {row[0]: row[1] for row in csv.reader(files[f"{SITE}/toy-1.dist-info/RECORD"][0].decode().splitlines())}
    assert len(record) == len(files)
    assert record["toy/program"] == "sha256=stated"
    assert {"../../../share/toy.txt", "../../../include/python3.11/toy/toy.h", "../../../bin/toy"} < record.keys()
    assert not [path for path in files if path.endswith(".pyc")]


def test_entry_points_give_the_scripts_that_pip_would():
    entry_points = "[plugins]\na = b\na = c\n[console_scripts]\ntoy = toy:main\npip3.9 = pip:main\n[more]\nx = y\nx = z"
    wheel = {"toy-1.dist-info/entry_points.txt": entry_points, "toy-1.data/scripts/toy": "#!/bin/sh"}
    files = files_in(written(wheels_of(zipped(wheel))))
    assert {path for path in files if "/bin/" in path} == {"opt/gpuenv/bin/toy", "opt/gpuenv/bin/pip3.11"}
    assert b"from toy import main" in files["opt/gpuenv/bin/toy"][0]
    assert files[f"{SITE}/toy-1.dist-info/entry_points.txt"][0] == entry_points.encode()


def test_of_two_wheels_with_one_path_the_later_wins_and_licences_are_never_left_out():
    first = zipped({"cv2/a.py": "first", "cv2/tests/test_a.py": "", "cv2/tests/test_licence.py": ""})
    wheels = wheels_of(first, zipped({"cv2/a.py": "second"}, "other"), left_out=("cv2/*test_*.py",))
    assert {member.name: member.content for member in wheels.sources()} == {
        f"{SITE}/cv2/a.py": b"second",
        f"{SITE}/cv2/tests/test_licence.py": b"",
    }
    assert files_in(written(wheels))[f"{SITE}/cv2/a.py"][0] == b"second"


def misstated(offset, change, method=zipfile.ZIP_DEFLATED):
    """Change a number in the central directory's entry for the first file."""
    raw = bytearray(zipped({"a.py": "a" * 5000}, method=method))
    at = raw.index(b"PK\x01\x02") + offset
    struct.pack_into("<I", raw, at, (struct.unpack_from("<I", raw, at)[0] + change) % 2**32)
    return bytes(raw)


CRC, PACKED_SIZE, SIZE, POSITION = 16, 20, 24, 42
BAD_WHEELS = {
    "climbs": (lambda: zipped({"a/../../../x": ""}), "leaves its folder"),
    "absolute": (lambda: zipped({"/etc/passwd": ""}), "leaves its folder"),
    "data climbs": (lambda: zipped({"toy-1.data/data/../../x": ""}), "leaves its folder"),
    "script climbs": (
        lambda: zipped({"toy-1.dist-info/entry_points.txt": "[console_scripts]\n../../x = a:b"}),
        "leaves its folder",
    ),
    "whiteout": (lambda: zipped({"toy-1.data/data/.wh.bin": ""}), "would remove a file"),
    "unknown scheme": (lambda: zipped({"toy-1.data/other/x": ""}), "valid .data"),
    "no scheme": (lambda: zipped({"toy-1.data/scripts": ""}), "no known folder"),
    "entry point": (lambda: zipped({"toy-1.dist-info/entry_points.txt": "[console_scripts]\nx = ?"}), "malformed"),
    "file as folder": (lambda: zipped({"a": "", "a/b/c": ""}), "is a file in"),
    "checksum": (lambda: misstated(CRC, 1), "a.py has a wrong checksum"),
    "stored checksum": (lambda: misstated(CRC, 1, zipfile.ZIP_STORED), "CRC"),
    "larger": (lambda: misstated(SIZE, -1), "a.py is not of the size"),
    "smaller": (lambda: misstated(SIZE, 1), "a.py is not of the size"),
    "stored size": (lambda: misstated(SIZE, 1, zipfile.ZIP_STORED), "a.py is not of the size"),
    "cut": (lambda: misstated(PACKED_SIZE, -1), "a.py is not of the compressed size"),
    "trailing": (lambda: misstated(PACKED_SIZE, 4), "a.py is not of the compressed size"),
    "past the end": (lambda: misstated(PACKED_SIZE, 10**6), "a.py is not where"),
    "misplaced": (lambda: misstated(POSITION, 1), "a.py is not where"),
    "bomb": (lambda: misstated(SIZE, 2**31), "unpacks to more than"),
    "bzip2": (lambda: zipped({}, method=zipfile.ZIP_BZIP2), "another method"),
    "no zip": (lambda: b"<html>", "not a zip"),
    "other package": (lambda: zipped({}, "other"), "dist-info"),
}


@pytest.mark.parametrize(("wheel", "reason"), BAD_WHEELS.values(), ids=BAD_WHEELS)
def test_a_bad_wheel_is_refused_by_name_and_leaves_nothing(wheel, reason, cache):
    wheels = wheels_of(wheel())
    with pytest.raises(RefusedError, match=reason) as refusal:
        cached_layer(wheels.inputs, lambda: written(wheels))
    assert "toy-1-py3-none-any.whl" in refusal.value.message
    assert list((cache / "layers").iterdir()) == []


def test_a_layer_is_written_once_and_again_if_it_is_damaged_or_pruned(cache):
    wheels, made = wheels_of(zipped({"a.py": "a"})), []

    def get():
        return cached_layer(wheels.inputs, lambda: made.append(1) or written(wheels))

    image = BuiltImage(layers=(layer := get(),), settings={})
    assert (get(), len(made), is_whole(image)) == (layer, 1, True)
    layer.pieces_path.write_bytes(layer.pieces_path.read_bytes()[:-1])
    assert not is_whole(image)
    assert (get(), len(made), is_whole(image)) == (layer, 2, True)
    cached_path(layer.wheels[0]).write_bytes(b"damaged")
    assert not is_whole(image)
    assert {part.folder: part.files for part in usage()}["layers"] == 3
    prune(0)
    assert list((cache / "layers").iterdir()) == []


def test_a_replaced_package_goes_with_its_bytecode_and_its_empty_folders():
    toy = zipped({"toy/a.py": "", "shared/toy.py": "", "toy-1.data/scripts/run": ""})
    stack = written(wheels_of(toy, zipped({"shared/other.py": ""}, "other")))
    compiled = ("toy/__pycache__/a", "shared/__pycache__/toy", "shared/__pycache__/other")
    layers = [stack, layer_of(header_of(f"{SITE}/{path}.cpython-311.pyc") for path in compiled)]
    assert removals(layers, {"absent"}, SITE) == []
    left = merged_files([*layers, layer_of(removals(layers, {"toy"}, SITE))])
    assert {
        path.removeprefix(f"{SITE}/") for path in left if not f"{SITE}/".startswith(path) and "other-1" not in path
    } == {
        *("shared", "shared/other.py", "shared/__pycache__", "shared/__pycache__/other.cpython-311.pyc"),
        "opt/gpuenv/bin",
    }


def test_links_go_to_the_libraries_and_never_to_a_stub():
    names = (
        "opt/lib/a/libcublas.so.11",
        "opt/lib/stubs/libnvidia-ml.so",
        "opt/lib/libcublas.a",
        "usr/lib/libgomp.so.1",
    )
    layers = [layer_of(map(header_of, names))]
    links = library_links(layers, "/opt/lib/cuda", ["libcublas*", "libnv*"], {"libalias.so": "libgomp.so.*"})
    assert {link.name: link.linkname for link in links[1:]} == {
        "opt/lib/cuda/libalias.so": "/usr/lib/libgomp.so.1",
        "opt/lib/cuda/libcublas.so.11": "/opt/lib/a/libcublas.so.11",
    }
    with pytest.raises(RefusedError, match="no such file"):
        library_links(layers, "/opt/lib/cuda", [], {"libalias.so": "libabsent.so"})
