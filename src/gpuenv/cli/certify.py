"""`gpuenv certify`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gpuenv.cli import options
from gpuenv.cli.format_outcome import describe_outcome, report_outcome, write_junit
from gpuenv.cli.output import print_json, print_result
from gpuenv.errors import RefusedError

commands = typer.Typer()


@commands.command()
def certify(
    image: Annotated[str, Argument(metavar="IMAGE", help="Any image, or a .sif file. HOST/NAME is pulled if needed.")],
    gpu: options.Gpus = None,
    script: options.Scripts = None,
    time_limit: options.TimeLimit = None,
    output: Annotated[
        Path | None, Option("--output", metavar="DIR", help="Also write the certificates and their facts here.")
    ] = None,
    junit: options.Junit = None,
    as_json: options.Json = False,
) -> None:
    """Audit an image and test it on real GPUs.

    The targets are --gpu; else those that the image was built for; else all of the engine's GPUs.
    The exit status is 0 for `certified`, 1 for `failed`, and 3 if no fitting GPU is free.

    Example: gpuenv certify my-image --script train_one_batch.py
    """
    from gpuenv.certify import certify_image
    from gpuenv.cli.progress import TerminalProgress

    result = certify_image(
        image, gpus=gpu or (), scripts=script or (), time_limit=time_limit, output=output, progress=TerminalProgress()
    )
    outcome = result.outcome
    write_junit(outcome, junit)
    report_outcome(outcome, result.runtime)
    if as_json:
        print_json(outcome)
    else:
        print_result(describe_outcome(outcome, result.runtime))
    raise typer.Exit(0 if outcome.status == "certified" else RefusedError.exit_status)
