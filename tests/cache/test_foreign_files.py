"""No command changes a file or link that gpuenv did not write, wherever it lies."""

import os
import random
from contextlib import nullcontext

import pytest

from gpuenv.cli.app import run as gpuenv
from gpuenv.engine import NoEngineError
from gpuenv.errors import InputError
from gpuenv.image import build_image
from gpuenv.lock import LocalBase, write_lock
from gpuenv.publish import Catalog, write_page
from gpuenv.system.files import files_under
from support.images import small_image, unique_tag
from support.published import KeyPair

CACHE_FOLDERS = (
    ". contexts contexts/mxnet contexts/mxnet/layers contexts/own conda-forge conda-forge/index tools files files/aa "
    "bases built inventories rehearsals locks certificates homes home home/.cache"
)
PROJECT_FOLDERS = ". gpuenv-build gpuenv-build/layers gpuenv-build/tools out out/layers out/tools/steps .devcontainer"
NAMES = (
    "notes.txt Dockerfile base.tar data.json run.tmp half.part old.claim model.sha256 archive context-mxnet .hidden "
    "gpuenv.lock.old gpuenv.offline.lock gpuenv.key gpuenv.pub saved.tar 20240101.json 20240101.lock"
)
BASE = LocalBase(image="base", digest=f"sha256:{'0' * 64}")


def plant_foreign_files(rng, top, folders, elsewhere):
    """Files, links to files, dangling links, and folders that are links."""
    for number in range(rng.randint(3, 25)):
        folder, target = top / rng.choice(folders.split()), elsewhere / f"{top.name}-{number}"
        kind = rng.choice(["file", "file", "link", "dangling link", "linked folder"])
        if kind == "linked folder" and not os.path.lexists(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            target.mkdir()
            folder.symlink_to(target)
        folder.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path := folder / rng.choice(NAMES.split())):
            continue
        if kind in ("link", "dangling link"):
            path.symlink_to(target)
        if kind != "dangling link":
            path.write_text("a stranger's")
            os.utime(path, (0, 0))


def state_of(path):
    if path.is_symlink():
        return path.readlink(), path.exists()
    return path.is_file() and (path.read_bytes(), path.stat().st_mtime, path.stat().st_mode)


@pytest.mark.parametrize("seed", range(30))
def test_commands_leave_foreign_files_as_they_are(seed, small_lock, sources, cache, tmp_path, monkeypatch):
    rng, project, elsewhere = random.Random(seed), tmp_path / "project", tmp_path / "elsewhere"
    for folder in (cache, project, elsewhere):
        folder.mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setattr("gpuenv.pipeline.engine_if_any", lambda: nullcontext(NoEngineError("None answers.", "")))
    links = f"--find-links {sources.find_links[0]}"
    write_lock(small_lock.model_copy(update={"base": BASE}), project / "gpuenv.lock")
    write_lock(small_lock, tmp_path / "other.lock")
    assert gpuenv(f"cache save ../other.tar --lock ../other.lock {links}".split()) == 0
    assert gpuenv(f"render --lock gpuenv.lock --offline {links} --output out".split()) == 0
    gpuenvs_files = {*files_under(tmp_path)}
    plant_foreign_files(rng, cache, CACHE_FOLDERS, elsewhere)
    plant_foreign_files(rng, project, PROJECT_FOLDERS, elsewhere)
    before = {path: state_of(path) for path in files_under(tmp_path) if path not in gpuenvs_files}

    commands = [
        "cache show",
        "cache prune",
        "cache prune --unused-days 0",
        "cache load ../other.tar",
        f"cache save saved.tar --lock ../other.lock {links}",
        f"render --lock gpuenv.lock --offline {links}",
        f"render --lock gpuenv.lock --offline {links} --output out",
        f"build --lock gpuenv.lock --offline {links}",
        "keygen",
    ]
    for command in rng.sample(commands, len(commands)):
        status = gpuenv(command.split())
        assert status == 0 or not command.startswith(("cache show", "cache prune"))
        assert {path: state_of(path) for path in before} == before, command


@pytest.mark.parametrize("as_link", [False, True])
def test_a_build_avoids_a_folder_that_is_in_its_way(engine, small_lock, sources, cache, tmp_path, as_link):
    folder = tmp_path / "mine" if as_link else cache / "contexts/mxnet"
    for made in (folder, cache / "contexts"):
        made.mkdir(parents=True, exist_ok=True)
    if as_link:
        (cache / "contexts/mxnet").symlink_to(folder)
    (folder / "Dockerfile").write_text("a stranger's")
    with small_image(engine, tmp_path / "base") as name:
        base, tag = LocalBase(image=name, digest=engine.image(name).content.digest), unique_tag()
        build_image(small_lock.model_copy(update={"base": base}), engine, tag, sources=sources)
        engine.remove_image(tag)
    assert [path.read_text() for path in folder.iterdir()] == ["a stranger's"]


@pytest.mark.parametrize("name", ["index.html", "publisher.pub"])
def test_a_catalog_page_replaces_only_its_own_files(tmp_path, name):
    catalog, site = Catalog(repository="lab/gpu", verified=True, images=(), left_out=()), tmp_path / "site"
    for owner in ("first", "second"):
        write_page(catalog, site, [KeyPair.make(tmp_path / owner).key.public])
    (tmp_path / name).write_text("a stranger's")
    with pytest.raises(InputError, match="did not write it"):
        write_page(catalog, tmp_path, [KeyPair.make(tmp_path / "third").key.public])
    assert (tmp_path / name).read_text() == "a stranger's"
