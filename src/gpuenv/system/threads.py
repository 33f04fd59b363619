"""Threads that yield to the rest of a command."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

_NICENESS = 10


def lower_priority() -> None:
    """Give this thread, and those that it starts, less of a busy processor. Only Linux can do that for one thread."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + _NICENESS)


def in_background(work: Callable[[], None]) -> Future[None]:
    """Run `work` in a thread that the program's end does not wait for, as it would for those of a pool."""
    future = Future[None]()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return future
