"""`gpuenv list`: what the matrices hold."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gpuenv.cli import options
from gpuenv.cli.output import print_json, print_result, table
from gpuenv.errors import InputError


class _Topics(TyperGroup):
    """The `list` group. For an unknown topic, such as a GPU's name, it suggests the command that takes that word."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        is_unknown = args[0] not in self.commands and not ctx.resilient_parsing  # Shell completion must not fail.
        if is_unknown and (command := _command_about(" ".join(takewhile(_is_word, args)))):
            raise InputError(f"`gpuenv list` takes one of {', '.join(self.commands)}.", f"Try `{command}`.")
        return super().resolve_command(ctx, args)


def _is_word(argument: str) -> bool:
    return not argument.startswith("-")


def _command_about(text: str) -> str | None:
    from gpuenv.matrix import builtin
    from gpuenv.resolver.request import read_framework

    with suppress(InputError):
        read_framework(text, builtin())
        return f"gpuenv list builds --framework {shlex.quote(text)}"
    with suppress(InputError):
        builtin().gpus.read(text)
        return f"gpuenv list stacks --gpu {shlex.quote(text)}"
    return None


commands = typer.Typer(cls=_Topics)


@commands.callback(invoke_without_command=True)
def overview(
    context: typer.Context, gpu: options.Gpus = None, driver: options.Driver = None, as_json: options.Json = False
) -> None:
    """List the known frameworks, GPUs, builds and stacks.

    Example: gpuenv list --gpu v100
    """
    if context.invoked_subcommand:
        if gpu or driver or as_json:
            raise InputError(
                "Options go after what to list.", f"Write `gpuenv list {context.invoked_subcommand} --...`."
            )
    elif gpu:
        stacks(gpu, driver, as_json)
    else:
        frameworks(as_json)


@commands.command()
def frameworks(as_json: options.Json = False) -> None:
    """Show the frameworks, each with its oldest and newest listed build.

    Example: gpuenv list frameworks
    """
    from gpuenv import matrix

    rows = [
        {
            "name": framework.name,
            "oldest": framework.builds[0].version,
            "newest": framework.builds[-1].version,
            "note": framework.ending,
        }
        for framework in matrix.frameworks()
    ]
    _show("frameworks", rows, as_json)


@commands.command()
def gpus(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Part of a name, an architecture or a capability.")] = "",
    as_json: options.Json = False,
) -> None:
    """Show the GPUs.

    Example: gpuenv list gpus turing
    """
    from gpuenv.matrix import architecture
    from gpuenv.resolver import list_gpus

    rows = [
        {
            "name": gpu.name,
            "compute_capability": gpu.compute_capability,
            "architecture": architecture(gpu.compute_capability).name,
        }
        for gpu in list_gpus(text)
    ]
    _show("gpus", rows, as_json)


@commands.command()
def builds(framework: options.Framework = None, as_json: options.Json = False) -> None:
    """Show a framework's builds, with the GPUs that each has code for.

    Example: gpuenv list builds --framework 'pytorch>=2.8'
    """
    from gpuenv.resolver import list_builds

    columns = {"version", "variant", "pythons", "cuda", "cudnn", "sass", "ptx", "evidence"}
    _show("builds", [build.model_dump(include=columns) for build in list_builds(framework or "")], as_json)


@commands.command()
def stacks(gpu: options.Gpus = None, driver: options.Driver = None, as_json: options.Json = False) -> None:
    """Show each framework's best stack for some GPUs, or why it has none.

    Example: gpuenv list stacks --gpu v100 --driver 535
    """
    from gpuenv.resolver import stacks_for

    answers = stacks_for(tuple(gpu or ()), driver)
    refused = {name: answer for name, answer in answers.items() if isinstance(answer, str)}
    best = [answer for answer in answers.values() if not isinstance(answer, str)]
    if as_json:
        print_json({"stacks": best, "refused": refused})
        return
    columns = {"framework", "version", "python", "cuda", "cudnn", "min_driver", "evidence"}
    if best:
        _show("stacks", [stack.model_dump(include=columns) for stack in best], as_json)
    if refused:
        print_result("\nNo stack:\n" + table(refused.items(), indent="  "))


def _show(key: str, rows: Sequence[Mapping[str, str | tuple[str, ...] | None]], as_json: bool) -> None:
    if as_json:
        print_json({key: rows})
        return
    cells = ([" ".join(cell) if isinstance(cell, tuple) else cell or "" for cell in row.values()] for row in rows)
    print_result(table([[name.upper().replace("_", " ") for name in rows[0]], *cells]))
