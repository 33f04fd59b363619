"""Packages, frameworks and their interpreters, and the image's lock."""

import json

import pytest

from gpuenv.audit import Package, inspect_folder, scan
from gpuenv.audit.packages import read_metadata
from gpuenv.audit.rootfs import tar_entries
from gpuenv.errors import HostError, InputError
from gpuenv.image_layout import LOCK_PATH
from support.images import tar_of
from support.libraries import SITE, inventory_of, library, lock_text, pytorch, report_of, wheel

STATUS = """Package: libgomp1
Status: install ok installed
Architecture: amd64
Version: 12.2.0-14
Description: OpenMP
 Version: of no account

Package: gone
Status: deinstall ok config-files
Version: 1
"""
CONDA = {"name": "python", "version": "3.12.1", "build": "h1_0", "subdir": "linux-64"}


def system(channel="conda-forge"):
    return {
        "/var/lib/dpkg/status": STATUS,
        "/usr/lib/os-release": 'ID=debian\nVERSION_ID="12"\n',
        "/opt/gpuenv/conda-meta/python-3.12.1-h1_0.json": json.dumps(CONDA | {"channel": channel}),
    }


@pytest.mark.parametrize("channel", ["conda-forge", "https://me:secret@mirror.example/t/token/conda-forge/linux-64/"])
def test_packages_of_each_kind_are_listed(channel):
    files = system(channel) | wheel("Typing_Extensions", "4.1") | wheel("vendored", "1", site=f"{SITE}/pip/_vendor")
    files |= {f"{SITE}/old-2.egg-info": "Name: old\r\nVersion: 2\r\n", "/opt/gpuenv/conda-meta/bad.json": "[" * 5000}
    assert inventory_of(files, {"/etc/os-release": "../usr/lib/os-release"}).packages == (
        Package(kind="conda", location="/opt/gpuenv", channel="conda-forge", **CONDA),
        Package(kind="deb", name="libgomp1", version="12.2.0-14", arch="amd64", distro="debian-12"),
        Package(kind="wheel", name="old", version="2", location=SITE),
        Package(kind="wheel", name="typing-extensions", version="4.1", location=SITE),
    )


def test_a_record_is_read_as_csv_and_a_damaged_line_hides_no_other():
    lines = ['"a/x,y.so",sha256=x,1', '"open.so.py,,', "x" * 200_000 + ".so,,", "a/libz.so.1,,", "a/libz.so.py,,"]
    files = wheel("a", "1") | {f"{SITE}/a-1.dist-info/RECORD": "\n".join(lines)}
    assert inventory_of(files).packages[0].libraries == (f"{SITE}/a/x,y.so", f"{SITE}/a/libz.so.1")


@pytest.mark.parametrize(
    ("site", "python"),
    [
        ("/venv/lib/python3.11/site-packages", "/venv/bin/python"),
        ("/opt/conda/envs/x/lib/python3.9/site-packages", "/opt/conda/envs/x/bin/python3.9"),
        ("/usr/local/lib/python3.11/dist-packages", "/usr/bin/python3.11"),
        ("/usr/lib/python3/dist-packages", "/usr/bin/python3"),
        ("/usr/local/lib64/python3.11/site-packages", "/usr/bin/python3.11"),
        ("/home/me/.local/lib/python3.11/site-packages", "/usr/bin/python3.11"),
        ("/app/packages", "/usr/bin/python3"),
        ("/opt/conda/pkgs/pytorch-2.5.1/lib/python3.9/site-packages", None),
        ("/broken/lib/python3.11/site-packages", None),
    ],
)
def test_the_interpreter_is_the_one_that_imports_it(site, python):
    files = dict.fromkeys(["/usr/bin/python3.11", "/opt/conda/envs/x/bin/python3.9"], library("python"))
    links = {"/usr/bin/python3": "python3.11", "/venv/bin/python": "/usr/bin/python3", "/broken/bin/python": "/gone"}
    frameworks = inventory_of(files | wheel("torch", "2.5.1", site=site), links, PYTHONPATH="/app/packages").frameworks
    assert [(framework.name, framework.version, framework.python) for framework in frameworks] == (
        [("pytorch", "2.5.1", python)] if python else []
    )


