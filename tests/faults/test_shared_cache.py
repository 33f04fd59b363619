"""A cache that many commands use at once, and one that was damaged."""

import shutil

import pytest

from gpuenv.certify import examine
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.image import render
from gpuenv.system.files import sha256_of
from support.tiny import write_tiny_lock

only_docker = pytest.mark.parametrize("own", ["docker"], indirect=True)


def damage(path, old, new):
    """It stays well-formed."""
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.full
@only_docker
def test_eight_builds_at_once_with_prune_among_them_download_each_file_once(host, server, own):
    lock = write_tiny_lock(host.folder / "gpuenv.lock", server, own.base)
    server.open.clear()
    builds = [host.start("build", "--lock", "gpuenv.lock", "--tag", f"localhost/crowd:{number}") for number in range(8)]
    builds[0].reach(lambda: len(server.requests) == 2, "the downloads")
    host.start("cache", "prune", "--unused-days", "0").ends(0, "left alone: files")
    server.open.set()
    for build in builds:
        host.run("cache", "prune")
        build.ends(0)
    assert sorted(path for path, _ in server.requests) == sorted(file.file for file in lock.files())
    host.assert_tidy()
    assert own.containers() == []


def test_eight_commands_that_do_not_take_turns_download_each_file_once(host, server):
    lock = write_tiny_lock(host.folder / "gpuenv.lock", server)
    server.open.clear()
    renders = [host.start("render", "--lock", "gpuenv.lock", "--output", number) for number in range(8)]
    for command in renders:
        command.reach(lambda: "Why" in command.output, "its start")  # noqa: B023
    server.open.set()
    for command in renders:
        command.ends(0)
    assert len(server.requests) == 2
    assert {sha256_of(path) for path in host.folder.rglob("*.deb")} == {file.sha256 for file in lock.files()}
    host.assert_tidy()


@only_docker
def test_a_damaged_inventory_or_record_of_a_build_is_made_again(host, server, own):
    write_tiny_lock(host.folder / "gpuenv.lock", server, own.base)
    host.run("build", "--lock", "gpuenv.lock")
    (inventory,), (record,) = host.cache.glob("inventories/*.json"), host.cache.glob("built/*")
    damage(inventory, b"libcudart.so.12", b"libcudart.so.13")
    record.write_bytes(b"\xff" * 71)
    host.start("build", "--lock", "gpuenv.lock").ends(0, "Build with", "Reading the image's libraries")


@pytest.mark.full
def test_a_damaged_rehearsal_is_run_again(engine, toy, monkeypatch):
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    monkeypatch.setattr(
        "gpuenv.certify.suite.WORKLOADS", [workload for workload in WORKLOADS if workload.name == "matmul"]
    )
    shutil.rmtree(toy.cache / "rehearsals", ignore_errors=True)
    try:
        examine(engine, toy.image, sources=toy.sources)
        (record,) = toy.cache.glob("rehearsals/*.json")
        damage(record, b'"passed"', b'"failed"')
        assert examine(engine, toy.image, sources=toy.sources).status == "rehearsed"
    finally:
        shutil.rmtree(toy.cache / "rehearsals", ignore_errors=True)


@pytest.mark.parametrize("kept", ["tools/*", pytest.param("bases/*.tar", marks=pytest.mark.full)])
def test_a_damaged_tool_or_base_is_made_again(engine, toy, tmp_path, kept):
    before = {path: sha256_of(path) for path in toy.cache.glob(kept) if path.suffix != ".sha256"}
    for path in before:
        with path.open("r+b") as file:
            file.write(b"damage")
    damaged = {sha256_of(path) for path in before}
    render(toy.lock, tmp_path / "context", sources=toy.sources)
    assert damaged
    assert not damaged & {sha256_of(path) for path in (tmp_path / "context").rglob("*") if path.is_file()}
