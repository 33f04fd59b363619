"""Debian's docker-registry on loopback, and images put into it without an engine."""

import base64
import gzip
import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from gpuenv.model import digest_of_bytes
from gpuenv.oci import Manifest, Registry, parse_reference
from gpuenv.oci.manifests import OCI_MANIFEST
from support.needs import program


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_registry(folder, *, tls=None, auth=None):
    """Yields its host:port. `tls` and `auth` are those sections of the registry's configuration."""
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    settings = {
        "version": "0.1",
        "log": {"level": "error", "accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": str(folder / "storage")}},
        "http": {"addr": f"127.0.0.1:{port}", "secret": "test", **({"tls": tls} if tls else {})},
        **({"auth": auth} if auth else {}),
    }
    (folder / "config.yml").write_text(json.dumps(settings))
    command = [program("docker-registry"), "serve", folder / "config.yml"]
    # It would read every REGISTRY_* variable as a setting.
    env = {name: value for name, value in os.environ.items() if not name.startswith("REGISTRY_")}
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log, env=env) as server:
        try:
            while not listens(port):
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.02)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def upload_image(reference, tar, config=None, architecture="amd64"):
    """Stores a one-layer image under HOST/NAME:TAG, and returns its manifest's digest.

    `config` is the run-time configuration: Env, Cmd, Labels and so on.
    """
    parsed = parse_reference(reference)
    rootfs = {"type": "layers", "diff_ids": [digest_of_bytes(tar)]}
    document = {"architecture": architecture, "os": "linux", "config": config or {}, "rootfs": rootfs}
    document["history"] = [{"created_by": "a test"}]
    with Registry(parsed) as registry:
        manifest = Manifest.of(
            OCI_MANIFEST,
            config=registry.put_blob(json.dumps(document).encode(), "application/vnd.oci.image.config.v1+json"),
            layers=[registry.put_blob(gzip.compress(tar, 1, mtime=0), "application/vnd.oci.image.layer.v1.tar+gzip")],
        )
        registry.put_manifest(manifest, parsed.tag_or_digest)
    return manifest.digest


def log_in(folder, host, user, password):
    """Writes what `docker login` would. Point DOCKER_CONFIG at the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    auth = base64.b64encode(f"{user}:{password}".encode()).decode()
    (folder / "config.json").write_text(json.dumps({"auths": {host: {"auth": auth}}}))


@pytest.fixture(autouse=True)
def docker_config(tmp_path, monkeypatch):
    """An empty folder for credentials, in place of the user's."""
    folder = tmp_path / "docker"
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    # The client may find buildx only there.
    (folder / "cli-plugins").symlink_to(Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "cli-plugins"))
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(folder / "podman.json"))
    return folder
