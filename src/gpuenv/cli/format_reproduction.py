"""Showing how a second build differs from the first."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpuenv.image import Reproduction


_MAX_DIFFERENCES_SHOWN = 40


def describe_reproduction(reproduction: "Reproduction", engine_name: str) -> str:
    if reproduction.differences:
        lines = [
            f"  {difference.path}: {difference.how}" for difference in reproduction.differences[:_MAX_DIFFERENCES_SHOWN]
        ]
        hidden = len(reproduction.differences) - _MAX_DIFFERENCES_SHOWN
        return "\n".join(
            ["The second build differs:", *lines, *[f"  and {hidden} more; --json has all"] * (hidden > 0)]
        )
    if reproduction.same_id:
        return "The second build has the same layers and the same image ID."
    if reproduction.same_layers:
        return f"The second build has the same layers. Its ID differs, since {engine_name}'s history depends on times."
    return "The second build has the same files, but other layer digests. The files' times were not compared."
