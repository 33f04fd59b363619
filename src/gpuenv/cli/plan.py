"""`gpuenv plan`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv._compat import keep_released_names
from gpuenv.cli import github_actions, options
from gpuenv.cli.output import hint_with_options, print_json, print_message, print_result, table
from gpuenv.errors import InputError
from gpuenv.text import count_of

if TYPE_CHECKING:
    from gpuenv.fleet import FleetPlan
    from gpuenv.fleet.images import UnservedPair
    from gpuenv.fleet.jobs import ImageFailure

commands = typer.Typer()

_LEFT_TO_OTHERS = "left to the hosts with another driver"


@commands.command()
def plan(
    fleet_file: Annotated[Path, Argument(metavar="FLEET.yaml", help="The frameworks, GPUs and exclusions.")],
    repository: Annotated[
        str | None, Option(metavar="HOST/NAME", help="Skip what is published and certified there.")
    ] = None,
    key: options.PublicKeyFiles = None,
    gpu: options.Gpus = None,
    lock: Annotated[bool, Option("--lock", help="Write the missing locks into FLEET.locks/.")] = False,
    upgrade: Annotated[bool, Option("--upgrade", help="Ignore the existing locks, and lock again.")] = False,
    github: Annotated[bool, Option("--github", help="Print the jobs as a matrix for GitHub Actions.")] = False,
    as_json: options.Json = False,
    driver: options.Driver = None,
) -> None:
    """List the images and the jobs that a fleet needs.

    It finds the fewest images that cover the fleet, and the jobs that build and certify them. With --gpu and
    --driver, it lists only the jobs for those compute capabilities, and for the hosts with that driver.

    Example: gpuenv plan fleet.yaml --repository registry.example.org/lab/gpu --key lab.pub
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.fleet import locks_beside, plan_fleet_file

    if github and as_json:
        raise InputError("--github and --json are two forms of output.", "Leave one out.")
    planned = plan_fleet_file(
        fleet_file,
        repository=repository,
        key_files=key or (),
        gpus=gpu or (),
        driver=driver,
        lock=lock,
        upgrade=upgrade,
        progress=TerminalProgress(),
    )
    text = describe_plan(planned, reasons=bool(repository))
    github_actions.summarise("Plan", text)
    if github:
        print_message(text)
        _print_matrix(planned, locks_beside(fleet_file))
    elif as_json:
        print_json(planned)
    else:
        print_result(text)
    for failure in planned.unlocked:
        github_actions.annotate("error", _describe_failure(failure))
    raise typer.Exit(planned.exit_status)


def _print_matrix(planned: "FleetPlan", locks: Path) -> None:
    from gpuenv.fleet import github_matrix

    matrix = github_matrix(planned)
    for warning in matrix.warnings:
        print_message(f"warning: {warning}")
        github_actions.annotate("warning", warning)
    line = json.dumps(matrix.model_dump(mode="json", include={"include"}), separators=(",", ":"))
    print_result(line)
    github_actions.set_output("matrix", line)
    # GitHub fails a job whose matrix is empty, so a workflow asks this first.
    github_actions.set_output("count", str(len(matrix.include)))
    github_actions.set_output("locks", str(locks))


def describe_plan(planned: "FleetPlan", *, reasons: bool = True) -> str:
    """Describe a plan. A job's reason is what the repository lacks, so `reasons` is for plans that have read one."""
    rows = [row if reasons else row[:-1] for row in (("IMAGE", "JOB", "GPU", "RUNNER", "WHY"), *_rows(planned))]
    unlocked = [_describe_failure(failure) for failure in planned.unlocked]
    counts = (count_of(len(planned.build), "build job"), count_of(len(planned.certify), "certify job"))
    parts = [
        table(rows) if planned.images else "",
        "\n".join(f"{image.name} has {', '.join(image.pip)}." for image in planned.images if image.pip),
        *unlocked,
        "\n".join(f"{name} is {_LEFT_TO_OTHERS}." for name in planned.left_to_other_hosts if not reasons),
        describe_pairs("Impossible", planned.impossible),
        describe_pairs("Excluded", planned.excluded),
        f"{count_of(len(planned.images), 'image')}: {' and '.join(counts)}.",
    ]
    return "\n\n".join(filter(None, parts))


def _describe_failure(failure: "ImageFailure") -> str:
    return f"{failure.image} cannot be locked: {failure.message}\n{hint_with_options(failure)}"


def _rows(planned: "FleetPlan") -> Iterator[tuple[str, ...]]:
    why_idle = dict.fromkeys(planned.left_to_other_hosts, _LEFT_TO_OTHERS)
    why_idle |= {failure.image: "cannot be locked" for failure in planned.unlocked}
    hosts = {(host.gpu, host.driver) for image in planned.images for host in image.gpus}
    drivers = Counter(gpu for gpu, _ in hosts)
    for image, build, runs in planned.by_image():
        gpus = ", ".join(dict.fromkeys(host.label if drivers[host.gpu] > 1 else host.gpu for host in image.gpus))
        rows = [("build", gpus, "", runs[0].why)] if build else []
        for job in runs:
            gpu_text = f"{job.gpu} ({job.compute_capability}{f', driver {job.driver}' if job.driver else ''})"
            rows.append(("certify", gpu_text, ", ".join(job.runner) or "none", "" if build else job.why))
        idle = ("none", gpus, "", why_idle.get(image.name, "published and certified"))
        yield from ((image.name * (position == 0), *row) for position, row in enumerate(rows or [idle]))


def describe_pairs(title: str, pairs: Iterable["UnservedPair"]) -> str:
    gpus = defaultdict(list)
    for pair in pairs:
        gpus[pair.framework, pair.reason].append(pair.gpu)
    lines = [f"  {framework} on {', '.join(names)}: {reason}" for (framework, reason), names in gpus.items()]
    return "\n".join([f"{title}:", *lines]) if lines else ""


keep_released_names(__name__)
