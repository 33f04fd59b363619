"""One finding of `check` or `diagnose`."""

from gpuenv.matrix.fields import MatrixModel
from gpuenv.stack import Cause


class Finding(MatrixModel):
    """A problem with a stack, or a likely cause of an error."""

    cause: Cause
    """The kind of fault."""
    message: str
    """What is wrong, as text for people."""
    remedy: str | None = None
    """What to try."""
    evidence: str | None = None
    """The line of the log that points to it."""
    package: str | None = None
    """The Python package beside the framework that is at fault."""
    install: str | None = None
    """The shell command that fixes it in place, with the user's own installer."""
    command: str | None = None
    """The gpuenv command that builds an image without it."""
