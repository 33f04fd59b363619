"""URLs: checking them, hiding the secrets in them, and recognising those of this machine."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from gpuenv.errors import InputError

_URL = re.compile(r"(?<![\w+])(?:git\+)?(?:https?|socks\w+)://\S*", re.IGNORECASE)
_USER_INFO = re.compile(r"(?<=://)[^/\s]+@")
_CONDA_TOKEN = re.compile(r"(://[^/\s]+/t/)[^/\s]+")
_QUERY = re.compile(r"(://[^\s?]+)\?[^\s'\")`]+")


def require_valid_urls(text: str, place: str) -> str:
    """Return the text if every URL in it has a clear host. The error names `place`, and never repeats the text.

    A bare / in a password ends the host early. Tools would then look the user's name up as a host, and print the
    password where no redaction can recognise it.
    """
    for url in _URL.findall(text):
        try:
            _ = urlsplit(url).port
        except ValueError:
            raise InputError(
                f"{place} has a URL that cannot be read.",
                "Check its host and port. In a password, write / as %2F, # as %23, ? as %3F and a space as %20.",
            ) from None
    return text


def without_credentials(text: str) -> str:
    """Remove the user and password from every URL in the text. The URLs still work."""
    return _USER_INFO.sub("", text)


def redact(text: str) -> str:
    """Make the text safe to show: remove credentials, conda channel tokens, and queries, which may hold signatures."""
    return _QUERY.sub(r"\1", _CONDA_TOKEN.sub(r"\1***", without_credentials(text)))


def is_loopback(host: str) -> bool:
    """Return whether the host, which may have a port, is this machine. Only such a registry may do without TLS."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
