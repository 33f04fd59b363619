"""Resuming a download that was cut off, with HTTP range requests."""

import re
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing

import requests

from gpuenv.net.retry import Backoff, TransientError, wait_with_jitter

Pieces = Generator[tuple[int, bytes], None, None]
"""Chunks, each after its position in the file. A response begins with an empty chunk, which says where it starts."""

_MIN_PROGRESS_BYTES = 128 << 10


def read_resuming(
    read_from: Callable[[int], Pieces],
    pauses: Sequence[float],
    offset: int = 0,
    wait: Callable[[float, float], None] = wait_with_jitter,
) -> Pieces:
    """Yield the pieces of `read_from(offset)`. After a TransientError, wait and call it again from where it stopped.

    A server may ignore the offset, so positions can go backwards. The pauses start again after each try that got
    further than any before it. `wait` is given the pause, and the least that the server asked for.
    """
    backoff, furthest = Backoff(pauses), 0
    while True:
        try:
            with closing(read_from(offset)) as pieces:
                for position, chunk in pieces:
                    offset = position + len(chunk)
                    yield position, chunk
            return
        except TransientError as error:
            if offset >= furthest + _MIN_PROGRESS_BYTES:
                backoff, furthest = Backoff(pauses), offset
            if (pause := backoff.next_pause(error.retry_after)) is None:
                raise
            wait(pause, error.retry_after)


def range_header(offset: int) -> dict[str, str]:
    """Return the header that asks for a file from `offset` on."""
    return {"Range": f"bytes={offset}-"} if offset else {}


def start_of(response: requests.Response, offset: int) -> int:
    """Return where in the file the response to a request for `offset` starts."""
    if response.status_code != requests.codes.partial_content:
        return 0
    content_range = re.match(r"bytes (\d{1,18})-", response.headers.get("Content-Range", ""))
    return int(content_range[1]) if content_range else offset


def with_positions(chunks: Iterable[bytes], start: int = 0) -> Pieces:
    """Turn the chunks of a response that starts at `start` into pieces."""
    position = start
    yield position, b""
    for chunk in chunks:
        yield position, chunk
        position += len(chunk)
