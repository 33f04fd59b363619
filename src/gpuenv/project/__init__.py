"""A user's own project: reading gpuenv.yaml and its requirements, then locking, rendering and building it."""

from gpuenv._compat import keep_released_names
from gpuenv.project.build import ProjectBuild, build_project, build_project_candidate
from gpuenv.project.init import NewProject, discover, init_project, write_project
from gpuenv.project.inputs import Inputs, read_inputs, read_plan
from gpuenv.project.lock import LockedProject, lock_project, render_project
from gpuenv.project.options import ProjectOptions, load_project
from gpuenv.project.project import Project, find_project, image_name, parse_settings
from gpuenv.project.settings import Settings

__all__ = [
    "Inputs",
    "LockedProject",
    "NewProject",
    "Project",
    "ProjectBuild",
    "ProjectOptions",
    "Settings",
    "build_project",
    "build_project_candidate",
    "discover",
    "find_project",
    "image_name",
    "init_project",
    "load_project",
    "lock_project",
    "parse_settings",
    "read_inputs",
    "read_plan",
    "render_project",
    "write_project",
]


keep_released_names(__name__)
