"""`gpuenv init`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import typer

from gpuenv._compat import keep_released_names
from gpuenv.cli.build_options import SettingsOptions
from gpuenv.cli.format_stack import announce_stack
from gpuenv.cli.option_groups import expand_groups
from gpuenv.cli.options import Json
from gpuenv.cli.output import print_json, print_message, print_result, table
from gpuenv.text import some_of

if TYPE_CHECKING:
    from gpuenv.project.discovery.decisions import Decision

_KINDS = ("taken", "guessed", "ignored", "moved")

commands = typer.Typer()


@commands.command("init")
@expand_groups()
def init_command(options: SettingsOptions, as_json: Json = False) -> None:
    """Write a gpuenv.yaml in this folder.

    What you do not name comes from the folder's lock, environment or requirements files, then its Dockerfile and
    README, and last its imports. The GPUs come from this host. None of the folder's code is run.

    Example: gpuenv init --gpu rtx2080ti
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.project import init_project

    result = init_project(options.settings(), progress=TerminalProgress())
    path, settings = result.project.path, result.project.settings
    if as_json:
        by_kind = {kind: [made for made in result.decisions if made.kind == kind] for kind in _KINDS}
        print_json({"project": path, "settings": settings, "stack": result.stack, **by_kind})
        return
    if result.decisions:
        print_message(table(_rows(result.decisions, settings.overrides)) + "\n")
    if result.stack:
        announce_stack(result.stack)
        if settings.pip or settings.requirements:
            index = ", or if PyTorch's own index does not answer" if result.stack.recipe.torch_backend else ""
            print_message(f"Locking may change this stack to suit your packages{index}. It then says why.")
    else:
        print_message("Nothing names a framework, so `gpuenv lock` chooses the stack that the packages need.")
    packages = f", with the packages of {', '.join(settings.requirements)}" if settings.requirements else ""
    print_result(f"{path} is written{packages}.")
    print_result("Next: gpuenv build")


def _rows(decisions: Sequence["Decision"], overrides: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield a row for each reason, with the values that share it."""
    for kind in _KINDS:
        groups: dict[tuple[str, str], list[str]] = {}
        for made in decisions:
            if made.kind == kind:
                value = f"{made.value} to {overrides[made.value]}" if kind == "moved" else made.value
                groups.setdefault((made.key, made.reason), []).append(value)
        for number, ((key, reason), values) in enumerate(groups.items()):
            yield "" if number else kind.capitalize(), f"{key}: {some_of(values, 12)} ({reason})"


keep_released_names(__name__)
