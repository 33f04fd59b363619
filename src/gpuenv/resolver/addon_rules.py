"""Whether the add-ons among some packages fit a stack, by their rows in addon-builds.yaml."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement

from gpuenv.errors import RefusedError
from gpuenv.matrix import Matrix
from gpuenv.matrix.addon_builds import AddonBuild
from gpuenv.matrix.addons import Addon
from gpuenv.matrix.gpu_targets import capability_of, code_support
from gpuenv.matrix.versions import agrees, maybe_within, minor_of, number
from gpuenv.resolver.several_frameworks import frameworks_in
from gpuenv.stack import Stack, Target

_ABI_NAMES = {"cxx11": "C++11's ABI", "pre-cxx11": "the ABI from before C++11"}


@dataclass(frozen=True)
class AddonOnStack:
    """A release of an add-on, with its row, beside a stack."""

    build: AddonBuild
    version: str
    stack: Stack
    matrix: Matrix
    cudnn: str | None = None
    """The cuDNN that the packages bring, where the stack has none."""

    @property
    def label(self) -> str:
        return f"{self.build.package} {self.version}"

    @property
    def misfit(self) -> str | None:
        """A sentence that says why it does not fit, or None if it does."""
        reason = self._gpu_fault() or self._library_fault() or self._framework_fault()
        return reason and f"{self.label} {reason}."

    @property
    def is_decisive(self) -> bool:
        """Whether its row is sure enough to change or refuse a lock."""
        return self.build.evidence != "recalled"

    @property
    def is_of_no_use_on_cpu(self) -> bool:
        return self._addon.kernels != "optional"

    @property
    def is_hopeless(self) -> bool:
        """Whether it would be refused on this stack, with no older release to take."""
        return bool(self.misfit) and self.is_decisive and self.is_of_no_use_on_cpu and not self.older_releases()

    @property
    def lacks_a_gpu(self) -> bool:
        """Whether one of the stack's GPUs is why it does not fit."""
        return bool(self._gpu_fault())

    @property
    def ptx_driver(self) -> str | None:
        """The driver that it needs, if one of the GPUs has only its PTX."""
        cuda = self._gpu_on_ptx() and self.build.ptx_cuda
        return self.matrix.platform.lowest_driver(cuda, ptx=True) if cuda else None

    @property
    def ptx_warning(self) -> str | None:
        """A sentence about that driver, if it is later than the stack's."""
        gpu, floor = self._gpu_on_ptx(), self.ptx_driver
        if not (gpu and floor and number(floor) > number(self.stack.min_driver)):
            return None
        return f"{self.label} has only PTX for the {gpu.name}, so there the image needs driver {floor} or later."

    @property
    def has_other_cuda(self) -> bool:
        """Whether it was built for another major CUDA than the stack has."""
        return bool(self.build.cuda) and not agrees(self.stack.cuda, self.build.cuda or "")

    def older_releases(self) -> list[str]:
        """Return a constraint for each earlier row that fits, the newest first.

        A row's framework is left to the solver where it pins one. No old release is compiled merely for an old GPU.
        """
        if self.build.form != "wheel" and self._gpu_fault():
            return []
        return [f"{other.build.package}{other.build.bounds}" for other in self._earlier() if not other._own_fault()]

    def requirements(self) -> dict[str, str]:
        """Return, by name, the requirements on NVIDIA's libraries that it loads."""
        cuda = self.build.cuda or self.stack.cuda.partition(".")[0]
        # Of a major CUDA's sets, the first is the newest.
        libraries = next((one for one in self.matrix.library_sets if agrees(one.cuda, cuda)), None)
        if not libraries:
            return {}
        texts = [Requirement(pin).name for name, pin in libraries.pip.items() if name in self.build.libraries]
        if "cudnn" in self.build.libraries and not (self.stack.cudnn or libraries.cudnn_from_conda):
            texts += [libraries.cudnn[version] for version in libraries.cudnn_within(f"=={self.build.cudnn}")][:1]
        extras = [f"{self.build.package}[{self.build.extra.replace('{cuda}', cuda)}]"] if self.build.extra else []
        return {Requirement(text).name: text for text in texts} | {text: text for text in extras}

    def refusal(self) -> RefusedError:
        """Return the error for a misfit, with the alternatives."""
        name = self.build.package
        older = next((other.build.bounds for other in self._earlier() if not other.misfit), None)
        steps = (
            self._gpu_fault() and self._addon.instead,
            older and f"{name}{older} fits.",
            not self._gpu_fault() and "Another release of the framework, or another `cuda`, may fit.",
            f"To leave it out, write `{name}: drop` under `overrides`.",
            "To take it as it is, name it under `skip_imports`.",
        )
        return RefusedError(self.misfit or "", " ".join(step for step in steps if step))

    @property
    def _addon(self) -> Addon:
        return self.matrix.addons.find(self.build.package) or Addon()

    def _earlier(self) -> Iterator["AddonOnStack"]:
        table = self.matrix.addon_builds
        for build in reversed(table.of(self.build.package)):
            is_earlier = number(build.version) < number(self.version) and not build.stands_for(self.version)
            if is_earlier and table.find(build.package, build.version, self.stack.cuda) == build:
                yield AddonOnStack(build, build.version, self.stack, self.matrix, self.cudnn)

    def _own_fault(self) -> str | None:
        """Return a fault that no other release of the framework would end."""
        is_pinned = "==" in (self.build.framework or "")
        return self._gpu_fault() or self._library_fault() or (None if is_pinned else self._framework_fault())

    def _gpu_on_ptx(self) -> Target | None:
        build, gpus = self.build, self.stack.gpus
        return next((gpu for gpu in gpus if code_support(build.sass, build.ptx, gpu.compute_capability) == "ptx"), None)

    def _gpu_fault(self) -> str | None:
        build = self.build
        for gpu in self.stack.gpus:
            capability = gpu.compute_capability
            if build.min_capability and number(capability) < number(build.min_capability):
                return f"needs compute capability {build.min_capability}, and the {gpu.name} has {capability}"
            if (build.sass or build.ptx) and not code_support(build.sass, build.ptx, capability):
                targets = ", ".join(map(capability_of, build.sass or build.ptx))
                return f"has no code for the {gpu.name} ({capability}), only for {targets}"
        return None

    def _library_fault(self) -> str | None:
        build, stack, cuda = self.build, self.stack, minor_of(self.stack.cuda)
        if self.has_other_cuda and not self._can_bring_its_cuda():
            return f"was built for CUDA {build.cuda}, and the stack has CUDA {cuda}"
        if not maybe_within(cuda, build.accepts_cuda):
            return f"needs CUDA {build.accepts_cuda.removeprefix('==')}, and the stack has {cuda}"
        if build.cudnn and (cudnn := stack.cudnn or self.cudnn) and not agrees(cudnn, build.cudnn):
            return f"needs cuDNN {build.cudnn}, and the {'stack has' if stack.cudnn else 'packages bring'} {cudnn}"
        return None

    def _can_bring_its_cuda(self) -> bool:
        """Tell whether its older CUDA can be installed beside the stack's, whose driver then runs both."""
        is_older = number(self.build.cuda or "") < number(self.stack.cuda)[:1]
        coexist = self.requirements().keys() <= self.matrix.build_tools.side_by_side.keys()
        return is_older and coexist and not self._addon.checks_cuda

    def _framework_fault(self) -> str | None:
        if not self.build.framework:
            return None
        needs, abi = Requirement(self.build.framework), self.matrix.addon_builds.abi_of(self.stack)
        for framework, release in frameworks_in(self.stack, self.matrix):
            if not framework.has_distribution(needs.name):
                continue
            if not needs.specifier.contains(release, prereleases=True):
                return f"needs {needs}, and the stack has {release}"
            if framework.name == self.stack.framework and self.build.abi in _ABI_NAMES.keys() - {abi}:
                theirs = f"{needs.name} {release} ({self.stack.variant}) has {_ABI_NAMES[abi]}"
                return f"was built with {_ABI_NAMES[self.build.abi]}, and {theirs}"
        return None


