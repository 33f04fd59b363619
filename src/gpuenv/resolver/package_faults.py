"""What is wrong with the packages beside an installed framework, by the tables that `lock` uses and by the audit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpuenv.matrix import Framework, Matrix
from gpuenv.matrix.framework import TORCH_INDEX
from gpuenv.matrix.versions import agrees, minor_of, number
from gpuenv.resolver.addon_rules import AddonOnStack, addons_on
from gpuenv.resolver.assess import StackFacts
from gpuenv.resolver.possible_installs import PossibleInstall
from gpuenv.resolver.rules import Objection
from gpuenv.stack import Cause, Recipe, Stack, Target

# What makers put after the + of a version: cu118, pt21cu121, or cu12torch2.4cxx11abiFALSE.
_TAG_OF_CUDA = re.compile(r"cu(1\d)")
_TAG_OF_FRAMEWORK = re.compile(r"torch(\d)\.(\d+)|pt(\d)(\d+)")
_TAG_OF_ABI = re.compile(r"cxx11abi(true|false)")


def package_faults(facts: StackFacts, install: PossibleInstall, matrix: Matrix) -> list[Objection]:
    """Return one objection for each package that does not fit. What an audit of its files shows comes first."""
    beside = InstalledBeside(facts, install, matrix)
    gpus = [matches[0] for matches in facts.gpus if len(matches) == 1]
    measured = facts.environment.faults(gpus, facts.driver) if facts.environment else ()
    found: dict[object, Objection] = {}
    for fault in (*measured, *beside.by_version(), *beside.by_row(), *beside.known_breaks()):
        found.setdefault(fault.requirement or fault.package or fault.cause, fault)
    return list(found.values())


@dataclass(frozen=True)
class InstalledBeside:
    """Some installed packages, and the framework's build that they are beside."""

    facts: StackFacts
    install: PossibleInstall
    matrix: Matrix

    @property
    def framework(self) -> Framework | None:
        return self.facts.wanted.framework if self.facts.wanted else None

    @property
    def release(self) -> str | None:
        return self.facts.wanted.release if self.facts.wanted else None

    @property
    def title(self) -> str:
        """The framework and its release, for a message."""
        return f"{self.framework and self.framework.title} {self.release}"

    @cached_property
    def cuda(self) -> str | None:
        """The CUDA that the framework was built for or, with no framework, the installed one."""
        if not self.facts.wanted:
            return self.facts.cuda
        return self.facts.wanted.cuda or (self.install.build.cuda if self.release and self.install.build else None)

    @property
    def backend(self) -> str | None:
        """The variant of the framework's own index that its build is from."""
        build = self.install.build
        return build.variant if self.release and build and build.index == TORCH_INDEX else None

    def fitting_releases(self, name: str) -> str | None:
        """Return the bounds on a package that is built for one release of the framework, if they are known."""
        by_release = self._by_release(name)
        exact = (
            bounds for releases, bounds in by_release.items() if self.release and self.release in SpecifierSet(releases)
        )
        return next(exact, None)

    def framework_for(self, name: str) -> str | None:
        """Return the framework's releases that the installed package was built for, if they are known."""
        version, by_release = self.facts.packages.get(name), self._by_release(name).items()
        holding = [
            releases for releases, bounds in by_release if version and SpecifierSet(bounds).contains(version, True)
        ]
        return holding[-1] if holding else None

    def addon(self, name: str) -> AddonOnStack | None:
        """Return a package with its row. One of unknown version is taken for the newest."""
        rows = self.matrix.addon_builds.of(name)
        version = self.facts.packages.get(name) or (rows[-1].version if rows else "")
        row = self.matrix.addon_builds.find(name, version, self.cuda) if version else None
        if not row:
            return None
        # Where the CUDA is unknown, one that suits it leaves the other faults to be found.
        stack = self._stack(self.cuda or row.cuda or self.matrix.library_sets[0].cuda)
        on_pypi, others = ({}, {name: version}) if "+" in version else ({name: version}, {})
        addon = next(iter(addons_on(stack, on_pypi, others, self.matrix)), None)
        return addon and replace(addon, cudnn=self.facts.cudnn)

    def by_version(self) -> Iterator[Objection]:
        """Yield the packages whose own version says that they were built for another framework."""
        for name, version in self.facts.packages.items():
            is_addon = version and self.release and self.matrix.addons.find(name)
            if is_addon and (built_for := self._other_release(name, version) or self._other_tag(version)):
                cuda = f" for CUDA {self.cuda}" if self.cuda else ""
                message = f"{name} {version} was built for {built_for}, and you have {self.title}{cuda}."
                yield Objection("broken", "extension-mismatch", message, package=name)

    def by_row(self) -> Iterator[Objection]:
        """Yield the add-ons that `lock` would refuse, and those that lack a library or a driver."""
        for name in (name for name, version in self.facts.packages.items() if version):
            if not ((addon := self.addon(name)) and addon.is_decisive):
                continue
            cause: Cause = "extension-mismatch" if addon.build.framework or addon.lacks_a_gpu else "cuda-mismatch"
            driver, floor = self.facts.driver, addon.ptx_driver
            if misfit := addon.misfit:
                cause = "cudnn-mismatch" if "needs cuDNN" in misfit else cause
                yield Objection("broken" if addon.is_of_no_use_on_cpu else "risky", cause, misfit, package=name)
            elif driver and floor and not driver.reaches(floor):
                message = f"{addon.label} has only PTX for this GPU, which needs driver {floor} or later, not {driver}."
                yield Objection("broken", "driver-too-old", message, package=name)
            elif addon.has_other_cuda and self._lists_nvidias_wheels() and (missing := self.missing_libraries(addon)):
                message = f"{addon.label} was built for CUDA {addon.build.cuda}, and {missing[0]} is not installed."
                yield Objection("risky", cause, message, package=name)

    def known_breaks(self) -> Iterator[Objection]:
        """Yield the conflicts between packages that no metadata states."""
        versions = {name: version for name, version in self.facts.packages.items() if version}
        if self.framework and self.release:
            versions.setdefault(self.framework.distributions[0] if self.framework.distributions else "", self.release)
        for needs, name, sentence in self.matrix.known_breaks.unmet_in(versions):
            if needs.name in versions:
                message = f"{sentence}. You have {versions[needs.name]}."
                yield Objection("risky", "python-deps", message, package=name, requirement=str(needs))

    def missing_libraries(self, addon: AddonOnStack) -> list[str]:
        """Return the requirements on those of NVIDIA's libraries that an add-on loads, and that are not installed."""
        return [text for name, text in addon.requirements().items() if name not in self.facts.packages]

    def _lists_nvidias_wheels(self) -> bool:
        return any(name.startswith("nvidia-cu") for name in self.facts.packages)

    def _by_release(self, name: str) -> dict[str, str]:
        """Return, by the framework's releases, those of a package that were built for them."""
        if companion := self.matrix.companions.get(name):
            follows, releases = companion.follows, companion.releases
        else:
            pins = self.matrix.addon_builds.pins.get(name, {})
            follows = next((Requirement(text).name for text in pins), "")
            releases = {text.removeprefix(follows): bounds for text, bounds in pins.items()}
        return releases if self.framework and self.framework.has_distribution(follows) else {}

    def _other_release(self, name: str, version: str) -> str | None:
        # A nightly's number may lag behind its framework's, so only a final release is looked up.
        by_release = () if Version(version).is_prerelease else self._by_release(name).items()
        holding = [releases for releases, bounds in by_release if SpecifierSet(bounds).contains(version)]
        # Its patch releases share their C++ interface.
        series = minor_of(self.release or "")
        if not holding or any(
            SpecifierSet(one).contains(self.release or "") or one.startswith(f"=={series}.") for one in holding
        ):
            return None
        return f"{self.framework and self.framework.title} {holding[-1].removeprefix('==').removesuffix('.*')}"

    def _other_tag(self, version: str) -> str | None:
        tag, release = version.partition("+")[2], number(self.release or "")[:2]
        if (match := _TAG_OF_FRAMEWORK.search(tag)) and (
            named := tuple(map(int, filter(None, match.groups())))
        ) != release:
            return f"{self.framework and self.framework.title} {named[0]}.{named[1]}"
        if tag.endswith("cpu") and not (self.facts.wanted and self.facts.wanted.cpu_only):
            return "the CPU"
        if (match := _TAG_OF_CUDA.search(tag)) and self.cuda and not agrees(self.cuda, match[1]):
            return f"CUDA {match[1]}"
        abi = self.matrix.addon_builds.abi_of(self._stack(self.cuda or "0"))
        # conda's builds have C++11's ABI, whatever the wheel of that release has.
        is_known = self.cuda and not self.facts.installer.conda_packages
        if (match := _TAG_OF_ABI.search(tag)) and is_known and (match[1] == "true") != (abi == "cxx11"):
            return "the other C++ ABI"
        return None

    def _stack(self, cuda: str) -> Stack:
        """Return as much of a stack as the add-ons' rules read."""
        framework = self.framework if self.release else None
        gpus = (matches[0] for matches in self.facts.gpus if len(matches) == 1)
        return Stack.model_construct(  # type: ignore[call-arg]
            framework=(framework or self.matrix.no_framework).name,
            version=self.release or "0",
            variant=self.install.build.variant if self.install.build else "",
            cuda=cuda,
            built_for_cuda=cuda,
            cudnn=self.install.cudnn if framework else None,
            gpus=tuple(
                Target(name=gpu.name, compute_capability=gpu.compute_capability, support="native") for gpu in gpus
            ),
            recipe=Recipe(torch_backend=self.backend),
        )
