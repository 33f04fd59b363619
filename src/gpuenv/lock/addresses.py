"""Addresses that the user gives, which may hold a password."""

import re
from urllib.parse import urlsplit

from gpuenv.errors import InputError

_ADDRESS = re.compile(r"(?<![\w+])(?:git\+)?(?:https?|socks\w+)://\S*", re.IGNORECASE)


def require_readable(text: str, place: str) -> str:
    """Refuses the text unless each address in it has a clear host, and does not repeat it.

    A bare / in a password ends the host early. Tools would then look the user's name up as a host, and print the
    password where no redaction can recognise it.
    """
    for address in _ADDRESS.findall(text):
        try:
            _ = urlsplit(address).port
        except ValueError:
            raise InputError(
                f"{place} has an address that cannot be read.",
                "Check its host and port. In a password, write / as %2F, # as %23, ? as %3F and a space as %20.",
            ) from None
    return text
