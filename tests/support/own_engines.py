"""Engines that no one else uses, each with its store on a small disk. A test may kill or fill them."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from gpuenv.engine import NoEngineError, connect
from support.commands import eventually, small_disk
from support.needs import program

ON_CONTAINERD = os.environ.get("GPUENV_TEST_STORE") == "containerd"
"""Set by `with-docker --containerd`."""


class _OwnEngine:
    @contextmanager
    def connected(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GPUENV_CACHE_DIR", str(self.home / "cache"))  # So that looking removes no orphans.
            for name, value in self.env.items():
                patch.setenv(name, value)
            with connect() as engine:
                yield engine

    def _lines(self, *command):
        settings = [f"{name}={value}" for name, value in self.env.items()]
        return subprocess.run(["env", *settings, *command], capture_output=True, text=True, check=True).stdout.split()


class OwnDocker(_OwnEngine):
    name = "docker"

    def __init__(self, home):
        self.home, self.store, self.socket = home, home / "store", home / "docker.sock"
        self.env = {"GPUENV_ENGINE": "docker", "DOCKER_HOST": f"unix://{self.socket}"}
        self._namespace, self.daemon = f"test-{secrets.token_hex(4)}", None
        self._containerd = None
        (home / "daemon.json").write_text(json.dumps({"features": {"containerd-snapshotter": ON_CONTAINERD}}))

    def start(self):
        if self.daemon and self.daemon.poll() is None:
            return
        data = self.home / "data" if ON_CONTAINERD else self.store
        options = f"host=unix://{self.socket} data-root={data} exec-root={self.home}/run pidfile={self.home}/pid"
        options += f" config-file={self.home}/daemon.json containerd-namespace={self._namespace} shutdown-timeout=1"
        options += " bridge=none iptables=false ip-forward=false ip-masq=false"
        if ON_CONTAINERD:
            options += f" containerd={self._start_containerd()}"
        self._clear_after_a_kill()
        with (self.home / "log").open("ab") as log:
            command = [program("dockerd"), *(f"--{option}" for option in options.split())]
            self.daemon = subprocess.Popen(command, stdout=log, stderr=log)
        eventually(self._answers, "dockerd to start")

    def _clear_after_a_kill(self):
        """A killed dockerd leaves its pid file, and the containerd that it started."""
        child = self.home / "run/containerd/containerd.pid"
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int(child.read_text()), signal.SIGKILL)
        for stale in (self.home / "pid", child):
            stale.unlink(missing_ok=True)

    def _start_containerd(self):
        """Apart from dockerd, as the packages set it up. Only its folder is on the small disk. Gives its socket."""
        socket, config = self.home / "store.sock", self.home / "containerd.toml"
        if not self._containerd:
            settings = f'version = 2\nroot = "{self.store}"\nstate = "{self.home}/state"\n'
            config.write_text(f'{settings}disabled_plugins = ["io.containerd.grpc.v1.cri"]\n')
            with (self.home / "log").open("ab") as log:
                command = [program("containerd"), "--config", config, "--address", socket]
                self._containerd = subprocess.Popen(command, stdout=log, stderr=log)
            eventually(socket.exists, "containerd to start")
        return socket

    def _answers(self):
        if self.daemon.poll() is not None:
            pytest.skip(f"a second dockerd does not start here: {(self.home / 'log').read_text()[-300:]}")
        try:
            with self.connected():
                return True
        except NoEngineError:
            return False

    def stop(self):
        for daemon in filter(None, (self.daemon, self._containerd)):
            daemon.terminate()
            daemon.wait()
        self._clear_after_a_kill()
        subprocess.run(["umount", self.home / "run/netns/default"], capture_output=True)

    def containers(self):
        return self._lines("docker", "ps", "--all", "--quiet")


class OwnPodman(_OwnEngine):
    name = "podman"

    def __init__(self, home):
        self.home, self.store = home, home / "store"
        self.env = {"GPUENV_ENGINE": "podman", "CONTAINERS_STORAGE_CONF": str(home / "storage.conf")}
        settings = f'[storage]\ndriver = "overlay"\ngraphroot = "{self.store}"\nrunroot = "{home}/run"\n'
        (home / "storage.conf").write_text(settings)

    def start(self):
        program("podman")

    def stop(self):
        """It has no daemon."""

    def containers(self):
        """With those of builds."""
        return self._lines("podman", "ps", "--all", "--external", "--quiet")


@contextmanager
def own_engine(kind):
    home = Path(tempfile.mkdtemp(prefix="engine-"))  # A socket's path must be short.
    try:
        with small_disk(home / "store", "2g"):
            engine = kind(home)
            try:
                engine.start()
                yield engine
            finally:
                engine.stop()
    finally:
        shutil.rmtree(home, ignore_errors=True)
