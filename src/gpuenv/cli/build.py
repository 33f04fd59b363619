"""`gpuenv build`, and its first stages on their own: `lock` and `render`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Option

from gpuenv.cli.build_options import BuildOptions, LockOptions, Verbose
from gpuenv.cli.fleet import run_fleet_build
from gpuenv.cli.format_outcome import (
    describe_candidate,
    describe_outcome,
    report_candidate,
    report_outcome,
    write_junit,
)
from gpuenv.cli.format_reproduction import describe_reproduction
from gpuenv.cli.format_stack import announce_stack
from gpuenv.cli.help import CommandWithSections
from gpuenv.cli.option_groups import expand_groups, flags_given
from gpuenv.cli.options import Json
from gpuenv.cli.output import error_json, hint_with_options, print_json, print_message, print_result
from gpuenv.cli.prompts import password_prompt
from gpuenv.cli.publish import describe_publication
from gpuenv.errors import InputError, RefusedError
from gpuenv.text import format_size

if TYPE_CHECKING:
    from gpuenv.certify import Outcome
    from gpuenv.image import Reproduction
    from gpuenv.project import ProjectBuild

commands = typer.Typer()

# The same as the default of `render_project`, whose package is too slow to import for --help.
DEFAULT_FOLDER = Path("gpuenv-build")
_NOT_FOR_A_CANDIDATE = {"tag", "script", "time_limit", "junit", "push", "to_repository", "key", "twice"}


@commands.command(cls=CommandWithSections)
@expand_groups()
def build(options: BuildOptions) -> None:
    """Resolve, lock, build and test an image.

    Options go on top of this folder's gpuenv.yaml, if it has one. The image is audited, and the workloads run in it.
    With a GPU of the target's kind the image is certified; without one it is rehearsed on the CPU.

    Example: gpuenv build --framework mxnet --gpu rtx2080ti
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import build_project

    if options.fleet_file:
        run_fleet_build(options.fleet_file, options)

    if options.candidate is not None:
        _build_candidate(options.candidate, options)

    def show_outcome(outcome: "Outcome", engine_name: str) -> None:
        write_junit(outcome, options.junit)
        report_outcome(outcome, engine_name)
        if not options.as_json:
            print_result("\n" + describe_outcome(outcome, engine_name))

    def show_reproduction(reproduction: "Reproduction", engine_name: str) -> None:
        if not options.as_json:
            print_result("\n" + describe_reproduction(reproduction, engine_name))

    result = build_project(
        options.project_options(),
        tag=options.tag,
        scripts=options.script or (),
        time_limit=options.time_limit,
        build_twice=options.twice,
        repository=options.push,
        publish=options.to_repository,
        key_file=options.key,
        ask_password=password_prompt(),
        on_stack=announce_stack,
        on_outcome=show_outcome,
        on_reproduction=show_reproduction,
        progress=TerminalProgress(options.verbose),
        use_dockerfile=options.use_dockerfile,
    )
    _print_build(result, options.as_json)
    raise typer.Exit(RefusedError.exit_status if result.refusal or result.outcome.status == "failed" else 0)


def _build_candidate(repository: str, options: BuildOptions) -> NoReturn:
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import build_project_candidate

    if flags := flags_given(options, _NOT_FOR_A_CANDIDATE):
        raise InputError(
            f"{flags[0]} does not go with --candidate, which only audits the image and pushes it.", "Leave one out."
        )
    result = build_project_candidate(
        repository,
        options.project_options(),
        on_stack=announce_stack,
        progress=TerminalProgress(options.verbose),
        use_dockerfile=options.use_dockerfile,
    )
    report_candidate(result.outcome, result.publication)
    if not options.as_json:
        print_result("\n" + describe_candidate(result.outcome))
    _print_build(result, options.as_json)
    raise typer.Exit(0 if result.publication else RefusedError.exit_status)


def _print_build(result: "ProjectBuild", as_json: bool) -> None:
    refusal = result.refusal
    if as_json:
        extras = {"lock": result.lock_path, "publication": result.publication, "reproduction": result.reproduction}
        print_json(dict(result.outcome) | extras | (error_json(refusal) if refusal else {}))
    elif result.publication:
        print_result("\n" + describe_publication(result.publication))
    if refusal:
        print_message(f"error: {refusal.message}\n{hint_with_options(refusal)}")


@commands.command(cls=CommandWithSections)
@expand_groups(without=["lock_file"])
def lock(
    options: LockOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The lock to write. Default: gpuenv.lock.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Resolve dependencies and write gpuenv.lock.

    The lock names every file of the image by its hash, and the base image by its digest.

    Example: gpuenv lock --framework mxnet --gpu rtx2080ti
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import lock_project

    result = lock_project(
        options.project_options(), output=output, on_stack=announce_stack, progress=TerminalProgress()
    )
    path, files = result.path, set(result.lock.files())
    size = sum(file.size or 0 for file in files)
    if as_json:
        print_json(
            {"lock": path, "digest": result.lock.digest, "files": len(files), "size": size, "stack": result.lock.stack}
        )
    else:
        print_result(f"{path} locks {len(files)} files, {format_size(size)} in all.")
        print_result(f"Next: gpuenv build --lock {shlex.quote(str(path))}")


@commands.command(cls=CommandWithSections)
@expand_groups()
def render(
    options: LockOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")] = DEFAULT_FOLDER,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Write a Dockerfile and its files into a folder.

    The folder holds every file that the image installs, and builds without gpuenv.

    Example: gpuenv render --lock gpuenv.lock --output gpuenv-build
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import render_project

    progress = TerminalProgress(verbose)
    result = render_project(options.project_options(), output=output, on_stack=announce_stack, progress=progress)
    if as_json:
        print_json(
            {"folder": output, "dockerfile": output / "Dockerfile", "lock": result.path, "stack": result.lock.stack}
        )
    else:
        print_result(f"{output} holds the Dockerfile and all that it installs.")
        print_result(f"Next: DOCKER_BUILDKIT=1 docker build --network none {shlex.quote(str(output))}")
