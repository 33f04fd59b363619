"""The errors that gpuenv expects, each with its exit status."""

from typing import ClassVar


class GpuenvError(Exception):
    """The base of gpuenv's errors. `message` says what happened and why; `hint` says what to do next.

    `settings` names what the hint asks the user to set, such as `gpu` or `base_image`. The text names no flag, since
    the caller may be a program or a project file. The command line adds the matching options.
    """

    exit_status: ClassVar[int]

    def __init__(self, message: str, hint: str, *, settings: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.settings = settings


class RefusedError(GpuenvError):
    """A valid request whose answer is no: nothing fits, or the action is not allowed."""

    exit_status = 1


class InputError(GpuenvError):
    """A wrong setting or file."""

    exit_status = 2


class HostError(GpuenvError):
    """A failure of this host, or of a service that it relies on."""

    exit_status = 3
