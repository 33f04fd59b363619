"""Archives that lead outside, that are bombs, or whose headers lie."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest
import zstandard

from gpuenv.audit.rootfs import tar_entries
from gpuenv.audit.scan import take_inventory
from gpuenv.cache import load_archive
from gpuenv.download.blob_store import store_blob
from gpuenv.errors import GpuenvError, HostError, InputError, RefusedError
from gpuenv.lock import LockedFile, RegistryBase, Sources, read_lock
from gpuenv.lock.base_image import apt_setup_of
from gpuenv.lock.driver_stubs import driver_stubs
from gpuenv.lock.package_files import members
from gpuenv.lock.python.sdist import read_build_requirements
from gpuenv.oci import Registry, parse_reference
from gpuenv.oci.manifests import OCI_MANIFEST, Manifest
from gpuenv.progress import SILENT
from support.capped import capped, refusal
from support.files_server import serving
from support.hosted_registry import hosted_registry
from support.images import tar_of
from support.registry import upload_image

LOCK = Path(__file__).parents[1] / "formats" / "lock-1.yaml"
STUB = "lib/stubs/libcuda.so"


def header(name, size=0, kind=tarfile.REGTYPE, link=""):
    member = tarfile.TarInfo(name)
    member.size, member.type, member.linkname = size, kind, link
    return member.tobuf(tarfile.GNU_FORMAT)


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def conda_of(tar):
    return zip_of({"pkg-a.tar.zst": zstandard.compress(tar)}, zipfile.ZIP_STORED)


def cached(file, content, index="pip"):
    return LockedFile(index=index, name="odd", version="1", file=file, sha256=store_blob([content]))


def stubs_of(*packages):
    return driver_stubs(read_lock(LOCK).model_copy(update={"stubs": packages}), Sources(), SILENT)


LYING = {
    "long name": (header("x", 50 << 30, tarfile.GNUTYPE_LONGNAME), "header of more than 64 kB"),
    "attributes": (header("x", 3 << 20, tarfile.XHDTYPE) + b"1" * (3 << 20), "header of more than 64 kB"),
    "chain": (header("x", 0, tarfile.GNUTYPE_LONGNAME) * 5000, "damaged header"),
    "backwards": (header("x", -512), "negative size"),
}


@pytest.mark.parametrize(("tar", "words"), LYING.values(), ids=LYING)
def test_a_header_that_lies_is_refused_by_every_reader(tmp_path, tar, words):
    (tmp_path / "all.tar").write_bytes(tar + bytes(1024))
    with pytest.raises(InputError, match=words):
        load_archive(tmp_path / "all.tar")
    with pytest.raises(HostError, match=words):
        list(tar_entries([tar, bytes(1024)], tmp_path))
    with pytest.raises(RefusedError, match=words):
        read_build_requirements(cached("odd-1.tar.gz", gzip.compress(tar + bytes(1024))))


def test_a_name_of_gigabytes_is_not_read(tmp_path):
    tar, words = LYING["long name"]
    (tmp_path / "all.tar").write_bytes(tar)
    assert words in refusal("cache", "load", "all.tar", cwd=tmp_path)


def test_an_export_that_stops_between_two_files_is_not_taken_for_the_image(tmp_path):
    whole = tar_of({"a": "1", "b": "2"})
    for rest in (b"", b'{"message": "no space left on device"}'):
        with pytest.raises(HostError, match="broke off"):
            list(tar_entries([whole[:1024], rest], tmp_path))


def test_names_and_links_in_an_export_stay_inside_the_image(tmp_path):
    (tmp_path / "os-release").write_text("ID=host")
    status = b"Package: a\nVersion: 1\n".ljust(512, b"\n")
    tar = [
        header("../../var/lib/dpkg/status", 512) + status,
        header(f"{tmp_path}/written", 512) + status,
        header("etc/os-release", kind=tarfile.SYMTYPE, link=f"../../../..{tmp_path}/os-release"),
        header("usr/lib/os-release", kind=tarfile.LNKTYPE, link=f"{tmp_path}/os-release"),
        header("loop", kind=tarfile.SYMTYPE, link="loop"),
        bytes(1024),
    ]
    inventory = take_inventory(tar_entries(tar, tmp_path), {})
    assert [(package.name, package.distro) for package in inventory.packages] == [("a", None)]
    assert "/var/lib/dpkg/status" in inventory.files
    assert [path.name for path in tmp_path.iterdir()] == ["os-release"]


def test_names_and_links_in_a_package_lead_nowhere(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    (tmp_path / "own").write_text("the host's")
    monkeypatch.chdir(tmp_path / "work")
    tar = tar_of({f"../{STUB}": "a stub"}, {"lib/stubs/liblink.so": str(tmp_path / "own")})
    assert stubs_of(cached("odd-1.conda", conda_of(tar), "conda-forge")) == {"libcuda.so.1": b"a stub"}
    wheel = cached("odd-1.whl", zip_of({"../scripts/odd": "1", f"{tmp_path}/scripts/odd": "2"}))
    assert [content.read() for _, content in members(wheel, "*/scripts/odd")] == [b"1", b"2"]
    assert {path.name for path in tmp_path.iterdir()} == {"cache", "own", "work"}


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_each_compression_is_read_and_is_refused_when_cut(compress):
    packed = compress(tar_of({"odd-1/a": bytes(range(256)) * 40}))
    assert [len(content.read()) for _, content in members(cached("odd-1.tar", packed), "*")] == [10240]
    with pytest.raises(RefusedError, match=r"odd-1\.tar cannot be unpacked"):
        [content.read() for _, content in members(cached("odd-1.tar", packed[: len(packed) // 3]), "*")]


def test_bombs_are_refused_before_they_are_inflated(tmp_path):
    """Each holds 4 GB of zeros. Compressed streams may be put end to end, which makes them quick to write."""
    start, zeros = header("odd-1/setup.py", 4 << 30), bytes(4 << 20)

    def bomb(compress):
        return compress(start) + compress(zeros) * 1024

    stated = bytearray(zip_of({"odd-1/setup.py": zeros}))
    at = stated.rindex(b"PK\1\2") + 24
    stated[at : at + 4] = b"\xf0\xff\xff\xff"
    packages = [
        cached("odd-1.tar.gz", bomb(gzip.compress)),
        cached("odd-1.tar.bz2", bomb(bz2.compress)),
        cached("odd-1.conda", zip_of({"pkg-a.tar.zst": bomb(zstandard.compress)})),
        cached("odd-1.zip", bytes(stated)),
    ]
    code = """
