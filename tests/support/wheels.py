"""Real wheels, unpacked in a folder."""

import subprocess
import sys

from uv import find_uv_bin

from gpuenv.download.sources import Sources


def install(folder, *requirements):
    """Exactly these, from the index that this host uses."""
    options = ["--quiet", "--no-deps", "--no-cache", f"--python={sys.executable}", f"--target={folder}"]
    subprocess.run(
        [find_uv_bin(), "pip", "install", *options, *requirements], env=Sources().uv_environment(), check=True
    )
    return folder
