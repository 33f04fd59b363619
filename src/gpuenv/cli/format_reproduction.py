"""`gpuenv build --check-reproducible`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from gpuenv.cli.build_options import Job
from gpuenv.cli.output import say
from gpuenv.errors import RefusedError

if TYPE_CHECKING:
    from gpuenv.engine import Engine
    from gpuenv.image import Reproduction

CheckReproducible = Annotated[
    bool, Option("--check-reproducible", help="Build a second time from nothing, and name the files that differ.")
]

_MOST_NAMED = 40


def check_by_building_again(
    job: Job, engine: "Engine", image: str, as_json: bool
) -> tuple["Reproduction", RefusedError | None]:
    from gpuenv.image import check_reproducible

    found = check_reproducible(
        job.lock, engine, image, project_folder=job.project_folder, sources=job.sources, progress=job.progress
    )
    if not as_json:
        say("\n" + _describe(found, engine))
    if not found.differences:
        return found, None
    count = len(found.differences)
    return found, RefusedError(
        f"Two builds of {job.path} differ in {count} file{'s' * (count > 1)}.",
        "A package's own install or build script usually wrote them. Take that package as a wheel, if it has one.",
    )


def _describe(found: "Reproduction", engine: "Engine") -> str:
    if found.differences:
        lines = [f"  {difference.path}: {difference.how}" for difference in found.differences[:_MOST_NAMED]]
        unnamed = len(found.differences) - _MOST_NAMED
        return "\n".join(
            ["The second build differs:", *lines, *[f"  and {unnamed} more; --json has all"] * (unnamed > 0)]
        )
    if found.same_id:
        return "The second build has the same layers and the same image ID."
    if found.same_layers:
        return f"The second build has the same layers. Its ID differs, since {engine.name}'s history depends on times."
    return "The second build has the same files, but other layer digests. The files' times were not compared."
