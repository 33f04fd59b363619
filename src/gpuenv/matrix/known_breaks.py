"""The model of known-breaks.yaml: the conflicts between packages that no metadata states."""

from typing import Annotated

from packaging.requirements import Requirement
from pydantic import AfterValidator

from gpuenv.matrix.fields import Format, MatrixModel, Words


def _normalised(text: str) -> str:
    return str(Requirement(text))


_Requirement = Annotated[str, AfterValidator(_normalised)]


class KnownBreak(MatrixModel):
    """A bound that some releases of other packages need, and do not state."""

    needs: _Requirement
    install: bool = False
    """Whether that package is added where nothing else brings it."""
    reason: str
    """The end of a sentence that begins "PACKAGE 1.0 needs numpy<2, since"."""
    affects: tuple[_Requirement, ...]


class KnownBreaks(MatrixModel):
    """The contents of known-breaks.yaml."""

    format: Format
    keep_project_date: Words = ()
    """Dependencies of a framework that stay at the project's date, even where the framework is later."""
    preinstalled: tuple[_Requirement, ...] = ()
    """What a dated project may use without asking for it. Markers say on which Pythons."""
    same_files: tuple[Words, ...] = ()
    """Groups of packages that install over each other, the most complete first."""
    breaks: tuple[KnownBreak, ...] = ()
