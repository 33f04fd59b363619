"""Running apt in a temporary root that has the base image's sources, keys and installed packages."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from requests.utils import get_netrc_auth

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.deb.lists import AptLists
from gpuenv.lock.deb.runners import ROOT, Runner
from gpuenv.net.urls import redact
from gpuenv.system.process import ToolResult

STATUS = "var/lib/dpkg/status"
SOURCES = "etc/apt/sources.list"
APT_PATHS = (
    *(STATUS, SOURCES, f"{SOURCES}.d", "etc/apt/preferences", "etc/apt/preferences.d"),
    *("etc/apt/trusted.gpg", "etc/apt/trusted.gpg.d", "etc/apt/keyrings", "usr/share/keyrings"),
)

_DOWNLOAD = re.compile(
    r"'(?P<url>[^'\n]+)' (?P<name>[^_ ]+)_(?P<version>[^_ ]+)_\S+ (?P<size>\d+) SHA256:(?P<sha256>\w+)"
)
# A one-line entry has one URL, and a deb822 stanza any number.
_SOURCE_URLS = re.compile(r"(?im)^(?:[ \t]*deb\s+(?:\[[^\]]*\]\s*)?(\S+)|URIs:(.*(?:\n[ \t].*)*))")
_CONFIGURATION = b"""
Dir "@ROOT@/";
Dir::State::status "@ROOT@/var/lib/dpkg/status";
APT::Architecture "amd64";
APT::Architectures "amd64";
APT::Install-Recommends "false";
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Dir::Etc::Parts "@ROOT@/var";
Acquire::Languages "none";
Acquire::ForceHash "SHA256";
Acquire::http::Timeout "20";
"""
_PREPARE = """
export APT_CONFIG="$1/apt.conf" LC_ALL=C
mkdir -p "$1/var/lib/apt/lists" "$1/var/cache/apt/archives"
"""
_LIST_SEPARATOR = "-next-list-"


@dataclass(frozen=True)
class AptSetup:
    """The files of a system that apt needs, by their path in it."""

    files: Mapping[str, bytes]

    @property
    def addresses(self) -> list[str]:
        """The URLs of the package sources."""
        lists = (content.decode(errors="replace") for path, content in self.files.items() if path.startswith(SOURCES))
        entries = (" ".join(groups).split() for text in lists for groups in _SOURCE_URLS.findall(text))
        return list(dict.fromkeys(url.rstrip("/") for urls in entries for url in urls))

    @property
    def installed(self) -> set[str]:
        """The names of the installed packages, and those that they provide."""
        paragraphs = self.files.get(STATUS, b"").decode(errors="replace").split("\n\n")
        installed = (text for text in paragraphs if re.search(r"(?m)^Status: .* installed$", text))
        lists = (names for text in installed for names in re.findall(r"(?m)^(?:Package|Provides): *(.*)", text))
        return {entry.strip().partition(" ")[0] for names in lists for entry in names.split(",")}

    def with_mirrors(self, mirrors: Sequence[str], suite: str) -> "AptSetup":
        """Return a copy whose only package sources are these mirrors."""
        # A snapshot's signed index has long expired.
        lines = (
            f"deb [check-valid-until=no] {url} {suite}{'-security' if 'debian-security' in url else ''} main\n"
            for url in map(_escaped_twice, mirrors)
        )
        other_files = {path: content for path, content in self.files.items() if not path.startswith(SOURCES)}
        return AptSetup(other_files | {SOURCES: "".join(lines).encode()})


def _escaped_twice(url: str) -> str:
    """Escape the credentials again. apt unescapes a line before parsing it, so a %2F in them would end the host."""
    return re.sub(r"(?<=://)[^/]+@", lambda credentials: credentials[0].replace("%", "%25"), url, count=1)


def solve_apt(
    setup: AptSetup, wishes: Sequence[Sequence[str]], run: Runner, sources: Sources, lists: AptLists | None = None
) -> list[tuple[LockedFile, ...]]:
    """Return, for each list of package names in `wishes`, the files that the system lacks.

    The host's own apt settings and state are neither read nor changed. Without `lists`, they are downloaded anew.
    """
    apt = ["apt-get", "-qq"]
    if lists:
        apt += [f"-oDir::State::Lists={lists.folder}/lists", f"-oDir::Cache::srcpkgcache={lists.folder}/lists.bin"]
    update = "" if lists and lists.is_fresh else f"{shlex.join(apt)} update\n"
    installs = (
        f"echo {_LIST_SEPARATOR}\n{shlex.join(apt)} install --print-uris --yes -- {shlex.join(packages)}\n"
        for packages in wishes
    )
    finished = run(_PREPARE + update + "".join(installs), _root_files(setup, sources), sources.proxy_variables)
    outputs = "\n".join(finished.lines).split(_LIST_SEPARATOR)[1:]
    if finished.status and not outputs:
        raise HostError(
            f"apt cannot read the package lists:\n{finished.tail(5)}",
            "Check the network, or set GPUENV_DEBIAN_MIRROR to a mirror's URL.",
        )
    if lists and update:
        lists.mark_as_updated()
    if finished.status:
        reason = ToolResult(finished.status, tuple(outputs[-1].strip().splitlines())).tail(8)
        raise RefusedError(
            f"apt cannot install the Debian packages:\n{reason}",
            "Check the names against the base image's distribution.",
        )
    file_lists = ([_locked_file(match, setup) for match in _DOWNLOAD.finditer(output)] for output in outputs)
    return [tuple(sorted(files, key=lambda file: file.name)) for files in file_lists]


def _root_files(setup: AptSetup, sources: Sources) -> dict[str, bytes]:
    files = {STATUS: b"", "etc/apt/preferences.d/none": b"", **setup.files, "apt.conf": _CONFIGURATION}
    for path in (path for path in files if path.startswith(SOURCES)):
        files[path] = re.sub(rb"(?i)(signed-by[=:]\s*)/", rb"\1" + ROOT + b"/", files[path])
    if sources.ca_bundle and Path(sources.ca_bundle).is_file():
        files["ca.pem"] = Path(sources.ca_bundle).read_bytes()
        files["apt.conf"] += b'Acquire::https::CaInfo "' + ROOT + b'/ca.pem";\n'
    credentials = {url: pair for url in setup.addresses if (pair := get_netrc_auth(url))}
    entries = (f"machine {redact(url)} login {user} password {secret}\n" for url, (user, secret) in credentials.items())
    return files | {"etc/apt/auth.conf": "".join(entries).encode()}


def _locked_file(download: re.Match[str], setup: AptSetup) -> LockedFile:
    url = unquote(download["url"])
    archives = [f"{redact(source)}/" for source in setup.addresses]
    archive = max(filter(url.startswith, archives), key=len, default=url.partition("pool/")[0])
    return LockedFile(
        index="apt",
        name=download["name"],
        version=unquote(download["version"]),
        file=url.removeprefix(archive).removeprefix("./"),
        sha256=download["sha256"],
        size=int(download["size"]),
    )


def locate_apt(files: Sequence[LockedFile], addresses: Sequence[str]) -> dict[str, list[str]]:
    """Return the URLs at which each file may be, one for each of the package sources in `addresses`."""
    return {file.file: [f"{url}/{file.file}" for url in addresses] for file in files}
