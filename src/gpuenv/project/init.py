"""Writing a first gpuenv.yaml."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.progress import SILENT, Progress
from gpuenv.project.discovery.decisions import Decision
from gpuenv.project.discovery.survey import Survey, survey
from gpuenv.project.format_settings import Comments, format_settings
from gpuenv.project.inputs import read_inputs
from gpuenv.project.moves import overrides_to_fit, with_overrides
from gpuenv.project.project import FILE_NAME, Project, parse_settings, project_files
from gpuenv.project.readers.entries import package_name
from gpuenv.project.settings import Settings
from gpuenv.resolver import Request, default_to_host_gpus
from gpuenv.resolver.search import read_search
from gpuenv.resolver.several_frameworks import best_stack, raise_no_stack, read_searches
from gpuenv.resolver.solve import stack_or_reason
from gpuenv.stack import Stack
from gpuenv.system.files import write_text


@dataclass(frozen=True)
class NewProject:
    """The result of `init_project`."""

    project: Project
    """The project that was written."""
    stack: Stack | None
    """The stack that it resolves to. None if nothing names a framework, so that locking chooses it."""
    decisions: tuple[Decision, ...] = ()
    """What was taken from the folder, guessed, ignored and moved."""


def init_project(
    settings: Settings | None = None, *, progress: Progress = SILENT, matrix: Matrix | None = None
) -> NewProject:
    """Write a gpuenv.yaml in the current folder. Raises RefusedError, and writes nothing, if no stack fits.

    What `settings` leaves open comes from the folder's files, Git history and imports, and from this host's GPUs.
    """
    settings, matrix = settings or Settings(), matrix or builtin()
    # The GPUs are written by name, so that the file means the same on a machine that has none.
    host = default_to_host_gpus(Request(gpus=settings.gpus, driver=settings.driver), matrix)
    settings = parse_settings(dict(settings) | {"gpus": host.gpus, "driver": host.driver})
    found = _survey_new(Project().overridden(settings), progress, matrix)
    overrides = overrides_to_fit(
        found.project, matrix, {package_name(text) for text in settings.pip if text != package_name(text)}
    )
    project = with_overrides(found.project, overrides)
    stack = _resolve_stack(project, progress, matrix)
    moves = (Decision(kind="moved", key="overrides", value=move.name, reason=move.reason) for move in overrides)
    decisions = (*found.decisions, *moves)
    write_project(project, comments_for(decisions))
    return NewProject(project, stack, decisions)


def discover(project: Project, progress: Progress = SILENT, *, matrix: Matrix | None = None) -> Project:
    """Fill in the settings that a new project's folder shows: its files, packages, framework, Python and date."""
    return _survey_new(project, progress, matrix or builtin()).project


def write_project(project: Project, comments: Comments | None = None) -> None:
    """Write the project's settings to its gpuenv.yaml. `comments` go by key and value."""
    write_text(project.path or Path(FILE_NAME), format_settings(project.settings, comments))


def comments_for(decisions: Iterable[Decision]) -> dict[tuple[str, str], str]:
    """Return a comment for each guess, and for each value that comes from elsewhere than the requirements files."""
    return {
        (made.key, made.value): "guess: " * (made.kind == "guessed") + made.reason
        for made in decisions
        if made.kind in ("guessed", "moved") or (made.kind == "taken" and made.key not in ("requirements", "framework"))
    }


def _survey_new(project: Project, progress: Progress, matrix: Matrix) -> Survey:
    if existing := project_files(project.folder):
        raise InputError(f"{existing[0]} exists already.", "Edit it, or remove it first.")
    found = survey(replace(project, path=project.folder / FILE_NAME), progress, matrix)
    if found.project.settings.python and project.settings.gpus and not project.settings.python:
        request = read_inputs(found.project, matrix=matrix).request
        if request.framework and isinstance(stack_or_reason(request, matrix), str):
            return found.without_python(f"no build of {request.framework} for it fits")
    return found


def _resolve_stack(project: Project, progress: Progress, matrix: Matrix) -> Stack | None:
    """Return the project's stack, or None if only its packages can tell the framework."""
    inputs = read_inputs(project, progress=progress, matrix=matrix)
    request, additions = inputs.request, inputs.additions
    if not request.framework and additions and (additions.pip or additions.local):
        # Any framework serves to check the other settings.
        read_search(request.model_copy(update={"framework": matrix.framework_names[0]}), matrix)
        return None
    searches = read_searches(request, matrix)
    # A suggested `gpuenv build` would leave out this folder's packages.
    return best_stack(searches) or raise_no_stack(searches, "gpuenv init")
