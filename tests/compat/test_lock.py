"""The wrappers in `_compat/lock.py`, called by their released paths."""

from types import SimpleNamespace

import pytest
from gpuenv.lock.added_pip import solve_added_pip
from gpuenv.lock.base import find_base
from gpuenv.lock.builders import read_needs, solve_builders
from gpuenv.lock.guards import Guards
from gpuenv.lock.pip import PipTarget
from gpuenv.lock.system import solve_debs

from gpuenv.errors import RefusedError
from gpuenv.lock import Additions, LocalBase, Sources, fetch, lock_stack
from gpuenv.progress import SILENT
from gpuenv.stack import Recipe
from support.index import ON_A_BASE, index  # noqa: F401
from support.sources import write_sdist
from support.toy import toy_stack, write_wheel

OFFLINE = Sources(offline=True)
TARGET = PipTarget("3.10", "2.31")


@pytest.fixture
def lock(index, tmp_path):  # noqa: F811
    write_wheel(tmp_path / "simple", "torch", "2.1.0")
    recipe = Recipe(pip=("torch==2.1.0",))
    return lock_stack(toy_stack(framework="pytorch", package="torch", version="2.1.0", recipe=recipe), **ON_A_BASE)


def test_guards_use_the_built_in_companions(lock):
    assert {"torch===2.1.0", "torchvision==0.16.*"} <= set(Guards(alone=lock).constraints)


def test_an_added_archive_and_its_builders_are_solved_from_the_given_sources(lock, tmp_path):
    for name in ("setuptools", "wheel"):
        write_wheel(tmp_path / "links", name, "70")
    write_sdist(tmp_path / "links", "old", "1", {"setup.py": "setup()"})
    sources = Sources(find_links=(tmp_path / "links",))
    solved = solve_added_pip(lock, Additions(pip=("old",)), None, TARGET, sources, SILENT)
    (archive,) = (file for file in solved if file.added)
    fetch(lock, [archive], sources=sources)
    assert read_needs(archive).requirements == ("setuptools", "wheel")
    assert [file.name for file in solve_builders(archive, lock, TARGET, sources)] == ["setuptools", "wheel"]


def test_find_base_asks_the_given_engine():
    digest = "sha256:" + "1" * 64
    image = SimpleNamespace(
        architecture="amd64", repo_digests=("base@" + digest,), content=SimpleNamespace(digest=digest)
    )
    engine = SimpleNamespace(find_image={"127.0.0.1:1/base": image}.get)
    assert find_base("127.0.0.1:1/base", engine, OFFLINE) == LocalBase(image="127.0.0.1:1/base", digest=digest)


def test_solve_debs_uses_the_given_sources():
    with pytest.raises(RefusedError, match="needs tree from Debian, which cannot be solved offline"):
        solve_debs(None, wishes=[["tree"]], engine=None, sources=OFFLINE)
