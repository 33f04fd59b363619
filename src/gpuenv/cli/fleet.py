"""`gpuenv build --plan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Option

from gpuenv.cli import github_actions
from gpuenv.cli.format_outcome import describe_outcome, report_outcome
from gpuenv.cli.format_stack import make_request
from gpuenv.cli.output import say, say_json, table
from gpuenv.cli.plan import describe_pairs, describe_plan, exit_status_of
from gpuenv.cli.publish import describe_publication, signing_key
from gpuenv.errors import InputError

if TYPE_CHECKING:
    from gpuenv.fleet import FleetPlan, ImageResult

FleetFile = Annotated[
    Path | None, Option("--plan", metavar="FLEET.yaml", help="Run a fleet's jobs here; --gpu and --driver pick some.")
]

_SHARED_OPTIONS = "plan gpu driver upgrade offline find-links time-limit push key verbose json"


def build_plan(context: typer.Context) -> NoReturn:
    """Takes over `build`'s context, since most of that command's options are the fleet file's to decide."""
    from gpuenv.certify import Plan
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect
    from gpuenv.fleet import Destination, Locking, build_fleet, locks_beside, plan_fleet, read_fleet
    from gpuenv.lock import Sources
    from gpuenv.publish import check_destination

    given = {
        parameter.opts[0].lstrip("-"): context.params[parameter.name]
        for parameter in context.command.params
        if parameter.name
    }
    if other := next((name for name, value in given.items() if value and name not in _SHARED_OPTIONS.split()), None):
        raise InputError(f"--{other} is about one image, and --plan about a fleet's.", "Leave one out.")
    path, gpus = Path(given["plan"]), make_request(None, given["gpu"]).gpus
    fleet = read_fleet(path)
    workloads = Plan(time_limit=given["time-limit"])
    sources = Sources(given["offline"], tuple(map(Path, given["find-links"] or ())))
    destination, progress = None, TerminalProgress(given["verbose"])
    if given["push"]:
        destination = Destination(given["push"], signing_key(Path(given["key"]) if given["key"] else None))
        check_destination(destination.repository)
    with connect() as engine:
        planned = plan_fleet(
            fleet,
            locks_beside(path),
            repository=given["push"],
            keys=[destination.key.public] if destination else (),
            gpus=gpus,
            driver=given["driver"],
            locking=Locking(given["upgrade"], sources, engine),
            progress=progress,
        )
        results = build_fleet(
            planned, engine, destination=destination, workloads=workloads, sources=sources, progress=progress
        )
    _report(planned, results, engine.name, given["json"])
    raise typer.Exit(max([exit_status_of(planned), *(result.exit_status for result in results)]))


def _report(planned: "FleetPlan", results: Sequence["ImageResult"], engine_name: str, as_json: bool) -> None:
    details = []
    for result in results:
        if result.outcome:
            report_outcome(result.outcome, engine_name)
            details += [describe_outcome(result.outcome, engine_name)] * (result.outcome.status == "failed")
        if result.publication:
            details.append(describe_publication(result.publication))
        if result.error:
            details.append(f"{result.name}: {result.error.message}\n{result.error.hint}")
            github_actions.annotate("error", details[-1])
    overview = table([("IMAGE", "STATUS", "CERTIFIED FOR", ""), *map(_row, results)])
    parts = [*details, describe_pairs("Impossible", planned.impossible), overview]
    text = "\n\n".join(filter(None, parts)) if results else describe_plan(planned)
    github_actions.summarise("Fleet", text)
    if as_json:
        say_json({"results": results, "plan": planned})
    else:
        say(text)


def _row(result: "ImageResult") -> tuple[str, ...]:
    outcome = result.outcome
    remark = "see above" if result.exit_status else "published" * bool(result.publication)
    if not outcome:
        return result.name, "error", "", remark
    return outcome.image, outcome.status, ", ".join(outcome.certified_for), remark
