"""The command line's released functions, on top of the library functions that took over their work."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

import typer

from gpuenv.cli import build as build_commands
from gpuenv.cli.build_options import BuildOptions, SettingsOptions
from gpuenv.cli.fleet import run_fleet_build
from gpuenv.cli.format_reproduction import describe_reproduction
from gpuenv.cli.format_stack import announce_stack
from gpuenv.cli.init import init_command
from gpuenv.cli.options import StackOptions
from gpuenv.cli.output import print_result
from gpuenv.cli.progress import TerminalProgress
from gpuenv.cli.prompts import password_prompt
from gpuenv.engine import Engine, NoEngineError
from gpuenv.engine.discovery import engine_or_none
from gpuenv.errors import HostError, RefusedError
from gpuenv.fleet import FleetPlan
from gpuenv.image import Reproduction, check_reproducible
from gpuenv.lock import Lock, Sources
from gpuenv.progress import Progress
from gpuenv.project import LockedProject, Project, ProjectOptions, Settings, load_project
from gpuenv.project.build import refusal_if_different
from gpuenv.project.lock import open_lock, write_build_folder
from gpuenv.publish import SigningKey, load_signing_key
from gpuenv.resolver import Request, expand_auto

_LATER_OPTIONS = ("conda", "as_of", "upgrade_apt")


def _taking_a_context(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with Typer's context as a first parameter, and without the later options."""
    parameters = [one for one in inspect.signature(command).parameters.values() if one.name not in _LATER_OPTIONS]

    @wraps(command)
    def released(context: typer.Context, *args: Any, **kwargs: Any) -> None:
        command(**inspect.Signature(parameters).bind(*args, **kwargs).arguments)

    first = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
    vars(released)["__signature__"] = inspect.Signature([first, *parameters])
    return released


build = _taking_a_context(build_commands.build)
lock = _taking_a_context(build_commands.lock)
render = _taking_a_context(build_commands.render)
init = _taking_a_context(init_command)


def build_plan(context: typer.Context) -> NoReturn:
    values = {field.name: context.params[field.name] for field in fields(BuildOptions) if field.name not in _LATER_OPTIONS}
    values["key"] = values["key"] and Path(values["key"])
    values["find_links"] = [Path(folder) for folder in values["find_links"] or ()]
    run_fleet_build(Path(values["fleet_file"]), BuildOptions(**values))


def make_request(
    framework: str | None,
    gpus: Sequence[str] | None,
    driver: str | None = None,
    cuda: str | None = None,
    cudnn: str | None = None,
    python: str | None = None,
    allow_ptx: bool = False,
) -> Request:
    return expand_auto(StackOptions(framework, list(gpus or ()), driver, cuda, cudnn, python, allow_ptx).request())


def settings_of(given: Mapping[str, Any]) -> Settings:
    values = {field.name: given[field.name] for field in fields(SettingsOptions) if given.get(field.name)}
    others = {name: given[name] for name in Settings.model_fields if given.get(name) and name not in (*values, "gpus")}
    return SettingsOptions(**values).settings().model_copy(update=others)


def project_of(options: Settings, path: Path | None, lock_file: Path | None = None, locked: bool = False) -> Project:
    return load_project(ProjectOptions(options, path, lock_file, locked), progress=TerminalProgress())


@dataclass(frozen=True)
class Job:
    lock: Lock
    path: Path
    project_folder: Path
    sources: Sources
    progress: Progress
    engine: Engine | None
    no_engine: HostError | None

    def render(self, folder: Path) -> None:
        locked = LockedProject(self.lock, self.path, self.project_folder, self.sources)
        write_build_folder(locked, folder, self.engine, self.progress)


@contextmanager
def locked_job(
    project: Project,
    *,
    given: Path | None = None,
    output: Path | None = None,
    locked: bool = False,
    upgrade: bool = False,
    offline: bool = False,
    find_links: Sequence[Path] | None = None,
    verbose: bool = False,
) -> Iterator[Job]:
    options = ProjectOptions(
        lock_file=given, locked=locked, upgrade=upgrade, offline=offline, find_links=tuple(find_links or ())
    )
    progress = TerminalProgress(verbose)
    with open_lock(project, options, output=output, on_stack=announce_stack, progress=progress) as (result, connection):
        error = connection if isinstance(connection, NoEngineError) else None
        yield Job(result.lock, result.path, result.folder, result.sources, progress, engine_or_none(connection), error)


def check_by_building_again(
    job: Job, engine: Engine, image: str, as_json: bool
) -> tuple[Reproduction, RefusedError | None]:
    reproduction = check_reproducible(
        job.lock, engine, image, project_folder=job.project_folder, sources=job.sources, progress=job.progress
    )
    if not as_json:
        print_result("\n" + describe_reproduction(reproduction, engine.name))
    return reproduction, refusal_if_different(reproduction, job.path)


def exit_status_of(planned: FleetPlan) -> int:
    return planned.model_copy(update={"unlocked": ()}).exit_status


def signing_key(path: Path | None) -> SigningKey:
    return load_signing_key(path, password_prompt())