import sys
from gpuenv.errors import RefusedError
from gpuenv.lock import LockedFile
from gpuenv.lock.python.sdist import read_build_requirements
for argument in sys.argv[1:]:
    try:
        read_build_requirements(LockedFile.model_validate_json(argument))
    except RefusedError as error:
        print(error.message)
"""
    ended = capped(*(package.model_dump_json() for package in packages), cwd=tmp_path, code=code)
    assert ended.stdout.count("it unpacks to more than 1,024 MB") == 4, ended.stderr


def test_the_other_limits_of_a_package(monkeypatch):
    with pytest.raises(RefusedError, match="another method"):
        read_build_requirements(cached("odd-1.zip", zip_of({"odd-1/setup.py": ""}, zipfile.ZIP_BZIP2)))
    with pytest.raises(RefusedError, match="nested more than 20"):
        read_build_requirements(cached("odd-1.zip", zip_of({"odd-1/pyproject.toml": "a." * 100_000 + "a = 1"})))
    assert read_build_requirements(cached("odd-1.zip", zip_of({"odd-1/setup.py": "-" * 100_000 + "1"}))).requirements
    with pytest.raises(RefusedError, match="more than 64 MB"):
        stubs_of(cached("odd-1.conda", conda_of(tar_of({STUB: bytes(65 << 20)})), "conda-forge"))
    monkeypatch.setattr("gpuenv.lock.package_files.MAX_ENTRIES", 2)
    with pytest.raises(RefusedError, match="more than 2 entries"):
        read_build_requirements(cached("odd-1.tar", tar_of(dict.fromkeys("abc", ""))))


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        (header("zeros", 4 << 30), "unpacks to more than"),
        (b"".join(header(f"etc/apt/keyrings/{number}") for number in range(1001)), "more than 1,000 files"),
    ],
    ids=["bomb", "many"],
)
def test_a_bases_layer_is_held_to_limits(layer, words):
    with hosted_registry() as server:
        base = RegistryBase(image=f"{server.host}/base", digest=upload_image(f"{server.host}/base:1", layer))
        with pytest.raises(GpuenvError, match=words):
            apt_setup_of(base, None, Sources())


def test_a_bases_limits_hold_for_all_its_layers_together():
    layers = [tar_of({f"etc/apt/keyrings/{layer}-{number}": "" for number in range(600)}) for layer in "ab"]
    with hosted_registry() as server, Registry(parse_reference(f"{server.host}/base:1")) as registry:
        # The empty layer is what builders make of a step that writes nothing.
        blobs = [registry.put_blob(layer, "application/vnd.oci.image.layer.v1.tar") for layer in (bytes(1024), *layers)]
        config = b'{"architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": []}}'
        manifest = Manifest.of(
            OCI_MANIFEST, config=registry.put_blob(config, "application/vnd.oci.image.config.v1+json"), layers=blobs
        )
        registry.put_manifest(manifest, "1")
        with pytest.raises(RefusedError, match="more than 1,000 files"):
            apt_setup_of(RegistryBase(image=f"{server.host}/base", digest=manifest.digest), None, Sources())


def test_an_images_lock_cannot_make_the_host_fetch_from_a_url(tmp_path):
    with serving(tmp_path) as server:
        named = {"name": "odd", "version": "1", "file": "odd.conda", "sha256": "0" * 64}
        stubs = [
            LockedFile(index=index, url=f"http://{server.address}/odd", **named) for index in ("url", "conda-forge")
        ]
        assert stubs_of(*stubs) == {}
    assert server.requests == []


def test_links_that_make_an_image_endless_are_not_searched_for_ever(tmp_path):
    (tmp_path / "image.tar").write_bytes(
        tar_of({"etc/ld.so.conf": "/own\ninclude " + "/*" * 30}, dict.fromkeys("abcdefghij", "/"))
    )
    code = """
from pathlib import Path
from gpuenv.audit.scan import take_inventory
from gpuenv.audit.rootfs import tar_entries
print(*take_inventory(tar_entries([Path("image.tar").read_bytes()], Path()), {}).loader_folders)
"""
    assert capped(cwd=tmp_path, code=code).stdout == "/own\n"


def test_all_that_an_audit_keeps_of_an_image_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("gpuenv.audit.scan.MAX_KEPT_BYTES", 1 << 20)
    for files in (
        {f"var/lib/dpkg/status.d/{letter}": "x" * 600_000 for letter in "ab"},
        {f"{number}{'x' * 60_000}": "" for number in range(20)},
    ):
        with pytest.raises(InputError, match="more than 1 MB"):
            take_inventory(tar_entries([tar_of(files)], tmp_path), {})
