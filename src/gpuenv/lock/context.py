"""What every step of locking, fetching and building needs from its caller."""

from dataclasses import dataclass, replace
from typing import Self

from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.matrix import Matrix, builtin
from gpuenv.progress import SILENT, Progress, WithoutNotes


@dataclass(frozen=True)
class Context:
    """The package sources, engine, progress reporter and matrices of one call to `gpuenv.lock` or `gpuenv.image`."""

    sources: Sources
    engine: Engine | None
    progress: Progress
    matrix: Matrix

    @classmethod
    def of(
        cls,
        sources: Sources | None = None,
        engine: Engine | None = None,
        progress: Progress = SILENT,
        matrix: Matrix | None = None,
    ) -> Self:
        """Make a context, with this host's package sources and the built-in matrices as the defaults."""
        return cls(sources or Sources(), engine, progress, matrix or builtin())

    def silent(self) -> Self:
        """Return a copy that reports no progress."""
        return replace(self, progress=SILENT)

    def without_notes(self) -> Self:
        """Return a copy that reports steps and transfers, and no notes."""
        return replace(self, progress=WithoutNotes(self.progress))
