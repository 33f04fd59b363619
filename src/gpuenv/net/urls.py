"""Which hosts are this machine itself. Only those may be spoken to without TLS."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from gpuenv.errors import InputError


def is_loopback(host: str) -> bool:
    """`host` may have a port."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


_USER_INFO = re.compile(r"(?<=://)[^/\s]+@")


_CONDA_TOKEN = re.compile(r"(://[^/\s]+/t/)[^/\s]+")


_QUERY = re.compile(r"(://[^\s?]+)\?[^\s'\")`]+")


_URL = re.compile(r"(?<![\w+])(?:git\+)?(?:https?|socks\w+)://\S*", re.IGNORECASE)


def without_credentials(text: str) -> str:
    """Removes the user and password from every address in the text. The addresses still work."""
    return _USER_INFO.sub("", text)


def redact(text: str) -> str:
    """For showing: also hides a conda channel's token, and queries, which may hold signatures."""
    return _QUERY.sub(r"\1", _CONDA_TOKEN.sub(r"\1***", without_credentials(text)))


def require_valid_urls(text: str, place: str) -> str:
    """Refuses the text unless each address in it has a clear host, and does not repeat it.

    A bare / in a password ends the host early. Tools would then look the user's name up as a host, and print the
    password where no redaction can recognise it.
    """
    for address in _URL.findall(text):
        try:
            _ = urlsplit(address).port
        except ValueError:
            raise InputError(
                f"{place} has an address that cannot be read.",
                "Check its host and port. In a password, write / as %2F, # as %23, ? as %3F and a space as %20.",
            ) from None
    return text
