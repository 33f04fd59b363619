"""Git requirements and local packages, read from real repositories with none of their code run on the host."""

import shutil
import subprocess
from datetime import date

import pytest

from gpuenv.engine import NoEngineError
from gpuenv.errors import InputError, RefusedError
from gpuenv.lock import Additions, LocalBase, Lock
from gpuenv.lock.context import Context
from gpuenv.lock.model import EditablePackage, LocalPackage
from gpuenv.lock.python.backend_metadata import BackendReader
from gpuenv.lock.python.git_refs import GitUrl
from gpuenv.lock.python.source_packages import read_source_packages
from gpuenv.lock.python.source_trees import local_tree, needed_to_import
from gpuenv.progress import Progress
from gpuenv.resolver import Request, resolve
from support.sources import commit
from support.toy import toy_stack

DIGEST = f"sha256:{'0' * 64}"
SETUP = "from setuptools import setup\nsetup(name='Real_Name', version='1.0', install_requires=['six'], {})"
COMPUTED = """import subprocess, setuptools
needs = subprocess.check_output(['echo', 'six>1'], text=True).split()
setuptools.setup(name='computed', version='2', install_requires=needs, extras_require={'x': ['idna']})"""


class Notes(Progress):
    text = ""

    def note(self, message):
        self.text += message


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path, monkeypatch):
    if "engine" not in request.fixturenames:
        monkeypatch.setenv("GPUENV_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def commit_on(repo, monkeypatch):
    def make(day, files=None):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T23:30:00Z")
        return commit(repo, files or {"setup.py": SETUP.format(""), f"{day}.txt": ""})

    return make


def git(repo, *arguments):
    subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments], cwd=repo, check=True)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def read(folder, earlier=None, engine=None, **fields):
    notes = Notes()
    packages = read_source_packages(
        folder, BackendReader(Additions(**fields), earlier, Context.of(engine=engine, progress=notes))
    )
    return packages, notes.text


def commit_of(repo, ref="", **fields):
    (package,), notes = read(repo, pip=[f"guess @ git+{repo.as_uri()}{ref}"], **fields)
    return package.file.url.rpartition("@")[2], notes


def test_a_package_gets_its_own_name_and_needs_through_the_users_git_settings(repo, monkeypatch):
    extras = """extras_require={'Big_One': ['idna; os_name == "posix" or os_name == "nt"']}"""
    head = commit(repo, {"in side/setup.py": SETUP.format(extras)})
    settings = {"COUNT": "1", "KEY_0": f"url.{repo.as_uri()}.insteadOf", "VALUE_0": "https://git.invalid/a"}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    pip = ["guess[big-one] @ git+https://git.invalid/a#subdirectory=in%20side"]
    (package,), _ = read(repo, pip=pip, editable=["guess"])
    assert (package.asked_as, package.name, package.extras) == ("guess", "real-name", ("big-one",))
    assert package.requires == ("six", 'idna; (os_name == "posix" or os_name == "nt") and extra == "big-one"')
    assert package.file.url == f"git+https://git.invalid/a@{head}#subdirectory=in%20side"
    assert package.editable == EditablePackage(name="real-name", version="1.0", checkout="guess")


def test_a_branch_is_taken_as_it_was_and_a_tag_or_commit_as_it_is(repo, commit_on):
    first = commit_on("2020-01-01")
    git(repo, "switch", "-qc", "side")
    commit_on("2020-02-01")
    git(repo, "switch", "-q", "main")
    second, last = commit_on("2020-01-15"), commit_on("2021-01-01")
    git(repo, "tag", "-am", "Release", "v1")
    git(repo, "merge", "-q", "--no-edit", "side")
    as_of = date(2020, 6, 1)
    assert commit_of(repo, as_of=as_of) == commit_of(repo, "@main", as_of=date(2020, 1, 15)) == (second, "")
    assert {commit_of(repo, f"@{ref}", as_of=as_of)[0] for ref in ("v1", last, last[:8])} == {last}
    oldest, notes = commit_of(repo, "@master", as_of=date(2019, 1, 1))
    assert (oldest, "its oldest" in notes, "no branch named master" in notes) == (first, True, True)
    with pytest.raises(InputError, match="no branch or tag named gone"):
        commit_of(repo, "@gone")


def test_an_earlier_lock_keeps_its_commit_without_the_repository(repo, commit_on):
    commit_on("2020-01-01")
    pip = [f"guess @ git+{repo.as_uri()}"]
    (package,), _ = read(repo, pip=pip)
    base = LocalBase(image="base", digest=DIGEST)
    earlier = Lock(stack=toy_stack(), base=base, additions=Additions(pip=pip), pip=[package.file])
    newer = commit_on("2021-01-01")
    assert commit_of(repo, earlier=earlier, as_of=date(2022, 1, 1))[0] == newer
    shutil.rmtree(repo)
    assert read(repo, earlier, pip=pip)[0] == (package,)


def test_an_override_decides_which_repository_is_read(repo, commit_on):
    commit_on("2020-01-01")
    pip = [f"{name} @ git+{repo.as_uri()}/absent" for name in "ab"] + ["c @ git+file:///absent ; os_name == 'nt'"]
    packages, _ = read(repo, pip=pip, overrides={"a": "drop", "b": f"b @ git+{repo.as_uri()}"})
    assert [package.asked_as for package in packages] == ["b"]


