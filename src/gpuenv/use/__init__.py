"""Using an image: on this machine, on a cluster, or in an editor."""

from gpuenv._compat import keep_released_names
from gpuenv.use.default_image import current_image
from gpuenv.use.export import export_apptainer, export_devcontainer, export_image
from gpuenv.use.run_command import run

__all__ = ["current_image", "export_apptainer", "export_devcontainer", "export_image", "run"]


keep_released_names(__name__)
