"""Finding an engine that answers."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import docker
import requests
from docker.context import ContextAPI
from docker.errors import DockerException

from gpuenv.engine.cli import DockerCli, EngineCli, PodmanCli, local_podman, podman_info
from gpuenv.engine.client import Engine
from gpuenv.engine.min_versions import is_recent
from gpuenv.engine.orphans import remove_orphaned_containers
from gpuenv.engine.ssh import ssh_tunnel
from gpuenv.errors import HostError, InputError
from gpuenv.net.urls import redact
from gpuenv.system.process import kill_on_exit
from gpuenv.system.tempfiles import temporary_folder

_FIRST_ANSWER_SECONDS = 20
# Creating or removing a container of a large image can be slow on a busy host.
_REQUEST_SECONDS = 900


class NoEngineError(HostError):
    """No container engine answers."""


class _NoAnswerError(Exception):
    """One engine does not answer. The text says why."""


@contextmanager
def connect(name: str | None = None) -> Iterator[Engine]:
    """Connect to a container engine for the length of the block. Raises NoEngineError if none answers.

    It is the one that `name` or GPUENV_ENGINE names; else the one at DOCKER_HOST; else Docker, then Podman.
    """
    connectors = {"docker": _connect_docker, "podman": _connect_podman}
    name = name or os.environ.get("GPUENV_ENGINE")
    if name and name not in connectors:
        raise InputError(f"gpuenv knows no engine named {name!r}.", "Choose docker or podman.")
    # A user who names a remote engine must not silently get a local one.
    candidates = [name] if name else ["docker"] if os.environ.get("DOCKER_HOST") else list(connectors)
    reasons, engines = [], []
    with ExitStack() as cleanup:
        for candidate in candidates:
            try:
                engines.append(connectors[candidate](cleanup))
            except _NoAnswerError as reason:
                reasons.append(f"{candidate}: {reason}")
            if any(is_recent(engine.name, engine.version) for engine in engines):
                break
        if engines:
            # One that is too old to build still audits, pulls and runs.
            engine = max(engines, key=lambda engine: is_recent(engine.name, engine.version))
            remove_orphaned_containers(engine.api, engine.address)
            yield engine
            return
    hint = "Start Docker, or install Podman, which needs no daemon: sudo apt-get install podman runc"
    if not name and os.environ.get("DOCKER_HOST"):
        hint += "\nWhile DOCKER_HOST is set, no other engine is tried: fix it, or unset it."
    raise NoEngineError(f"No container engine answers ({'; '.join(reasons)}).", hint)


def _connect_docker(cleanup: ExitStack) -> Engine:
    """Connect to whatever serves Docker's API at the user's URL, which may be Podman."""
    url, tunnel = os.environ.get("DOCKER_HOST"), None
    try:
        url = url or ContextAPI.kwargs_from_context().get("base_url")
        over_ssh = url is not None and url.startswith("ssh://")
        if url and over_ssh and hasattr(socket, "AF_UNIX"):
            tunnel = cleanup.enter_context(ssh_tunnel(url))
            client = docker.DockerClient(tunnel, timeout=_FIRST_ANSWER_SECONDS)
        else:
            client = docker.from_env(timeout=_FIRST_ANSWER_SECONDS)
        api = cleanup.enter_context(closing(client)).api
        version = api.version()
    except (DockerException, requests.RequestException) as error:
        denied = "Permission denied" in str(error)
        reason = "this user may not use its socket" if denied else f"nothing answers at {redact(url or 'its socket')}"
        raise _NoAnswerError(reason) from error
    api.timeout = _REQUEST_SECONDS
    is_local = api.base_url.startswith("http+docker://local") and not over_ssh
    if any("Podman" in component["Name"] for component in version.get("Components", ())):
        cli = _cli_of_podman_service(api, tunnel or url, is_local)
        return Engine("podman", version["Version"], is_local, api, cli, url or "docker")
    return Engine("docker", version["Version"], is_local, api, DockerCli(tunnel), url or "docker")


def _cli_of_podman_service(api: docker.APIClient, url: str | None, is_local: bool) -> EngineCli:
    """Return the local client if it shares the service's store, which saves sending the context, or a remote one."""
    info = podman_info() if is_local else None
    if info and info["store"]["graphRoot"] == api.info()["DockerRootDir"]:
        return local_podman(info)
    return PodmanCli(("podman", "--remote", *([f"--url={url}"] if url else [])))


def _connect_podman(cleanup: ExitStack) -> Engine:
    """Start Podman's API service, since it has no daemon, and connect to it. `cleanup` stops it."""
    if not shutil.which("podman"):
        raise _NoAnswerError("not installed")
    info = podman_info()
    if not info:
        raise _NoAnswerError("`podman info` fails")
    cli = local_podman(info)
    folder = cleanup.enter_context(temporary_folder())
    url = f"unix://{folder}/podman.sock"
    service = subprocess.Popen(
        # The idle limit ends a service whose guard was killed too.
        [*cli.program, "system", "service", "--time=7200", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # Ctrl-C must not end it before the containers are removed.
        start_new_session=True,
    )
    cleanup.enter_context(kill_on_exit(service))
    deadline = time.monotonic() + _FIRST_ANSWER_SECONDS
    while service.poll() is None and time.monotonic() < deadline:
        try:
            api = docker.APIClient(url, timeout=_REQUEST_SECONDS)
        except DockerException:
            time.sleep(0.02)
        else:
            cleanup.enter_context(closing(api))
            return Engine("podman", info["version"]["Version"], True, api, cli, f"podman:{info['store']['graphRoot']}")
    raise _NoAnswerError("`podman system service` does not start")


def engine_or_none(connection: Engine | NoEngineError) -> Engine | None:
    """Return the engine, or None in place of the error that says why there is none."""
    return None if isinstance(connection, NoEngineError) else connection
