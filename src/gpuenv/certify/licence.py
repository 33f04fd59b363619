"""The user's licence for a framework. Only the containers that run workloads get it, and it is never stored."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuenv.errors import HostError, InputError
from gpuenv.matrix.licensing import LicenceKind, Licensing
from gpuenv.system.files import read_text
from gpuenv.system.paths import expand_home

_SERVER = re.compile(r"\d*@([^/\\,\s]+)")
_SERVER_LINE = re.compile(r"^\s*SERVER\s+(\S+)", re.MULTILINE)
_HIDDEN = "[licence]"


@dataclass(frozen=True)
class Licence:
    """A licence from the host's environment, ready to pass to a container."""

    kind: LicenceKind
    refusal: str
    value: str = field(repr=False)
    """The variable's value in the container."""
    secrets: tuple[str, ...] = field(repr=False)
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The licence files, by their paths in the container."""
    needs_network: bool = False

    def hidden_in(self, text: str) -> str:
        """Redact the licence's secrets. Programs print their licence's server or owner when something fails."""
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            wrapped_anywhere = r"\r?\n?".join(map(re.escape, secret))
            text = re.sub(rf"(?<!\w){wrapped_anywhere}(?!\w)", _HIDDEN, text)
        return text

    def require_accepted(self, failure: str) -> None:
        """Raise HostError if a failure says that the licence was refused, since that must not fail the image."""
        if match := re.search(self.refusal, failure.lower()):
            excerpt = " ".join(self.hidden_in(failure[failure.rfind("\n", 0, match.start()) + 1 :]).split())[:400]
            raise HostError(
                f"The licence in {self.kind.variable} was refused, so the image was not tested: {excerpt}",
                "Check that it is valid, that it covers the toolboxes, and that the engine's host reaches its server.",
            )


def find_licence(licensing: Licensing, folder: str) -> Licence | None:
    """Read a licence from the host's environment, or return None.

    Its files get paths under `folder` in the container. They are copied there, since the engine may be remote.
    """
    for kind in licensing.kinds:
        if value := os.environ.get(kind.variable, "").strip():
            if kind.holds == "token":
                return Licence(kind, licensing.refusal, value, (value, *re.split(r"::|\|", value)))
            return _from_path(kind, licensing.refusal, value, folder)
    return None


def _from_path(kind: LicenceKind, refusal: str, path: str, folder: str) -> Licence:
    entries, hosts, files = [], [], {}
    for number, entry in enumerate(filter(None, map(str.strip, path.split(os.pathsep))), 1):
        # Commas join the three servers of a redundant set.
        if all(_SERVER.fullmatch(server) for server in entry.split(",")):
            entries.append(entry)
            hosts += _SERVER.findall(entry)
            continue
        try:
            text = read_text(expand_home(entry))
        except InputError:
            # Its own message would show the entry, which may be a secret in the wrong variable.
            raise InputError(
                f"Entry {number} of {kind.variable} is neither port@host nor a licence file that can be read.",
                "Name a licence server, or a file on this machine.",
            ) from None
        entries.append(f"{folder}/{number}.lic")
        hosts += _SERVER_LINE.findall(text)
        files[entries[-1]] = text.encode()
    return Licence(kind, refusal, ":".join(entries), (*entries, *hosts), files, needs_network=bool(hosts))
