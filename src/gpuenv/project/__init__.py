"""A user's own project: gpuenv.yaml, and the requirements that it names."""

from gpuenv._compat import keep_released_names
from gpuenv.project.init import discover, write_project
from gpuenv.project.inputs import Inputs, read_inputs, read_plan
from gpuenv.project.project import Project, find_project, image_name
from gpuenv.project.settings import Settings

__all__ = [
    "Inputs",
    "Project",
    "Settings",
    "discover",
    "find_project",
    "image_name",
    "read_inputs",
    "read_plan",
    "write_project",
]


keep_released_names(__name__)
