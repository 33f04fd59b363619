"""How long-running stages report what they are doing. The library is silent unless given a `Progress`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpuenv._compat import keep_released_names


class Progress:
    """Ignores everything; the command line overrides it. Methods may be called from several threads."""

    def note(self, text: str) -> None:
        """Something that the user should know, such as a fall-back."""

    def detail(self, text: str) -> None:
        """A line of a tool's own output."""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        yield

    @contextmanager
    def transfer(self, name: str, total_bytes: int | None) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the number of bytes moved so far."""
        yield lambda moved: None


SILENT = Progress()


keep_released_names(__name__)
