"""Ctrl-C, SIGKILL and a dying engine, in the stages that use an engine."""

import os
import signal
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import pytest

from support.commands import eventually
from support.tiny import write_tiny_lock

only_docker = pytest.mark.parametrize("own", ["docker"], indirect=True)
BUILD = ("build", "--lock", "gpuenv.lock")


def held_build(host, server, own, hold, stage):
    write_tiny_lock(host.folder / "gpuenv.lock", server, own.base, **{stage: hold})
    command = host.start(*BUILD)
    command.reach(hold.sleepers, f"the {stage}")
    return command


def succeeds_and_leaves_nothing(host, own, hold):
    host.start(*BUILD).past(hold).ends(0)
    host.assert_tidy()
    assert (own.containers(), hold.sleepers()) == ([], {})


@pytest.mark.parametrize(
    ("own", "stage"),
    [
        ("docker", "build"),
        ("docker", "workloads"),
        pytest.param("podman", "build", marks=pytest.mark.full),
        pytest.param("podman", "workloads", marks=pytest.mark.full),
    ],
    indirect=["own"],
)
def test_ctrl_c_leaves_nothing_and_what_a_kill_leaves_is_removed(host, server, own, hold, stage):
    held_build(host, server, own, hold, stage).interrupt()
    eventually(lambda: not hold.sleepers(), "the step to end")
    host.assert_tidy()
    assert own.containers() == []

    command = host.start(*BUILD)
    command.reach(hold.sleepers, f"the {stage}")
    command.kill()
    if stage == "build":
        eventually(lambda: not hold.sleepers(), "the step to end")
        host.await_no_process()
    else:
        assert len(own.containers()) == 1
    host.run("cache", "prune")
    host.assert_tidy()
    assert (own.containers(), hold.sleepers()) == ([], {})
    succeeds_and_leaves_nothing(host, own, hold)


@only_docker
def test_a_live_commands_container_and_files_are_not_removed(host, server, own, hold):
    command = held_build(host, server, own, hold, "workloads")
    before = (own.containers(), host.leftovers())
    host.run("cache", "prune", "--unused-days", "0")
    host.run("audit", own.base.image, "--gpu", "h100")
    assert (own.containers(), host.leftovers()) == before
    command.past(hold).ends(0)


@pytest.mark.parametrize(
    ("own", "stage", "death"),
    [
        ("docker", "build", signal.SIGKILL),
        pytest.param("docker", "workloads", signal.SIGKILL, marks=pytest.mark.full),
        pytest.param("docker", "workloads", signal.SIGTERM, marks=pytest.mark.full),
        pytest.param("podman", "build", signal.SIGKILL, marks=pytest.mark.full),
        pytest.param("podman", "workloads", signal.SIGKILL, marks=pytest.mark.full),
    ],
    indirect=["own"],
)
def test_a_dying_engine_is_not_held_against_the_image(host, server, own, hold, stage, death):
    command = held_build(host, server, own, hold, stage)
    if own.name == "docker":
        own.daemon.send_signal(death)
        own.daemon.wait()
    else:
        (service,) = (pid for pid, line in host.processes().items() if " system service " in line)
        os.kill(service, death)
    if stage == "build":
        hold.release()
    command.ends(3, "engine")
    assert "failed" not in command.output
    own.start()
    succeeds_and_leaves_nothing(host, own, hold)


@only_docker
def test_a_container_that_is_killed_from_outside_is_not_held_against_the_image(host, server, own, hold):
    command = held_build(host, server, own, hold, "workloads")
    with own.connected() as engine:
        engine.api.kill(own.containers()[0])
    command.ends(3, "killed from outside")


@contextmanager
def far_away(own):
    """The engine on a loopback port, so that an audit must export the image. `.flowing` holds the export's reply."""

    def pump(source, target, exporting):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                if b"/export " in chunk[:200]:
                    exporting.set()
                elif exporting.is_set():
                    relay.reached.set()
                    relay.flowing.wait()
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    def serve(client, *_):
        with suppress(OSError), socket.socket(socket.AF_UNIX) as engine:
            engine.connect(str(own.socket))
            exporting = threading.Event()
            threading.Thread(target=pump, args=(client, engine, exporting), daemon=True).start()
            pump(engine, client, exporting)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), serve) as relay:
        relay.daemon_threads, relay.reached, relay.flowing = True, threading.Event(), threading.Event()
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.flowing.set()
            relay.shutdown()


@only_docker
def test_an_audit_that_is_broken_off_keeps_no_inventory(host, own):
    audit = ("audit", own.base.image, "--gpu", "h100")

    def held_audit():
        relay.reached.clear()
        command = host.start(*audit)
        command.reach(relay.reached.is_set, "the export")
        return command

    with far_away(own) as relay:
        host.env["DOCKER_HOST"] = f"tcp://127.0.0.1:{relay.server_address[1]}"
        held_audit().interrupt()
        assert own.containers() == []
        held_audit().kill()
        command = held_audit()
        assert len(own.containers()) == 1  # The killed command's is gone.
        own.daemon.kill()
        own.daemon.wait()
        relay.flowing.set()
        command.ends(3, "engine")
        assert list(host.cache.glob("inventories/*")) == []
        own.start()
        host.run(*audit)
    host.assert_tidy()
    assert own.containers() == []
