"""`gpuenv init`."""

import typer

from gpuenv.cli import build_options, options
from gpuenv.cli.format_stack import describe_stack, make_request
from gpuenv.cli.output import say, say_json, tell
from gpuenv.errors import RefusedError

commands = typer.Typer()


@commands.command()
def init(
    context: typer.Context,
    framework: options.Framework = None,
    gpu: options.Gpus = None,
    driver: options.Driver = None,
    cuda: options.Cuda = None,
    cudnn: options.Cudnn = None,
    python: options.Python = None,
    allow_ptx: options.AllowPtx = False,
    base_image: build_options.BaseImage = None,
    pip: build_options.Pip = None,
    requirements: build_options.Requirements = None,
    apt: build_options.Apt = None,
    devel: build_options.Devel = False,
    as_json: options.Json = False,
) -> None:
    """Write a gpuenv.yaml in this folder.

    The framework and its version come from the folder's requirements.txt or pyproject.toml, and the GPUs from
    this host, unless you name them.

    Example: gpuenv init --gpu rtx2080ti
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import Project, discover, write_project
    from gpuenv.project.inputs import requirement_against
    from gpuenv.resolver import resolve
    from gpuenv.resolver.build_command import BUILD_COMMAND
    from gpuenv.system.host_gpus import detect_gpus

    given = build_options.settings_of(context.params)
    # The cards are written by name, so that the file means the same on a machine that has none.
    cards = make_request(None, given.gpus or (("auto",) if detect_gpus() else ()), driver)
    given = given.model_copy(update={"gpus": cards.gpus, "driver": cards.driver})
    project = discover(Project().overridden(given), TerminalProgress(False))
    found = project.settings
    request = make_request(found.framework, found.gpus, found.driver, cuda, cudnn, found.python, allow_ptx)
    try:
        stack = resolve(request)
    except RefusedError as refusal:
        # What would work is offered as a build, which would leave out this folder's packages.
        raise RefusedError(refusal.message, refusal.hint.replace(BUILD_COMMAND, "gpuenv init")) from None
    write_project(project)
    if as_json:
        say_json({"project": project.path, "settings": project.settings, "stack": stack})
    else:
        tell(describe_stack(stack) + "\n")
        read = f", with the packages of {', '.join(found.requirements)}" if found.requirements else ""
        say(f"{project.path} is written{read}.")
        if other := requirement_against(project, stack):
            say(f"Your requirement {other} asks for another release. Remove it: the stack brings the framework.")
        say(f"{'Then' if other else 'Next'}: gpuenv build")
