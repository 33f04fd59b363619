"""Run in a package's folder, by Python 3.6 or later: writes the METADATA that its build backend gives.

Usage: python write_metadata.py FILE JSON    JSON is the [build-system] table of its pyproject.toml.
"""

import glob
import json
import os
import shutil
import sys
import tempfile
import zipfile


def load_backend(build_system):
    sys.path[:0] = map(os.path.abspath, build_system.get("backend-path", []))
    module, _, attribute = build_system.get("build-backend", "setuptools.build_meta").partition(":")
    backend = __import__(module, fromlist=["_"])
    if "build-backend" not in build_system:
        sys.path.insert(0, os.getcwd())  # As for `python setup.py`. Old setuptools has no __legacy__ backend.
    return getattr(backend, attribute) if attribute else backend


def main(target, build_system):
    backend, folder = load_backend(json.loads(build_system)), tempfile.mkdtemp()
    if hasattr(backend, "prepare_metadata_for_build_wheel"):
        backend.prepare_metadata_for_build_wheel(folder)
    else:
        zipfile.ZipFile(os.path.join(folder, backend.build_wheel(folder))).extractall(folder)
    shutil.copyfile(glob.glob(os.path.join(folder, "*.dist-info", "METADATA"))[0], target)


if __name__ == "__main__":
    main(*sys.argv[1:])
