"""The files that a container returned, kept on disk. In memory, they would be a third of gpuenv's peak use."""

import copy
import io
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from gpuenv.system.disk_space import reporting_full_disk


class ResultFiles(Mapping[str, bytes]):
    """A mapping from file names to their content, backed by one temporary file."""

    def __init__(self) -> None:
        # It has no name, so nothing is left if gpuenv is killed.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}
        self._owner: ResultFiles | None = None
        weakref.finalize(self, self._file.close)

    def add(self, name: str, content: bytes) -> None:
        with reporting_full_disk(Path(tempfile.gettempdir())):
            self._places[name] = self._file.seek(0, io.SEEK_END), self._file.write(content)
            self._file.flush()

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Return a view under other names. `names` maps each new name to an old one, and missing files are skipped."""
        view = copy.copy(self)
        view._owner = self
        view._places = {new: self._places[old] for new, old in names.items() if old in self._places}
        return view

    def __getitem__(self, name: str) -> bytes:
        start, size = self._places[name]
        self._file.seek(start)
        return self._file.read(size)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
