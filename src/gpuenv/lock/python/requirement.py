"""One Python requirement, as pip would take it."""

import re
from contextlib import suppress
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import applies
from gpuenv.net.urls import redact, require_valid_urls
from gpuenv.parsing.user_yaml import without_odd_spaces

MAX_REQUIREMENTS = 10_000
MAX_REQUIREMENT_CHARACTERS = 20_000

_SCHEMES = ("git+https", "git+http", "git+ssh", "git+file", "https", "http")
_URL = re.compile(r"[a-z][a-z+]*://", re.IGNORECASE)
_LOCAL = re.compile(r"[./~\\]|[a-z]:[\\/]|file:|[^@]*\.(whl|tar\.gz|zip)$", re.IGNORECASE)
_LOCAL_HINT = "Name a package in the project's folder by its relative path, as in `-e .`, under `pip`."
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]+")
_GITHUB_BY_GIT = re.compile(r"(?<![\w+])(?:git\+)?git://(?=github\.com/)")
_SCP_STYLE = re.compile(r"(?<![\w+])git\+(git@[\w.-]+):")


def split_editable(text: str) -> tuple[bool, str]:
    """Return whether a requirement begins with -e, and the rest of it."""
    rest, count = _EDITABLE.subn("", without_odd_spaces(text).strip())
    return bool(count), rest


def parse_requirement(text: str, place: str) -> Requirement:
    """Parse a requirement and normalise its name. `place` says in a message where it was written."""
    if len(text) > MAX_REQUIREMENT_CHARACTERS:
        too_long = f"{place}: a requirement has more than {MAX_REQUIREMENT_CHARACTERS:,} characters."
        raise InputError(too_long, "Check that this is the right file.")
    # GitHub has turned the git:// protocol off.
    text = _SCP_STYLE.sub(r"git+ssh://\1/", _GITHUB_BY_GIT.sub("git+https://", split_editable(text)[1]))
    require_valid_urls(text.split("; ")[0], place)
    shown = f"{place}: '{redact(text)[:100]}'"
    if _URL.match(text) and not text.startswith("file:"):
        text = _with_name(text, shown)
    elif _LOCAL.match(text):
        raise InputError(f"{shown} is a path on this machine, which a lock cannot name.", _LOCAL_HINT)
    try:
        requirement = Requirement(text)
        requirement.name = canonicalize_name(requirement.name, validate=True)
        # These fail only when they are used: a marker such as os_name ~= "x", and a number of thousands of digits.
        with suppress(InvalidVersion):  # That one is about this host's kernel, and not about the text.
            applies(requirement, "3.12")
        for bound in requirement.specifier:
            bound.contains("1")
    except (ValueError, KeyError, RecursionError):
        settings = ("requirements",) if text.startswith("-") else ()
        # The parser's own error repeats the text, with any password in it.
        raise InputError(f"{shown} is not a Python requirement.", _remedy(text), settings=settings) from None
    if requirement.url:
        _check_url(requirement.url, shown)
    return requirement


def _with_name(url: str, shown: str) -> str:
    """Rewrite a bare URL as NAME @ URL. The name is that of #egg=, of a wheel, or of the repository."""
    url, _, marker = (part.strip() for part in url.partition("; "))
    url, _, fragment = url.partition("#")
    parts = {key: values[0] for key, values in parse_qs(fragment).items()}
    name = re.split(r"==|-(?=\d+\.\d)", parts.pop("egg", ""))[0] or _name_in(url, parts.get("subdirectory", ""))
    if not name:
        raise InputError(f"{shown} does not say which package it is.", "Write it as NAME @ URL.")
    return f"{name} @ {url}" + (f"#{urlencode(parts, safe='/')}" if parts else "") + f" ; {marker}" * bool(marker)


def _name_in(url: str, subdirectory: str) -> str | None:
    path = unquote(url.partition("://")[2].partition("/")[2])
    if path.endswith(".whl"):
        return path.rpartition("/")[2].partition("-")[0]
    if url.lower().startswith("git+"):
        repository = path.partition("@")[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
        # Two packages of one repository need two names.
        return re.sub(r"[^A-Za-z0-9]+", "-", f"{repository}-{subdirectory}").strip("-")
    archive = re.fullmatch(r"[^/]+/([^/]+)/(?:archive|zipball|tarball)/.+", path)
    release = re.fullmatch(r"(?:.*/)?([\w.-]+?)-\d[\w.+]*\.(?:tar\.gz|zip)", path)
    return match[1] if (match := archive or release) else None


def _check_url(url: str, shown: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError(f"{shown} has a URL that cannot be read.", "Check it.") from None
    if parts.scheme == "file":
        raise InputError(f"{shown} is a path on one machine, which a lock cannot name.", _LOCAL_HINT)
    if parts.scheme not in _SCHEMES or not url.isascii():
        raise InputError(f"{shown} has a URL that gpuenv cannot fetch.", f"Use one of {', '.join(_SCHEMES)}.")
    if parts.password or (parts.username and parts.scheme != "git+ssh"):
        raise InputError(
            f"{shown} has credentials in its URL, which the lock and the image would keep.",
            "Move the credentials to ~/.netrc, or to Git's credential helper.",
        )


def _remedy(text: str) -> str:
    if text[:1] in "<>=!~":
        return "In a YAML list in [brackets], put a requirement that has a comma in quotes."
    if text.startswith("-"):
        return "Options belong in a requirements file. Name that file under `requirements`."
    if match := re.fullmatch(r"([\w.-]{1,100})(?:\s*=\s*|\s+)(\d[\w.]{0,100})(=\S+)?", text):
        return f"Write {match[1]}=={match[2]}. `pip list --format=freeze` prints that form."
    return "Write one requirement at a time, as in pandas, pandas==2.2.3 or 'pandas>=2,<3'."
