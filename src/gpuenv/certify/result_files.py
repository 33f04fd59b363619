"""What a container handed back, kept on disk. In memory, the arrays would be a third of gpuenv's peak."""

import copy
import io
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from gpuenv.system.disk_space import reporting_full_disk


class ResultFiles(Mapping[str, bytes]):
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
        """A view of those of `names`' values that it has, each under its key."""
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
