"""What `refresh` and `verify` find."""

from gpuenv.model import Model


class Correction(Model):
    """A value that the release's own files contradict."""

    key: str
    """The key of the build's row."""
    was: str
    """The row's value."""
    found: str
    """The value that the files give."""


class Row(Model):
    """The result of `refresh` or `verify` for one build."""

    framework: str
    """Or the package, for an add-on."""
    version: str
    """The release."""
    variant: str
    """Which build of that release."""
    addon: bool = False
    """Whether it is an add-on's."""
    new: bool = False
    """Whether the matrices lacked it."""
    read: bool = False
    """Whether its binaries were read."""
    values: dict[str, str] = {}
    """What to write in its line. An empty value removes the key."""
    corrections: tuple[Correction, ...] = ()
    """The values that were wrong."""
    problem: str | None = None
    """A problem that editing its values cannot fix, such as a yanked release."""
