"""A plan as GitHub Actions' matrix: a row for each image, which holds the rows of its GPUs."""

from gpuenv._compat import keep_released_names
from gpuenv.fleet.jobs import CertifyJob, FleetPlan
from gpuenv.model import Model

MAX_JOBS = 256
"""GitHub's limit for a matrix. It is kept for all the GPUs' rows together."""


class GpuRow(Model):
    gpu: str
    compute_capability: str
    runner: tuple[str, ...]


class ImageRow(Model):
    name: str
    tag: str
    lock: str
    """The file's name in the folder of locks. Empty where there is nothing to build."""
    reference: str
    """The published image. Empty where it is to be built."""
    cards: tuple[GpuRow, ...]


class GithubMatrix(Model):
    include: tuple[ImageRow, ...]
    without_runner: tuple[CertifyJob, ...]
    deferred: tuple[str, ...]
    """Images past the limit. A later plan leaves out what was published meanwhile, and so comes to them."""


def github_matrix(plan: FleetPlan) -> GithubMatrix:
    """A job with no runner would wait for a day and fail, so it is left out, as is a build that nothing would run."""
    rows, deferred, room = [], [], MAX_JOBS
    for image, build, runs in plan.by_image():
        cards = tuple(
            GpuRow(gpu=job.gpu, compute_capability=job.compute_capability, runner=job.runner)
            for job in runs
            if job.runner
        )
        if len(cards) > room:
            deferred.append(image.name)
        elif cards:
            room -= len(cards)
            lock, reference = build.lock.name if build else "", runs[0].reference or ""
            rows.append(ImageRow(name=image.name, tag=image.tag, lock=lock, reference=reference, cards=cards))
    without_runner = tuple(job for job in plan.certify if not job.runner)
    return GithubMatrix(include=tuple(rows), without_runner=without_runner, deferred=tuple(deferred))


keep_released_names(__name__)
