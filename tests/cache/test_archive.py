import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from gpuenv.cache import load_archive, save_archive
from gpuenv.cli.app import run as gpuenv
from gpuenv.download.blob_store import is_cached
from gpuenv.engine import ContainerSpec
from gpuenv.errors import InputError
from gpuenv.image import build_image
from gpuenv.lock import LocalBase, RegistryBase, Sources, read_lock, write_lock
from support.images import small_image, tar_of, unique_tag
from support.needs import program
from support.registry import running_registry, upload_image

SAMPLE = Path(__file__).parents[1] / "formats" / "archive-1.tar"


@pytest.fixture
def archive(small_lock, sources, tmp_path, cache):
    save_archive(small_lock, tmp_path / "all.tar", sources=sources)
    shutil.rmtree(cache)
    return tmp_path / "all.tar"


def rewritten(path, change):
    """`change` is given the members, as a dictionary of their bytes."""
    with tarfile.open(path) as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    change(members)
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Path):
                member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def with_index(members, **changes):
    members["gpuenv-archive.json"] = json.dumps(json.loads(members["gpuenv-archive.json"]) | changes).encode()


def builds_offline(engine, lock):
    tag = unique_tag()
    build_image(lock, engine, tag, sources=Sources(offline=True))
    try:
        with engine.container(ContainerSpec(tag, ("/bin/busybox", "cat", "/origin"))) as container:
            return container.run(60).output
    finally:
        engine.remove_image(tag)


def test_an_empty_cache_gets_the_packages_of_the_base_and_the_stubs_too(archive, small_lock):
    assert load_archive(archive).lock == small_lock
    assert [is_cached(file.sha256) for file in (*small_lock.files(), *small_lock.stubs)] == [True] * 3


def test_the_first_format_is_still_read():
    loaded = load_archive(SAMPLE)
    assert (loaded.files, loaded.lock.stack.framework) == (3, "mxnet")


def test_an_engines_own_base_is_saved_and_loaded(each_engine, small_lock, sources, tmp_path, cache):
    with small_image(each_engine, tmp_path / "base", {"origin": unique_tag()}) as name:
        lock = small_lock.model_copy(
            update={"base": LocalBase(image=name, digest=each_engine.image(name).content.digest)}
        )
        save_archive(lock, tmp_path / "all.tar", sources=sources, engine=each_engine)
        each_engine.remove_image(name)
        shutil.rmtree(cache)
        assert load_archive(tmp_path / "all.tar", each_engine).lock == lock
        assert builds_offline(each_engine, lock).startswith("localhost/gpuenv-test:")


