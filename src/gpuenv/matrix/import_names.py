"""The model of import-names.yaml: which package provides a module."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property

from gpuenv.matrix.fields import Format, MatrixModel, Words


class ImportNames(MatrixModel):
    """The contents of import-names.yaml. Its comments explain each key."""

    format: Format
    same_name: Words = ()
    modules: dict[str, Words] = {}
    brings: dict[str, Words] = {}
    runs_on: dict[str, str] = {}
    only_in: dict[str, str] = {}
    never_guessed: dict[str, Words] = {}
    tools: Words = ()
    debian: Words = ()
    breaking_releases: dict[str, str] = {}
    released: dict[str, dict[str, date]] = {}

    @cached_property
    def providers(self) -> dict[str, tuple[str, ...]]:
        """Return the packages that provide each module, the usual one first."""
        return {name.replace("-", "_"): (name,) for name in self.same_name} | self.modules

    @cached_property
    def packages(self) -> frozenset[str]:
        """Return every package that provides a module."""
        return frozenset(name for names in self.providers.values() for name in names)

    def known_module(self, dotted: str) -> str | None:
        """Return the longest start of a module's name that the table has."""
        parts = dotted.split(".")
        starts = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
        return next((start for start in starts if start in self.providers), None)

    def with_brought(self, packages: Iterable[str]) -> set[str]:
        """Return the packages, with those that they always install."""
        found = set(packages)
        while new := {name for package in found for name in self.brings.get(package, ())} - found:
            found |= new
        return found

    def why_never_guessed(self, package: str) -> str | None:
        """Return why a package is left for the user to add, or None if it may be guessed."""
        return next((reason for reason, names in self.never_guessed.items() if package in names), None)
