"""The model of import-checks.yaml: how packages are imported in an image, and why that fails."""

import re

from gpuenv.matrix.fields import Format, MatrixModel, Pattern, Words


class ErrorPatterns(MatrixModel):
    """Regular expressions for the messages of one kind of error. Case is ignored."""

    match: tuple[Pattern, ...]

    def matches(self, message: str) -> bool:
        return any(re.search(pattern, message, re.IGNORECASE) for pattern in self.match)


class MissingResource(ErrorPatterns):
    """Something that the check's container lacks and a user's may have. An import that needs it has not failed."""

    needs: str
    gpu: bool = False
    """Whether a run on a GPU has it."""


class ImportFix(ErrorPatterns):
    """A known error, and the line of gpuenv.yaml that fixes it."""

    add: str


class ImportChecks(MatrixModel):
    """The contents of import-checks.yaml."""

    format: Format
    junk: Words = ()
    """Shell patterns for the names of modules that wheels ship and nobody imports."""
    modules: dict[str, Words] = {}
    """By a shell pattern for packages' names: the module to import, where their metadata would mislead."""
    import_first: dict[str, Pattern] = {}
    """By module: the error of an extension that loads only after it."""
    not_checked: tuple[MissingResource, ...] = ()
    libraries: dict[str, Words] = {}
    """By Debian package: its shared libraries."""
    fixes: tuple[ImportFix, ...] = ()

    def debian_package(self, soname: str) -> str | None:
        """Return the Debian package that has a shared library."""
        return next((package for package, sonames in self.libraries.items() if soname in sonames), None)
