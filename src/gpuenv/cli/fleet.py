"""`gpuenv fleet build`, which is also spelt `gpuenv build --plan`."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer import Argument

from gpuenv.cli import github_actions
from gpuenv.cli.build_options import BuildOptions
from gpuenv.cli.format_outcome import describe_outcome, report_outcome
from gpuenv.cli.option_groups import expand_groups, flags_given
from gpuenv.cli.output import hint_with_options, print_json, print_result, running_options, table
from gpuenv.cli.plan import describe_pairs, describe_plan
from gpuenv.cli.prompts import password_prompt
from gpuenv.cli.publish import describe_publication
from gpuenv.errors import InputError

if TYPE_CHECKING:
    from gpuenv.fleet import FleetPlan, ImageResult

commands = typer.Typer()
_group = typer.Typer()
commands.add_typer(
    _group, name="fleet", help="Build the images of a fleet file.\n\nExample: gpuenv fleet build fleet.yaml"
)

_FLEET_OPTIONS = "fleet_file gpu driver upgrade offline find_links time_limit push key verbose as_json use_dockerfile"
_SINGLE_IMAGE_OPTIONS = {field.name for field in fields(BuildOptions)} - set(_FLEET_OPTIONS.split())
"""The options of `build` that a fleet file decides for itself."""


@_group.command()
@expand_groups(without=[*_SINGLE_IMAGE_OPTIONS, "fleet_file"])
def build(
    path: Annotated[Path, Argument(metavar="FLEET.yaml", help="The frameworks, GPUs and exclusions.")],
    options: BuildOptions,
) -> None:
    """Lock, build and test a fleet's images on this machine.

    --gpu and --driver pick some of the jobs: `--gpu auto` skips the images for other GPUs than this host's.

    Example: gpuenv fleet build fleet.yaml --gpu auto
    """
    run_fleet_build(path, options)


def run_fleet_build(path: Path, options: BuildOptions) -> NoReturn:
    """Build a fleet, print the results and exit. It serves `fleet build` and `build --plan`."""
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.fleet import build_fleet_file

    if flags := flags_given(options, _SINGLE_IMAGE_OPTIONS):
        raise InputError(f"{flags[0]} is about one image, and --plan about a fleet's.", "Leave one out.")
    available = running_options.get({})
    running_options.set({name: flag for name, flag in available.items() if name not in _SINGLE_IMAGE_OPTIONS})
    built = build_fleet_file(
        path,
        gpus=options.gpu or (),
        driver=options.driver,
        upgrade=options.upgrade,
        offline=options.offline,
        find_links=options.find_links or (),
        time_limit=options.time_limit,
        repository=options.push,
        key_file=options.key,
        ask_password=password_prompt(),
        progress=TerminalProgress(options.verbose),
        use_dockerfile=options.use_dockerfile,
    )
    _report(built.plan, built.results, built.engine_name, options.as_json)
    raise typer.Exit(built.exit_status)


def _report(planned: "FleetPlan", results: Sequence["ImageResult"], engine_name: str, as_json: bool) -> None:
    details = []
    for result in results:
        if result.outcome:
            report_outcome(result.outcome, engine_name)
            details += [describe_outcome(result.outcome, engine_name)] * (result.outcome.status == "failed")
        if result.publication:
            details.append(describe_publication(result.publication))
        if result.error:
            details.append(f"{result.name}: {result.error.message}\n{hint_with_options(result.error)}")
            github_actions.annotate("error", details[-1])
    overview = table([("IMAGE", "STATUS", "CERTIFIED FOR", ""), *map(_row, results)])
    parts = [*details, describe_pairs("Impossible", planned.impossible), overview]
    text = "\n\n".join(filter(None, parts)) if results else describe_plan(planned)
    github_actions.summarise("Fleet", text)
    if as_json:
        print_json({"results": results, "plan": planned})
    else:
        print_result(text)


def _row(result: "ImageResult") -> tuple[str, ...]:
    outcome = result.outcome
    remark = "see above" if result.exit_status else "published" * bool(result.publication)
    if not outcome:
        return result.name, "error", "", remark
    return outcome.image, outcome.status, ", ".join(outcome.certified_for), remark
