"""An engine on "another" host: this one's, through a real sshd or a TCP port on loopback."""

import os
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from gpuenv.engine import ContainerSpec, connect
from support.images import small_image
from support.needs import program
from support.registry import free_port, listens


@contextmanager
def over_ssh(engine_socket, folder, monkeypatch):
    for key in ("host", "user"):
        subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    port = free_port()
    with suppress(PermissionError):
        Path("/run/sshd").mkdir(exist_ok=True)  # As root it wants this, which only its service makes.
    server = f"ListenAddress=127.0.0.1:{port} HostKey={folder}/host AuthorizedKeysFile={folder}/user.pub"
    server += " StrictModes=no PidFile=none UsePAM=yes PasswordAuthentication=no KbdInteractiveAuthentication=no"
    client = f"-F/dev/null -i{folder}/user -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null -oLogLevel=error"
    (folder / "ssh").write_text(f'#!/bin/sh\nexec {program("ssh")} {client} "$@"\n')
    (folder / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    with subprocess.Popen([program("sshd"), "-D", "-f/dev/null", *(f"-o{word}" for word in server.split())]) as sshd:
        try:
            while sshd.poll() is None and not listens(port):
                time.sleep(0.02)
            yield f"ssh://127.0.0.1:{port}{engine_socket}"
        finally:
            sshd.terminate()


@contextmanager
def over_tcp(engine_socket, folder, monkeypatch):
    def pump(source, target):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    def relay(client, *_):
        with socket.socket(socket.AF_UNIX) as engine:
            engine.connect(engine_socket)
            threading.Thread(target=pump, args=(client, engine), daemon=True).start()
            pump(engine, client)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"tcp://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.parametrize("transport", [pytest.param(over_ssh, marks=pytest.mark.full), over_tcp])
@pytest.mark.parametrize("each_engine", ["docker"], indirect=True)
def test_a_remote_engine_builds_and_runs_with_no_shared_file(each_engine, transport, tmp_path, monkeypatch):
    with transport(each_engine.api._custom_adapter.socket_path, tmp_path, monkeypatch) as address:
        monkeypatch.setenv("DOCKER_HOST", address)
        with connect("docker") as remote, small_image(remote, tmp_path / "image") as tag:
            assert (remote.is_local, remote.local_store()) == (False, None)
            with remote.container(ContainerSpec(tag, ("/bin/sh", "-c", "cat /in >/copy; echo done; sleep 60"))) as job:
                job.put({"/in": b"x" * 3_000_000})
                ended = job.run(3)
                assert [len(content.read()) for _, content in job.files("/copy")] == [3_000_000]
                assert sum(map(len, job.export())) > 6_000_000
    assert (ended.output, ended.timed_out) == ("done\n", True)
