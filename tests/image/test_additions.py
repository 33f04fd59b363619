"""One project on the toy stack, with every kind of addition."""

import os

import pytest

from gpuenv.audit import inspect_image
from gpuenv.audit.checks.lock import check_packages
from gpuenv.errors import InputError
from gpuenv.image import build_image
from gpuenv.image.project_files import collect_project_files
from gpuenv.lock import Additions, LocalBase, Sources, lock_additions
from gpuenv.lock.context import Context
from gpuenv.lock.deb.solve import solve_debs
from gpuenv.system.tar import write_tar
from support.images import output_of, unique_tag
from support.sources import commit, write_sdist
from support.toy import SITE, write_wheel

ODD_TEXT = '"$HOME" \\ `id` é \' # ${X:-y}'
# It declares one of what it imports, and takes the other from the image.
GENERATING_SDIST = {
    "pyproject.toml": '[build-system]\nrequires = ["setuptools", "answer"]\nbuild-backend = "setuptools.build_meta"',
    "setup.py": "import answer, numpy, setuptools\nprint('print(%s)' % answer.VERSION, file=open('made.py', 'w'))\n"
    "setuptools.setup(name='made', version='1', py_modules=['made'])",
}
C_EXTENSION_SDIST = {
    "setup.py": "from setuptools import Extension, setup\n"
    "setup(name='fast', version='1', ext_modules=[Extension('fast', ['fast.c'])])",
    "fast.c": "#include <Python.h>\nint answer(void) { return 42; }",
}
FROM_GIT = {
    "inside/pyproject.toml": '[project]\nname = "mine"\nversion = "1"\ndescription = ""\n'
    '[build-system]\nrequires = ["flit-core"]\nbuild-backend = "flit_core.buildapi"',
    "inside/mine.py": "print('from git')",
}


@pytest.fixture(scope="module")
def project(built_toy, engine, tmp_path_factory):
    folder, tag = tmp_path_factory.mktemp("a project"), unique_tag()
    write_wheel(folder / "wheels", "answer", "42")
    write_wheel(folder / "wheels", "idna", "2.99")
    write_sdist(folder / "wheels", "made", "1", GENERATING_SDIST)
    commit(folder / "repo", FROM_GIT)
    (folder / "my code").mkdir()
    (folder / "my code/run").write_text("#!/bin/sh\necho first")
    additions = Additions(
        pip=("made==1", "idna==2.99", f"mine @ git+{(folder / 'repo').as_uri()}#subdirectory=inside"),
        apt=("tree",),
        env={"ODD": ODD_TEXT, "PATH": "/app/my code"},
        files=("my code",),
    )
    sources = Sources(find_links=(*built_toy.sources.find_links, folder / "wheels"))
    with built_toy.own_cache():
        lock = lock_additions(built_toy.lock, additions, sources=sources)
        build_image(lock, engine, tag, project_folder=folder, sources=sources)
    yield tag, lock, folder
    engine.remove_image(tag)


def test_all_that_was_added_works_and_nothing_that_built_it_stays(engine, project):
    script = f"""
    python -c 'import made, idna; print(idna.VERSION); import mine'
    run; tree --version | cut -c1-4; pwd
    ls {SITE} | grep -i -e answer -e flit || echo no builders
    """
    printed = output_of(engine, project[0], script).splitlines()
    assert printed == ["42", "2.99", "from git", "first", "tree", "/app", "no builders"]
    assert engine.image(project[0]).env["ODD"] == ODD_TEXT


@pytest.mark.full
def test_c_is_compiled_in_a_stage_that_leaves_no_compiler(engine, toy, tmp_path):
    write_sdist(tmp_path, "fast", "1", C_EXTENSION_SDIST)
    sources, tag = Sources(find_links=(*toy.sources.find_links, tmp_path)), unique_tag()
    build_image(lock_additions(toy.lock, Additions(pip=("fast==1",)), sources=sources), engine, tag, sources=sources)
    call = f"import ctypes, glob; print(ctypes.CDLL(glob.glob('{SITE}/fast.*.so')[0]).answer())"
    try:
        assert output_of(engine, tag, f'python -c "{call}"; command -v gcc || echo none').split() == ["42", "none"]
    finally:
        engine.remove_image(tag)


def test_it_shares_the_stacks_layers_and_adds_only_what_is_new(engine, project, toy):
    extended, stack = (engine.api.inspect_image(name) for name in (project[0], toy.image))
    below = stack["RootFS"]["Layers"][:-1]
    assert extended["RootFS"]["Layers"][: len(below)] == below
    assert extended["Size"] - stack["Size"] < 2_000_000


def test_the_audit_finds_what_the_lock_names(engine, project, toy):
    assert list(check_packages(inspect_image(engine, project[0]))) == []


def test_an_edited_file_reaches_the_image_with_the_same_lock(engine, project, toy):
    (_, lock, folder), tag = project, unique_tag()
    engine.api.tag(project[0], *tag.rsplit(":", 1))
    (folder / "my code/run").write_text("#!/bin/sh\necho again")
    try:
        build_image(lock, engine, tag, project_folder=folder)
        assert output_of(engine, tag, "run") == "again"
    finally:
        engine.remove_image(tag)


def test_without_apt_on_the_host_the_bases_own_gives_the_same_answer(engine, project, toy, monkeypatch):
    monkeypatch.setattr("gpuenv.lock.deb.solve.has_apt", lambda: False)
    base = LocalBase(image=toy.image, digest=engine.image(toy.image).content.digest)
    ((package,),) = solve_debs(base, [["tree"]], Context.of(engine=engine))
    assert [package.sha256] == [file.sha256 for file in project[1].apt if file.added]


def test_copied_files_leave_out_secrets_and_do_not_depend_on_times_or_modes(tmp_path):
    folder = tmp_path / "project"
    for name in ("a.py", "src/b.py", ".env", ".git/config", "gpuenv.key", "venv/pyvenv.cfg", "src/__pycache__/b.pyc"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    assert sorted(entry.name for entry in collect_project_files(folder, ["."])) == ["a.py", "src/b.py"]
    write_tar(collect_project_files(folder, ["."]), tmp_path / "one.tar")
    os.utime(folder / "a.py", (1, 1))
    (folder / "a.py").chmod(0o600)
    write_tar(collect_project_files(folder, ["src", "a.py"]), tmp_path / "two.tar")
    assert (tmp_path / "one.tar").read_bytes() == (tmp_path / "two.tar").read_bytes()

    (folder / "link").symlink_to(tmp_path / "one.tar")
    for outside in ("../one.tar", str(tmp_path / "one.tar"), "link"):
        with pytest.raises(InputError, match="outside"):
            collect_project_files(folder, [outside])
