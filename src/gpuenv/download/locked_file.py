"""A lock's record of one file to download. It lives here since the matrices list such files too."""

from typing import Annotated, Literal

from pydantic import NonNegativeInt, StringConstraints

from gpuenv.model import Model, Sha256
from gpuenv.stack import FileName

Version = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._+~:!-]*$")]
PATH_SEGMENT = r"[A-Za-z0-9_][A-Za-z0-9._+~%!-]*"


class LockedFile(Model):
    """A file to download, identified by its kind of index, its name and its SHA-256."""

    index: Literal["pip", "pytorch", "conda-forge", "apt", "url", "git"]
    """The kind of index that serves it. The user's configuration says where that is."""
    name: FileName
    """The package's name."""
    version: Version
    """The package's version."""
    file: Annotated[str, StringConstraints(pattern=rf"^({PATH_SEGMENT}/)*{PATH_SEGMENT}$")]
    """Its file name; for conda-forge and apt, its path in the repository."""
    sha256: Sha256
    """The file's hash."""
    size: NonNegativeInt | None = None
    """In bytes, where the index gives it."""
    url: Annotated[str, StringConstraints(pattern=r"^(git\+(https?|ssh|file)|https?)://[!-~]+$")] | None = None
    """Set where a requirement names a URL, and for a wheel from its makers' page. A Git URL includes the commit."""
    added: bool = False
    """Whether the project added it. Then it goes in a layer above the stack's own files."""

    @property
    def file_name(self) -> str:
        """Its name, without any folders."""
        return self.file.rpartition("/")[2]

    @property
    def is_source_archive(self) -> bool:
        """Whether it is a Python package that must be built before it can be installed."""
        return self.index in ("pip", "url", "git") and not self.file.endswith(".whl")
