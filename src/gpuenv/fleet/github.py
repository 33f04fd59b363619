"""A plan as a GitHub Actions matrix: a row for each image, which holds a row for each of its GPUs."""

from gpuenv._compat import keep_released_names
from gpuenv.fleet.jobs import CertifyJob, FleetPlan
from gpuenv.model import Model
from gpuenv.text import count_of

MAX_JOBS = 256
"""GitHub's limit for a matrix. gpuenv applies it to all the GPU rows together."""


class GpuRow(Model):
    """A certify job in the matrix."""

    gpu: str
    compute_capability: str
    runner: tuple[str, ...]


class ImageRow(Model):
    """An image in the matrix."""

    name: str
    tag: str
    lock: str
    """The file's name in the folder of locks. Empty if there is nothing to build."""
    reference: str
    """The published image. Empty if it is to be built."""
    cards: tuple[GpuRow, ...]


class GithubMatrix(Model):
    """A matrix for GitHub Actions, and the jobs that are left out of it."""

    include: tuple[ImageRow, ...]
    """A row for each image that has a job."""
    without_runner: tuple[CertifyJob, ...]
    """The jobs whose GPU has no runner."""
    deferred: tuple[str, ...]
    """Images over the limit. A later plan skips what has been published, and so reaches them."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """A sentence on each kind of job that is left out."""
        warnings = []
        if gpus := dict.fromkeys(job.gpu for job in self.without_runner):
            warnings.append(f"The fleet names no runner for {', '.join(gpus)}, so nothing is certified there.")
        if self.deferred:
            more = count_of(len(self.deferred), "image")
            warnings.append(f"A run takes at most {MAX_JOBS} certify jobs. Run it again for {more} more.")
        return tuple(warnings)


def github_matrix(plan: FleetPlan) -> GithubMatrix:
    """Return the plan's jobs as a matrix for GitHub Actions.

    A job with no runner would wait for a day and fail, so it is left out, as is a build that no runner would
    certify.
    """
    rows, deferred, free_slots = [], [], MAX_JOBS
    for image, build, runs in plan.by_image():
        gpu_rows = tuple(
            GpuRow(gpu=job.gpu, compute_capability=job.compute_capability, runner=job.runner)
            for job in runs
            if job.runner
        )
        if len(gpu_rows) > free_slots:
            deferred.append(image.name)
        elif gpu_rows:
            free_slots -= len(gpu_rows)
            lock, reference = build.lock.name if build else "", runs[0].reference or ""
            rows.append(ImageRow(name=image.name, tag=image.tag, lock=lock, reference=reference, cards=gpu_rows))
    without_runner = tuple(job for job in plan.certify if not job.runner)
    return GithubMatrix(include=tuple(rows), without_runner=without_runner, deferred=tuple(deferred))


keep_released_names(__name__)
