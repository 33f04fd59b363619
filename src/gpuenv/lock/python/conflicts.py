"""What a user's packages may not change: the framework's GPU build, and its NVIDIA libraries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.model import Lock
from gpuenv.matrix import Framework, Matrix, builtin
from gpuenv.matrix.versions import minor_of
from gpuenv.progress import SILENT, Progress
from gpuenv.text import some_of


def is_distribution_of(framework: Framework, name: str) -> bool:
    """A CPU build counts."""
    return any(fnmatchcase(name.removesuffix("-cpu"), pattern) for pattern in framework.distributions)


def applies(requirement: Requirement, python: str) -> bool:
    """Whether its marker holds in an image, whatever this host is. A `python` of 3.11 is taken for 3.11.0."""
    full_version = python if python.count(".") > 1 else f"{python}.0"
    image = {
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
    return not requirement.marker or requirement.marker.evaluate(image)


def without_tags(specifier: SpecifierSet) -> SpecifierSet:
    """==2.1.0+cu118 gives ==2.1.0, and !=2.1.0+cpu rules out no release."""
    kept = (str(bound) for bound in specifier if not (bound.operator == "!=" and "+" in bound.version))
    return SpecifierSet(",".join(bound.partition("+")[0] for bound in kept))


def pin_of(specifier: SpecifierSet) -> Version | None:
    for bound in specifier:
        if bound.operator in ("==", "==="):
            with suppress(InvalidVersion):  # ==2.*
                return Version(bound.version)
    return None


class ConflictChecker:
    def __init__(self, stack_lock: Lock, matrix: Matrix, python: str | None = None) -> None:
        """Guard the packages of `stack_lock`, which has no additions. `python` is the image's full version."""
        self._stack = stack_lock.stack
        self._python = python or self._stack.python or ""
        self._framework = matrix.find_framework(self._stack.framework)
        self._tools = matrix.build_tools
        self._label = f"{self._stack.package} {self._stack.version} with CUDA {self._stack.cuda}"
        self._installed = {file.name for file in stack_lock.pip}
        self._libraries = {
            _stem(file.name): file for file in (*stack_lock.conda, *stack_lock.pip) if self._tools.is_nvidia(file.name)
        }
        self._fixed = {
            file.name: file
            for file in stack_lock.pip
            if self._is_framework(file.name) or self._tools.is_nvidia(file.name)
        }
        self._companions = {
            name: companion for name, companion in matrix.companions.items() if companion.follows in self._fixed
        }
        self._caps = [*map(Requirement, self._stack.recipe.constraints), *self._companion_bounds()]

    @property
    def constraints(self) -> list[str]:
        return [*(f"{name}==={file.version}" for name, file in self._fixed.items()), *map(str, self._caps)]

    @property
    def followers(self) -> list[str]:
        """The companions of this framework, such as torchvision, whose releases must match its own."""
        return list(self._companions)

    def admit(self, texts: Iterable[str], progress: Progress) -> list[Requirement]:
        """The requirements that are left to solve, without markers. One that the stack itself meets is dropped."""
        left = []
        for wanted in self._applying(texts, progress):
            if not self._is_framework(wanted.name):
                left.append(self._following(wanted, progress))
                continue
            self._check_framework(wanted, progress)
            if wanted.name in self._fixed and (extras := self._other_extras(wanted)):
                left.append(Requirement(f"{wanted.name}[{','.join(extras)}]"))
        self._refuse_clashes(left)
        return left

    def admit_constraints(self, texts: Iterable[str], progress: Progress) -> list[Requirement]:
        """A constraint asks for nothing, so one on a package that the stack lacks cannot conflict with it."""
        bounds = self._applying(texts, SILENT)
        for bound in bounds:
            if self._is_framework(bound.name) and not bound.name.endswith("-cpu"):
                self._check_framework(bound, progress)
        left = [self._following(bound, progress) for bound in bounds if not self._is_framework(bound.name)]
        self._refuse_clashes(bound for bound in left if bound.name in self._installed)
        return left

    def rivals(self, solved: Sequence[LockedFile]) -> list[str]:
        """Other builds of the framework, which would overwrite its files."""
        return [file.name for file in solved if self._is_framework(file.name) and file.name not in self._fixed]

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
        for file in solved:
            if own := self._displaced(file.name, file.url):
                raise RefusedError(
                    f"One of your packages brings in {file.name} {file.version}, "
                    f"in place of the {own.name} {own.version} that {self._label} has.",
                    "Take that package's build for this CUDA or for the CPU, or give it a project of its own.",
                )

    def explain(self, refusal: RefusedError) -> RefusedError:
        """uv calls every bound the user's."""
        named = [
            constraint for constraint in self.constraints if _mentions(refusal.message, Requirement(constraint).name)
        ]
        if not named:
            return refusal
        return RefusedError(
            f"{refusal.message}\nOf those bounds, {self._label} sets {', '.join(named).replace('===', '==')}.",
            "Loosen your own, or choose another release of the framework with --framework.",
        )

    def _applying(self, texts: Iterable[str], progress: Progress) -> list[Requirement]:
        listed = [*map(Requirement, texts)]
        applying = [wanted for wanted in listed if applies(wanted, self._python)]
        if skipped := sorted({wanted.name for wanted in listed} - {wanted.name for wanted in applying}):
            progress.note(f"Their markers leave out {some_of(skipped)}: the image is Linux with Python {self._python}.")
        for wanted in applying:
            wanted.marker = None
        return applying

    def _following(self, wanted: Requirement, progress: Progress) -> Requirement:
        """Drop the variant from a companion's requirement, since a companion comes in the framework's variant."""
        if wanted.name in self._companions and "+" in str(wanted.specifier):
            pin = pin_of(wanted.specifier)
            if pin and pin.local != self._version_followed_by(wanted.name).local:
                progress.note(f"For {wanted}, the variant that matches {self._label} is used.")
            wanted.specifier = without_tags(wanted.specifier)
        return wanted

    def _version_followed_by(self, companion: str) -> Version:
        return Version(self._fixed[self._companions[companion].follows].version)

    def _other_extras(self, wanted: Requirement) -> list[str]:
        """Return the extras that do not choose the hardware."""
        return sorted(extra for extra in wanted.extras if not self._tools.chooses_hardware(extra))

    def _refuse_clashes(self, requirements: Iterable[Requirement]) -> None:
        if clashes := [clash for wanted in requirements for clash in self._clashes(wanted)]:
            raise RefusedError(
                f"Your requirements conflict with {self._label}:\n" + "\n".join(f"  {clash}" for clash in clashes),
                "Remove or loosen those requirements, or choose another release with --framework or --cuda.",
            )

    def _is_framework(self, name: str) -> bool:
        return is_distribution_of(self._framework, name)

    def _displaced(self, name: str, url: str | None) -> LockedFile | None:
        if name in self._fixed:
            return self._fixed[name] if url else None
        return self._libraries.get(_stem(name)) if self._tools.is_nvidia(name) else None

    def _companion_bounds(self) -> Iterator[Requirement]:
        for name, companion in self._companions.items():
            release = self._version_followed_by(name).public
            for framework_releases, companion_releases in companion.releases.items():
                if release in SpecifierSet(framework_releases):
                    yield Requirement(name + companion_releases)

    def _check_framework(self, wanted: Requirement, progress: Progress) -> None:
        pin = pin_of(wanted.specifier)
        if wanted.url or wanted.name.endswith("-cpu") or (pin and "+cpu" in str(pin)):
            raise RefusedError(
                f"Your requirement {wanted} would replace the GPU build, {self._label}.",
                "Remove that requirement: the stack brings the framework.",
            )
        version = Version(self._fixed[wanted.name].version if wanted.name in self._fixed else self._stack.version)
        fits = without_tags(wanted.specifier).contains(version.public, prereleases=True)
        if not (fits or self._stands_in(version, pin)):
            raise RefusedError(
                f"Your requirement {wanted} conflicts with the stack's {self._label}.",
                "Remove it: the stack brings the framework. Or, if that release fits your GPUs, "
                f"give '{self._stack.framework}{wanted.specifier}' to --framework or to `framework` in gpuenv.yaml.",
            )
        chooses_hardware = wanted.extras != set(self._other_extras(wanted))
        if not fits or chooses_hardware or wanted.name not in self._fixed or "+" in str(wanted.specifier):
            progress.note(f"{self._label} stands for your requirement {wanted}.")

    def _stands_in(self, version: Version, pin: Version | None) -> bool:
        """For some series, the matrices hold only the last patch release, or only a post-release."""
        if pin and version.is_postrelease and version.release == pin.release:
            return True
        listed = {Version(build.version) for build in self._framework.builds}
        return bool(pin and pin.release[:2] == version.release[:2] and Version(pin.public) not in listed)

    def _clashes(self, wanted: Requirement) -> Iterator[str]:
        own, pin = self._fixed.get(wanted.name), pin_of(wanted.specifier)
        if own and not wanted.specifier.contains(own.version, prereleases=True):
            yield f"you ask for {wanted}, and it has {own.name} {own.version}"
        elif other := self._displaced(wanted.name, wanted.url):
            yield f"you ask for {wanted}, and it has {other.name} {other.version}"
        for cap in self._caps:
            if pin and cap.name == wanted.name and not cap.specifier.contains(pin, prereleases=True):
                yield f"you ask for {wanted}, and it works only with {cap}"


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


def _stem(name: str) -> str:
    """nvidia-cudnn-cu12, nvidia-cudnn-cu13 and conda's cudnn are one library."""
    return re.sub(r"^nvidia-|-cu\d+$", "", name)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))
