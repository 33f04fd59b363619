"""`gpuenv init`."""

import typer

from gpuenv._compat import keep_released_names
from gpuenv.cli.build_options import SettingsOptions
from gpuenv.cli.format_stack import announce_stack
from gpuenv.cli.option_groups import expand_groups
from gpuenv.cli.options import Json
from gpuenv.cli.output import print_json, print_result

commands = typer.Typer()


@commands.command("init")
@expand_groups()
def init_command(options: SettingsOptions, as_json: Json = False) -> None:
    """Write a gpuenv.yaml in this folder.

    The framework and its version come from the folder's requirements.txt or pyproject.toml, and the GPUs from
    this host, unless you name them.

    Example: gpuenv init --gpu rtx2080ti
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import init_project

    result = init_project(options.settings(), progress=TerminalProgress())
    path, settings = result.project.path, result.project.settings
    if as_json:
        print_json({"project": path, "settings": settings, "stack": result.stack})
        return
    announce_stack(result.stack)
    packages = f", with the packages of {', '.join(settings.requirements)}" if settings.requirements else ""
    print_result(f"{path} is written{packages}.")
    if result.conflict:
        print_result(
            f"Your requirement {result.conflict} asks for another release. Remove it: the stack brings the framework."
        )
    print_result(f"{'Then' if result.conflict else 'Next'}: gpuenv build")


keep_released_names(__name__)
