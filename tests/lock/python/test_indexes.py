"""Several indexes, upload dates and the image's Python, as pip would take them."""

import hashlib
import os
from datetime import date
from types import SimpleNamespace

import pytest

from gpuenv.download.blob_store import is_cached
from gpuenv.errors import RefusedError
from gpuenv.lock import Additions, Sources, fetch, lock_additions, lock_stack
from gpuenv.lock.base_image import BaseContents
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import solve_pip, was_released
from gpuenv.progress import Progress
from gpuenv.stack import Recipe
from support.index import ON_A_BASE
from support.registry import free_port
from support.sources import write_sdist
from support.static_index import bare_lock, list_file, serving_folder
from support.toy import toy_stack, write_wheel

TARGET = PipTarget("3.12.4", "2.36")
DAY, BEFORE, AFTER = date(2022, 1, 1), "2021-06-01", "2023-06-01"
CP311, CP312 = (f"{python}-{python}-manylinux2014_x86_64" for python in ("cp311", "cp312"))


@pytest.fixture
def site(index, tmp_path, monkeypatch):
    """pip's settings name main/ and extra/. `index` is a third, with credentials, that has pip and uv."""
    with serving_folder(tmp_path) as address:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/main")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{address}/extra")

        def offer(where, name, version, uploaded=None, *, requires=(), tag="py3-none-any", files=None, **attributes):
            wheel = write_wheel(tmp_path / where / name, name, version, files, requires, tag)
            return list_file(wheel, uploaded, **attributes)

        notes, progress = [], Progress()
        progress.note = notes.append
        yield SimpleNamespace(address=address, offer=offer, notes=notes, progress=progress)


def solved(site, *requirements, sources=None, **options):
    files = solve_pip(PipProblem(requirements, **options), TARGET, sources or Sources(), site.progress)
    return {file.name: file.version for file in files}


def test_a_private_build_with_no_date_is_taken_and_is_as_old_as_its_release(site):
    site.offer("main", "toml", "0.10.2", BEFORE)
    site.offer("main", "toml", "0.11", AFTER)
    for version in ("0.10.2+lab1", "0.11+lab1"):
        site.offer("extra", "toml", version)
    site.offer("extra", "toml", "0.11", tag=CP312)
    assert (solved(site, "toml", released_before=DAY), site.notes) == ({"toml": "0.10.2+lab1"}, [])


def test_a_package_that_no_index_dates_is_named_and_the_rest_keep_the_date(site):
    site.offer("extra", "ours", "5", requires=["six"])
    site.offer("main", "six", "1", BEFORE)
    site.offer("main", "six", "2", AFTER)
    assert solved(site, "ours", released_before=DAY) == {"ours": "5", "six": "1"}
    assert "no upload dates for ours," in site.notes[0]
    ours, six = solve_pip(PipProblem(["ours"], released_before=DAY), TARGET, Sources())
    assert [was_released(file, DAY, TARGET, Sources()) for file in (ours, six)] == [False, True]


@pytest.mark.parametrize("has_it", ["main", "extra"])
def test_a_versions_wheels_may_be_spread_over_the_indexes(site, has_it):
    wheel = site.offer(has_it, "triton", "3", tag=CP312)
    site.offer({"main": "extra", "extra": "main"}[has_it], "triton", "3", tag=CP311)
    lock = lock_additions(bare_lock("3.12.4"), Additions(pip=("triton==3",)))
    assert [file.file for file in lock.pip] == [wheel.name]
    fetch(lock, lock.pip)
    assert is_cached(lock.pip[0].sha256)


def test_of_two_files_of_one_name_the_locked_one_is_fetched(site):
    site.offer("main", "toy", "1")
    lock = lock_additions(bare_lock("3.12.4"), Additions(pip=("toy",)))
    site.offer("extra", "toy", "1", files={"toy.py": "rebuilt"})
    fetch(lock, lock.pip)
    assert is_cached(lock.pip[0].sha256)


def test_an_index_with_credentials_is_merged_and_one_that_refuses_them_is_skipped(site, index, tmp_path, monkeypatch):
    site.offer("main", "toy", "1")
    write_wheel(tmp_path / "simple", "toy", "1+lab1")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://me:s3%2Fcret@{index.address}/simple")
    assert solved(site, "toy") == {"toy": "1+lab1"}
    index.credentials = b"changed"
    assert solved(site, "toy") == {"toy": "1"}
    assert "401" in site.notes[-1]


def test_uvs_indexes_and_a_projects_are_all_used(site, monkeypatch):
    for where in ("main", "extra", "of-uv", "of-project"):
        site.offer(where, where, "1")
    monkeypatch.setenv("UV_EXTRA_INDEX_URL", f"{site.address}/of-uv")
    sources = Sources(pip_options=(("extra-index-url", f"{site.address}/of-project"),))
    assert len(solved(site, "main", "extra", "of-uv", "of-project", sources=sources)) == 4


