"""The versions of NVIDIA's libraries, and the matrices' record of an installed framework."""

import posixpath
import re

from gpuenv._compat import keep_released_names
from gpuenv.audit.inventory import InstalledFramework, Inventory
from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.framework import DEFAULT_INDEX
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import number

_NAME = re.compile(r"(?P<stem>.+?)(?:-[0-9a-f]{8})?\.so(?:\.(?P<version>\d+(?:\.\d+)*))?")
# From CUDA 11 on, a name's second number is not the release's: all of 11.x has libcudart.so.11.0.
_FIRST_FROZEN_MAJOR = 11


def stem_of(path: str) -> str:
    """Return a library's name without its version or hash.

    That is libcudart for libcudart.so.12, and for the libcudart-d0da41ae.so.11.0 that a wheel bundles.
    """
    name = posixpath.basename(path)
    match = _NAME.match(name)
    return match["stem"] if match else name


def nvidia_versions(inventory: Inventory, matrix: Matrix) -> dict[str, str]:
    """Map the path of each NVIDIA library to its version, from the wheel that installed it or else its name."""
    nvidia, versions = matrix.libraries.nvidia, {}
    for path in inventory.binaries:
        name = posixpath.basename(path)
        if matches(name, nvidia.files) and (match := _NAME.match(name)) and match["version"]:
            parts = number(match["version"])
            frozen = len(parts) == 2 and parts[0] >= _FIRST_FROZEN_MAJOR
            versions[path] = str(parts[0]) if frozen else match["version"]
    for package in inventory.packages:
        if matches(package.name, nvidia.wheels) and number(package.version):
            for path in versions.keys() & package.libraries:
                # A file named with its whole version is trusted over the wheel: not only NVIDIA's start with nvidia-.
                if len(number(versions[path])) < 3:
                    versions[path] = ".".join(map(str, number(package.version)))
    return versions


def build_of(installed: InstalledFramework, framework: Framework, inventory: Inventory) -> Build | None:
    """Return the matrices' entry for an installed framework, or None for an unlisted build such as conda's."""
    neighbours = [package for package in inventory.packages if package.location == installed.location]
    if any(package.installer == "conda" for package in neighbours if package.name in installed.distributions):
        return None
    release, _, tag = installed.version.partition("+")
    builds = [build for build in framework.builds if number(build.version) == number(release)]
    if tag:
        builds = [build for build in builds if build.variant == tag]
    elif installed.python:
        builds = [build for build in builds if build.index == DEFAULT_INDEX]
        builds = [build for build in builds if framework.distribution(build) in installed.distributions]
        if len(builds) > 1:
            builds = [build for build in builds if any(build.variant in name for name in installed.distributions)]
    return builds[0] if len({build.cuda for build in builds}) == 1 else None


keep_released_names(__name__)