def test_a_version_that_only_git_knows_is_the_nearest_tags(repo, commit_on):
    commit_on("2020-01-01", {"setup.py": "import setuptools\nsetuptools.setup(name='tagged', use_scm_version=True)"})
    fields = {"pip": [f"tagged @ git+{repo.as_uri()}"]}
    assert read(repo, **fields)[0][0].version == "0.0.0"
    git(repo, "tag", "release-1.2")
    commit_on("2020-01-02", {"a": ""})
    git(repo, "tag", "paper")
    for asked in (fields, {"local": [LocalPackage(path=".")]}):
        (package,), notes = read(repo, **asked)
        assert (package.version, "nearest Git tag" in notes) == ("1.2", True)


def test_with_no_engine_computed_needs_are_left_to_uv_or_refused(repo):
    commit(repo, {"setup.py": COMPUTED})
    assert read(repo, pip=[f"computed @ git+{repo.as_uri()}"])[0] == ()
    with pytest.raises(NoEngineError, match="takes a container"):
        read(repo, local=[LocalPackage(path=".", metadata_digest=DIGEST)])


@pytest.mark.parametrize(("arguments", "compiled"), [("", False), ("ext_modules=[Extension('a', ['a.c'])]", True)])
def test_a_local_package_needs_a_compiler_only_for_an_extension(tmp_path, arguments, compiled):
    write(tmp_path / "lib", {"setup.py": SETUP.format(arguments), "a.c": ""})
    (package,), _ = read(tmp_path, local=[LocalPackage(path="lib")])
    assert (package.requires, package.editable.path, package.editable.compiled) == ((), "lib", compiled)


@pytest.mark.parametrize("path", ["../lib", "link"])
def test_a_local_package_outside_the_project_is_refused(tmp_path, path):
    write(tmp_path, {"lib/setup.py": SETUP.format(""), "project/a": ""})
    (tmp_path / "project/link").symlink_to("../lib")
    with pytest.raises(InputError, match="outside"):
        read(tmp_path / "project", local=[LocalPackage(path=path)])


def test_an_image_gets_code_and_package_data_but_no_data_set_or_secret(tmp_path):
    kept = ["setup.py", "README.md", "configs/a.yaml", "pkg/__init__.py", "pkg/assets/mel.npz", "loose/secret.py"]
    left_out = [".env", ".git/config", "pkg/a.pem", "pkg/credentials.json", "pkg/a.ckpt", "data/a.jpg", "a.ipynb"]
    left_out += ["venv/pyvenv.cfg", "venv/a.py", "build/lib/a.py", "a.egg-info/PKG-INFO", "src/clip/a.py"]
    left_out += [f"labels/{number}.txt" for number in range(501)]
    write(tmp_path / "project", dict.fromkeys([*kept, *left_out], "") | {"pkg/big.npy": "x" * 5_000_001})
    write(tmp_path, {"outside.py": ""})
    for link, target in {"out.py": "../outside.py", "env.py": ".env", "loop": ".", "self": "self"}.items():
        (tmp_path / "project" / link).symlink_to(target)
    assert list(needed_to_import(local_tree(tmp_path / "project", ".", ["src/clip"]), ".")) == sorted(kept)


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("git+ssh://git@host/a/b.git", ("ssh://git@host/a/b.git", None, "")),
        ("git+ssh://git@host/a@feature/x#egg=a&subdirectory=c/", ("ssh://git@host/a", "feature/x", "c")),
    ],
)
def test_a_user_name_is_no_ref(url, parts):
    assert GitUrl.parse(url) == GitUrl(*parts)


@pytest.mark.full
def test_computed_needs_are_read_in_a_container(engine, tmp_path):
    trace, local = tmp_path / "ran-on-the-host", [LocalPackage(path=".", metadata_digest=DIGEST)]
    write(tmp_path, {"setup.py": f"import os; os.makedirs({str(trace)!r}, exist_ok=True)\n{COMPUTED}"})
    (package,), _ = read(tmp_path, engine=engine, local=local)
    assert (package.name, package.version, trace.exists()) == ("computed", "2", False)
    assert package.requires == ("six>1", 'idna; extra == "x"')

    write(tmp_path, {"setup.py": f"import torch\n{COMPUTED}"})
    with pytest.raises(RefusedError, match="imports torch merely"):
        read(tmp_path, engine=engine, local=local)


@pytest.mark.full
def test_a_setup_py_that_needs_the_framework_runs_beside_it_and_finds_a_gpu(engine, tmp_path):
    needs = "[f'torch=={torch.__version__}', 'six' if torch.cuda.is_available() else 'idna']"
    script = f"""import setuptools, torch, torch.utils.cpp_extension as extension
extension.CUDAExtension('ops', ['ops.cu'])
setuptools.setup(name='needy', version='1', install_requires={needs})"""
    write(tmp_path, {"setup.py": script})
    stack = resolve(Request(framework="pytorch==2.11.0", gpus=("h100",)))
    additions = Additions(local=[LocalPackage(path=".", metadata_digest=DIGEST)])
    (package,) = read_source_packages(
        tmp_path, BackendReader(additions, None, Context.of(engine=engine), lambda _: stack)
    )
    assert package.requires == ("torch==2.11.0", "six")
