"""Turning the Docker SDK's many exceptions, and a failed build's output, into gpuenv's errors."""

import re
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import requests
import urllib3
from docker.errors import APIError, DockerException

from gpuenv.errors import HostError
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full

_DOCTOR_HINT = "Run `gpuenv doctor` to check the engine, then try again."
_FREE_SPACE_HINT = "Free some space in its store: `docker system df` or `podman system df` shows what takes it."
_STEP_ECHO = re.compile(r"RUN --mount|/bin/sh -c |^-+$|^#\d+ sha256:")
_FAILED_STEP = re.compile(r"(#\d+ )ERROR")


class EngineRefusalError(HostError):
    """The engine is running, and refused the request."""


def failed_step_output(lines: Sequence[str]) -> tuple[str, ...]:
    """Return what the failed step of a build printed. BuildKit mixes in the steps that ran beside it."""
    prefix = next((match[1] for line in lines if (match := _FAILED_STEP.match(line))), "")
    # Both engines repeat the failed step's whole text several times, which would bury its output.
    return tuple(line[:300] for line in lines if line.startswith(prefix) and not _STEP_ECHO.search(line))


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
