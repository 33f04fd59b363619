"""A plan's jobs, and the certifications that an image still needs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field

from gpuenv._compat import keep_released_names
from gpuenv.errors import GpuenvError, RefusedError
from gpuenv.fleet.images import FleetImage, UnservedPair
from gpuenv.fleet.model import FleetGpu
from gpuenv.matrix.versions import number
from gpuenv.model import Capability, Model

if TYPE_CHECKING:
    from gpuenv.fleet.published import PublishedImage


class BuildJob(Model):
    """An image to build from a lock."""

    image: str
    tag: str
    lock: Path
    """It need not exist unless the plan was made with locking."""


class CertifyJob(Model):
    """An image to certify on one compute capability."""

    image: str
    compute_capability: Capability
    gpu: str
    driver: str | None
    runner: tuple[str, ...]
    """The runner's labels. Empty if the fleet names none."""
    reference: str | None
    """The published image to run. None means the one that the build job makes."""
    why: str


class ImageFailure(Model):
    """An error that concerns one image of a fleet."""

    image: str
    message: str
    hint: str
    exit_status: int
    settings: tuple[str, ...] = Field(default=(), exclude=True)
    """The settings that the hint speaks of, as in `GpuenvError`."""

    @classmethod
    def of(cls, image: str, error: GpuenvError) -> Self:
        """Return the record of this error."""
        return cls(
            image=image, message=error.message, hint=error.hint, exit_status=error.exit_status, settings=error.settings
        )


class FleetPlan(Model):
    """A fleet's images, and the jobs that are left to build and certify them."""

    images: tuple[FleetImage, ...]
    """All that the fleet needs, with or without jobs."""
    build: tuple[BuildJob, ...]
    """The images that must be built."""
    certify: tuple[CertifyJob, ...]
    """The runs on GPUs that are still needed."""
    impossible: tuple[UnservedPair, ...]
    """The pairs of a framework and a GPU that no stack fits."""
    excluded: tuple[UnservedPair, ...]
    """The pairs that the fleet file excludes."""
    unlocked: tuple[ImageFailure, ...] = ()
    """The images that could not be locked. They have no jobs."""
    left_to_other_hosts: tuple[str, ...] = ()
    """The images that serve the chosen hosts, but whose jobs go to hosts with another driver."""

    @property
    def exit_status(self) -> int:
        """The highest status of an image that could not be locked, and at least 1 if every pair is impossible.

        Some pairs of a large fleet are always impossible, so those alone are no failure.
        """
        nothing_fits = RefusedError.exit_status if self.impossible and not self.images else 0
        return max([nothing_fits, *(failure.exit_status for failure in self.unlocked)])

    def by_image(self) -> Iterator[tuple[FleetImage, BuildJob | None, list[CertifyJob]]]:
        """Yield each image with its build job, if any, and its certify jobs."""
        builds, runs = {build.image: build for build in self.build}, defaultdict(list)
        for job in self.certify:
            runs[job.image].append(job)
        return ((image, builds.get(image.name), runs[image.name]) for image in self.images)


def certify_jobs(image: FleetImage, copies: Sequence["PublishedImage"]) -> Iterator[CertifyJob]:
    """Yield a job for each compute capability that the image's published copies are not certified for."""
    # `certify` refuses a driver below the minimum that an image was built with.
    min_driver = number(image.stack.min_driver)
    runnable = next((copy.entry.reference for copy in copies if number(copy.lock.stack.min_driver) <= min_driver), None)
    for gpu in certifying_hosts(image):
        if why := _reason_to_certify(copies, gpu):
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
    """Pick a host for each capability: one with a runner and, of those, with the oldest driver, the harder test."""
    chosen: dict[str, FleetGpu] = {}
    for gpu in sorted(image.gpus, key=lambda host: (not host.runner, not host.driver, number(host.driver or ""))):
        chosen.setdefault(gpu.capability, gpu)
    return sorted(chosen.values(), key=lambda host: float(host.capability))


def _reason_to_certify(copies: Sequence["PublishedImage"], gpu: FleetGpu) -> str | None:
    if not copies:
        return "not published"
    if not any(gpu.capability in copy.entry.certified_for for copy in copies):
        return "not certified"
    drivers = [run.driver for copy in copies for run in copy.current if run.compute_capability == gpu.capability]
    if not drivers:
        return "certified with other workloads"
    requested = number(gpu.driver or "")
    if any(number(driver)[: len(requested)] == requested for driver in drivers):
        return None
    return f"certified on driver {drivers[0]}, not {gpu.driver}"


keep_released_names(__name__)
