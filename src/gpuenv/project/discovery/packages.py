"""The Python packages that are asked for so far, and the frameworks among them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.lock.python.conflicts import is_distribution_of
from gpuenv.matrix import Matrix
from gpuenv.project.discovery.code import Import
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.requirements_file import Requirements


def framework_of(package: str, matrix: Matrix) -> str | None:
    """Return the name of the framework that a package is a build of."""
    return next((framework.name for framework in matrix.frameworks() if is_distribution_of(framework, package)), None)


@dataclass
class AskedPackages:
    """What the files ask for, what has been added to that, and what the code imports."""

    stated: Requirements
    """The requirements of the files and of the user's options."""
    has_files: bool
    """Whether the repository's files list its requirements."""
    imports: Sequence[Import]
    matrix: Matrix
    added: dict[str, Requirement] = field(default_factory=dict)
    _frameworks: dict[str, str | None] = field(default_factory=dict)

    @property
    def names(self) -> set[str]:
        return {*self._stated_names, *self.added}

    @property
    def frameworks(self) -> set[str]:
        return self.frameworks_among(self.names)

    def framework_of(self, package: str) -> str | None:
        if package not in self._frameworks:
            self._frameworks[package] = framework_of(package, self.matrix)
        return self._frameworks[package]

    def frameworks_among(self, packages: Iterable[str]) -> set[str]:
        return set(filter(None, map(self.framework_of, packages)))

    def bound_framework(self, line: Requirement) -> bool:
        """Add a bound on a framework, if the project uses that and nothing bounds it yet. Returns whether it did."""
        framework = self.framework_of(line.name)
        followed = {name: companion.follows for name, companion in self.matrix.companions.items()}
        lines = (*self.stated.wanted, *self.stated.constraints, *self.added.values())
        bounded = (followed.get(other.name, other.name) for other in lines if other.specifier or other.url)
        is_used = framework in (*self.frameworks, self.most_imported or framework)
        if not is_used or framework in self.frameworks_among(bounded):
            return False
        # An entry under `pip` takes the place of the files' line, so it keeps that line's name and extras.
        asked_for = (*self.stated.wanted, *self.added.values())
        if earlier := next((other for other in asked_for if self.framework_of(other.name) == framework), None):
            line.name, line.extras = earlier.name, earlier.extras
        self.added[line.name] = line
        return True

    def providers(self, module: str) -> tuple[str, ...]:
        """Return the packages that may provide a module. For one that is not known, those with a name like its own."""
        table = self.matrix.import_names
        if known := table.known_module(module):
            return table.providers[known]
        top = canonicalize_name(module.split(".")[0])
        return top, f"py{top}", f"python-{top}", f"{top}-py", f"{top}-python", f"{top}-pytorch", f"pytorch-{top}"

    def providers_of(self, imports: Iterable[Import]) -> set[str]:
        return {package for module in {found.module for found in imports} for package in self.providers(module)}

    @cached_property
    def import_counts(self) -> Counter[str]:
        """Return how many files import each framework, or a package that is built on it."""
        table, files = self.matrix.import_names, dict[str, set[str]]()
        for found in self.imports:
            files.setdefault(found.module.partition(".")[0], set()).add(found.file)
        by_framework: dict[str, set[str]] = {}
        for module in files.keys() & table.providers.keys():
            for framework in self.frameworks_among(table.with_brought(table.providers[module][:1])):
                by_framework.setdefault(framework, set()).update(files[module])
        return Counter({framework: len(importers) for framework, importers in sorted(by_framework.items())})

    @property
    def most_imported(self) -> str | None:
        counts, stated = self.import_counts, self.frameworks_among(self._stated_names)
        return max(counts, key=lambda name: (counts[name], name in stated), default=None)

    @cached_property
    def _stated_names(self) -> set[str]:
        return {line.name for line in self.stated.wanted}


def choose_main_framework(asked: AskedPackages, decisions: Decisions) -> None:
    """Name the framework that uses the GPU: of those that are asked for, the one that most files import."""
    lines = (line for line in (*asked.stated.wanted, *asked.added.values()) if not line.name.endswith("-cpu"))
    names = list(dict.fromkeys(filter(None, (asked.framework_of(line.name) for line in lines))))
    if len(names) == 1:
        decisions.take("framework", names[0], "no other is asked for")
    elif names:
        name = max(names, key=asked.import_counts.__getitem__)
        reason = "the code imports it most" if asked.import_counts[name] else "the requirements name it first"
        decisions.guess("framework", name, f"of {' and '.join(names)}, {reason}")
