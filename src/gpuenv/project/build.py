"""From a project to a tested image, which is published if it is certified."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv import pipeline
from gpuenv.certify import Outcome
from gpuenv.certify.gpu_probe import note_if_nothing_can_be_pushed
from gpuenv.engine import Engine, NoEngineError
from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.image import Reproduction, check_reproducible
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.project.checks import check_image_name
from gpuenv.project.inputs import read_plan
from gpuenv.project.lock import DEFAULT_BUILD_FOLDER, LockedProject, open_lock, write_build_folder
from gpuenv.project.options import ProjectOptions, load_project
from gpuenv.project.project import Project, image_name
from gpuenv.stack import Stack
from gpuenv.text import count_of

if TYPE_CHECKING:
    from gpuenv.publish import Publication


@dataclass(frozen=True)
class ProjectBuild:
    """The result of `build_project`."""

    outcome: Outcome
    """The image's status, and the results behind it."""
    lock_path: Path
    """The lock that was built."""
    reproduction: Reproduction | None
    """The comparison with a second build, if one was asked for."""
    publication: "Publication | None"
    """Set if the image was published."""
    refusal: RefusedError | None
    """Why the built image was not accepted: its two builds differ, or it was to be published and is not certified."""


def build_project(
    options: ProjectOptions | None = None,
    *,
    tag: str | None = None,
    scripts: Sequence[Path] = (),
    time_limit: float | None = None,
    build_twice: bool = False,
    repository: str | None = None,
    publish: bool = False,
    key_file: Path | None = None,
    ask_password: Callable[[], str] | None = None,
    on_stack: Callable[[Stack], None] | None = None,
    on_outcome: Callable[[Outcome, str], None] | None = None,
    on_reproduction: Callable[[Reproduction, str], None] | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> ProjectBuild:
    """Lock a project, build and audit its image, and run the workloads in it.

    `build_twice` checks that the build is reproducible. A certified image is published to `repository` or, with
    `publish`, to the project's own. Each `on_` function gets its result as soon as that is known, the last two with
    the engine's name. With no engine, it writes the lock and gpuenv-build/, and then raises HostError.
    """
    # Everything that can be wrong is checked before the slow part.
    options = options or ProjectOptions()
    project = load_project(options, progress=progress, matrix=matrix)
    plan = read_plan(project, scripts, time_limit, matrix=matrix)
    if tag := tag or project.settings.image:
        check_image_name(tag)
    if publish and not (repository := repository or project.settings.repository):
        raise InputError(
            "Publishing needs a `repository` in gpuenv.yaml.",
            "Add one, or name the repository to push to.",
            settings=("push",),
        )
    destination = pipeline.open_destination(repository, key_file, ask_password) if repository else None

    publication, reproduction, refusal = None, None, None
    with _locked_with_engine(project, options, on_stack, progress, matrix) as (locked, engine):
        if destination:
            note_if_nothing_can_be_pushed(engine, progress)
        lock, folder, sources = locked.lock, locked.folder, locked.sources
        name = tag or image_name(project, lock, matrix=matrix)
        outcome = pipeline.build(
            lock,
            engine,
            name=name,
            plan=plan,
            project_folder=folder,
            sources=sources,
            progress=progress,
            matrix=matrix,
            use_dockerfile=use_dockerfile,
        )
        if on_outcome:
            on_outcome(outcome, engine.name)
        if build_twice:
            reproduction = check_reproducible(
                lock,
                engine,
                outcome.image_id,
                project_folder=folder,
                sources=sources,
                progress=progress,
                matrix=matrix,
                use_dockerfile=use_dockerfile,
            )
            if on_reproduction:
                on_reproduction(reproduction, engine.name)
            refusal = refusal_if_different(reproduction, locked.path)
        if destination and not refusal:
            try:
                publication = pipeline.publish_if_certified(
                    engine, outcome, destination, progress=progress, matrix=matrix
                )
            except pipeline.NotCertifiedError as error:
                refusal = error
    return ProjectBuild(outcome, locked.path, reproduction, publication, refusal)


def build_project_candidate(
    repository: str,
    options: ProjectOptions | None = None,
    *,
    on_stack: Callable[[Stack], None] | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> ProjectBuild:
    """Lock a project, and push its audited image to `repository` as `gpuenv.publish.build_candidate` does."""
    from gpuenv.publish import build_candidate, check_destination

    options = options or ProjectOptions()
    project = load_project(options, progress=progress, matrix=matrix)
    check_destination(repository)
    with _locked_with_engine(project, options, on_stack, progress, matrix) as (locked, engine):
        candidate = build_candidate(
            locked.lock,
            engine,
            repository,
            project_folder=locked.folder,
            sources=locked.sources,
            progress=progress,
            matrix=matrix,
            use_dockerfile=use_dockerfile,
        )
    return ProjectBuild(candidate.outcome, locked.path, None, candidate.publication, None)


@contextmanager
def _locked_with_engine(
    project: Project,
    options: ProjectOptions,
    on_stack: Callable[[Stack], None] | None,
    progress: Progress,
    matrix: Matrix | None,
) -> Iterator[tuple[LockedProject, Engine]]:
    with open_lock(project, options, on_stack=on_stack, progress=progress, matrix=matrix) as (locked, engine):
        if isinstance(engine, NoEngineError):
            progress.note(f"{engine.message} Only the lock and the build folder can be written.")
            write_build_folder(locked, DEFAULT_BUILD_FOLDER, None, progress, matrix)
            raise _nothing_built_error(engine, locked.path)
        yield locked, engine


def refusal_if_different(reproduction: Reproduction, lock_path: Path) -> RefusedError | None:
    """Return the error for two builds that differ, or None if they are the same."""
    if not (count := len(reproduction.differences)):
        return None
    return RefusedError(
        f"Two builds of {lock_path} differ in {count_of(count, 'file')}.",
        "A package's own install or build script usually wrote them. Take that package as a wheel, if it has one.",
    )


def _nothing_built_error(no_engine: NoEngineError, lock_path: Path) -> HostError:
    dockerfile = DEFAULT_BUILD_FOLDER / "Dockerfile"
    return HostError(
        f"{no_engine.message} {lock_path} and {dockerfile} are written, but nothing is built.",
        f"{no_engine.hint}\nThen run: gpuenv build --lock {shlex.quote(str(lock_path))}",
    )
