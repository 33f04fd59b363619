"""One project on the toy stack, with each layout and backend of editable package."""

import pytest

from gpuenv import use
from gpuenv.audit import inspect_image
from gpuenv.audit.checks.lock import check_packages
from gpuenv.image import build_image, render
from gpuenv.lock import Additions, lock_additions, write_lock
from gpuenv.lock.model import EditablePackage, LocalPackage
from gpuenv.use.export import export_devcontainer
from support.images import output_of, unique_tag
from support.sources import commit

pytestmark = pytest.mark.full


def setup_py(name, arguments):
    return f"from setuptools import *\nsetup(name={name!r}, version='1', {arguments})"


def pyproject(name, requires, backend):
    project = f'[project]\nname = "{name}"\nversion = "1"\ndescription = ""\n'
    return f'{project}[build-system]\nrequires = ["{requires}"]\nbuild-backend = "{backend}"\n'


MODULES = {
    "loose.inner.code": "loose/inner/code.py",
    "hatched": "my libs/hatch/src/hatched/__init__.py",
    "poem": "poetry/poem/__init__.py",
    "flitted": "flit/flitted.py",
    "renamed": "renaming/lib/__init__.py",
    "taming.code": "src/guess/inside/taming/code.py",
}
FILES = {
    "setup.py": setup_py("top", "entry_points={'console_scripts': ['top=loose.cli:main']}, packages=[]"),
    "loose/cli.py": "from loose.inner import code\ndef main(): print(code.WORD)",
    "my libs/hatch/pyproject.toml": pyproject("hatched", "hatchling", "hatchling.build"),
    "poetry/pyproject.toml": pyproject("poem", "poetry-core", "poetry.core.masonry.api"),
    "flit/pyproject.toml": pyproject("flitted", "flit-core", "flit_core.buildapi"),
    "renaming/setup.py": setup_py("renamed", "packages=['renamed'], package_dir={'renamed': 'lib'}"),
    ".env": "TOKEN=1",
    "data/image.jpg": "",
}
COMPUTED_VERSION = """import subprocess, setuptools
setuptools.setup(name='plain', version=subprocess.check_output(['echo', '7'], text=True), py_modules=['plain'])"""
EXTENSION = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_c"};
PyMODINIT_FUNC PyInit__c(void) { return PyModule_Create(&module); }"""
PRINT_WORDS = "cd /; top; " + "; ".join(f"python -c 'import {name} as m; print(m.WORD)'" for name in MODULES)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def run_in(folder, engine, tag, script, capfd, monkeypatch):
    monkeypatch.chdir(folder)
    capfd.readouterr()
    assert use.run(engine, tag, ["sh", "-ec", script], cpu=True) == 0
    return capfd.readouterr().out.split()


@pytest.fixture(scope="module")
def project(built_toy, engine, tmp_path_factory):
    folder, served, tag = tmp_path_factory.mktemp("a project"), tmp_path_factory.mktemp("served"), unique_tag()
    write(folder, FILES | {path: "WORD = 'built'" for path in MODULES.values() if not path.startswith("src/")})
    taming = {"inside/setup.py": setup_py("taming-it", "packages=find_packages()")}
    commit(served / "taming", taming | {"inside/taming/code.py": "WORD = 'built'"})
    commit(served / "plain", {"setup.py": COMPUTED_VERSION, "plain.py": ""})
    additions = Additions(
        pip=(f"guess @ git+{served.as_uri()}/taming#subdirectory=inside", f"plain @ git+{served.as_uri()}/plain"),
        editable=("guess",),
        local=[LocalPackage(path=path) for path in (".", "my libs/hatch", "poetry", "flit", "renaming")],
    )
    with built_toy.own_cache():
        lock = lock_additions(built_toy.lock, additions, project_folder=folder, sources=built_toy.sources)
        build_image(lock, engine, tag, project_folder=folder, sources=built_toy.sources)
    write_lock(lock, folder / "gpuenv.lock")
    yield tag, lock, folder
    engine.remove_image(tag)


def test_the_image_works_alone_and_holds_no_secret_or_data(engine, project):
    assert output_of(engine, project[0], PRINT_WORDS).split() == ["built"] * 7
    assert not {".env", "data"} & set(output_of(engine, project[0], "ls -A /opt/gpuenv/project").split())


def test_the_audit_accepts_the_packages_and_misses_an_absent_one(engine, project, toy):
    inventory = inspect_image(engine, project[0])
    assert list(check_packages(inventory)) == []
    lock = inventory.lock.model_copy(update={"editable": (EditablePackage(name="gone", version="1", path="."),)})
    assert "gone 1 is missing" in next(check_packages(inventory.model_copy(update={"lock": lock}))).message


def test_the_same_sources_give_the_same_layers(engine, project, toy, tmp_path):
    (_, lock, folder), tags = project, [unique_tag(), unique_tag()]
    lock = lock.model_copy(update={"editable": tuple(each for each in lock.editable if each.path in (None, "."))})
    render(lock, tmp_path / "context", project_folder=folder, sources=toy.sources)
    dockerfile = tmp_path / "context/Dockerfile"
    try:
        first = engine.build(tmp_path / "context", tags[0])
        dockerfile.write_text(dockerfile.read_text().replace("/mnt/wheels/make", "/mnt/wheels/./make"))
        dockerfile.write_text(dockerfile.read_text().replace("--reinstall --no-index", "--no-index --reinstall"))
        assert engine.build(tmp_path / "context", tags[1]).content == first.content
    finally:
        for tag in tags:
            engine.remove_image(tag)


def test_an_edit_takes_effect_only_in_the_images_project(engine, project, toy, tmp_path, capfd, monkeypatch):
    tag, _, folder = project
    assert run_in(folder, engine, tag, PRINT_WORDS, capfd, monkeypatch) == ["built"] * 7
    assert (folder / MODULES["taming.code"]).read_text() == "WORD = 'built'"
    edited = dict.fromkeys(MODULES.values(), "WORD = 'edited'")
    write(folder, edited)
    assert run_in(folder, engine, tag, PRINT_WORDS, capfd, monkeypatch) == ["edited"] * 7
    export_devcontainer(engine, tag, tmp_path / "devcontainer.json")
    assert "GPUENV_PROJECT" in (tmp_path / "devcontainer.json").read_text()

    write(tmp_path, FILES | edited | {"setup.py": setup_py("another", "")})
    assert run_in(tmp_path, engine, tag, PRINT_WORDS, capfd, monkeypatch) == ["built"] * 7


def test_an_extension_imports_beside_edited_code_and_an_edit_keeps_the_lower_layers(
    engine, toy, tmp_path, capfd, monkeypatch
):
    folder, tags = tmp_path / "project", [unique_tag(), unique_tag()]
    arguments = "packages=['fast'], package_dir={'': 'src'}, ext_modules=[Extension('fast._c', ['c.c'])]"
    write(
        folder, {"setup.py": setup_py("fast", arguments), "c.c": EXTENSION, "src/fast/__init__.py": "from . import _c"}
    )
    additions, sources = Additions(local=[LocalPackage(path=".")]), toy.sources
    lock = lock_additions(toy.lock, additions, project_folder=folder, sources=sources)
    script = "cd /; python -c 'import fast'; command -v gcc || echo no-compiler"
    try:
        build_image(lock, engine, tags[0], project_folder=folder, sources=sources)
        write(folder, {"src/fast/__init__.py": "from . import _c; print('edited')"})
        assert run_in(folder, engine, tags[0], script, capfd, monkeypatch) == ["edited", "no-compiler"]
        engine.api.tag(tags[0], *tags[1].rsplit(":", 1))
        build_image(lock, engine, tags[1], project_folder=folder, sources=sources)
        assert output_of(engine, tags[1], script).split() == ["edited", "no-compiler"]
        before, after = (engine.api.inspect_image(tag)["RootFS"]["Layers"] for tag in tags)
        assert sum(old != new for old, new in zip(before, after, strict=True)) <= 2
    finally:
        for tag in tags:
            engine.remove_image(tag)


def test_another_commit_of_an_editable_package_is_built_again(engine, toy, tmp_path):
    tag, served = unique_tag(), tmp_path / "moving"
    (folder := tmp_path / "project").mkdir()
    try:
        for script in ("first", "second"):
            arguments = f"py_modules=['moving'], entry_points={{'console_scripts': ['{script}=moving:main']}}"
            revision = commit(served, {"setup.py": setup_py("moving", arguments), "moving.py": "def main(): print(1)"})
            additions = Additions(pip=(f"moving @ git+{served.as_uri()}@{revision}",), editable=("moving",))
            lock = lock_additions(toy.lock, additions, project_folder=folder, sources=toy.sources)
            build_image(lock, engine, tag, project_folder=folder, sources=toy.sources)
            assert output_of(engine, tag, script).strip() == "1"
            engine.remove_image(tag)
    finally:
        engine.remove_image(tag)
