"""What is known of a user's Python environment: its packages, and the installer that manages them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from gpuenv.errors import InputError

if TYPE_CHECKING:
    from gpuenv.matrix import Driver, Gpu
    from gpuenv.resolver.rules import Objection

_PACKAGE = re.compile(r"\s*([A-Za-z0-9][\w.-]{0,99})\s*(?:\[[\w, -]*\])?\s*(?:(===?|[<>!~]=?|@|;)\s*(.*?))?\s*", re.A)
_VERSION = re.compile(
    r"\d{1,9}(\.\d{1,9}){0,4}((a|b|rc)\d{1,9})?(\.post\d{1,9})?(\.dev\d{1,9})?(\+[a-z\d]+(\.[a-z\d]+)*)?", re.A
)


@dataclass(frozen=True)
class Installer:
    """The program that installs into an environment."""

    name: Literal["pip", "uv", "conda"] = "pip"
    prefix: str | None = None
    """The environment's folder. None: it is the active one."""
    conda_packages: Mapping[str, str] = field(default_factory=dict)
    """The packages that conda installed: by their names on PyPI, their names in conda."""


@dataclass(frozen=True)
class Environment:
    """An environment that was read from its folder."""

    packages: Mapping[str, str]
    python: str | None
    installer: Installer
    faults: Callable[[Sequence["Gpu"], "Driver | None"], Sequence["Objection"]] = field(repr=False)
    """Gives what its libraries themselves show to be wrong on these GPUs."""


def normalised(name: str) -> str:
    """Return a package's name as PyPI compares it. Importing `packaging` for this would slow every `check`."""
    return re.sub(r"[-_.]+", "-", name).lower()


def valid_version(text: str) -> str:
    """Return the version that a text starts with, or an empty string. Only such a version may enter a command."""
    match = _VERSION.match(text.strip().lower().removeprefix("v"))
    return match[0] if match else ""


def read_packages(texts: Iterable[str]) -> dict[str, str]:
    """Parse NAME==VERSION. A name with no pin is installed, at a version that is unknown and so empty."""
    packages = {}
    for text in texts:
        if not (match := _PACKAGE.fullmatch(text)):
            raise InputError(f"'{text[:60]}' is not a package.", "Write NAME==VERSION.", settings=("pip",))
        packages[normalised(match[1])] = (
            valid_version(match[3]) if match[2] in ("==", "===") and "*" not in match[3] else ""
        )
    return packages
