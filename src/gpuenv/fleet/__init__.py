"""Many frameworks on many GPUs: the images and the jobs that they need."""

from importlib import import_module
from typing import TYPE_CHECKING

from gpuenv._compat import keep_released_names
from gpuenv.fleet.fleet_file import read_fleet
from gpuenv.fleet.github import GithubMatrix, github_matrix
from gpuenv.fleet.jobs import FleetPlan
from gpuenv.fleet.locks import Locking, locks_beside
from gpuenv.fleet.model import Fleet
from gpuenv.fleet.plan import plan_fleet, plan_fleet_file

if TYPE_CHECKING:
    from gpuenv.fleet.build import FleetBuild, ImageResult, build_fleet, build_fleet_file
    from gpuenv.pipeline import Destination

__all__ = [
    "Destination",
    "Fleet",
    "FleetBuild",
    "FleetPlan",
    "GithubMatrix",
    "ImageResult",
    "Locking",
    "build_fleet",
    "build_fleet_file",
    "github_matrix",
    "locks_beside",
    "plan_fleet",
    "plan_fleet_file",
    "read_fleet",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        """Load the later stages on first use, since importing them takes longer than planning a large fleet."""
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module("gpuenv.fleet.build"), name)


keep_released_names(__name__)
