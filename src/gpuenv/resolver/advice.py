"""Ending each finding in a command: one for the user's own installer, and one for gpuenv."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import minor_of
from gpuenv.resolver.assess import Assessment, StackFacts
from gpuenv.resolver.build_command import BUILD_COMMAND, command_for
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.install_command import Change, install_command
from gpuenv.resolver.search import Search
from gpuenv.stack import Stack

if TYPE_CHECKING:
    from gpuenv.resolver.package_faults import InstalledBeside

_NO_INSTALL_HELPS = ("user-code", "out-of-memory", "container-runtime")
_OF_LIBRARIES = ("cuda-mismatch", "cudnn-mismatch")


@dataclass(frozen=True)
class Adviser:
    """The commands for the findings about one environment."""

    facts: StackFacts
    stack: Assessment
    """Of the framework's stack alone."""
    fix: Stack | None
    matrix: Matrix

    def advised(self, finding: Finding, change: Change | None = None) -> Finding:
        """Return a finding with its commands. `change` is the one that its error calls for, if it names one."""
        if finding.cause in _NO_INSTALL_HELPS:
            return finding
        if finding.package and self.stack.faulty and self.fix and not change:
            return finding.model_copy(update={"remedy": "Change the framework's build first, and then check again."})
        if finding.cause in _OF_LIBRARIES and (finding.package or not self.facts.wanted) and not self.facts.environment:
            from gpuenv.resolver.changes import for_missing_library

            if repair := for_missing_library(finding, self._beside()):
                finding = finding.model_copy(update={"remedy": repair.remedy})
                return self._with(finding, repair.change, self._build(repair.in_image))
        if change:
            packages = self._listed(finding) if finding.cause == "build-toolchain" else change.requirements
            return self._with(finding, change, self._build(packages))
        if finding.package and finding.cause == "build-toolchain":
            return self._with(finding, None, self._build(self._listed(finding)))
        if finding.package and finding.cause != "driver-too-old":
            from gpuenv.resolver.changes import for_package

            repair = for_package(finding.package, self._beside())
            finding = finding.model_copy(update={"remedy": repair.remedy or finding.remedy})
            return self._with(finding, repair.change, self._build(repair.in_image) if repair.in_image else None)
        if finding.cause == "python-deps" and self.facts.wanted and self.facts.wanted.cpu_only:
            return self.with_gpu_build(finding)
        is_of_the_stack = self.stack.faulty and any(one.cause == finding.cause for one in self.stack.objections)
        stack = self.fix if is_of_the_stack else None
        if stack := stack or (self._same_release() if finding.cause in _OF_LIBRARIES else None):
            finding = self._to(stack, finding)
        if finding.remedy or finding.install or (self.fix and is_of_the_stack):
            return finding
        return finding.model_copy(update={"remedy": self.matrix.signatures.advice[finding.cause].remedy})

    def with_gpu_build(self, finding: Finding) -> Finding:
        """Return a finding with the commands that replace a CPU build by the same release for the GPU."""
        stack = self.fix or self._same_release(even_with_own_cuda=True)
        return self._to(stack, finding, is_cpu_build=True) if stack else finding

    def _to(self, stack: Stack, finding: Finding, *, is_cpu_build: bool = False) -> Finding:
        from gpuenv.resolver.changes import to_stack

        command = command_for(stack, self.matrix) if stack.gpus else self._build(())
        return self._with(finding, to_stack(stack, self._beside(), is_cpu_build=is_cpu_build), command)

    def _same_release(self, *, even_with_own_cuda: bool = False) -> Stack | None:
        """Return the installed release with its libraries. One that brings its own is not mended by a reinstall."""
        facts, wanted = self.facts, self.facts.wanted
        if not (wanted and wanted.release) or (wanted.framework.libraries == "own" and not even_with_own_cuda):
            return None
        gpus = tuple(matches[0] for matches in facts.gpus)
        python = minor_of(facts.python) if facts.python else None
        search = Search(self.matrix, wanted.framework, gpus, wanted.bounds, wanted.cuda, facts.driver, python=python)
        return replace(search, usual_index_only=True).best() or search.best()

    def _listed(self, finding: Finding) -> list[str]:
        """Return the finding's package if it is a known add-on. Another name could be a stranger's on PyPI."""
        return [finding.package] if finding.package and self.matrix.addons.find(finding.package) else []

    def _beside(self) -> "InstalledBeside":
        from gpuenv.resolver.package_faults import InstalledBeside

        return InstalledBeside(self.facts, self.stack.reading, self.matrix)

    def _with(self, finding: Finding, change: Change | None, command: str | None) -> Finding:
        install = install_command(change, self.facts.installer) if change else None
        return finding.model_copy(update={"install": install, "command": command})

    def _build(self, packages: Sequence[str]) -> str | None:
        """Return the command that builds the installed release with these packages, which `lock` then fits to it."""
        wanted, driver = self.facts.wanted, self.facts.driver
        if not (wanted or packages):
            return None
        words = BUILD_COMMAND.split()
        if wanted:
            words += ["--framework", wanted.framework.name + (f"=={wanted.release}" if wanted.release else "")]
        gpus = [matches[0].name for matches in self.facts.gpus if len(matches) == 1] or ["auto"]
        words += [word for gpu in gpus for word in ("--gpu", gpu)]
        words += ["--driver", driver.version] if driver and not driver.windows else []
        return shlex.join(words + [word for package in packages for word in ("--pip", package)])
