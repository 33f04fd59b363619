"""Run in an image: puts a wheel in the place of its package, or removes a file of site-packages."""

import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

SITE_PACKAGES = Path(sysconfig.get_path("purelib"))

if __name__ == "__main__":
    path = Path(sys.argv[1])
    if path.suffix == ".whl":
        for folder in SITE_PACKAGES.glob(path.name.partition("-")[0] + "*"):
            shutil.rmtree(folder)
        zipfile.ZipFile(path).extractall(SITE_PACKAGES)
    else:
        (SITE_PACKAGES / path).unlink()
