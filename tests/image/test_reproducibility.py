"""A small stack with every kind of step, built twice."""

import json
import os
from dataclasses import replace

import pytest

from gpuenv.cli.app import run
from gpuenv.image import build_image, check_reproducible
from gpuenv.image.layers import stack_layers
from gpuenv.lock import Additions, Sources, lock_additions, lock_stack, write_lock
from gpuenv.matrix import builtin
from gpuenv.stack import Recipe
from support.images import output_of, unique_tag
from support.sources import write_sdist
from support.toy import SITE, toy_stack, write_wheel

SYMPY = {
    "sympy/__init__.py": "",
    "sympy/core/tests/test_add.py": "",
    "sympy/core/tests/test_licence.py": "",
    "sympy/core/tests/_helper.py": "",
    "sympy/unordered.py": "def f(x):\n    return x in {None, 'a', 'b', 3}",
    "sympy/template.py": "{% not Python %}",
    "sympy/include/sympy.h": "",
    "triton/lib/libcupti_static.a": "",
    "triton/lib/libcudadevrt.a": "",
}
RANDOM = {
    "setup.py": "import os, setuptools\nprint('#', os.urandom(8).hex(), file=open('dice.py', 'w'))\n"
    "setuptools.setup(name='dice', version='1', py_modules=['dice'])"
}
on_each_engine = pytest.mark.parametrize(
    "each_engine", ["docker", pytest.param("podman", marks=pytest.mark.full)], indirect=True
)


@pytest.fixture(scope="module")
def small(built_toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    write_wheel(folder / "wheels", "sympy", "0.0.1", SYMPY)
    write_wheel(folder / "wheels", "mine", "1", {"numpy/tests/test_mine.py": ""})
    write_sdist(folder / "wheels", "dice", "1", RANDOM)
    (folder / "train.py").write_text("")
    recipe = Recipe(pip=("sympy==0.0.1",), apt=("libgomp1",), links={"libalias.so": "libgomp.so.1"})
    sources, additions = Sources(find_links=(folder / "wheels",)), Additions(pip=("mine==1",), files=("train.py",))
    with built_toy.own_cache():
        stack = lock_stack(toy_stack(recipe=recipe), sources=sources)
        lock = lock_additions(stack, additions, sources=sources)
    return replace(built_toy, lock=lock, sources=sources), folder


@pytest.fixture(scope="module")
def first_build(each_engine, small):
    (toy, folder), tag = small, unique_tag()
    with toy.own_cache():
        build_image(toy.lock, each_engine, tag, project_folder=folder, sources=toy.sources)
    yield tag
    each_engine.remove_image(tag)


@on_each_engine
def test_a_second_build_with_another_umask_has_the_same_layers(each_engine, small, first_build, toy):
    (small_toy, folder), umask = small, os.umask(0o077)
    os.utime(folder / "train.py", (1e9, 1e9))
    try:
        reproduction = check_reproducible(
            small_toy.lock, each_engine, first_build, project_folder=folder, sources=small_toy.sources
        )
    finally:
        os.umask(umask)
    assert (reproduction.same_layers, reproduction.differences) == (True, ())
    assert reproduction.same_id or each_engine.name == "docker"
    assert not [image for image in each_engine.api.images() if "second-build" in str(image["RepoTags"])]


@on_each_engine
def test_only_what_nothing_reads_is_left_out_and_only_from_the_stack(each_engine, first_build):
    listed = output_of(each_engine, first_build, f"cd {SITE}; find sympy triton numpy -type f ! -name '*.pyc'").split()
    gone = {"sympy/core/tests/test_add.py", "triton/lib/libcupti_static.a"}
    assert set(listed) == {*SYMPY, "numpy/tests/test_mine.py"} - gone


@on_each_engine
def test_conda_packages_keep_their_licences(each_engine, first_build):
    assert "PYTHON SOFTWARE FOUNDATION" in output_of(
        each_engine, first_build, "cat /opt/gpuenv/share/licenses/python-*/*"
    )


@on_each_engine
def test_python_takes_the_bytecode_as_it_is(each_engine, first_build):
    script = f"""
    touch /tmp/start; sleep 0.1; python -c 'import email.message, json, pip, sympy'
    find /opt/gpuenv -name '*.pyc' -newer /tmp/start; ls {SITE}/sympy/__pycache__
    """
    assert output_of(each_engine, first_build, script) == "__init__.cpython-310.pyc"


@pytest.mark.full
def test_the_files_that_differ_are_named(engine, small, toy, capsys, monkeypatch):
    (_, folder), tag = small, unique_tag()
    sources = Sources(find_links=(*toy.sources.find_links, folder / "wheels"))
    lock = lock_additions(toy.lock, Additions(pip=("dice==1",)), sources=sources)
    write_lock(lock, folder / "dice.lock")
    monkeypatch.setenv("GPUENV_ENGINE", engine.name)
    options = ["--lock", str(folder / "dice.lock"), "--find-links", str(folder / "wheels"), "--tag", tag]
    try:
        status = run(["build", *options, "--check-reproducible", "--json"])
    finally:
        engine.remove_image(tag)
    answer = json.loads(capsys.readouterr().out)
    assert (status, answer["reproduction"]["same_layers"]) == (1, False)
    how_by_path = {
        difference["path"].removeprefix(SITE): difference["how"] for difference in answer["reproduction"]["differences"]
    }
    compiled = "/__pycache__/dice.cpython-310.pyc"
    assert how_by_path == dict.fromkeys(["/dice.py", compiled, "/dice-1.dist-info/RECORD"], "other content")
    assert "differ in 3 files" in answer["error"]["message"]


def test_large_wheels_are_spread_over_layers(small):
    lock = small[0].lock.stack_alone()
    sizes = {"nvidia-a": 600, "nvidia-b": 400, "nvidia-c": 300, "numpy": 20, "torch": 550, "triton": 290}
    wheels = [lock.pip[0].model_copy(update={"name": name, "size": size * 10**6}) for name, size in sizes.items()]
    layers = stack_layers(lock.model_copy(update={"pip": wheels}), builtin().build_tools).wheels
    names = [[file.name for file in layer.files] for layer in layers]
    assert names == [["nvidia-a", "nvidia-b"], ["nvidia-c"], ["numpy", "torch"], ["triton"]]
