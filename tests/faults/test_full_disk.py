"""Each place that gpuenv writes to, on a small disk that is full."""

import shutil

import pytest

from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock import write_lock
from gpuenv.system.disk_space import require_free_space
from support.commands import filled, small_disk
from support.tiny import write_tiny_lock

RENDER, BUILD = (("render", "--lock", "gpuenv.lock"), ("build", "--lock", "gpuenv.lock"))
NO_SPACE = "No space left on device"


def with_sizes(lock, size):
    return lock.model_copy(update={"apt": tuple(package.model_copy(update={"size": size}) for package in lock.apt)})


def test_the_cache_is_foreseen_to_be_full_or_else_found_so(host, server):
    lock = write_tiny_lock(host.folder / "gpuenv.lock", server)
    with small_disk(host.cache, "16m"):
        with filled(host.cache, but=1 << 20):
            host.start(*RENDER).ends(3, f"The downloads need 4 MB, and {host.cache} has 1 MB free", "GPUENV_CACHE_DIR")
            assert server.requests == []
            write_lock(with_sizes(lock, None), host.folder / "gpuenv.lock")
            host.start(*RENDER).ends(3, f"Cannot write in {host.cache}/files", NO_SPACE, "GPUENV_CACHE_DIR")
        assert {path.suffix for path in host.cache.glob("files/*/*")} == {".part"}
        host.run(*RENDER)
        host.assert_tidy()


def test_a_build_folder_that_ran_out_of_space_has_no_dockerfile(host, server):
    with small_disk(host.folder, "16m"):
        write_tiny_lock(host.folder / "gpuenv.lock", server)
        with filled(host.folder, but=1 << 20):
            host.start(*RENDER).ends(3, f"Cannot write in {host.folder}", NO_SPACE)
        assert not (host.folder / "gpuenv-build/Dockerfile").exists()
        host.run(*RENDER)
        host.assert_tidy()


@pytest.mark.parametrize("own", ["docker"], indirect=True)
@pytest.mark.full
def test_locking_keeps_the_earlier_lock_whole(host, lock_cupy):
    with small_disk(host.folder, "1m"), small_disk(host.temporary, "1m"):
        host.run(*lock_cupy)
        earlier = (host.folder / "gpuenv.lock").read_bytes()
        for disk, but, remedy in ((host.folder, 0, "Free some space"), (host.temporary, 4096, "TMPDIR")):
            with filled(disk, but):
                host.start(*lock_cupy, "--upgrade").ends(3, str(disk), NO_SPACE, remedy)
            assert {path.name: path.read_bytes() for path in host.folder.iterdir()} == {"gpuenv.lock": earlier}
            host.assert_tidy()
        host.run(*lock_cupy, "--upgrade")


@pytest.mark.parametrize("own", ["docker", pytest.param("podman", marks=pytest.mark.full)], indirect=True)
def test_the_engines_store_is_found_full_in_a_build_and_in_a_workload(host, server, own, hold):
    write_tiny_lock(host.folder / "gpuenv.lock", server, own.base, build=hold, workloads=hold)
    for stage, words in (("build", "system df"), ("workloads", "does not count against the image")):
        command = host.start(*BUILD)
        if stage == "workloads":
            command.reach(lambda: "Build with" in command.output or hold.release(), "the build")  # noqa: B023
        command.reach(hold.sleepers, f"the {stage}")
        with filled(own.store, but=1 << 20):
            command.past(hold).ends(3, words)
    host.start(*BUILD).past(hold).ends(0)
    host.assert_tidy()
    assert own.containers() == []


@pytest.mark.parametrize("own", ["docker"], indirect=True)
def test_the_engines_store_is_foreseen_to_be_full(host, server, own):
    with own.connected() as engine:
        for image in engine.images_labelled(LOCK_LABEL):
            engine.api.remove_image(image, force=True)
    write_lock(
        with_sizes(write_tiny_lock(host.folder / "gpuenv.lock", server, own.base), 10**10), host.folder / "gpuenv.lock"
    )
    host.start(*BUILD).ends(3, f"The image needs at least 20.00 GB, and {own.store} has", "docker system df")
    assert server.requests == []


def test_a_disk_that_states_no_size_is_not_taken_for_full(tmp_path):
    with small_disk(tmp_path / "boundless", "0") as folder:
        assert shutil.disk_usage(folder).free == 0
        require_free_space(folder, 1 << 20)
