"""The command line: parse, call the library, print. Commands import their stage when they run, to start quickly."""

from gpuenv._compat import keep_released_names

keep_released_names(__name__)
