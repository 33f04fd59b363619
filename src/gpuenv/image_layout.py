"""Where things are in an image that gpuenv built, and how it is labelled."""

PREFIX = "/opt/gpuenv"
"""Python and every package that does not come from Debian."""
LOCK_PATH = f"{PREFIX}/share/gpuenv.lock"
"""The lock that the image was built from, in format 1 or 2, which every release of gpuenv reads."""
WHOLE_LOCK_PATH = f"{PREFIX}/share/gpuenv.whole.lock"
"""The same lock in a later format, where format 2 cannot hold all of it."""
CONDA_PREFIX = "/opt/conda-programs"
"""A project's conda packages. They are kept apart, so that their libraries never win over the stack's."""
APP = "/app"
"""A project's own files."""

EPOCH = 946684800
"""The timestamp of every file that a build writes: 2000-01-01. A zip file cannot hold one before 1980."""

LABEL_PREFIX = "io.gpuenv."
STACK_LABEL = f"{LABEL_PREFIX}stack"
"""The `Stack`, as JSON. Derived images inherit it like any label, so it proves nothing about an image's content."""
LOCK_LABEL = f"{LABEL_PREFIX}lock"
"""`Lock.digest`."""