@pytest.mark.parametrize("variable", ["UV_INDEX_URL", "UV_DEFAULT_INDEX"])
def test_a_projects_main_index_takes_the_place_of_the_hosts(site, monkeypatch, variable):
    for where, version in {"of-project": "1", "main": "2", "extra": "3"}.items():
        site.offer(where, "toy", version)
    monkeypatch.setenv(variable, f"{site.address}/main")
    assert solved(site, "toy", sources=Sources(pip_options=(("index-url", f"{site.address}/of-project"),))) == {
        "toy": "1"
    }


def test_uvs_own_indexes_still_hide_a_public_package_of_the_same_name(site, monkeypatch):
    site.offer("extra", "ours", "1")
    site.offer("main", "ours", "99", BEFORE)
    monkeypatch.setenv("UV_INDEX", os.environ["PIP_EXTRA_INDEX_URL"])
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL")
    assert solved(site, "ours", released_before=DAY) == {"ours": "1"}


def test_uvs_folders_and_constraints_add_to_gpuenvs(site, tmp_path, monkeypatch):
    for folder, name, version in [("a, b", "one", "1"), ("c", "two", "1"), ("c", "two", "2")]:
        write_wheel(tmp_path / folder, name, version)
    (tmp_path / "bounds.txt").write_text("two<2")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "c"))
    monkeypatch.setenv("UV_CONSTRAINT", str(tmp_path / "bounds.txt"))
    sources = Sources(find_links=(tmp_path / "a, b",))
    assert solved(site, "one", "two", constraints=["one"], sources=sources) == {"one": "1", "two": "1"}


def test_a_build_in_a_folder_needs_no_date(site, tmp_path):
    site.offer("main", "toml", "1", BEFORE)
    site.offer("extra", "toml", "1", tag=CP311)
    write_wheel(tmp_path / "wheels", "toml", "1+lab1")
    sources = Sources(find_links=(tmp_path / "wheels",))
    assert solved(site, "toml", released_before=DAY, sources=sources) == {"toml": "1+lab1"}


def test_the_merged_index_is_not_asked_for_through_a_proxy(site, tmp_path, monkeypatch):
    site.offer("main", "toy", "1", tag=CP312)
    site.offer("extra", "toy", "1", tag=CP311)
    closed = f"http://127.0.0.1:{free_port()}"
    (tmp_path / "uv.toml").write_text(f'http-proxy = "{closed}"\nno-proxy = ["127.0.0.1"]')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("http_proxy", closed)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NO_PROXY", raising=False)
    assert solved(site, "toy") == {"toy": "1"}


def test_the_upper_bound_of_requires_python_counts(site):
    site.offer("main", "numba", "1")
    site.offer("main", "numba", "2", requires_python=">=3.8,<3.12")
    assert solved(site, "numba") == {"numba": "1"}
    with pytest.raises(RefusedError, match=r"numba 2 is left out, since it requires Python >=3.8,<3.12") as raised:
        solved(site, "numba==2")
    assert not [word for word in ("localhost", "index-strategy") if word in raised.value.message]


def test_a_bound_that_names_a_prerelease_lets_later_ones_in_and_any_other_prerelease_is_named(site):
    for version in ("1", "2b1"):
        site.offer("main", "toy", version)
    assert [solved(site, bound)["toy"] for bound in ("toy>=1", "toy>=1rc1")] == ["1", "2b1"]
    assert site.notes == []
    solved(site, "toy>1")
    assert "a pre-release is locked: toy 2b1" in site.notes[0]


def test_an_extra_that_does_not_exist_and_a_yanked_pin_are_named(site):
    site.offer("main", "toy", "1", yanked=True)
    solved(site, "toy[nosuch]==1")
    assert ["nosuch" in " ".join(site.notes), "yanked" in " ".join(site.notes)] == [True, True]


def offer_archive(site, tmp_path, setup):
    """Of old 1, whose metadata comes only from running it. Its backend takes `setup` from the package `tool`."""
    backend = (
        f"import os, tool\n{setup}\n"
        "def prepare_metadata_for_build_wheel(folder, config_settings=None):\n"
        "    os.mkdir(f'{folder}/old-1.dist-info')\n"
        "    with open(f'{folder}/old-1.dist-info/METADATA', 'w') as file:\n"
        "        file.write('Metadata-Version: 2.1\\nName: old\\nVersion: 1\\nRequires-Dist: six\\n')\n"
        "    return 'old-1.dist-info'\n"
    )
    system = '[build-system]\nrequires = ["tool"]\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    write_sdist(tmp_path / "main/old", "old", "1", {"backend.py": backend, "pyproject.toml": system}, metadata="1.0")
    list_file(tmp_path / "main/old/old-1.tar.gz", BEFORE)
    site.offer("main", "old", "2", AFTER, requires=["six"])
    for name in ("tool", "six"):
        site.offer("main", name, "1", BEFORE)
        site.offer("main", name, "2", AFTER)


