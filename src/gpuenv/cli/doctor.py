"""`gpuenv doctor`."""

import typer

from gpuenv.cli import options
from gpuenv.cli.output import print_json, print_result, table
from gpuenv.errors import RefusedError

commands = typer.Typer()


@commands.command()
def doctor(as_json: options.Json = False) -> None:
    """Check this host's engine, GPUs, driver and disk.

    It also checks the frameworks that are installed in this Python. The exit status is 1 if there is a problem.

    Example: gpuenv doctor
    """
    from gpuenv.doctor import examine_this_host

    observations = examine_this_host()
    if as_json:
        print_json({"observations": observations})
    else:
        rows: list[tuple[str, str, str]] = []
        for observation in observations:
            rows.append((observation.state, observation.topic, observation.message))
            rows += (("", "", line) for line in (observation.remedy or "").splitlines())
        print_result(table(rows))
    raise typer.Exit(
        RefusedError.exit_status if any(observation.state == "problem" for observation in observations) else 0
    )
