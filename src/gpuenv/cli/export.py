"""`gpuenv export`."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gpuenv.cli import options
from gpuenv.cli.output import say, say_json
from gpuenv.cli.run import Image
from gpuenv.errors import InputError
from gpuenv.text import format_size

commands = typer.Typer()


@commands.command()
def export(
    kind: Annotated[Literal["apptainer", "devcontainer"], Argument(metavar="KIND", help="What to write.")],
    image: Image = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Default: IMAGE.sif, or .devcontainer/devcontainer.json."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write an image as an Apptainer file for a cluster, or write a devcontainer.json that uses it.

    Example: gpuenv export apptainer --output train.sif
    """
    from gpuenv import use
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect

    progress = TerminalProgress()
    with connect() as engine:
        image = image or use.current_image(engine, progress)
        sif_name = re.sub(r"[^\w.-]", "-", image.rpartition("/")[2].partition("@")[0]) + ".sif"
        path = output or Path(sif_name if kind == "apptainer" else ".devcontainer/devcontainer.json")
        if path.is_dir() or (path.exists() and not force):
            raise InputError(f"{path} exists.", "Name another file with --output, or replace a file with --force.")
        if kind == "apptainer":
            if path.suffix.lower() != ".sif":
                raise InputError(f"{path} does not end in .sif.", "`gpuenv certify` knows the file by that.")
            use.export_apptainer(engine, image, path, progress)
        else:
            use.export_devcontainer(engine, image, path)
    if as_json:
        say_json({"image": image, "kind": kind, "file": path, "size": path.stat().st_size})
    elif kind == "apptainer":
        say(f"{path} ({format_size(path.stat().st_size)}) holds {image}. No certificate of that image covers it.")
        say(f"Next, on a GPU node: gpuenv certify {shlex.quote(str(path))}")
    else:
        say(f"{path} uses {image}.")
