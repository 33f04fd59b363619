"""A file to download, named by its index and its SHA-256."""

from typing import Annotated, Literal

from pydantic import NonNegativeInt, StringConstraints

from gpuenv.model import Model, Sha256
from gpuenv.stack import FileName

Version = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._+~:!-]*$")]


_SEGMENT = r"[A-Za-z0-9_][A-Za-z0-9._+~%!-]*"


class LockedFile(Model):
    index: Literal["pip", "pytorch", "conda-forge", "apt", "url", "git"]
    """The kind of index that serves it. The user's configuration says where that is."""
    name: FileName
    version: Version
    file: Annotated[str, StringConstraints(pattern=rf"^({_SEGMENT}/)*{_SEGMENT}$")]
    """Its file name; for conda-forge and apt, its path in the repository."""
    sha256: Sha256
    size: NonNegativeInt | None = None
    url: Annotated[str, StringConstraints(pattern=r"^(git\+(https?|ssh|file)|https?)://[!-~]+$")] | None = None
    """Only where the user's requirement names an address. A Git repository's has its commit."""
    added: bool = False
    """It is not the stack's, so it goes in a layer above the stack."""

    @property
    def file_name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def is_source_archive(self) -> bool:
        return self.index in ("pip", "url", "git") and not self.file.endswith(".whl")
