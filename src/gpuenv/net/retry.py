"""Which failed HTTP requests are tried again, and after how long.

urllib3's `Retry` cannot give up on a wait that is too long, and knows nothing of a body that breaks off.
"""

import random
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import requests

RETRY_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
MAX_RETRY_AFTER_SECONDS = 60
PAUSES = (0.5, 1.5, 4.0)
"""Seconds before each further try."""


def retry_after_seconds(reply: requests.Response) -> float:
    """The seconds that `Retry-After` asks for: as a number, or as a date by the server's own clock."""
    asked = reply.headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return float(asked)
    until, now = _time_of(asked), _time_of(reply.headers.get("Date", ""))
    return until - (now or time.time()) if until else 0


def wait_with_jitter(pause: float, at_least: float = 0) -> None:
    """Jitter keeps clients that failed together from coming back together."""
    time.sleep(max(at_least, pause * random.uniform(0.5, 1)))


def send_with_retries(send: Callable[[], requests.Response], pauses: Iterable[float] = PAUSES) -> requests.Response:
    """The first reply that another try would not improve, or else the last try's reply or error."""
    for pause in pauses:
        try:
            reply = send()
        except requests.RequestException as error:
            # requests raises a ValueError for an address or a header that is malformed.
            if isinstance(error, requests.exceptions.SSLError | ValueError):
                raise
            wait_with_jitter(pause)
        else:
            if reply.status_code not in RETRY_STATUSES or retry_after_seconds(reply) > MAX_RETRY_AFTER_SECONDS:
                return reply
            reply.close()
            wait_with_jitter(pause, retry_after_seconds(reply))
    return send()


def _time_of(date: str) -> int | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
