"""The image under test, with its inventory and a runner for each of its frameworks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from gpuenv.audit import InstalledFramework, Inventory, audit, inspect_folder, inspect_image
from gpuenv.certify.gpu_probe import NoFittingGpuError, ways_into
from gpuenv.certify.import_judge import WantedImports
from gpuenv.certify.licence import Licence, find_licence
from gpuenv.certify.runner import HOME, WorkloadRunner
from gpuenv.certify.runtime import Runtime
from gpuenv.engine import Engine, GpuAccess, ImageInfo
from gpuenv.engine.apptainer import OpenSif
from gpuenv.errors import HostError, RefusedError
from gpuenv.matrix import Framework, Matrix, builtin
from gpuenv.progress import Progress
from gpuenv.stack import Stack


@dataclass(frozen=True)
class ImageUnderTest:
    """An image, its inventory, and the runtime that starts its containers."""

    runtime: Runtime
    gpu_ways: Sequence[GpuAccess]
    name: str
    image: ImageInfo
    """Containers are made from its ID, so a tag that moves meanwhile changes nothing."""
    inventory: Inventory
    matrix: Matrix = field(default_factory=builtin, repr=False, compare=False)

    @classmethod
    def inspect(
        cls, engine: Engine, name: str, progress: Progress, called: str | None = None, *, matrix: Matrix | None = None
    ) -> Self:
        """Take the inventory of an image in an engine. `called` is its name in messages, if that is not `name`."""
        image, matrix = engine.image(name), matrix or builtin()
        inventory = inspect_image(engine, image.id, progress, matrix=matrix)
        return cls(engine, ways_into(engine), called or name, image, inventory, matrix)._checked(progress)

    @classmethod
    def inspect_sif(
        cls, sif: OpenSif, name: str, gpu_ways: Sequence[GpuAccess], progress: Progress, *, matrix: Matrix | None = None
    ) -> Self:
        """Take the inventory of an opened Apptainer file."""
        matrix = matrix or builtin()
        with progress.step("Reading the image's libraries"):
            inventory = inspect_folder(sif.root, sif.env(), matrix=matrix)
        return cls(sif, gpu_ways, name, sif.image, inventory, matrix)._checked(progress)

    def _checked(self, progress: Progress) -> Self:
        if not self.frameworks:
            known = ", ".join(framework.title for framework in self.matrix.frameworks())
            raise RefusedError(f"{self.name} holds no framework that gpuenv can run.", f"It looks for {known}.")
        for framework in self.frameworks:
            if licence := _licence_of(self.matrix.find_framework(framework.name)):
                network = "the host's network, to reach the licence server" if licence.needs_network else "no network"
                progress.note(f"The containers that run {framework.name} get {licence.kind.variable}, and {network}.")
        return self

    @property
    def stack(self) -> Stack | None:
        return self.inventory.lock.stack if self.inventory.lock else None

    @property
    def wanted_imports(self) -> WantedImports:
        return WantedImports.of(self.inventory.lock)

    @cached_property
    def frameworks(self) -> tuple[InstalledFramework, ...]:
        """The frameworks to test: the first copy of each, except those that came only as dependencies.

        ONNX Runtime's training, for example, imports torch.
        """
        candidates = [framework for framework in self.inventory.frameworks if framework.python or framework.program]
        if len(candidates) > 1:
            # A CPU build beside a GPU build is there on purpose. Alone, it is the fault to find.
            for_gpu = audit(self.inventory, (), matrix=self.matrix).gpu_builds
            candidates = [framework for framework in candidates if framework in for_gpu] or candidates
        candidates = [framework for framework in candidates if not self.inventory.is_dependency(framework)]
        first: dict[str, InstalledFramework] = {}
        for framework in candidates:
            first.setdefault(framework.name, framework)
        return tuple(first.values())

    @property
    def has_cuda_alone(self) -> bool:
        """Whether it has no framework, so that only its add-ons' workloads can test it."""
        return all(self.matrix.find_framework(framework.name).is_cuda_alone for framework in self.frameworks)

    @property
    def python(self) -> str:
        """The interpreter that asks the driver for the GPUs."""
        return next((framework.python for framework in self.frameworks if framework.python), "python3")

    def benches(
        self, seconds: float, gpu: GpuAccess | None = None, stubs: Mapping[str, bytes] | None = None
    ) -> list[tuple[InstalledFramework, WorkloadRunner]]:
        """Return a workload runner for each framework.

        With `gpu`, raise NoFittingGpuError if no framework can start, since that neither passes nor fails an image.
        """
        working_dir = self.image.content.working_dir
        plain = WorkloadRunner(
            self.runtime, self.image.id, self.python, "", seconds, gpu, stubs or {}, working_dir=working_dir
        )
        benches = [(framework, self._for_framework(plain, framework)) for framework in self.frameworks]
        if gpu and all(runner.unavailable for _, runner in benches):
            raise NoFittingGpuError(f"{benches[0][1].unavailable}.", "Then run the same command again.")
        return benches

    def _for_framework(self, runner: WorkloadRunner, installed: InstalledFramework) -> WorkloadRunner:
        framework = self.matrix.find_framework(installed.name)
        licence = _licence_of(framework)
        runner = replace(runner, python=installed.python or runner.python, adapter=framework.adapter)
        if not framework.licensing:
            return runner
        if not licence:
            variables = " or ".join(kind.variable for kind in framework.licensing.kinds)
            return replace(runner, unavailable=f"{framework.title} needs a licence: set {variables}")
        command = tuple(word.format(program=installed.program, folder=HOME) for word in licence.kind.command)
        if not self.inventory.has_file(f"*/{PurePosixPath(command[0]).name}"):
            raise HostError(
                f"{licence.kind.variable} needs the program {command[0]}, which {self.name} lacks.",
                "Use another kind of licence, or a base image that has the program.",
                settings=("base_image",),
            )
        return replace(runner, command=command, licence=licence)


def _licence_of(framework: Framework) -> Licence | None:
    return find_licence(framework.licensing, f"{HOME}/licences") if framework.licensing else None
