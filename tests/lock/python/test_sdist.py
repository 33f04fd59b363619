"""What is read from a source archive, and the dates of its build tools."""

import os
from datetime import date

import pytest

from gpuenv.download.downloader import Downloader
from gpuenv.download.locked_file import LockedFile
from gpuenv.lock import Additions, Sources
from gpuenv.lock.context import Context
from gpuenv.lock.python.archive_metadata import stated_metadata
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.sdist import read_build_requirements, solve_builders
from gpuenv.matrix import builtin
from support.sources import write_sdist
from support.static_index import bare_lock, list_file, serving_folder
from support.toy import write_wheel


def cached(folder, files, metadata="1.1"):
    write_sdist(folder, "old", "1", files, metadata)
    sha256, _ = Downloader(Sources()).adopt((folder / "old-1.tar.gz").as_uri())
    return LockedFile(index="pip", name="old", version="1", file="old-1.tar.gz", sha256=sha256)


def test_pkg_info_gives_the_version_and_setup_py_the_requirements(tmp_path):
    files = {"setup.py": "setup(version=git(), install_requires=list(open('r.txt')))", "r.txt": "a\r\n"}
    metadata = stated_metadata(cached(tmp_path, files))
    assert (metadata.name, metadata.version, metadata.requires) == ("old", "1", ("a",))


def test_pkg_info_binds_from_2_2_unless_it_is_dynamic(tmp_path):
    files = {"setup.py": "setup(install_requires=unknown())"}
    fields = "\nRequires-Dist: a\nRequires-Dist: b; os_name == 'nt' and extra == 'x'"
    metadata = stated_metadata(cached(tmp_path, files, f"2.2{fields}"))
    assert (metadata.requires, metadata.extras) == (("a",), {"x": ('b; os_name == "nt"',)})
    assert stated_metadata(cached(tmp_path, files, f"2.1{fields}")) is None
    assert stated_metadata(cached(tmp_path, files, f"2.2{fields}\nDynamic: Requires-Dist")) is None


def test_egg_info_is_used_only_when_trusted(tmp_path):
    egg_info = {"old.egg-info/PKG-INFO": "", "old.egg-info/requires.txt": "a\n[:os_name=='nt']\nb\n[x]\nc\n"}
    archive = cached(tmp_path, {"setup.py": "print 'old'"} | egg_info)
    assert stated_metadata(archive) is None
    metadata = stated_metadata(archive, trust_egg_info=True)
    assert (metadata.requires, metadata.extras, metadata.is_inferred) == (
        ("a", 'b; os_name == "nt"'),
        {"x": ("c",)},
        True,
    )


def test_what_setup_py_must_import_is_a_build_requirement(tmp_path):
    code = "from Cython.Build import cythonize\nimport pkg_resources, torch\ntry: import numpy\nexcept: pass"
    needs = read_build_requirements(cached(tmp_path, {"setup.py": code}), {}, builtin().build_tools.setup_needs)
    assert (needs.requirements, needs.compiler) == (("setuptools", "cython", "setuptools<82"), True)


@pytest.mark.parametrize(
    ("released", "as_of", "expected"),
    [("2018-01-01", "2021-06-01", "57"), ("2022-01-01", "2021-06-01", "80"), ("2018-01-01", "2018-06-01", "58")],
)
def test_as_of_dates_the_build_tools_unless_they_are_too_old(index, tmp_path, monkeypatch, released, as_of, expected):
    archive = cached(tmp_path / "main/old", {"setup.py": "setup()"}, "2.2")
    list_file(tmp_path / "main/old/old-1.tar.gz", released)
    days = {"40.8": "2018-01-01", "57": "2021-06-01", "58": "2021-06-03", "80": "2025-01-01"}
    wheels = [("wheel", "0.33", "2018-01-01"), ("wheel", "1", "2020-01-01")]
    for name, version, day in [*wheels, *(("setuptools", *each) for each in days.items())]:
        list_file(write_wheel(tmp_path / "main" / name, name, version), day)
    lock = bare_lock("3.8.10").model_copy(update={"additions": Additions(as_of=date.fromisoformat(as_of))})
    with serving_folder(tmp_path) as address:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/main")
        context = Context.of()
        builders = solve_builders(archive, lock, PipTarget("3.8", "2.36"), context)
    assert {file.name: file.version for file in builders} == {"setuptools": expected, "wheel": "1"}
