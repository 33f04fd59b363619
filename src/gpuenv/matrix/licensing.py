"""How a framework that needs a licence is started. Such a framework is a program, and not a Python package."""

from typing import Annotated, Literal

from pydantic import Field

from gpuenv.model import Model
from gpuenv.stack import VariableName


class LicenceKind(Model):
    """One way to give a framework its licence."""

    variable: VariableName
    """Read from the host's environment, and set in the container."""
    holds: Literal["flexlm-path", "token"]
    """A FlexLM path lists servers (port@host) and licence files."""
    command: Annotated[tuple[str, ...], Field(min_length=1)]
    """Starts the runner. May use {program}, as the audit found it, and {folder}, which holds the runner."""


class Licensing(Model):
    """The kinds of licence that a framework accepts, and how it refuses one."""

    kinds: Annotated[tuple[LicenceKind, ...], Field(min_length=1)]
    """The first whose variable is set is used."""
    refusal: str
    """How the program says that it has no valid licence: a regular expression, in lower case."""
