"""Image references, parsed as Docker parses them."""

import re
from dataclasses import dataclass, replace
from typing import Self

from docker.auth import INDEX_NAME, INDEX_URL, convert_to_hostname, resolve_index_name

from gpuenv.errors import InputError

MAX_NAME_LENGTH = 255

DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_TAG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,127}")
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_HOST = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[0-9a-f:]+\])(?::(?P<port>[0-9]{{1,5}}))?")
_COMPONENT = re.compile(r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*")
_FORMAT_HINT = "Write it as HOST[:PORT]/NAME, then :TAG or @sha256:DIGEST if you mean one image."


@dataclass(frozen=True)
class Reference:
    """An image's name: REGISTRY/PATH, perhaps with a tag, a digest or both."""

    registry: str
    """The host, with its port."""
    path: str
    """The repository's path in the registry."""
    tag: str | None = None
    """The part after the colon."""
    digest: str | None = None
    """The part after the @."""

    @property
    def repository(self) -> str:
        """REGISTRY/PATH, without the tag and the digest."""
        return f"{self.registry}/{self.path}"

    @property
    def tag_or_digest(self) -> str:
        """What to ask the registry for. As in Docker, a digest wins over a tag."""
        return self.digest or self.tag or "latest"

    @property
    def api_host(self) -> str:
        """The host to send requests to. Docker's default registry serves its API under another name."""
        return convert_to_hostname(INDEX_URL) if self.registry == INDEX_NAME else self.registry

    def at(self, digest: str) -> Self:
        """Return the reference to this digest in the same repository."""
        return replace(self, tag=None, digest=digest)

    def tagged(self, tag: str) -> Self:
        """Return the reference to this tag in the same repository."""
        return replace(self, tag=parse_tag(tag), digest=None)

    def __str__(self) -> str:
        return self.repository + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


def is_tag(text: str) -> bool:
    return bool(_TAG.fullmatch(text))


def parse_tag(text: str) -> str:
    """Return the text if it is a valid tag, and raise InputError if not."""
    if not is_tag(text):
        raise InputError(
            f"{text[:140]!r} is not a valid tag.",
            "Use up to 128 letters, digits, `_`, `.` and `-`, and do not begin with `.` or `-`.",
        )
    return text


def parse_reference(text: str) -> Reference:
    """Parse an image reference, adding Docker's default registry if it names none. Raises InputError."""
    text = text.strip()
    name, at, digest = text.partition("@")
    # These two errors do not repeat the text, which may hold a password.
    if at and not DIGEST.fullmatch(digest):
        raise InputError(
            "In an image reference, `@` must be followed by `sha256:` and 64 lower-case hexadecimal digits.",
            "Give the whole digest. A user and password go to `docker login`, not in the reference.",
        )
    if "://" in name:
        raise InputError("An image reference has no scheme such as https://.", _FORMAT_HINT)
    tag = None
    if ":" in name.rpartition("/")[2]:
        name, _, tag = name.rpartition(":")
    registry, path = _split_host(name)
    if registry == INDEX_NAME and "/" not in path:
        path = f"library/{path}"
    # As in Docker, the limit is for the path written out, so that an accepted name can be parsed again in full.
    if max(len(registry), len(path)) > MAX_NAME_LENGTH:
        raise InputError(f"The name of an image has at most {MAX_NAME_LENGTH} characters.", _FORMAT_HINT)
    host = _HOST.fullmatch(registry)
    if not host or not 0 < int(host["port"] or 1) < 1 << 16:
        raise InputError(f"{registry!r} is not a valid registry host.", _FORMAT_HINT)
    if not all(map(_COMPONENT.fullmatch, path.split("/"))):
        rule = "A repository's name is lower-case letters and digits, joined by `.`, `_`, `-` or `/`."
        raise InputError(f"{name!r} is not a valid image name. {rule}", _FORMAT_HINT)
    return Reference(registry, path, None if tag is None else parse_tag(tag), digest or None)


def parse_published(text: str) -> Reference:
    """Parse the name of something in a registry. Refuse a bare host, which Docker would take for an image's name."""
    reference, name = parse_reference(text), text.strip().partition("@")[0]
    host = name.partition(":")[0]
    if "/" not in name and ("." in host or host == "localhost"):
        raise InputError(f"{name} is a registry's host, with no repository.", f"Add one, as in {name}/lab/gpu.")
    return reference


def _split_host(name: str) -> tuple[str, str]:
    first, slash, rest = name.partition("/")
    if slash and ("." in first or ":" in first or first == "localhost"):
        return resolve_index_name(first.lower()), rest
    return INDEX_NAME, name
