"""matrices/licences.yaml: files whose licences do not plainly allow passing them on."""

from typing import Literal

from gpuenv.model import Model


class LicenceNote(Model):
    """Files whose licence may forbid publishing an image that holds them."""

    name: str
    files: tuple[str, ...]
    """Patterns in the matrix; the paths that match them in a result."""
    concern: str
    source: str


class Licences(Model):
    """The content of licences.yaml."""

    format: Literal[1, "1"]
    restricted: tuple[LicenceNote, ...]
