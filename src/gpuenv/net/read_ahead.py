"""Reading from a server without being held by it: a read can be neither interrupted nor given a limit in all."""

import queue
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress
from typing import TypeVar

T = TypeVar("T")
_AHEAD = 16
_POLL_SECONDS = 0.1


def read_ahead(items: Generator[T, None, None], seconds: float, cancelled: threading.Event) -> Generator[T, None, None]:
    """Raises TimeoutError when an item takes longer than `seconds`, and InterruptedError once cancelled."""
    ready: queue.Queue[tuple[T] | Exception] = queue.Queue(_AHEAD)
    unwanted = threading.Event()

    def read() -> None:
        try:
            with closing(items):
                for item in items:
                    ready.put((item,))
                    if unwanted.is_set():
                        return
            ready.put(StopIteration())
        except Exception as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        while not isinstance(found := _next(ready, seconds, cancelled), StopIteration):
            if isinstance(found, Exception):
                raise found
            yield found[0]
    finally:
        unwanted.set()
        with suppress(queue.Empty):
            for _ in range(_AHEAD):  # The reader may be waiting for room.
                ready.get_nowait()


def _next(ready: "queue.Queue[T]", seconds: float, cancelled: threading.Event) -> T:
    deadline = time.monotonic() + seconds
    while not cancelled.is_set():
        try:
            return ready.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            if time.monotonic() > deadline:
                raise TimeoutError from None
    raise InterruptedError