def test_a_registrys_base_is_saved_and_checked_against_the_locks_digest(
    each_engine, small_lock, sources, tmp_path, cache
):
    with running_registry(tmp_path / "registry") as registry:
        name, files = f"{registry}/base:1", {"bin/busybox": Path(program("busybox")).read_bytes(), "origin": registry}
        base = RegistryBase(image=name, digest=upload_image(name, tar_of(files), {"Env": ["PATH=/bin"]}))
        save_archive(small_lock.model_copy(update={"base": base}), tmp_path / "all.tar", sources=sources)
    shutil.rmtree(cache)
    loaded = load_archive(tmp_path / "all.tar", each_engine)
    with ExitStack() as cleanup:
        cleanup.callback(each_engine.remove_image, loaded.lock.base.image)
        assert loaded.base_renamed
        assert builds_offline(each_engine, loaded.lock) == registry

    def another_base(members):
        text = json.loads(members["gpuenv-archive.json"])["lock"]
        with_index(members, lock=text.replace(base.digest, f"sha256:{'1' * 64}"))

    with pytest.raises(InputError, match="not the lock's"):
        load_archive(rewritten(tmp_path / "all.tar", another_base), each_engine)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda members: members.update({list(members)[1]: b"other bytes"}), "libc-1.deb does not have the SHA-256"),
        (lambda members: members.update({list(members)[1]: Path("elsewhere")}), "not a plain file"),
        (lambda members: members.update({"../outside": b"x"}), "does not need"),
        (lambda members: members.popitem(), "lacks 1 of its files"),
        (lambda members: members.pop("gpuenv-archive.json"), "not an archive that"),
        (lambda members: members.update({"gpuenv-archive.json": b"[" * 10**5}), "index .* is nested more than"),
        (lambda members: with_index(members, format=3), "format 3"),
    ],
)
def test_a_damaged_archive_is_refused_and_leaves_only_whole_files(archive, cache, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load_archive(rewritten(archive, change))
    assert all(is_cached(path.name) for path in cache.glob("files/**/*") if path.is_file())
    assert not list(tmp_path.rglob("outside"))


def test_an_archive_that_is_cut_anywhere_is_refused(archive, cache):
    whole = archive.read_bytes().rstrip(b"\0")
    for length in range(0, len(whole), 701):
        archive.write_bytes(whole[:length])
        with pytest.raises(InputError):
            load_archive(archive)
        shutil.rmtree(cache)


def test_loading_never_replaces_the_users_lock(archive, small_lock, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    users_lock = small_lock.model_copy(update={"stubs": ()})
    write_lock(users_lock, Path("gpuenv.lock"))
    assert gpuenv(["cache", "load", str(archive)]) == 0
    assert "gpuenv build --lock gpuenv.offline.lock --offline" in capsys.readouterr().out
    assert (read_lock(Path("gpuenv.lock")), read_lock(Path("gpuenv.offline.lock"))) == (users_lock, small_lock)
    assert gpuenv(["cache", "save", "again.tar", "--lock", "gpuenv.offline.lock"]) == 0
    assert Path("again.tar").read_bytes() == archive.read_bytes()


def test_a_named_lock_replaces_only_the_one_that_was_saved(archive, small_lock, tmp_path, capsys):
    path = tmp_path / "fleet.locks" / "one.lock"
    load = ["cache", "load", str(archive), "--lock", str(path)]
    assert (gpuenv(load), read_lock(path)) == (0, small_lock)
    write_lock(small_lock.model_copy(update={"base": LocalBase(image="base:1", digest="sha256:" + "0" * 64)}), path)
    assert (gpuenv(load), read_lock(path)) == (0, small_lock)

    other = small_lock.model_copy(update={"stubs": ()})
    write_lock(other, path)
    assert (gpuenv(load), read_lock(path)) == (2, other)
    path.write_text("frameworks: [jax]")
    assert (gpuenv(load), path.read_text()) == (2, "frameworks: [jax]")
    assert "is not the archive's lock" in capsys.readouterr().err


def test_replacing_an_earlier_archives_lock_is_reported(archive, small_lock, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("gpuenv.lock", "gpuenv.offline.lock"):
        write_lock(small_lock.model_copy(update={"stubs": ()}), Path(name))
    for is_reported in (True, False):
        assert gpuenv(["cache", "load", str(archive)]) == 0
        assert ("held another lock" in capsys.readouterr().err) == is_reported


@pytest.mark.parametrize(("options", "message"), [((), "Make one with `gpuenv lock`"), (("--lock", "."), "each lock")])
def test_saving_without_one_lock_names_the_next_step(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert gpuenv(["cache", "save", "all.tar", *options]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.full
def test_a_bootstrapped_image_is_built_and_rehearsed_with_an_empty_cache_and_no_network(engine, toy, tmp_path):
    save_archive(toy.lock, tmp_path / "toy.tar", sources=toy.sources)
    tag, env = unique_tag(), {**os.environ, "GPUENV_CACHE_DIR": str(tmp_path / "empty")}
    # Only root can drop the network and still bootstrap. For another user, --offline alone stands for that.
    no_network = [program("unshare"), "--net"] if os.getuid() == 0 else []
    try:
        for command in (["cache", "load", "toy.tar"], ["build", "--lock", "gpuenv.lock", "--offline", "--tag", tag]):
            line = [*no_network, sys.executable, "-m", "gpuenv", *command, "--json"]
            output = subprocess.run(line, cwd=tmp_path, env=env, stdout=subprocess.PIPE, check=True).stdout
    finally:
        engine.remove_image(tag)
    assert json.loads(output)["status"] == "rehearsed"
