"""`gpuenv matrix`: keeping the matrices up to date."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gpuenv.cli import options
from gpuenv.cli.output import print_json, print_message, print_result
from gpuenv.errors import RefusedError

if TYPE_CHECKING:
    from gpuenv.upkeep import MatrixUpdate

commands = typer.Typer()
_group = typer.Typer(rich_markup_mode=None)
commands.add_typer(_group, name="matrix")

_Frameworks = Annotated[
    list[str] | None,
    typer.Option(
        "--framework", metavar="NAME", help="Only this framework or add-on, with optional versions. Repeatable."
    ),
]
_Write = Annotated[bool, typer.Option("--write", help="Make the change, in the site's folder if there is one.")]


@_group.callback()
def _matrix() -> None:
    """Update or verify the tables of frameworks' and add-ons' builds.

    Example: gpuenv matrix refresh --framework pytorch
    """


@_group.command()
def refresh(framework: _Frameworks = None, write: _Write = False, as_json: options.Json = False) -> None:
    """Read the releases that the matrices lack, and print their rows as a diff.

    It reads the releases after each package's last row or, with versions, all in that range. The exit status is 1 if
    a release could not be read.

    Example: gpuenv matrix refresh --framework pytorch --write
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.upkeep import refresh_matrices

    update = refresh_matrices(framework or (), write=write, progress=TerminalProgress())
    _report(
        update, f"Releases without a row: {len(update.rows)}." if update.rows else "No release is missing.", as_json
    )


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
    """Check the rows against the index and their binaries, and print the corrections as a diff.

    The exit status is 1 if a release is yanked, gone or unreadable, or if a wrong value is left unwritten.

    Example: gpuenv matrix verify --framework 'jax>=0.11'
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.upkeep import verify_matrices

    update = verify_matrices(framework or (), read=read, write=write, progress=TerminalProgress())
    read_count, wrong_count = sum(row.read for row in update.rows), sum(len(row.corrections) for row in update.rows)
    _report(update, f"Rows looked up: {len(update.rows)}. Read: {read_count}. Wrong values: {wrong_count}.", as_json)


def _report(update: "MatrixUpdate", summary: str, as_json: bool) -> None:
    if as_json:
        written = [str(edit.path) for edit in update.edits if update.written]
        print_json({"rows": update.rows, "diff": update.diff, "written": written})
    else:
        if update.diff:
            print_result(update.diff)
            summary += " The change is written." if update.written else " --write makes the change."
        for row in update.rows:
            wrong = (f"`{fix.key}` is {fix.found}, not {fix.was}." for fix in row.corrections)
            for finding in filter(None, (*wrong, row.problem)):
                print_message(f"{row.framework} {row.version}{row.variant and f' ({row.variant})'}: {finding}")
        print_message(summary)
    raise typer.Exit(RefusedError.exit_status if update.needs_attention else 0)
