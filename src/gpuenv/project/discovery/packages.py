"""Adding the packages that a repository's files leave out: from its install commands, then from its imports."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import is_distribution_of, without_tags
from gpuenv.matrix import Framework, Matrix
from gpuenv.matrix.versions import padded
from gpuenv.project.discovery.code import Import
from gpuenv.project.discovery.commands import InstallCommand, Instructions, StatedVersion
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.requirement import parse_requirement
from gpuenv.project.requirements_file import Requirements

_CONDA_SPEC = re.compile(r"(?:[\w-]+::)?([\w.-]+)(?:(==?|>=?|<=?)(\d[\d.]{0,20}?)\.?\*?(?:=.*)?)?")


def framework_of(package: str, matrix: Matrix) -> Framework | None:
    """Return the framework that a package is a build of."""
    return next((framework for framework in matrix.frameworks() if is_distribution_of(framework, package)), None)


@dataclass
class MissingPackages:
    """What is asked for so far, and the steps that add to it."""

    stated: Requirements
    """What the files and the user's options ask for. Nothing here changes it."""
    has_files: bool
    """Whether the repository's files list its requirements."""
    own_names: set[str]
    imports: Sequence[Import]
    decisions: Decisions
    matrix: Matrix
    added: dict[str, Requirement] = field(default_factory=dict)
    used: list[InstallCommand] = field(default_factory=list)
    """The commands that gave a Python package."""

    def add_framework_bounds(self, instructions: Instructions) -> None:
        """Bound each framework that the files leave open, by an install command or else by a version in prose."""
        versions = [version for version in instructions.versions if version.name != "python"]
        for command, line in self._requirements(instructions.commands):
            framework = framework_of(line.name, self.matrix)
            if framework and line.specifier and not command.optional and self._may_bound(framework):
                # "PyTorch 1.7.1 or later", with a command for 1.7.1, is no pin.
                later = (version for version in versions if version.kind == "or later")
                if not any(version.name == framework.name and version.version in line.specifier for version in later):
                    self._bound(framework, line, command.place)
                    self.used.append(command)
        for version in sorted(versions, key=lambda version: version.kind == "tested"):
            framework = self.matrix.find_framework(version.name)
            if self._may_bound(framework):
                line = Requirement(framework.distributions[0] + self._specifier(version, framework))
                self._bound(framework, line, version.place)

    def add_from_commands(self, commands: Sequence[InstallCommand]) -> None:
        """Add the Python packages and the known Debian packages that install commands name."""
        names = self.matrix.import_names
        imported = {package for found in self.imports if found.is_reached for package in self._providers(found.module)}
        for command, line in self._requirements(commands):
            name, framework = line.name, framework_of(line.name, self.matrix)
            alternatives = {name}.union(*(others for others in names.providers.values() if name in others))
            if self._asked & alternatives or framework in self._frameworks or name in (*names.tools, *self.own_names):
                continue
            if name not in imported and (self.has_files or command.optional):
                self.decisions.ignore("pip", name, "an install command names it, but no entry point imports it")
            elif (reason := names.why_never_guessed(name)) and name not in imported:
                self.decisions.ignore("pip", name, f"{command.place} names it, but {reason}")
            elif framework and framework is not self._most_imported() and self._most_imported():
                continue  # Its imports decide.
            else:
                if framework or self.has_files or self._follows_a_framework(name):
                    line.specifier = line.specifier if self._may_keep_bounds(line, command) else SpecifierSet()
                self.added[name] = line
                self.decisions.take("pip", str(line), command.place)
                self.used.append(command)
        for command in commands:
            for package in command.packages if command.installer != "pip" and not command.optional else ():
                name = package.partition("=")[0]
                asked = [*self.stated.apt, *(re.split("[ =<>]", spec)[0] for spec in self.stated.conda)]
                if name in names.debian and name not in asked:
                    self.decisions.take("apt", name, command.place)

    def add_from_imports(self) -> None:
        """Guess the packages of the imports that nothing provides."""
        names, main = self.matrix.import_names, self._most_imported()
        guesses: dict[str, Import] = {}
        for found in self.imports:
            providers = self._providers(found.module)
            package, is_used = providers[0], found.is_reached or not self.has_files
            framework = framework_of(package, self.matrix)
            asked = self._asked if framework and framework is main else names.with_brought(self._asked)
            if asked.intersection(providers) or framework in self._frameworks:
                continue
            brought = {framework_of(name, self.matrix) for name in names.with_brought([package])} - {None}
            if not names.known_module(found.module):
                if is_used:
                    self.decisions.ignore("imports", found.module.split(".")[0], "no package is known for this import")
            elif reason := names.why_never_guessed(package):
                if is_used:
                    self._leave_out(package, found, reason)
            elif brought - {main, *self._frameworks} and not found.is_central:
                self._leave_out(package, found, "it is a second framework, which the main code does not import")
            elif is_used or (framework and not self._frameworks):
                guesses.setdefault(package, found)
            else:
                self.decisions.ignore("pip", package, "only files that no entry point reaches import it")
        for package, found in guesses.items():
            if framework_of(package, self.matrix) or package not in names.with_brought(guesses.keys() - {package}):
                self.added[package] = Requirement(package)
                self.decisions.guess("pip", package, f"{found.file} imports {self._shown(found, package)}")

    def choose_framework(self) -> None:
        """Name the framework that uses the GPU: of those that are asked for, the one that most files import."""
        lines = (*self.stated.wanted, *self.added.values())
        asked = [framework_of(line.name, self.matrix) for line in lines if not line.name.endswith("-cpu")]
        names = list(dict.fromkeys(framework.name for framework in asked if framework))
        counts = self._import_counts()
        if len(names) == 1:
            self.decisions.take("framework", names[0], "the requirements name it")
        elif names:
            name = max(names, key=counts.__getitem__)
            reason = "the code imports it most" if counts[name] else "the requirements name it first"
            self.decisions.guess("framework", name, f"of {' and '.join(names)}, {reason}")

    @property
    def _asked(self) -> set[str]:
        return {*(line.name for line in self.stated.wanted), *self.added}

    @property
    def _frameworks(self) -> list[Framework]:
        return [framework for name in sorted(self._asked) if (framework := framework_of(name, self.matrix))]

    def _providers(self, module: str) -> tuple[str, ...]:
        """Return the packages that may provide a module. One that is not known may have the module's own name."""
        names = self.matrix.import_names
        if known := names.known_module(module):
            return names.providers[known]
        top = canonicalize_name(module.split(".")[0])
        return top, f"py{top}", f"python-{top}", f"{top}-py", f"{top}-python", f"{top}-pytorch", f"pytorch-{top}"

    def _import_counts(self) -> Counter[str]:
        """Return how many files import each framework."""
        pairs = {(found.module.split(".")[0], found.file) for found in self.imports}
        counts: Counter[str] = Counter()
        for module, count in Counter(module for module, _ in pairs).items():
            packages = self.matrix.import_names.with_brought(self._providers(module)[:1])
            for name in {framework.name for name in packages if (framework := framework_of(name, self.matrix))}:
                counts[name] += count
        return counts

    def _most_imported(self) -> Framework | None:
        counts = self._import_counts()
        return self.matrix.find_framework(max(sorted(counts), key=counts.__getitem__)) if counts else None

    def _follows_a_framework(self, name: str) -> bool:
        return name in self.matrix.companions

    def _may_keep_bounds(self, line: Requirement, command: InstallCommand) -> bool:
        """Return whether a command's versions can contradict neither the files nor the framework's bounds."""
        if self._follows_a_framework(line.name):
            return any(command is other for other in self.used)
        constrained = {constraint.name for constraint in self.stated.constraints}
        return not framework_of(line.name, self.matrix) and line.name not in constrained and bool(self.stated.wanted)

    def _may_bound(self, framework: Framework) -> bool:
        if framework not in self._frameworks and framework is not self._most_imported():
            return False
        followed = {name: companion.follows for name, companion in self.matrix.companions.items()}
        lines = (*self.stated.wanted, *self.stated.constraints, *self.added.values())
        own = (line for line in lines if is_distribution_of(framework, followed.get(line.name, line.name)))
        return not any(line.specifier or line.url for line in own)

    def _bound(self, framework: Framework, line: Requirement, place: str) -> None:
        # An entry under `pip` takes the place of the files' line, so it keeps that line's name and extras.
        earlier = next((other for other in self.stated.wanted if is_distribution_of(framework, other.name)), None)
        if earlier:
            line.name, line.extras = earlier.name, earlier.extras
        self.added[line.name] = line
        self.decisions.take("pip", str(line), place)

    def _specifier(self, stated: StatedVersion, framework: Framework) -> str:
        version = stated.version
        series = padded(version)[:2]
        if stated.kind == "exact" and any(padded(build.version)[:2] == series for build in framework.builds):
            return f"=={version}" if version.count(".") > 1 else f"=={version}.*"
        breaking = self.matrix.import_names.breaking_releases.get(framework.name)
        return f">={version}" + (f",<{breaking}" if breaking and padded(version) < padded(breaking) else "")

    def _requirements(self, commands: Sequence[InstallCommand]) -> Iterator[tuple[InstallCommand, Requirement]]:
        """Yield the Python packages of the commands, without CUDA variants. A word that is none is skipped."""
        for command in commands:
            for word in command.packages if command.installer != "apt" else ():
                text = self._from_conda(word) if command.installer == "conda" else _with_name(word)
                try:
                    line = parse_requirement(text, command.place)
                except InputError:
                    continue
                if line.url and not line.url.startswith("git+"):
                    continue  # A wheel at a URL is for one Python and one CUDA.
                line.specifier = without_tags(line.specifier)
                yield command, line

    def _from_conda(self, spec: str) -> str:
        """Return a conda package as a requirement, or "" if it is not a known Python package."""
        if not (match := _CONDA_SPEC.fullmatch(spec)):
            return ""
        name, operator, version = match[1].lower(), match[2] or "", match[3] or ""
        if name in self.matrix.framework_names:
            name = next(iter(self.matrix.find_framework(name).distributions), "")
        if name not in self.matrix.import_names.packages and not framework_of(name, self.matrix):
            return ""
        if operator.startswith("="):
            return f"{name}=={version}" + ".*" * (version.count(".") < 2)
        return name + operator + version

    def _shown(self, found: Import, package: str) -> str:
        module = self.matrix.import_names.known_module(found.module) or ""
        return "it" if canonicalize_name(module) == package else module

    def _leave_out(self, package: str, found: Import, reason: str) -> None:
        self.decisions.ignore("pip", package, f"{found.file} imports it, but {reason}. If you need it, add it to `pip`")


def _with_name(word: str) -> str:
    """Name a Git URL after its folder or repository, unless it names its package."""
    match = re.fullmatch(r"git\+https://[^/@]+/[\w./-]*?([\w.-]+?)(?:\.git)?/?(?:@[\w./-]+)?", word)
    return f"{match[1]} @ {word}" if match else word
