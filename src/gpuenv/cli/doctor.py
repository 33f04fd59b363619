"""`gpuenv doctor`."""

import typer

from gpuenv.cli import options
from gpuenv.cli.output import say, say_json, table
from gpuenv.errors import RefusedError

commands = typer.Typer()


@commands.command()
def doctor(as_json: options.Json = False) -> None:
    """Examine this host: engine, GPUs, driver, disk, and the frameworks in this Python.

    The exit status is 1 if there is a problem.

    Example: gpuenv doctor
    """
    from gpuenv.doctor import examine_host
    from gpuenv.pipeline import engine_if_any

    with engine_if_any() as engine:
        observations = examine_host(engine)
    if as_json:
        say_json({"observations": observations})
    else:
        rows: list[tuple[str, str, str]] = []
        for observation in observations:
            rows.append((observation.state, observation.topic, observation.message))
            rows += (("", "", line) for line in (observation.remedy or "").splitlines())
        say(table(rows))
    raise typer.Exit(
        RefusedError.exit_status if any(observation.state == "problem" for observation in observations) else 0
    )
