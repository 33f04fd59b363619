"""A plan's jobs, and which runs on a GPU an image still lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gpuenv.errors import GpuenvError
from gpuenv.fleet.images import FleetImage, UnservedPair
from gpuenv.fleet.model import FleetGpu
from gpuenv.matrix.versions import number
from gpuenv.model import Capability, Model

if TYPE_CHECKING:
    from gpuenv.fleet.published import PublishedImage


class BuildJob(Model):
    image: str
    tag: str
    lock: Path
    """It need not exist unless the plan was made with locking."""


class CertifyJob(Model):
    image: str
    compute_capability: Capability
    gpu: str
    driver: str | None
    runner: tuple[str, ...]
    """Empty where the fleet names none."""
    reference: str | None
    """The published image to run. None: the one that the build job makes."""
    why: str


class Failure(Model):
    image: str
    message: str
    hint: str
    exit_status: int

    @classmethod
    def of(cls, image: str, error: GpuenvError) -> Self:
        return cls(image=image, message=error.message, hint=error.hint, exit_status=error.exit_status)


class FleetPlan(Model):
    images: tuple[FleetImage, ...]
    """All that the fleet needs, with or without jobs."""
    build: tuple[BuildJob, ...]
    certify: tuple[CertifyJob, ...]
    impossible: tuple[UnservedPair, ...]
    excluded: tuple[UnservedPair, ...]
    unlocked: tuple[Failure, ...] = ()
    """The images that could not be locked. They have no jobs."""
    left_to_other_hosts: tuple[str, ...] = ()
    """The images that serve the chosen hosts, but whose jobs go to hosts with another driver."""

    def by_image(self) -> Iterator[tuple[FleetImage, BuildJob | None, list[CertifyJob]]]:
        builds, runs = {build.image: build for build in self.build}, defaultdict(list)
        for job in self.certify:
            runs[job.image].append(job)
        return ((image, builds.get(image.name), runs[image.name]) for image in self.images)


def certify_jobs(image: FleetImage, copies: Sequence["PublishedImage"]) -> Iterator[CertifyJob]:
    # `certify` refuses a driver below the floor that an image was built with.
    floor = number(image.stack.min_driver)
    runnable = next((copy.entry.reference for copy in copies if number(copy.lock.stack.min_driver) <= floor), None)
    for gpu in certifying_hosts(image):
        if why := _what_is_lacking(copies, gpu):
            yield CertifyJob(
                image=image.name,
                compute_capability=gpu.capability,
                gpu=gpu.gpu,
                driver=gpu.driver,
                runner=gpu.runner,
                reference=runnable,
                why=why,
            )


def certifying_hosts(image: FleetImage) -> list[FleetGpu]:
    """For each capability, one that has a runner, and of those the one with the oldest driver: the harder test."""
    chosen: dict[str, FleetGpu] = {}
    for gpu in sorted(image.gpus, key=lambda host: (not host.runner, not host.driver, number(host.driver or ""))):
        chosen.setdefault(gpu.capability, gpu)
    return sorted(chosen.values(), key=lambda host: float(host.capability))


def _what_is_lacking(copies: Sequence["PublishedImage"], gpu: FleetGpu) -> str | None:
    if not copies:
        return "not published"
    if not any(gpu.capability in copy.entry.certified_for for copy in copies):
        return "not certified"
    drivers = [run.driver for copy in copies for run in copy.current if run.compute_capability == gpu.capability]
    if not drivers:
        return "certified with other workloads"
    asked = number(gpu.driver or "")
    if any(number(driver)[: len(asked)] == asked for driver in drivers):
        return None
    return f"certified on driver {drivers[0]}, not {gpu.driver}"
