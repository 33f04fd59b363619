"""Keeping a user's packages from replacing the framework's GPU build or its NVIDIA libraries."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.model import Lock
from gpuenv.lock.python.uv_output import OVERRIDE_HINT, with_override_hint
from gpuenv.matrix import Framework, Matrix, builtin
from gpuenv.matrix.versions import minor_of
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver.several_frameworks import frameworks_in
from gpuenv.text import some_of


def is_distribution_of(framework: Framework, name: str) -> bool:
    """Tell whether the package is a build of the framework. A CPU build counts."""
    return framework.has_distribution(name)


def applies(requirement: Requirement, python: str) -> bool:
    """Tell whether the requirement's marker holds in an image, whatever this host is. Python 3.11 means 3.11.0."""
    full_version = python if python.count(".") > 1 else f"{python}.0"
    environment = {
        "python_version": minor_of(python),
        "python_full_version": full_version,
        "implementation_version": full_version,
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": "x86_64",
        # An image has no kernel of its own.
        "platform_release": "",
        "platform_version": "",
        "extra": "",
    }
    return not requirement.marker or requirement.marker.evaluate(environment)


def without_tags(specifier: SpecifierSet) -> SpecifierSet:
    """Drop the local version tags: ==2.1.0+cu118 gives ==2.1.0, and !=2.1.0+cpu rules out no release."""
    bounds = (str(bound) for bound in specifier if not (bound.operator == "!=" and "+" in bound.version))
    return SpecifierSet(",".join(bound.partition("+")[0] for bound in bounds))


def pin_of(specifier: SpecifierSet) -> Version | None:
    """Return the one version that the specifier allows, or None if it is a range."""
    for bound in specifier:
        if bound.operator in ("==", "==="):
            with suppress(InvalidVersion):  # ==2.*
                return Version(bound.version)
    return None


