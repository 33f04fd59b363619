"""Running a plan's jobs on one machine. What goes wrong with one image stops no other."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpuenv import pipeline
from gpuenv.certify import Outcome, Plan, certify
from gpuenv.certify.gpu_probe import note_if_nothing_can_be_pushed
from gpuenv.engine import Engine
from gpuenv.engine.push_pull import pull_with_retry
from gpuenv.errors import GpuenvError, RefusedError
from gpuenv.fleet.jobs import BuildJob, CertifyJob, Failure, FleetPlan
from gpuenv.lock import Sources, read_lock
from gpuenv.model import Model
from gpuenv.progress import SILENT, Progress
from gpuenv.publish import Publication, SigningKey, publish


@dataclass(frozen=True)
class Destination:
    repository: str
    key: SigningKey


class ImageResult(Model):
    name: str
    outcome: Outcome | None = None
    publication: Publication | None = None
    error: Failure | None = None

    @property
    def exit_status(self) -> int:
        if self.error:
            return self.error.exit_status
        return RefusedError.exit_status if self.outcome and self.outcome.status == "failed" else 0


def build_fleet(
    plan: FleetPlan,
    engine: Engine,
    *,
    destination: Destination | None = None,
    workloads: Plan | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> list[ImageResult]:
    """One result for each image that has jobs or could not be locked. The plan must have been made with locking."""
    results = [ImageResult(name=unlocked.image, error=unlocked) for unlocked in plan.unlocked]
    pending = [jobs for jobs in plan.by_image() if jobs[2]]
    if destination and pending:
        note_if_nothing_can_be_pushed(engine, progress)
    for position, (image, build, runs) in enumerate(pending, 1):
        progress.note(f"Image {position} of {len(pending)}: {image.name}")
        outcome = publication = failure = None
        try:
            outcome = _examine(engine, build, runs, workloads, sources, progress)
            publication = _publish(engine, outcome, destination, progress) if destination else None
        except GpuenvError as error:
            failure = Failure.of(image.name, error)
            progress.note(error.message)
        results.append(ImageResult(name=image.name, outcome=outcome, publication=publication, error=failure))
    return results


def _examine(
    engine: Engine,
    build: BuildJob | None,
    runs: Sequence[CertifyJob],
    workloads: Plan | None,
    sources: Sources | None,
    progress: Progress,
) -> Outcome:
    if build:
        lock = read_lock(build.lock)
        return pipeline.build(lock, engine, name=build.tag, plan=workloads, sources=sources, progress=progress)
    reference = runs[0].reference
    assert reference
    if not engine.find_image(reference):
        pull_with_retry(engine, reference, progress)
    capabilities = [job.compute_capability for job in runs]
    return certify(engine, reference, gpus=capabilities, plan=workloads, progress=progress)


def _publish(engine: Engine, outcome: Outcome, destination: Destination, progress: Progress) -> Publication:
    """A failure on a GPU is offered too: it overrides an earlier pass, and `publish` refuses it where there is none."""
    if not outcome.certificates:
        hint = (
            "Run this on a host with the GPU, where --gpu auto leaves out the images for other cards. "
            f"Or carry the image there: gpuenv publish --candidate {outcome.image} {destination.repository}"
        )
        raise RefusedError(f"Nothing was pushed: the image is {outcome.status}, not certified.", hint)
    repository, key = destination.repository, destination.key
    return publish(engine, outcome.image_id, repository, key, name=outcome.image, progress=progress)
