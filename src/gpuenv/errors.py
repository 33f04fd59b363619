"""Every failure that gpuenv expects, each with its exit status."""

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
    """The question was sound and the answer is no: nothing fits, or something may not be done."""

    exit_status = 1


class InputError(GpuenvError):
    """An option or a file is wrong."""

    exit_status = 2


class HostError(GpuenvError):
    """This host, or a service that it relies on, failed."""

    exit_status = 3
