"""The retry policy of every HTTP client: which failures are tried again, and after how long.

urllib3's `Retry` cannot give up on a wait that is too long, and knows nothing of a body that is cut off.
"""

import random
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import requests

RETRY_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
MAX_RETRY_AFTER_SECONDS = 60
DOWNLOAD_PAUSES = (0.5, 2.0, 5.0, 15.0)
"""The seconds to wait before each retry of a package's download."""
REQUEST_PAUSES = DOWNLOAD_PAUSES[:-1]
"""The same for any other request, which gives up before the longest pause."""


class TransientError(Exception):
    """A failure that may not recur. `retry_after` is the wait that the server asked for, in seconds."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Backoff:
    """The retries that one request or download has left."""

    def __init__(self, pauses: Iterable[float]) -> None:
        self._pauses = iter(pauses)

    def next_pause(self, retry_after: float = 0) -> float | None:
        """Return the pause before the next try, or None if no tries are left or the server asks for too long a wait."""
        return None if retry_after > MAX_RETRY_AFTER_SECONDS else next(self._pauses, None)


def send_with_retries(
    send: Callable[[], requests.Response], pauses: Iterable[float] = REQUEST_PAUSES
) -> requests.Response:
    """Call `send` until a retry would not help, and return its response. If the last try raises, so does this."""
    backoff = Backoff(pauses)
    while True:
        try:
            response = send()
        except (requests.RequestException, TransientError) as error:
            # requests raises a ValueError for a malformed URL or header.
            if isinstance(error, requests.exceptions.SSLError | ValueError) or (pause := backoff.next_pause()) is None:
                raise
            wait_with_jitter(pause)
        else:
            retry_after = retry_after_seconds(response) if response.status_code in RETRY_STATUSES else None
            if retry_after is None or (pause := backoff.next_pause(retry_after)) is None:
                return response
            response.close()
            wait_with_jitter(pause, retry_after)


def retry_after_seconds(reply: requests.Response) -> float:
    """Return the wait that `Retry-After` asks for. A date there is compared with the server's own clock."""
    header = reply.headers.get("Retry-After", "").strip()
    if header.isdecimal():
        return float(header)
    until, now = _timestamp(header), _timestamp(reply.headers.get("Date", ""))
    return until - (now or time.time()) if until else 0


def wait_with_jitter(pause: float, at_least: float = 0) -> None:
    """Sleep for 50 to 100% of `pause`, so that clients which failed together do not come back together."""
    time.sleep(max(at_least, pause * random.uniform(0.5, 1)))


def _timestamp(date: str) -> int | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
