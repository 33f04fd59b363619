"""Sending a layer to an engine while it is being written, so that its wheels are inflated only once.

An engine reads a whole archive before it looks into it. So the layer goes first, and the request then stays open until
the layers below are loaded and the image's configuration is known.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import suppress
from queue import Empty, Full, Queue

from gpuenv.engine import Engine
from gpuenv.engine.archives import send_archive
from gpuenv.system.streams import CHUNK_BYTES
from gpuenv.system.tar import Streamed, TarMember

_WAITING_CHUNKS = 4
_POLL_SECONDS = 0.2


class EarlyLoad:
    """A load that begins with a layer's tar archive of `size` bytes. It is given up once `stop` is set."""

    def __init__(self, engine: Engine, size: int, pool: Executor, stop: threading.Event) -> None:
        self._stop = stop
        self._queue: Queue[bytes | None] = Queue(_WAITING_CHUNKS)
        self._batch: list[bytes] = []
        self._batch_bytes = 0
        self._rest: Iterable[TarMember] = ()
        self.member = TarMember("early.tar", Streamed(size, iter(self._take, None)))
        self._refusal = pool.submit(send_archive, engine, self._members())

    def write(self, chunk: bytes) -> None:
        """Send the next bytes of the layer."""
        self._batch.append(chunk)
        self._batch_bytes += len(chunk)
        if self._batch_bytes >= CHUNK_BYTES // 4:
            self._flush()

    def finish(self, rest: Iterable[TarMember]) -> str | None:
        """Send the archive's other members, and return what `send_archive` does."""
        self._rest = rest
        self._flush()
        self._give(None)
        return self._refusal.result()

    def _members(self) -> Iterator[TarMember]:
        yield self.member
        yield from self._rest

    def _flush(self) -> None:
        self._give(b"".join(self._batch))
        self._batch, self._batch_bytes = [], 0

    def _give(self, chunk: bytes | None) -> None:
        # If the request has failed, the layer is still written, and `finish` says why.
        while not self._refusal.done():
            with suppress(Full):
                return self._queue.put(chunk, timeout=_POLL_SECONDS)
        return None

    def _take(self) -> bytes | None:
        while not self._stop.is_set():
            with suppress(Empty):
                return self._queue.get(timeout=_POLL_SECONDS)
        raise CancelledError