def test_the_framework_on_the_path_comes_first():
    files = {}
    for prefix in ("/a", "/b"):
        files |= {f"{prefix}/bin/python": "x"} | wheel("torch", "2.5.1", site=f"{prefix}/lib/python3.9/site-packages")
    assert [framework.python for framework in inventory_of(files, PATH="/b/bin").frameworks] == [
        "/b/bin/python",
        "/a/bin/python",
    ]


def test_matlab_is_found_by_its_version_file():
    files = {"/opt/m/VersionInfo.xml": "<release>R2024b</release>", "/opt/m/bin/matlab": "#!/bin/sh"}
    (matlab,) = inventory_of(files).frameworks
    assert (matlab.name, matlab.version, matlab.python, matlab.program) == (
        "matlab",
        "R2024b",
        None,
        "/opt/m/bin/matlab",
    )


def test_files_can_be_asked_for():
    inventory = inventory_of({"/cuda/bin/ptxas": "x"})
    assert inventory.has_file("*/ptxas")
    assert not inventory.has_file("*/compat/*")


def test_a_folders_links_are_never_followed_out_of_it(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/libx.so").write_bytes(library("libx.so"))
    (tmp_path / "root").mkdir()
    (tmp_path / "root/lib").symlink_to(tmp_path / "outside")
    (tmp_path / "root/libx.so").symlink_to("../outside/libx.so")
    inventory = inspect_folder(tmp_path / "root")
    assert (inventory.files, inventory.binaries, inventory.tree.file("/libx.so")) == ((), {}, None)


def test_an_export_that_breaks_off_is_the_hosts_fault(tmp_path):
    with pytest.raises(HostError, match="broke off"):
        scan.take_inventory(tar_entries([tar_of({"/libx.so": library("libx.so")})[:4000]], tmp_path), {})


def test_the_number_of_files_is_limited(monkeypatch):
    monkeypatch.setattr(scan, "MAX_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        inventory_of(dict.fromkeys("abc", ""))


def locked(**changes):
    return pytorch() | system() | {LOCK_PATH: lock_text(**changes)}


def test_an_image_that_matches_its_lock_passes():
    report = report_of(locked(conda={"python": "3.12.1"}, apt={"libgomp1": "12.2.0-14"}))
    assert (report.errors, report.warnings) == ((), ())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pip": {"torch": "2.6.0"}}, "torch is 2.5.1, not 2.6.0"),
        ({"pip": {"numpy": "2.0"}}, "numpy 2.0 is missing"),
        ({"conda": {"python": "3.12.2"}}, "python is 3.12.1, not 3.12.2"),
        ({"apt": {"gone": "1"}}, "gone 1 is missing"),
        ({"cudnn": "9.5.1"}, "loads cuDNN 9.1.0.70"),
    ],
)
def test_a_difference_from_the_lock_is_named(changes, words):
    assert [words in finding.message for finding in report_of(locked(**changes)).errors] == [True]


def test_a_package_added_after_the_build_is_a_warning():
    report = report_of(locked(conda={"python": "3.12.1"}) | wheel("extra", "1.0"))
    assert report.passed
    assert ["extra 1.0" in finding.message for finding in report.warnings] == [True]


def test_a_lock_of_a_newer_format_is_an_error():
    assert ["format 99" in finding.message for finding in report_of(pytorch() | {LOCK_PATH: "format: 99"}).errors] == [
        True
    ]


def test_the_first_value_of_a_repeated_metadata_field_counts():
    assert read_metadata("Name: Own_Package\nVersion: 1\nVersion: 2\n\nName: other") == ("own-package", "1")
