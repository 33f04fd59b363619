"""Ctrl-C and SIGKILL in the stages that run on the host: lock, download, bootstrap, and the cache's archives."""

import signal
from pathlib import Path

import pytest

from gpuenv.download.blob_store import cached_path
from gpuenv.lock import BootstrappedBase, read_lock, write_lock
from support.tiny import served_file, write_tiny_lock

RENDER = ("render", "--lock", "gpuenv.lock")


@pytest.mark.parametrize("own", ["docker"], indirect=True)
def test_locking(host, server, lock_cupy):
    def held_by_both_indexes():
        server.requests.clear()
        command = host.start(*lock_cupy)
        command.reach(lambda: {path[:5] for path, _ in server.requests} >= {"simpl", "conda"}, "both solvers")
        return command

    server.open.clear()
    held_by_both_indexes().interrupt()
    host.assert_tidy()
    held_by_both_indexes().kill()
    host.await_no_process()
    assert list(host.folder.iterdir()) == []
    server.open.set()
    host.run(*lock_cupy)
    host.assert_tidy()
    assert [package.name for package in read_lock(host.folder / "gpuenv.lock").conda] == ["python"]


def test_downloading(host, server):
    lock = write_tiny_lock(host.folder / "gpuenv.lock", server)
    partials = [cached_path(file.sha256).with_suffix(".part") for file in lock.files()]

    def stalled_at(size):
        server.faults[:] = ["stall"] * 2
        command = host.start(*RENDER)
        command.reach(
            lambda: all(partial.exists() and partial.stat().st_size == size for partial in partials), "the stall"
        )
        return command

    first = stalled_at(1 << 20)
    waiting = host.start(*RENDER)
    threads = Path(f"/proc/{waiting.process.pid}/task")
    waiting.reach(lambda: "Why" in waiting.output and len(list(threads.iterdir())) > 1, "its downloads")
    waiting.interrupt()
    first.interrupt()
    stalled_at(3 << 19).kill()
    assert not any(cached_path(file.sha256).exists() for file in lock.files())
    assert not (host.folder / "gpuenv-build/Dockerfile").exists()
    host.run(*RENDER)
    assert [asked for _, asked in server.requests[-2:]] == [f"bytes={3 << 19}-"] * 2
    host.assert_tidy()


@pytest.mark.full
def test_bootstrapping(host, server, built_toy):
    write_lock(built_toy.lock, host.folder / "gpuenv.lock")
    (host.cache / "files").symlink_to(built_toy.cache / "files")

    def while_dpkg_runs():
        command = host.start(*RENDER)
        command.reach(lambda: any("--status-fd" in line for line in host.processes().values()), "dpkg")
        return command

    while_dpkg_runs().interrupt()
    host.assert_tidy()
    while_dpkg_runs().kill()
    host.await_no_process()
    assert list(host.cache.glob("bases/*.tar")) == []
    host.run(*RENDER)
    host.assert_tidy()


def caught_writing(host, folder, *arguments):
    """It is stopped while it has a scratch file there. A try that is too quick to be caught is undone."""
    for _ in range(20):
        before = set(host.root.rglob("*"))
        command = host.start(*arguments)
        while command.process.poll() is None:
            if any(folder.glob(".*.tmp")):
                command.process.send_signal(signal.SIGSTOP)
                if any(path.stat().st_size > 1 << 20 for path in folder.glob(".*.tmp") if path.exists()):
                    return command
                command.process.send_signal(signal.SIGCONT)
        command.ends(0)
        for path in set(host.root.rglob("*")) - before:
            if path.is_file():
                path.unlink()
    pytest.fail("It was never seen writing.")


@pytest.mark.full
def test_saving_and_loading_an_archive(host, server):
    large = served_file(server.folder, "large", bytes(128 << 20), server.address)
    base = BootstrappedBase(suite="bookworm", digest=f"sha256:{'0' * 64}", packages=[large])
    write_tiny_lock(host.folder / "gpuenv.lock", server, base)
    archive = host.folder / "all.tar"
    for verb, folder, whole in (
        ("save", host.folder, archive),
        ("load", host.cache / "files", cached_path(large.sha256)),
    ):
        whole.unlink(missing_ok=True)
        command = caught_writing(host, folder, "cache", verb, archive)
        command.process.send_signal(signal.SIGINT)
        command.process.send_signal(signal.SIGCONT)
        command.ends(130, "Interrupted")
        host.assert_tidy()
        caught_writing(host, folder, "cache", verb, archive).kill()
        assert (whole.exists(), len(host.leftovers())) == (False, 2)
        host.run("cache", verb, archive)
        assert whole.stat().st_size >= large.size
        host.assert_tidy()
    for path in (archive, whole, server.folder / large.file):
        path.unlink()
