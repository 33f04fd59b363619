"""The say that a project's add-ons have in its stack."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement

from gpuenv.lock.model import Additions
from gpuenv.matrix import Framework, Matrix
from gpuenv.resolver.addon_rules import AddonOnStack, addons_on
from gpuenv.resolver.search import Search
from gpuenv.resolver.several_frameworks import best_stack, raise_no_stack
from gpuenv.stack import Stack

_NAMED_FOR_A_CUDA = re.compile(r"-cu(\d\d)$")


def framework_for_addons(versions: Mapping[str, str], matrix: Matrix) -> Framework | None:
    """Return the framework that some packages need without declaring it, or CUDA alone if their add-ons need none."""
    rows = [row for name in versions for row in matrix.addon_builds.of(name)]
    if needed := next((Requirement(row.framework).name for row in rows if row.framework), None):
        return matrix.find_framework(needed)
    return matrix.no_framework if rows or any(map(matrix.addons.find, versions)) else None


@dataclass(frozen=True)
class AddonsOfSolution:
    """The add-ons among the packages of a trial solve."""

    versions: Mapping[str, str]
    additions: Additions
    matrix: Matrix

    def best_stack(self, searches: Sequence[Search], notes: list[str]) -> Stack:
        """Return the best stack whose CUDA suits the most add-ons. If that is not the usual one, a note says why."""
        first, *others = searches
        usual = best_stack(searches) or raise_no_stack(searches)
        if not any(self._rank(usual)):
            return usual
        cudas = dict.fromkeys(trial.candidate.cuda for trial in first.fitting)
        stacks = (best_stack([replace(first, cuda=cuda), *others]) for cuda in cudas)
        # Another release of the framework is the solver's to choose.
        fitting = (
            stack for stack in stacks if stack and (first.framework.is_cuda_alone or stack.version == usual.version)
        )
        best = min([usual, *fitting], key=self._rank)
        remaining = {addon.label for addon in self._misfits(best)}
        if ended := [addon for addon in self._misfits(usual) if addon.label not in remaining]:
            notes.append(f"{ended[0].misfit} So a stack with CUDA {best.cuda} is preferred.")
        return best

    def need_another_cuda(self, stack: Stack) -> bool:
        """Tell whether one of them would be refused on a stack for anything but its GPUs."""
        return any(addon.is_hopeless and not addon.lacks_a_gpu for addon in self._on(stack))

    def release_that_suits(self, search: Search, stack: Stack) -> tuple[str, str] | None:
        """Return why an add-on would be refused on a stack, and the framework's best other release that ends that."""
        if not self.need_another_cuda(stack):
            return None
        others = (search.stack(trial) for trial in search.fitting if trial.candidate.build.version != stack.version)
        suiting = next((other for other in others if not any(addon.is_hopeless for addon in self._on(other))), None)
        misfit = next(addon.misfit for addon in self._on(stack) if addon.is_hopeless)
        return (str(misfit), suiting.version) if suiting else None

    def moves_of_the_framework(self, stack: Stack) -> Iterator[tuple[str, str]]:
        """Yield each misfit with a constraint that may end it, where the framework must then follow the add-on."""
        for addon in self._misfits(stack):
            bounds = addon.older_releases() if addon.build.framework else []
            yield from ((str(addon.misfit), bound) for bound in bounds if bound not in self.additions.constraints)

    def _on(self, stack: Stack) -> list[AddonOnStack]:
        # A companion's release follows the framework's, and is not yet chosen.
        own = {
            name: version
            for name, version in self.versions.items()
            if not (self.additions.excuses(name) or name in self.matrix.companions)
        }
        return [addon for addon in addons_on(stack, own, {}, self.matrix) if addon.is_decisive]

    def _misfits(self, stack: Stack) -> list[AddonOnStack]:
        return [addon for addon in self._on(stack) if addon.misfit]

    def _rank(self, stack: Stack) -> tuple[int, int, int]:
        """Count the add-ons that would be refused, that do not fit, and that have another CUDA for no reason."""
        addons, is_for_addons = self._on(stack), self.matrix.find_framework(stack.framework).is_cuda_alone
        named_cudas = {match[1] for match in map(_NAMED_FOR_A_CUDA.search, self.versions) if match}
        major = stack.cuda.partition(".")[0]
        return (
            sum(addon.is_hopeless for addon in addons),
            sum(bool(addon.misfit) for addon in addons),
            (sum(addon.has_other_cuda for addon in addons) + len(named_cudas - {major})) * is_for_addons,
        )