class ConflictChecker:
    """The checks of a user's requirements, and of their solution, against a locked stack."""

    def __init__(self, stack_lock: Lock, matrix: Matrix, python: str | None = None) -> None:
        """Guard the packages of `stack_lock`, which has no additions. `python` is the image's full version."""
        self._stack = stack_lock.stack
        self._python = python or self._stack.python or ""
        self._frameworks = frameworks_in(self._stack, matrix)
        self._tools = matrix.build_tools
        others = "".join(f" and {framework.name} {release}" for framework, release in self._frameworks[1:])
        own = "the stack" if self._frameworks[0][0].is_cuda_alone else f"{self._stack.package} {self._stack.version}"
        self._label = f"{own}{others} with CUDA {self._stack.cuda}"
        self._installed = {file.name for file in stack_lock.pip}
        self._libraries = {
            library_name(file.name): file
            for file in (*stack_lock.conda, *stack_lock.pip)
            if self._tools.is_nvidia(file.name)
        }
        self._protected = {
            file.name: file
            for file in stack_lock.pip
            if self._is_framework(file.name) or self._tools.is_nvidia(file.name)
        }
        self._companions = {
            name: companion for name, companion in matrix.companions.items() if companion.follows in self._protected
        }
        self._bounds = [*map(Requirement, self._stack.recipe.constraints), *self._companion_bounds()]

    @property
    def constraints(self) -> list[str]:
        """The bounds that hold the framework, its NVIDIA libraries and its companions in place."""
        return [*(f"{name}==={file.version}" for name, file in self._protected.items()), *map(str, self._bounds)]

    @property
    def protected(self) -> set[str]:
        """The names of the frameworks' packages and of their NVIDIA libraries."""
        return set(self._protected)

    @property
    def followers(self) -> list[str]:
        """The companions of this framework, such as torchvision, whose releases must match its own."""
        return list(self._companions)

    def admit(self, texts: Iterable[str], progress: Progress) -> list[Requirement]:
        """Check the requirements, and return those that are left to solve, without their markers.

        One that the stack itself meets is dropped. Raises RefusedError for one that conflicts with the stack.
        """
        to_solve = []
        for requirement in self._applicable(texts, progress):
            if not self._is_framework(requirement.name):
                to_solve.append(self._in_framework_variant(requirement, progress))
                continue
            self._check_framework(requirement, progress)
            if requirement.name in self._protected and (extras := self._other_extras(requirement)):
                to_solve.append(Requirement(f"{requirement.name}[{','.join(extras)}]"))
        self._refuse_conflicts(to_solve)
        return to_solve

    def admit_constraints(self, texts: Iterable[str], progress: Progress) -> list[Requirement]:
        """Check the constraints, and return those that the solver needs.

        A constraint installs nothing, so one on a package that the stack lacks cannot conflict with it.
        """
        bounds = self._applicable(texts, SILENT)
        for bound in bounds:
            if self._is_framework(bound.name) and not bound.name.endswith("-cpu"):
                self._check_framework(bound, progress)
        to_solve = [
            self._in_framework_variant(bound, progress) for bound in bounds if not self._is_framework(bound.name)
        ]
        self._refuse_conflicts(bound for bound in to_solve if bound.name in self._installed)
        return to_solve

    def admit_overrides(self, overrides: Iterable[Requirement]) -> list[Requirement]:
        """Return the overrides for the solver. One on the framework then holds every package to the stack's build."""
        admitted = []
        for override in overrides:
            if self._is_framework(override.name):
                self._check_framework(override, SILENT)
            if file := self._protected.get(override.name):
                self._refuse_conflicts([] if self._is_framework(override.name) else [override])
                admitted.append(Requirement(f"{file.name}==={file.version}"))
            else:
                admitted.append(self._in_framework_variant(override, SILENT))
        self._refuse_conflicts(override for override in admitted if override.name not in self._protected)
        return admitted

    def companion_caps(self, overridden: Collection[str], bounded: Collection[str]) -> Iterator[Requirement]:
        """Hold each companion to the patch release for an overridden framework, whose override hides their own pins."""
        for bound in self._companion_bounds():
            companion, series = self._companions[bound.name], re.fullmatch(r"==(.*)\.\*", str(bound.specifier))
            if series and companion.follows in overridden and bound.name not in bounded:
                followed = self._version_followed_by(bound.name)
                listed = (own for own, release in companion.built_for.items() if release == followed.public)
                yield Requirement(f"{bound.name}<={max(listed, key=Version, default=f'{series[1]}.{followed.micro}')}")

    def rivals(self, solved: Sequence[LockedFile]) -> list[str]:
        """Name the other builds of the framework in a solution, which would overwrite its files."""
        return [file.name for file in solved if self._is_framework(file.name) and file.name not in self._protected]

    def retagged(self, solved: Sequence[LockedFile]) -> list[str]:
        """Return pins for the companions that were solved to another variant than the framework's, such as +cpu."""
        pins = []
        for file in solved:
            if file.name in self._companions and not file.url:
                version, variant = Version(file.version), self._version_followed_by(file.name).local
                if version.local != variant:
                    pins.append(f"{file.name}==={version.public}" + (f"+{variant}" if variant else ""))
        return pins

    def check_solution(self, solved: Sequence[LockedFile]) -> None:
        """Refuse a solution that replaces the framework or one of its NVIDIA libraries."""
        for file in solved:
            if original := self._file_replaced_by(file.name, file.url):
                raise RefusedError(
                    f"One of your packages brings in {file.name} {file.version}, "
                    f"in place of the {original.name} {original.version} that {self._label} has.",
                    "Take that package's build for this CUDA or for the CPU, or give it a project of its own.",
                )

    def explain(self, refusal: RefusedError) -> RefusedError:
        """Add to uv's error which of its bounds come from the stack. uv calls every bound the user's."""
        mentioned = [
            constraint for constraint in self.constraints if _mentions(refusal.message, Requirement(constraint).name)
        ]
        if not mentioned:
            return with_override_hint(refusal)
        return RefusedError(
            f"{refusal.message}\nOf those bounds, {self._label} sets {', '.join(mentioned).replace('===', '==')}.",
            f"Loosen your own, or choose another release of the framework. {OVERRIDE_HINT}",
            settings=("framework",),
        )

    def _applicable(self, texts: Iterable[str], progress: Progress) -> list[Requirement]:
        requirements = [*map(Requirement, texts)]
        applicable = [requirement for requirement in requirements if applies(requirement, self._python)]
        names = {requirement.name for requirement in requirements}
        if skipped := sorted(names - {requirement.name for requirement in applicable}):
            progress.note(f"Their markers leave out {some_of(skipped)}: the image is Linux with Python {self._python}.")
        for requirement in applicable:
            requirement.marker = None
        return applicable

    def _in_framework_variant(self, requirement: Requirement, progress: Progress) -> Requirement:
        """Drop the variant from a companion's requirement, since a companion comes in the framework's variant."""
        if requirement.name in self._companions and "+" in str(requirement.specifier):
            pin = pin_of(requirement.specifier)
            if pin and pin.local != self._version_followed_by(requirement.name).local:
                progress.note(f"For {requirement}, the variant that matches {self._label} is used.")
            requirement.specifier = without_tags(requirement.specifier)
        return requirement

    def _version_followed_by(self, companion: str) -> Version:
        return Version(self._protected[self._companions[companion].follows].version)

    def _other_extras(self, requirement: Requirement) -> list[str]:
        """Return the extras that do not choose the hardware."""
        return sorted(extra for extra in requirement.extras if not self._tools.chooses_hardware(extra))

    def _refuse_conflicts(self, requirements: Iterable[Requirement]) -> None:
        if conflicts := [conflict for requirement in requirements for conflict in self._conflicts(requirement)]:
            raise RefusedError(
                f"Your requirements conflict with {self._label}:\n"
                + "\n".join(f"  {conflict}" for conflict in conflicts),
                "Remove or loosen those requirements, or choose another release of the framework or of CUDA. "
                + OVERRIDE_HINT,
                settings=("framework", "cuda"),
            )

    def _is_framework(self, name: str) -> bool:
        return any(framework.has_distribution(name) for framework, _ in self._frameworks)

    def _file_replaced_by(self, name: str, url: str | None) -> LockedFile | None:
        if name in self._protected:
            return self._protected[name] if url else None
        if self._tools.side_by_side.get(name) in self._protected:
            return None
        return self._libraries.get(library_name(name)) if self._tools.is_nvidia(name) else None

    def _companion_bounds(self) -> Iterator[Requirement]:
        for name, companion in self._companions.items():
            release = self._version_followed_by(name).public
            for framework_releases, companion_releases in companion.releases.items():
                if release in SpecifierSet(framework_releases):
                    yield Requirement(name + companion_releases)

    def _check_framework(self, requirement: Requirement, progress: Progress) -> None:
        pin = pin_of(requirement.specifier)
        if requirement.url or requirement.name.endswith("-cpu") or (pin and "+cpu" in str(pin)):
            raise RefusedError(
                f"Your requirement {requirement} would replace the GPU build, {self._label}.",
                "Remove that requirement: the stack provides the framework.",
            )
        installed = self._protected.get(requirement.name)
        framework, release = next(pair for pair in self._frameworks if pair[0].has_distribution(requirement.name))
        version = Version(installed.version if installed else release)
        fits = without_tags(requirement.specifier).contains(version.public, prereleases=True)
        if not (fits or _is_substitute(framework, version, pin)):
            raise RefusedError(
                f"Your requirement {requirement} conflicts with the stack's {self._label}.",
                "Remove it: the stack provides the framework. Or, if that release fits your GPUs, "
                f"make '{framework.name}{requirement.specifier}' the framework (`framework` in gpuenv.yaml).",
                settings=("framework",),
            )
        chooses_hardware = requirement.extras != set(self._other_extras(requirement))
        if not fits or chooses_hardware or not installed or "+" in str(requirement.specifier):
            progress.note(f"{self._label} is used for your requirement {requirement}.")

    def _conflicts(self, requirement: Requirement) -> Iterator[str]:
        installed, pin = self._protected.get(requirement.name), pin_of(requirement.specifier)
        if installed and not requirement.specifier.contains(installed.version, prereleases=True):
            yield f"you ask for {requirement}, and it has {installed.name} {installed.version}"
        elif other := self._file_replaced_by(requirement.name, requirement.url):
            yield f"you ask for {requirement}, and it has {other.name} {other.version}"
        for bound in self._bounds:
            if pin and bound.name == requirement.name and not bound.specifier.contains(pin, prereleases=True):
                yield f"you ask for {requirement}, and it works only with {bound}"


