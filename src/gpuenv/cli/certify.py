"""`gpuenv certify`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gpuenv.cli import options
from gpuenv.cli.format_outcome import Junit, Scripts, TimeLimit, describe_outcome, report_outcome, write_junit
from gpuenv.cli.output import say, say_json
from gpuenv.errors import RefusedError

commands = typer.Typer()


@commands.command()
def certify(
    image: Annotated[str, Argument(metavar="IMAGE", help="Anyone's image, or a .sif. HOST/NAME is pulled if need be.")],
    gpu: options.Gpus = None,
    script: Scripts = None,
    time_limit: TimeLimit = None,
    output: Annotated[
        Path | None, Option("--output", metavar="DIR", help="Also write the certificates into this folder.")
    ] = None,
    junit: Junit = None,
    as_json: options.Json = False,
) -> None:
    """Audit an image, and run the workloads in it on real GPUs.

    The targets are --gpu; else those that the image was built for; else all of the engine's GPUs.
    The exit status is 0 for `certified`, 1 for `failed`, and 3 where no fitting GPU is free.

    Example: gpuenv certify my-image --script train_one_batch.py
    """
    from gpuenv import certify as certification
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect
    from gpuenv.engine.push_pull import pull_image
    from gpuenv.oci import parse_reference

    plan = certification.Plan(certification.read_scripts(script or ()), time_limit)
    progress = TerminalProgress()
    if image.lower().endswith(".sif"):
        runtime = "apptainer"
        outcome = certification.certify_sif(Path(image), gpus=gpu or (), plan=plan, progress=progress)
    else:
        with connect() as engine:
            # A bare name is far more often a slip of the hand than an image in Docker's default registry.
            if not engine.find_image(image) and "/" in image and parse_reference(image).registry != "localhost":
                pull_image(engine, image, progress)
            runtime = engine.name
            outcome = certification.certify(engine, image, gpus=gpu or (), plan=plan, progress=progress)
    if output:
        for certificate in outcome.certificates:
            certification.write_certificate(certificate, output / certificate.file_name)
    write_junit(outcome, junit)
    report_outcome(outcome, runtime)
    if as_json:
        say_json(outcome)
    else:
        say(describe_outcome(outcome, runtime))
    raise typer.Exit(0 if outcome.status == "certified" else RefusedError.exit_status)
