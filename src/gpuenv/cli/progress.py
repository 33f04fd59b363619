"""Progress on stderr: spinners and bars on a terminal, and plain lines elsewhere."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from gpuenv.cli.output import printable
from gpuenv.progress import Progress
from gpuenv.text import format_size

_SMALLEST_BAR_BYTES = 2_000_000
_QUIET_SECONDS = 10


class _Meter(bars.ProgressColumn):
    """A column that shows a bar for a transfer, and nothing for a step."""

    def render(self, task: bars.Task) -> Text:
        if not task.total:
            return Text()
        filled = min(24, int(24 * task.completed / task.total))
        return Text.assemble(("━" * filled, "green"), ("─" * (24 - filled), "dim"), f" {format_size(task.total)}")


class TerminalProgress(Progress):
    """Progress that is shown on stderr. With `verbose`, it includes the tools' own output."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose = verbose
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._live = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            _Meter(),
            bars.TimeElapsedColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._lock = threading.Lock()

    def note(self, text: str) -> None:
        self._console.print(printable(text), style="yellow")

    def update(self, text: str) -> None:
        self._console.print(f"  {printable(text)}", style="dim")

    def detail(self, text: str) -> None:
        if self._verbose:
            self._console.print(printable(text), style="dim")

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        started = time.monotonic()
        with self._row(title, None), self._announced_if_slow(title):
            yield
        self._console.print(f"{printable(title)} ({time.monotonic() - started:.0f} s)")

    @contextmanager
    def transfer(self, name: str, total_bytes: int | None) -> Iterator[Callable[[int], None]]:
        if (total_bytes or 0) < _SMALLEST_BAR_BYTES:
            yield lambda moved: None
            return
        with self._row(f"  {name[:40]}", total_bytes) as row:
            yield lambda moved: self._live.update(row, completed=moved)

    @contextmanager
    def _announced_if_slow(self, title: str) -> Iterator[None]:
        """Print the title of a slow step while it runs, since a log has no spinner."""
        timer = threading.Timer(_QUIET_SECONDS, self._console.print, [f"{printable(title)} ..."])
        if not self._console.is_terminal:
            timer.start()
        try:
            yield
        finally:
            timer.cancel()

    @contextmanager
    def _row(self, title: str, total: int | None) -> Iterator[bars.TaskID]:
        """Add a row to the live display. That runs only while it has rows, so it never overwrites a result."""
        with self._lock:
            row = self._live.add_task(printable(title), total=total)
            if self._console.is_terminal:
                self._live.start()
        try:
            yield row
        finally:
            with self._lock:
                self._live.remove_task(row)
                if self._console.is_terminal and not self._live.tasks:
                    self._live.stop()
