"""Turn a lock into a Dockerfile, a build folder or an image."""

from gpuenv._compat import keep_released_names
from gpuenv.image.build import build_image, render
from gpuenv.image.dockerfile import render_dockerfile
from gpuenv.image.names import default_name
from gpuenv.image.reproducibility import Difference, Reproduction, check_reproducible

__all__ = [
    "Difference",
    "Reproduction",
    "build_image",
    "check_reproducible",
    "default_name",
    "render",
    "render_dockerfile",
]


keep_released_names(__name__)
