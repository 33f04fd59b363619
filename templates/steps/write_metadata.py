"""Run in a package's folder, by Python 3.6 or later: writes the METADATA that its build backend gives.

Usage: python write_metadata.py FILE
"""

import glob
import os
import shutil
import sys
import tempfile
import zipfile

# isort: split
# pip is in every image, and setuptools must be imported before it, or it would keep Python's own distutils.
try:  # noqa: SIM105
    import setuptools  # noqa: F401
except ImportError:
    pass
from pip._vendor import tomli


def load_backend():
    build_system = {}
    if os.path.exists("pyproject.toml"):
        with open("pyproject.toml", encoding="utf-8-sig") as file:
            build_system = tomli.loads(file.read()).get("build-system", {})
    sys.path[:0] = map(os.path.abspath, build_system.get("backend-path", []))
    module, _, attribute = build_system.get("build-backend", "setuptools.build_meta:__legacy__").partition(":")
    backend = __import__(module, fromlist=["_"])
    return getattr(backend, attribute) if attribute else backend


def main(target):
    backend, folder = load_backend(), tempfile.mkdtemp()
    if hasattr(backend, "prepare_metadata_for_build_wheel"):
        backend.prepare_metadata_for_build_wheel(folder)
    else:
        zipfile.ZipFile(os.path.join(folder, backend.build_wheel(folder))).extractall(folder)
    shutil.copyfile(glob.glob(os.path.join(folder, "*.dist-info", "METADATA"))[0], target)


if __name__ == "__main__":
    main(sys.argv[1])
