"""Turns the SDK's many exceptions into gpuenv's."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager

import requests
import urllib3
from docker.errors import APIError, DockerException

from gpuenv.errors import HostError
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full

_NEXT_STEP = "Run `gpuenv doctor` to check the engine, then try again."
_FREE_SPACE = "Free some space in its store: `docker system df` or `podman system df` shows what takes it."


class EngineRefusalError(HostError):
    """The engine is alive, and would not do it."""


@contextmanager
def engine_call(doing: str) -> Iterator[None]:
    try:
        yield
    except APIError as error:
        reason = str(error.explanation or error).strip()
        if says_disk_is_full(reason):
            raise DiskFullError(f"The engine could not {doing}: {reason}", _FREE_SPACE) from error
        raise EngineRefusalError(f"The engine could not {doing}: {reason}", _NEXT_STEP) from error
    except (DockerException, requests.RequestException, urllib3.exceptions.HTTPError, ConnectionError) as error:
        raise HostError(
            f"The engine stopped answering when asked to {doing}: {_root_of(error)}.", _NEXT_STEP
        ) from error


@contextmanager
def reading_tar(what: str) -> Iterator[None]:
    """For a tar stream that an engine sends. `what` begins the message."""
    try:
        yield
    except tarfile.TarError as error:
        raise HostError(f"{what} broke off: {error}.", "Run the same command again.") from error


def _root_of(error: BaseException) -> str:
    """The SDK wraps the system's few words in three layers of its libraries' own."""
    while inner := next((argument for argument in error.args if isinstance(argument, BaseException)), None):
        error = inner
    return (getattr(error, "strerror", None) or str(error)).rstrip(".")