def test_only_an_archive_that_cannot_be_built_is_exempt_from_the_date(site, tmp_path):
    offer_archive(site, tmp_path, "raise RuntimeError('Python 2.7 or 3.4+ is required')")
    site.offer("extra", "six", "2", tag=CP311)
    assert solved(site, "old", released_before=DAY) == {"old": "2", "six": "1"}
    assert site.notes == [
        "Packages are as of 2021-12-31, except for old: "
        "old==1 has only a source archive, whose build fails on this host."
    ]


def test_an_archive_that_only_its_old_tools_fail_on_keeps_the_date(site, tmp_path, monkeypatch):
    monkeypatch.delenv("UV_NO_CACHE")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    offer_archive(site, tmp_path, "assert tool.VERSION == '2'")
    assert (solved(site, "old==1", released_before=DAY), site.notes) == ({"old": "1", "six": "1"}, [])


def test_a_long_chain_of_newer_packages_leaves_the_date_for_the_rest(site):
    for link in range(18):
        site.offer("main", f"link{link}", "1", AFTER, requires=[f"link{link + 1}" if link < 17 else "six"])
    site.offer("main", "six", "1", BEFORE)
    site.offer("main", "six", "2", AFTER)
    assert solved(site, "link0", released_before=DAY, date_yields=True)["six"] == "1"


def test_triton_is_locked_though_its_index_has_dated_it_anew(site, index, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://me:s3%2Fcret@{index.address}/simple")
    site.offer("main", "torch", "2.1.0", BEFORE, requires=["triton==2.1.0"])
    site.offer("main", "triton", "2.1.0", AFTER)
    lock = lock_stack(toy_stack(recipe=Recipe(pip=("torch==2.1.0",), released_before=DAY)), **ON_A_BASE)
    assert [file.name for file in lock.pip] == ["pip", "torch", "triton"]


def test_markers_and_requires_python_see_condas_patch_release(site):
    site.offer("main", "tqdm", "4.66.5", requires=['six ; python_full_version >= "3.11.2"'], requires_python=">=3.11.4")
    site.offer("main", "six", "1")
    requirements = ('tqdm==4.66.5; python_full_version >= "3.11.1"', 'old; python_full_version < "3.11.1"')
    lock = lock_additions(bare_lock("3.11.17"), Additions(pip=requirements), progress=site.progress)
    assert [file.name for file in lock.pip] == ["six", "tqdm"]
    assert site.notes == ["Their markers leave out old: the image is Linux with Python 3.11.17."]
    fetch(lock, lock.pip)
    assert all(is_cached(file.sha256) for file in lock.pip)


def test_markers_see_the_patch_release_of_a_base_images_python(index, tmp_path, monkeypatch):
    contents = BaseContents("2.31", {"3.10": "/bin/python"}, {"/bin/python": "3.10.12"})
    monkeypatch.setattr("gpuenv.lock.solve.inspect_base", lambda *args: contents)
    write_wheel(tmp_path / "simple", "toy", "1", requires=['needed ; python_full_version == "3.10.12"'])
    for name in ("needed", "tqdm"):
        write_wheel(tmp_path / "simple", name, "1")
    stack = lock_stack(toy_stack(recipe=Recipe(pip=("toy==1",))), **ON_A_BASE)
    additions, notes, progress = Additions(pip=('tqdm; python_full_version >= "3.10.1"',)), [], Progress()
    progress.note = notes.append
    lock = lock_additions(stack, additions, engine=object())
    assert [file.name for file in lock.pip] == ["needed", "pip", "toy", "tqdm"]
    lock_additions(stack, additions, progress=progress)
    assert "assumed to be 3.10.0" in notes[0]


def test_the_hosts_settings_that_do_not_apply_are_named(index, tmp_path, monkeypatch):
    for name, value in {
        "PIP_CONSTRAINT": "c.txt",
        "PIP_PRE": "yes",
        "PIP_NO_DEPS": "no",
        "UV_RESOLUTION": "lowest",
    }.items():
        monkeypatch.setenv(name, value)
    notes, progress = [], Progress()
    progress.note = notes.append
    lock_stack(toy_stack(), progress=progress, **ON_A_BASE)
    assert "a lock: pip's constraint, pip's pre, uv's UV_RESOLUTION." in notes[0]


def test_a_url_with_the_wrong_hash_is_not_locked(site):
    wheel = site.offer("main", "toy", "1")
    url = f"{site.address}/main/toy/{wheel.name}"
    with pytest.raises(RefusedError, match="its URL says 000"):
        solved(site, f"toy @ {url}#sha256={'0' * 64}")
    right = hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert solved(site, f"toy @ {url}#sha256={right}") == {"toy": "1"}
