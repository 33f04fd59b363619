"""Reading from a server in a thread, since a blocked read can be neither cancelled nor given a total time limit."""

import queue
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress
from typing import TypeVar

T = TypeVar("T")
_QUEUE_SIZE = 16
_POLL_SECONDS = 0.1


def read_ahead(items: Generator[T, None, None], seconds: float, cancelled: threading.Event) -> Generator[T, None, None]:
    """Yield the items, which another thread reads a little ahead.

    Raises TimeoutError when an item takes longer than `seconds`, and InterruptedError once `cancelled` is set.
    """
    ready: queue.Queue[tuple[T] | Exception] = queue.Queue(_QUEUE_SIZE)
    closed = threading.Event()

    def read() -> None:
        try:
            with closing(items):
                for item in items:
                    ready.put((item,))
                    if closed.is_set():
                        return
            ready.put(StopIteration())
        except Exception as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        while not isinstance(result := _next(ready, seconds, cancelled), StopIteration):
            if isinstance(result, Exception):
                raise result
            yield result[0]
    finally:
        closed.set()
        with suppress(queue.Empty):
            for _ in range(_QUEUE_SIZE):  # The reader may be blocked on a full queue.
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