def addons_on(
    stack: Stack, on_pypi: Mapping[str, str], others: Mapping[str, str], matrix: Matrix
) -> list[AddonOnStack]:
    """Return those packages that have a row. Both maps give versions by name.

    `on_pypi` are installed from PyPI's wheels. To the `others`, no row about such a wheel applies.
    """
    versions, found = {**on_pypi, **others}, []
    cudnn = next((version for name, version in versions.items() if re.fullmatch(r"nvidia-cudnn-cu\d+", name)), None)
    for name, version in versions.items():
        build, addon = matrix.addon_builds.find(name, version, stack.cuda), matrix.addons.find(name)
        is_another_wheel = name in others or (stack.recipe.torch_backend and addon and addon.in_framework_index)
        if build and not (build.form == "wheel" and is_another_wheel):
            found.append(AddonOnStack(build, version, stack, matrix, cudnn))
    return found


def newest_allowed(text: str, stack: Stack, matrix: Matrix) -> AddonOnStack | None:
    """Return the newest release with a row that a requirement allows, as far as the rows alone can tell."""
    line = Requirement(text)
    pins = [bound.version for bound in line.specifier if bound.operator == "==" and "*" not in bound.version]
    read = [build.version for build in matrix.addon_builds.of(line.name)]
    allowed = pins or [*line.specifier.filter(read, prereleases=True)]
    return (
        next(iter(addons_on(stack, {line.name: allowed[-1]}, {}, matrix)), None) if allowed and not line.url else None
    )
