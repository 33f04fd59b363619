"""`gpuenv export`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gpuenv.cli import options
from gpuenv.cli.output import print_json, print_result
from gpuenv.text import format_size

commands = typer.Typer()


@commands.command()
def export(
    kind: Annotated[Literal["apptainer", "devcontainer"], Argument(metavar="KIND", help="What to write.")],
    image: options.Image = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Default: IMAGE.sif, or .devcontainer/devcontainer.json."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Export an image for Apptainer or a dev container.

    `apptainer` writes a .sif file for a cluster, and `devcontainer` writes a devcontainer.json that uses the image.

    Example: gpuenv export apptainer --output train.sif
    """
    from gpuenv import use
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect

    with connect() as engine:
        image, path = use.export_image(engine, kind, image, output=output, force=force, progress=TerminalProgress())
    if as_json:
        print_json({"image": image, "kind": kind, "file": path, "size": path.stat().st_size})
    elif kind == "apptainer":
        print_result(
            f"{path} ({format_size(path.stat().st_size)}) holds {image}. No certificate of that image covers it."
        )
        print_result(f"Next, on a GPU node: gpuenv certify {shlex.quote(str(path))}")
    else:
        print_result(f"{path} uses {image}.")
