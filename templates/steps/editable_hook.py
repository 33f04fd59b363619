"""Makes a package import from its source folder: the project's if GPUENV_PROJECT names that, or else the image's copy.

gpuenv copies this into site-packages for each editable package, and a .pth file calls `install` as Python starts.
"""

import os
import sys


class Finder:
    """Finds the modules that no folder on sys.path has under their name, such as compiled extensions."""

    def __init__(self, files):
        self.files = files

    def find_spec(self, name, path=None, target=None):
        if name not in self.files:
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, self.files[name])


def install(copy, folder, paths, renamed, built):
    """`folder`, `paths` and the files in `renamed` are relative to the project, and those in `built` to this file."""
    project = os.environ.get("GPUENV_PROJECT")
    build_files = ("pyproject.toml", "setup.py", "setup.cfg")
    if not (project and any(os.path.isfile(os.path.join(project, folder, name)) for name in build_files)):
        project = copy
    for path in (os.path.abspath(os.path.join(project, path)) for path in paths):
        if path not in sys.path:
            sys.path.append(path)
    files = {name: os.path.abspath(os.path.join(project, path)) for name, path in renamed.items()}
    files.update((name, os.path.join(os.path.dirname(__file__), path)) for name, path in built.items())
    if files:
        # First, since the project may hold an extension that was compiled for the host.
        sys.meta_path.insert(0, Finder(files))
