"""Debian and conda packages in a lock, solved by the real apt and rattler on small repositories."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

from gpuenv.cache.contents import prune
from gpuenv.errors import GpuenvError, HostError, RefusedError
from gpuenv.lock import Additions, LocalBase, Lock, LockedFile, Sources, fetch, lock_additions, upgrade_apt
from gpuenv.lock.base_image import BaseContents, NoDpkgError
from gpuenv.lock.context import Context
from gpuenv.lock.deb.apt import SOURCES, STATUS, AptSetup
from gpuenv.lock.deb.solve import DebSolver
from gpuenv.lock.model import FORMAT, EditablePackage
from gpuenv.matrix import builtin
from gpuenv.progress import Progress
from support.files_server import serving
from support.needs import program
from support.toy import toy_stack

OFFLINE = Sources(offline=True)
ASKED = {"pip": ("opencv-python",)}
OPENCV = {"libgl1", "libglib2.0-0", "libsm6", "libxext6"}


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def wheel(name, version, added):
    return LockedFile(index="pip", name=name, version=version, file=f"{name}.whl", sha256=sha256(name), added=added)


BARE = Lock(
    format=3,
    stack=toy_stack(),
    base=LocalBase(image="base", digest="sha256:" + "0" * 64),
    pip=[wheel("torch", "2.5.1", False)],
)
# A lock from before needs were added. Any change of its settings locks them, with no Python solve.
EARLIER = BARE.model_copy(
    update={"pip": (*BARE.pip, wheel("opencv-python", "4.10.0.84", True)), "additions": Additions(**ASKED)}
)


class Notes(Progress):
    text = ""

    def note(self, text):
        self.text += text


class Mirror:
    """The one package source of the base."""

    def __init__(self, server):
        self.server, self.status = server, ""

    def offer(self, names, version="1"):
        fields = "Architecture: amd64\nSize: 1\n"
        entries = (
            f"Package: {name}\nVersion: {version}\n{fields}Filename: {name}_{version}.deb\n"
            f"SHA256: {sha256(name + version)}\nProvides: {name.removesuffix('t64')}\n\n"
            for name in names
        )
        (self.server.folder / "Packages").write_text("".join(entries))

    def setup(self, *_):
        line = f"deb [trusted=yes] http://{self.server.address}/ ./\n"
        return AptSetup({SOURCES: line.encode(), STATUS: self.status.encode()})


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    program("apt-get")
    with serving(tmp_path) as server:
        mirror = Mirror(server)
        mirror.offer([*OPENCV, "tree", "g++", "make"])
        for module in ("deb.solve", "fetch_files"):
            monkeypatch.setattr(f"gpuenv.lock.{module}.apt_setup_of", mirror.setup)
        yield mirror


def relock(lock=EARLIER, *, compiler=False, sources=None, **settings):
    notes, additions = Notes(), Additions(**ASKED, compiler=compiler, **settings)
    return lock_additions(lock, additions, sources=sources, progress=notes), notes.text


def debs(lock):
    return {file.name for file in lock.apt}


def test_needs_enter_a_lock_only_when_it_is_made_again_and_then_keep_their_pins(mirror, tmp_path):
    (tmp_path / "train.py").write_text("torch.compile(model)")
    assert lock_additions(EARLIER, Additions(**ASKED), code_folder=tmp_path) == EARLIER
    lock, notes = relock()
    assert debs(lock) == {need.package for need in lock.needs} == OPENCV
    assert (lock.format, notes.count("(loaded by opencv-python)")) == (FORMAT, 1)
    mirror.offer(OPENCV, "2")
    prune(0)
    again, notes = relock(lock, compiler=None)
    assert (again.apt, again.needs, notes) == (lock.apt, lock.needs, "")


def test_a_need_that_is_dropped_installed_renamed_or_absent(mirror):
    mirror.offer(["libglib2.0-0t64", "libgl1", "tree"])
    mirror.status = "Package: libxext6\nStatus: install ok installed\nVersion: 1\nArchitecture: amd64\n"
    overrides = {"libgl1": "drop"}
    earlier = EARLIER.model_copy(update={"additions": Additions(**ASKED, overrides=overrides)})
    lock, notes = relock(earlier, overrides=overrides, apt=("tree",))
    assert (debs(lock), [need.package for need in lock.needs]) == ({"libglib2.0-0t64", "tree"}, ["libglib2.0-0"])
    assert "Could not add libsm6 (loaded by opencv-python). The base's distribution lacks" in notes
    with pytest.raises(RefusedError, match="no-such"):
        relock(apt=("no-such",))


def test_offline_a_lock_keeps_what_it_has_and_says_what_it_lacks(mirror):
    lock, notes = relock(sources=OFFLINE)
    assert (lock.apt, lock.needs, "Could not add libglib2.0-0, libsm6" in notes) == ((), (), True)
    online, _ = relock()
    lock, notes = relock(online, compiler=True, sources=OFFLINE)
    assert (lock.apt, lock.needs) == (online.apt, online.needs)
    assert "Could not add g++, make (the compiler setting is on)" in notes


def test_a_base_without_apt_is_locked_with_a_note(monkeypatch):
    def refuse(*_):
        raise NoDpkgError("base does not use dpkg.", "")

    monkeypatch.setattr("gpuenv.lock.deb.solve.apt_setup_of", refuse)
    lock, notes = relock()
    assert (lock.apt, "does not use dpkg" in notes) == ((), True)


def test_a_compiler_is_added_for_the_projects_code_unless_the_base_has_one(mirror, tmp_path, monkeypatch):
    (tmp_path / "train.py").write_text("torch.compile(model)")
    notes, options = Notes(), {"keep_pins": False, "code_folder": tmp_path}
    assert debs(lock_additions(BARE, Additions(), progress=notes, **options)) == {"g++", "make"}
    assert "g++, make (train.py uses torch.compile)" in notes.text
    assert lock_additions(BARE, Additions(), keep_pins=False).apt == ()

    contents, notes = BaseContents("2.35", {}, programs=frozenset(["gcc", "g++"])), Notes()
    monkeypatch.setattr("gpuenv.lock.system_packages.in_base.inspect_base", lambda *_: contents)
    lock = lock_additions(BARE, Additions(), sources=OFFLINE, engine=object(), progress=notes, **options)
    assert (lock.apt, notes.text) == ((), "")


def test_what_builds_a_local_extension_stays_out_of_the_image(mirror):
    package = EditablePackage(name="fast", version="1", path=".", compiled=True)
    lock, _ = relock(EARLIER.model_copy(update={"editable": (package,)}))
    assert (debs(lock), [file.name for file in lock.build_apt]) == (OPENCV, ["g++", "make"])


def test_devel_on_an_old_cuda_keeps_the_compilers_and_says_that_there_is_no_nvcc(mirror):
    notes = Notes()
    lock = lock_additions(BARE, Additions(devel=True), progress=notes)
    assert (debs(lock), lock.nvcc, lock.format) == ({"g++", "make"}, (), 3)
    assert "no nvcc for CUDA 11.2" in notes.text
    assert lock_additions(lock, Additions()).apt == ()


def test_a_vanished_file_names_the_upgrade_which_changes_only_debians_pins(mirror):
    lock, _ = relock(apt=("tree",))
    compiler = lock.apt[0].model_copy(update={"name": "g++", "sha256": sha256("g++1"), "added": False})
    lock = lock.model_copy(update={"build_apt": (compiler,)})
    with pytest.raises(HostError, match=r"No mirror serves tree_1\.deb") as raised:
        fetch(lock, lock.apt[-1:])
    assert "`gpuenv lock --upgrade-apt`" in raised.value.hint
    mirror.offer([*OPENCV, "tree", "g++"], "2")
    upgraded = upgrade_apt(lock)
    assert [(file.name, file.version, file.added) for file in (*upgraded.apt, *upgraded.build_apt)] == [
        (file.name, "2", file.added) for file in (*lock.apt, compiler)
    ]
    assert upgraded.model_copy(update={"apt": lock.apt, "build_apt": lock.build_apt}) == lock


def test_apts_lists_are_downloaded_once_and_again_if_damaged_and_are_pruned(mirror, cache):
    def solve(_=None):
        return DebSolver(BARE.base, Context.of()).solve([["tree"]])

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(solve, range(2))
    assert first == second
    assert [path for path, _ in mirror.server.requests].count("./Packages") == 1
    (packages,) = cache.glob("apt/*/lists/*Packages")
    packages.write_text(packages.read_text().replace(sha256("tree1"), sha256("damaged")))
    assert solve() == first
    prune(0)
    assert [path for path in (cache / "apt").rglob("*") if path.is_file()] == []


@pytest.fixture
def channel(tmp_path, monkeypatch):
    builds = [
        ("tool", "1", 2020, []),
        ("tool", "2", 2024, []),
        ("gpu-tool", "1", 2020, ["cudnn"]),
        ("cudnn", "8", 2020, []),
    ]
    records = {
        f"{name}-{version}-0.tar.bz2": {"name": name, "version": version, "build": "0", "build_number": 0}
        | {"depends": depends, "sha256": sha256(name + version)}
        | {"timestamp": int(datetime(year, 6, 1, tzinfo=UTC).timestamp() * 1000)}
        for name, version, year, depends in builds
    }
    for subdir, packages in {"linux-64": records, "noarch": {}}.items():
        (tmp_path / subdir).mkdir()
        (tmp_path / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": packages}))
    monkeypatch.setenv("GPUENV_CONDA_CHANNEL", tmp_path.as_uri())


def with_conda(*specs, as_of=None):
    notes, dated = Notes(), BARE.model_copy(update={"additions": Additions(as_of=as_of)})
    return lock_additions(dated, Additions(conda=specs, as_of=as_of), progress=notes), notes.text


def test_conda_packages_are_of_their_date_bring_their_installer_and_keep_their_pins(channel):
    lock, notes = with_conda("tool", as_of=date(2020, 6, 1))
    assert ([file.version for file in lock.added_conda], notes, lock.format) == (["1"], "", FORMAT)
    assert [file.name for file in lock.files() if file.index == "conda-forge"] == ["tool", "micromamba"]
    changed = lock_additions(lock, lock.additions.model_copy(update={"compiler": False}), sources=OFFLINE)
    assert (changed.added_conda, changed.tools) == (lock.added_conda, lock.tools)
    removed = lock_additions(lock, lock.additions.model_copy(update={"conda": ()}))
    assert (removed.added_conda, removed.tools) == ((), ())


def test_where_conda_has_nothing_that_old_the_newest_is_taken(channel):
    lock, notes = with_conda("tool", as_of=date(2019, 1, 1))
    assert ([file.version for file in lock.added_conda], "as of 2019-01-01" in notes) == (["2"], True)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("cudatoolkit=11.3", "second copy"),
        ("python>=3", "second Python"),
        ("pytorch", "second framework"),
        ("cuda-compat", "driver"),
        ("gpu-tool", "would bring cudnn"),
        ("tool>=>=1,,", "malformed"),
    ],
)
def test_what_the_conda_key_refuses(channel, spec, message):
    with pytest.raises(GpuenvError, match=message):
        with_conda(spec)


@pytest.mark.full
def test_debian_can_install_all_that_the_rules_name():
    program("mmdebstrap")
    table = builtin().system_needs
    names = {name for rule in table.packages for name in (*rule.loads, *rule.runs, *rule.build)}
    names |= {*table.programs.values(), table.ninja}
    (files,) = DebSolver(None, Context.of()).solve([sorted(names)])
    assert names <= {file.name for file in files}
