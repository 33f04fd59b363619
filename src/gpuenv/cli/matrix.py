"""`gpuenv matrix`: keeping the matrices true."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gpuenv.cli import options
from gpuenv.cli.output import say, say_json, tell
from gpuenv.errors import InputError, RefusedError

if TYPE_CHECKING:
    from gpuenv.upkeep import Row

commands = typer.Typer()
_group = typer.Typer(rich_markup_mode=None)
commands.add_typer(_group, name="matrix")

_Frameworks = Annotated[
    list[str] | None,
    typer.Option("--framework", metavar="NAME", help="Only this one, with versions if you like. Repeatable."),
]
_Write = Annotated[bool, typer.Option("--write", help="Make the change, in the site's folder if there is one.")]


@_group.callback()
def _matrix() -> None:
    """Bring the tables of builds up to date, and check them against the builds themselves.

    Example: gpuenv matrix refresh --framework pytorch
    """


@_group.command()
def refresh(framework: _Frameworks = None, write: _Write = False, as_json: options.Json = False) -> None:
    """Read the releases that the matrices lack, and print their rows as a diff.

    It takes those after each package's last row or, with versions, all in that range. The exit status is 1 if a
    release could not be read.

    Example: gpuenv matrix refresh --framework pytorch --write
    """
    from gpuenv import upkeep
    from gpuenv.cli.progress import TerminalProgress

    _check_destination(write)
    rows = upkeep.refresh(framework or (), progress=TerminalProgress())
    summary = f"Releases without a row: {len(rows)}." if rows else "No release is missing."
    _finish(rows, summary, write, as_json)


@_group.command()
def verify(
    framework: _Frameworks = None,
    read: Annotated[
        Literal["none", "defaults", "all"] | None,
        typer.Option(help="Whose binaries to read. By default the builds that resolve picks, or the versions named."),
    ] = None,
    write: _Write = False,
    as_json: options.Json = False,
) -> None:
    """Hold the rows against the index and against their binaries, and print the corrections as a diff.

    The exit status is 1 if a release is yanked, gone or unreadable, or if a wrong value is left unwritten.

    Example: gpuenv matrix verify --framework 'jax>=0.11'
    """
    from gpuenv import upkeep
    from gpuenv.cli.progress import TerminalProgress

    _check_destination(write)
    rows = upkeep.verify(framework or (), read, progress=TerminalProgress())
    wrong = sum(len(row.corrections) for row in rows)
    summary = f"Rows looked up: {len(rows)}. Read: {sum(row.read for row in rows)}. Wrong values: {wrong}."
    _finish(rows, summary, write, as_json)


def _check_destination(write: bool) -> None:
    """Before the downloads."""
    import gpuenv
    from gpuenv.matrix import builtin
    from gpuenv.matrix.overlays import SITE_VARIABLE

    if write and builtin().folders[-1].is_relative_to(gpuenv.__path__[0]):
        raise InputError(
            "These matrices are part of the installed gpuenv, and an upgrade would undo the change.",
            f"Set {SITE_VARIABLE} to a folder of your own.",
        )


def _finish(rows: Sequence["Row"], summary: str, write: bool, as_json: bool) -> None:
    from gpuenv.upkeep import edits

    changes = edits(rows)
    diff = "\n".join(edit.diff for edit in changes)
    for edit in changes if write else ():
        edit.write()
    if as_json:
        say_json({"rows": rows, "diff": diff, "written": [str(edit.path) for edit in changes if write]})
    else:
        if diff:
            say(diff)
        for row in rows:
            wrong = (
                f"`{correction.key}` is {correction.found}, not {correction.was}." for correction in row.corrections
            )
            for finding in filter(None, (*wrong, row.problem)):
                tell(f"{row.framework} {row.version} ({row.variant}): {finding}")
        tell(summary + ((" The change is written." if write else " --write makes the change.") if diff else ""))
    unsettled = any(row.problem or (row.corrections and not write) for row in rows)
    raise typer.Exit(RefusedError.exit_status if unsettled else 0)
