"""Progress reports from long-running stages. The library is silent unless it is given a `Progress`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpuenv._compat import keep_released_names


class Progress:
    """A receiver of progress reports. This base class ignores them; subclass it to show them.

    Its methods may be called from several threads.
    """

    def note(self, text: str) -> None:
        """Report something that the user should know, such as a fallback."""

    def update(self, text: str) -> None:
        """Report how far a long step has come."""

    def detail(self, text: str) -> None:
        """Report a line of a tool's own output."""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """Report the start and the end of a step."""
        yield

    @contextmanager
    def transfer(self, name: str, total_bytes: int | None) -> Iterator[Callable[[int], None]]:
        """Report a transfer. Yields a function to call with the number of bytes moved so far."""
        yield lambda moved: None


class NoteList(Progress):
    """A receiver that keeps the notes, for a caller that does not yet know whether they will apply."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        """Keep the note."""
        self.notes.append(text)


class WithoutNotes(Progress):
    """A receiver that passes on how far the work has come, for a step whose notes a later one repeats."""

    def __init__(self, receiver: Progress) -> None:
        self._receiver = receiver

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """Pass the step on."""
        with self._receiver.step(title):
            yield

    @contextmanager
    def transfer(self, name: str, total_bytes: int | None) -> Iterator[Callable[[int], None]]:
        """Pass the transfer on."""
        with self._receiver.transfer(name, total_bytes) as moved:
            yield moved


SILENT = Progress()


keep_released_names(__name__)
