"""What `refresh` and `verify` find."""

from gpuenv.model import Model


class Correction(Model):
    """A value that the release's own files contradict."""

    key: str
    was: str
    found: str


class Row(Model):
    """The result of `refresh` or `verify` for one build."""

    framework: str
    """Or the package, for an add-on."""
    version: str
    variant: str
    addon: bool = False
    new: bool = False
    read: bool = False
    """Whether its binaries were read."""
    values: dict[str, str] = {}
    """What to write in its line. An empty value removes the key."""
    corrections: tuple[Correction, ...] = ()
    problem: str | None = None
    """A problem that editing its values cannot fix, such as a yanked release."""
