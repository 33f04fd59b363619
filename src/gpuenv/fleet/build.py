"""Running a plan's jobs on one machine. A failure of one image does not stop the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuenv import pipeline
from gpuenv.certify import Outcome, Plan, certify
from gpuenv.certify.gpu_probe import note_if_nothing_can_be_pushed
from gpuenv.engine import Engine, connect
from gpuenv.engine.push_pull import pull_with_retry
from gpuenv.errors import GpuenvError, RefusedError
from gpuenv.fleet.fleet_file import read_fleet
from gpuenv.fleet.jobs import BuildJob, CertifyJob, FleetPlan, ImageFailure
from gpuenv.fleet.locks import Locking, locks_beside
from gpuenv.fleet.plan import plan_fleet
from gpuenv.lock import Sources, read_lock
from gpuenv.matrix import Matrix
from gpuenv.model import Model
from gpuenv.pipeline import Destination
from gpuenv.progress import SILENT, Progress
from gpuenv.publish import Publication
from gpuenv.resolver import Request, expand_auto


class ImageResult(Model):
    """What became of one image of a fleet."""

    name: str
    """The image's name in the plan."""
    outcome: Outcome | None = None
    """Its status, if it got as far as that."""
    publication: Publication | None = None
    """Set if it was published."""
    error: ImageFailure | None = None
    """What stopped it, if anything did."""

    @property
    def exit_status(self) -> int:
        """The error's exit status, 1 for an image that failed its tests, and else 0."""
        if self.error:
            return self.error.exit_status
        return RefusedError.exit_status if self.outcome and self.outcome.status == "failed" else 0


@dataclass(frozen=True)
class FleetBuild:
    """The result of `build_fleet_file`."""

    plan: FleetPlan
    """The plan that was followed."""
    results: tuple[ImageResult, ...]
    """One for each image that had a job."""
    engine_name: str
    """docker or podman."""

    @property
    def exit_status(self) -> int:
        """The highest status of the plan and of any image."""
        return max([self.plan.exit_status, *(result.exit_status for result in self.results)])


def build_fleet_file(
    path: Path,
    *,
    gpus: Sequence[str] = (),
    driver: str | None = None,
    upgrade: bool = False,
    offline: bool = False,
    find_links: Sequence[Path] = (),
    time_limit: float | None = None,
    repository: str | None = None,
    key_file: Path | None = None,
    ask_password: Callable[[], str] | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> FleetBuild:
    """Read a fleet file, lock and plan it, and run its jobs on this machine.

    `gpus` and `driver` pick the jobs, as in `plan_fleet`. With `repository`, images that are certified there already
    are skipped, and newly certified ones are published.
    """
    gpus = expand_auto(Request(gpus=tuple(gpus)), matrix).gpus
    fleet, sources = read_fleet(path, matrix=matrix), Sources(offline, tuple(find_links))
    workloads = Plan(time_limit=time_limit)
    destination = pipeline.open_destination(repository, key_file, ask_password) if repository else None
    with connect() as engine:
        plan = plan_fleet(
            fleet,
            locks_beside(path),
            repository=repository,
            keys=[destination.key.public] if destination else (),
            gpus=gpus,
            driver=driver,
            locking=Locking(upgrade, sources, engine),
            progress=progress,
            matrix=matrix,
        )
        results = build_fleet(
            plan,
            engine,
            destination=destination,
            workloads=workloads,
            sources=sources,
            progress=progress,
            matrix=matrix,
            use_dockerfile=use_dockerfile,
        )
    return FleetBuild(plan, tuple(results), engine.name)


def build_fleet(
    plan: FleetPlan,
    engine: Engine,
    *,
    destination: Destination | None = None,
    workloads: Plan | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> list[ImageResult]:
    """Run a plan's jobs, and return a result for each image that has jobs or could not be locked.

    The plan must have been made with locking.
    """
    results = [ImageResult(name=unlocked.image, error=unlocked) for unlocked in plan.unlocked]
    pending = [(image, build, runs) for image, build, runs in plan.by_image() if runs]
    if destination and pending:
        note_if_nothing_can_be_pushed(engine, progress)
    for position, (image, build, runs) in enumerate(pending, 1):
        progress.note(f"Image {position} of {len(pending)}: {image.name}")
        outcome = publication = failure = None
        try:
            outcome = _run_jobs(engine, build, runs, workloads, sources, progress, matrix, use_dockerfile)
            if destination:
                publication = pipeline.publish_if_certified(
                    engine, outcome, destination, record_failure=True, progress=progress, matrix=matrix
                )
        except GpuenvError as error:
            failure = ImageFailure.of(image.name, error)
            progress.note(error.message)
        results.append(ImageResult(name=image.name, outcome=outcome, publication=publication, error=failure))
    return results


def _run_jobs(
    engine: Engine,
    build: BuildJob | None,
    runs: Sequence[CertifyJob],
    workloads: Plan | None,
    sources: Sources | None,
    progress: Progress,
    matrix: Matrix | None,
    use_dockerfile: bool,
) -> Outcome:
    if build:
        lock = read_lock(build.lock)
        return pipeline.build(
            lock,
            engine,
            name=build.tag,
            plan=workloads,
            sources=sources,
            progress=progress,
            matrix=matrix,
            use_dockerfile=use_dockerfile,
        )
    reference = runs[0].reference
    assert reference
    if not engine.find_image(reference):
        pull_with_retry(engine, reference, progress)
    capabilities = [job.compute_capability for job in runs]
    return certify(engine, reference, gpus=capabilities, plan=workloads, progress=progress, matrix=matrix)