def check_debs(names: Iterable[str], matrix: Matrix | None = None) -> None:
    """Refuse Debian's packages of the NVIDIA driver and of CUDA. `matrix` defaults to the built-in matrices."""
    for name in names:
        patterns = (matrix or builtin()).build_tools.nvidia_debs
        if any(fnmatchcase(name.partition("=")[0], pattern) for pattern in patterns):
            raise RefusedError(
                f"The Debian package {name} would hide the host's driver, or the stack's own NVIDIA libraries.",
                "Leave it out, with any package that needs it. For nvcc, turn on the devel setting.",
                settings=("devel",),
            )


def _is_substitute(framework: Framework, version: Version, pin: Version | None) -> bool:
    """Tell whether the stack's version serves for a pinned release that the matrices lack.

    For some series, the matrices hold only the last patch release, or only a post-release.
    """
    if pin and version.is_postrelease and version.release == pin.release:
        return True
    listed = {Version(build.version) for build in framework.builds}
    return bool(pin and pin.release[:2] == version.release[:2] and Version(pin.public) not in listed)


def library_name(name: str) -> str:
    """Strip the vendor and CUDA tag: nvidia-cudnn-cu12, nvidia-cudnn-cu13 and conda's cudnn are one library."""
    return re.sub(r"^nvidia-|-cu\d+$", "", name)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))
