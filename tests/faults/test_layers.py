"""Ctrl-C, SIGKILL and a full disk, while gpuenv writes and loads an image's layers itself."""

import pytest

from gpuenv.lock import Additions, Sources, lock_additions, write_lock
from support.commands import eventually, filled, small_disk
from support.images import unique_tag
from support.sources import write_sdist

TEMPORARY_NAMES = "localhost/gpuenv/step:"


@pytest.fixture
def build(host, engine, toy):
    """The command that builds gpuenv.lock, with the small stack's downloads in the cache and none of its layers."""
    for folder in ("files", "bases"):
        (host.cache / folder).symlink_to(toy.cache / folder)
    del host.env["DOCKER_HOST"]
    host.env["GPUENV_ENGINE"] = engine.name
    write_lock(toy.lock, host.folder / "gpuenv.lock")
    yield "build", "--lock", "gpuenv.lock", "--tag", (tag := unique_tag()), f"--find-links={host.root}"
    engine.remove_image(tag)


def test_ctrl_c_leaves_nothing_and_a_rerun_after_a_kill_resumes(build, host, engine, toy, hold):
    setup = f"import os, sys, setuptools\nif 'bdist_wheel' in sys.argv: os.system('sleep {hold.seconds}')\n"
    write_sdist(host.root, "held", "1", {"setup.py": f"{setup}setuptools.setup(name='held', version='1')"})
    sources = Sources(find_links=(*toy.sources.find_links, host.root))
    write_lock(lock_additions(toy.lock, Additions(pip=("held==1",)), sources=sources), host.folder / "gpuenv.lock")

    command = host.start(*build)
    command.reach(hold.sleepers, "the package's build")
    command.interrupt()
    eventually(lambda: not hold.sleepers(), "the step to end")
    host.assert_tidy()
    assert engine.names_starting(TEMPORARY_NAMES) == []

    command = host.start(*build)
    command.reach(hold.sleepers, "the package's build")
    command.kill()
    eventually(lambda: not hold.sleepers(), "the step to end")
    assert engine.names_starting(TEMPORARY_NAMES) != []
    assert engine.find_image(build[4]) is None

    rerun = host.start(*build).past(hold).ends(0, "rehearsed")
    assert "Install:" not in rerun.output
    host.assert_tidy()
    assert engine.names_starting(TEMPORARY_NAMES) == []


def test_a_full_cache_gives_no_image_and_a_rerun_gives_the_usual_one(build, host, engine, toy):
    with small_disk(host.cache / "layers", "1g") as layers:
        with filled(layers, but=60 << 20):
            host.start(*build).ends(3, "No space left on device", "GPUENV_CACHE_DIR")
        host.assert_tidy()
        assert (engine.find_image(build[4]), engine.names_starting(TEMPORARY_NAMES)) == (None, [])
        host.run(*build)
    assert engine.image(build[4]).content == engine.image(toy.image).content
