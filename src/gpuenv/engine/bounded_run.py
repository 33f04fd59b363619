"""Following a running container, and killing it if it runs too long or prints too much."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass

MAX_OUTPUT_BYTES = 64 << 20
KEPT_OUTPUT_BYTES = 256 << 10


@dataclass(frozen=True)
class Exit:
    """How a container's run ended."""

    status: int
    """The command's exit status."""
    output: str
    """The end of stdout and stderr together."""
    timed_out: bool = False
    """Whether it was killed for running too long."""
    flooded: bool = False
    """Whether it was killed for printing more than MAX_OUTPUT_BYTES."""


def run_bounded(
    output: Iterable[bytes],
    wait: Callable[[], int],
    kill: Callable[[], None],
    seconds: float,
    renew_on: bytes | None,
    renewals: int,
) -> Exit:
    """Read a started container's output to its end, then `wait` for its exit status.

    `kill` is called, from another thread, after `seconds` or too much output. Printing `renew_on` restarts the clock,
    up to `renewals` times.
    """
    tail, total = b"", 0
    with closing(_Watchdog(kill, seconds)) as watchdog:
        for chunk in output:
            # The marker may be split over two chunks.
            if renew_on and renewals and renew_on in tail[1 - len(renew_on) :] + chunk:
                renewals -= 1
                watchdog.renew()
            if total <= MAX_OUTPUT_BYTES < total + len(chunk):
                # An engine's kill returns only once the output is drained, so this thread must go on reading.
                threading.Thread(target=kill, daemon=True).start()
            tail, total = (tail + chunk)[-KEPT_OUTPUT_BYTES:], total + len(chunk)
        status = wait()
    return Exit(status, tail.decode(errors="replace"), watchdog.fired, total > MAX_OUTPUT_BYTES)


class _Watchdog:
    """A timer that calls `kill` unless it is renewed or closed in time."""

    def __init__(self, kill: Callable[[], None], seconds: float) -> None:
        self._kill = kill
        self._seconds = seconds
        self._closed = threading.Event()
        self.fired = False
        self.renew()
        threading.Thread(target=self._watch, daemon=True).start()

    def renew(self) -> None:
        self._deadline = time.monotonic() + self._seconds

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while (remaining := self._deadline - time.monotonic()) > 0:
            if self._closed.wait(remaining):
                return
        self.fired = True
        self._kill()
