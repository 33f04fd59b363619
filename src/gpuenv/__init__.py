"""Container images in which a framework, CUDA, cuDNN, the driver and the GPU fit together."""

from gpuenv._compat import keep_released_modules, keep_released_names

__version__ = "0.2.0"

keep_released_modules()
keep_released_names(__name__)
