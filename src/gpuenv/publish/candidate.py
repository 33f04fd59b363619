"""From a lock to an audited candidate in a registry, with no copy of the image in an engine."""

from dataclasses import dataclass
from pathlib import Path

from gpuenv.audit import Inventory, audit, inspect_image
from gpuenv.audit.inspection import inspect_layers
from gpuenv.certify import Outcome
from gpuenv.engine import Engine
from gpuenv.image import build_image, default_name
from gpuenv.image.build import cache_in_use, prepare_engine
from gpuenv.image.host_build import NeedsDockerfileError, host_build
from gpuenv.layers.model import BuiltLayer
from gpuenv.layers.uploader import Uploader
from gpuenv.lock import Lock, Sources
from gpuenv.lock.changed_inputs import note_changed_inputs
from gpuenv.lock.context import Context
from gpuenv.matrix import Matrix
from gpuenv.model import digest_of_bytes
from gpuenv.oci import Registry
from gpuenv.progress import SILENT, Progress
from gpuenv.publish.licences import licence_notes
from gpuenv.publish.push import Publication, candidate_destination, note_licences, publish_candidate
from gpuenv.publish.tags import candidate_tag
from gpuenv.publish.upload import tag_candidate


@dataclass(frozen=True)
class CandidateBuild:
    """The result of `build_candidate`."""

    outcome: Outcome
    """Its status is `built`, or `failed` if the audit found an error."""
    publication: Publication | None
    """None if it failed."""


def build_candidate(
    lock: Lock,
    engine: Engine,
    repository: str,
    *,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> CandidateBuild:
    """Write the lock's layers, upload and audit them, and tag the image as a candidate if the audit passes.

    The engine only runs the steps that need a container. With `use_dockerfile`, or where the host cannot write the
    layers, it builds and pushes the whole image. The other arguments are those of `build_image`.
    """
    context = Context.of(sources, engine, progress, matrix)
    with Registry(candidate_destination(repository)) as registry:
        registry.require_push_access()
        try:
            if not use_dockerfile:
                return _from_layers(lock, engine, registry, project_folder, context)
        except NeedsDockerfileError as reason:
            progress.note(reason.note_for(engine))
    name = default_name(lock.stack, lock.additions, matrix=matrix)
    image = build_image(
        lock,
        engine,
        name,
        project_folder=project_folder,
        sources=sources,
        progress=progress,
        matrix=matrix,
        use_dockerfile=True,
    )
    outcome = _audited(inspect_image(engine, image.id, progress, matrix=matrix), lock, image.id, image.size, context)
    if outcome.status == "failed":
        return CandidateBuild(outcome, None)
    return _published(outcome, publish_candidate(engine, image.id, repository, progress, matrix=matrix))


def _from_layers(
    lock: Lock, engine: Engine, registry: Registry, project_folder: Path, context: Context
) -> CandidateBuild:
    progress = context.progress

    def upload(layer: BuiltLayer) -> None:
        note_licences([f"/{path}" for path in layer.files], progress, context.matrix)
        uploader.start(layer)

    with cache_in_use(lock), Uploader(registry, progress) as uploader:
        note_changed_inputs(lock, context.sources, progress, engine)
        prepare_engine(lock, engine, progress)
        with host_build(lock, engine, project_folder, context) as build, progress.step("Write the layers"):
            image = build.write(upload)
        inventory, size = inspect_layers(image, progress, context.matrix), sum(layer.tar_size for layer in image.layers)
        outcome = _audited(inventory, lock, digest_of_bytes(image.config), size, context)
        if outcome.status == "failed":
            return CandidateBuild(outcome, None)
        notes = licence_notes(inventory.files, context.matrix)
        with progress.step(f"Upload to {registry.reference.repository}"):
            reference = registry.reference.at(tag_candidate(registry, image, uploader).digest)
    tags = (candidate_tag(image.content),)
    return _published(
        outcome, Publication(reference=str(reference), status="candidate", tags=tags, licence_notes=notes)
    )


def _audited(inventory: Inventory, lock: Lock, image_id: str, size: int, context: Context) -> Outcome:
    report = audit(inventory, lock.stack.gpus, matrix=context.matrix)
    return Outcome(
        image=image_id,
        image_id=image_id,
        size=size,
        status="built" if report.passed else "failed",
        certified_for=(),
        stack=lock.stack,
        workloads=(),
        audit_errors=tuple(finding.message for finding in report.errors),
        audit_warnings=tuple(finding.message for finding in report.warnings),
        not_certified_because="A candidate is audited, and nothing in it is run.",
    )


def _published(outcome: Outcome, publication: Publication) -> CandidateBuild:
    return CandidateBuild(outcome.model_copy(update={"image": publication.reference}), publication)
