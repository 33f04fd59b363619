"""Turning the Docker SDK's many exceptions into gpuenv's."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager

import requests
import urllib3
from docker.errors import APIError, DockerException

from gpuenv.errors import HostError
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full

_DOCTOR_HINT = "Run `gpuenv doctor` to check the engine, then try again."
_FREE_SPACE_HINT = "Free some space in its store: `docker system df` or `podman system df` shows what takes it."


class EngineRefusalError(HostError):
    """The engine is running, and refused the request."""


@contextmanager
def engine_call(doing: str) -> Iterator[None]:
    """Turn the SDK's errors in the block into gpuenv's. `doing` completes "The engine could not ..."."""
    try:
        yield
    except APIError as error:
        reason = str(error.explanation or error).strip()
        if says_disk_is_full(reason):
            raise DiskFullError(f"The engine could not {doing}: {reason}", _FREE_SPACE_HINT) from error
        raise EngineRefusalError(f"The engine could not {doing}: {reason}", _DOCTOR_HINT) from error
    except (DockerException, requests.RequestException, urllib3.exceptions.HTTPError, ConnectionError) as error:
        raise HostError(
            f"The engine stopped answering when asked to {doing}: {_root_cause(error)}.", _DOCTOR_HINT
        ) from error


@contextmanager
def reading_tar(what: str) -> Iterator[None]:
    """Turn damage in a tar stream from an engine into a HostError. `what` begins the message."""
    try:
        yield
    except tarfile.TarError as error:
        raise HostError(f"{what} broke off: {error}.", "Run the same command again.") from error


def _root_cause(error: BaseException) -> str:
    """Return the system's own few words, which the SDK wraps in three layers of its libraries' errors."""
    while inner := next((argument for argument in error.args if isinstance(argument, BaseException)), None):
        error = inner
    return (getattr(error, "strerror", None) or str(error)).rstrip(".")
