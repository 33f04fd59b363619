"""The Python packages that a text lists, as pip, uv, conda and `collect_env` print them, or that its paths name."""

import re
from collections.abc import Mapping, Sequence

from gpuenv.matrix.log_patterns import Listings
from gpuenv.resolver.installed import Installer, normalised, valid_version

Seen = Mapping[str, Sequence[tuple[str, str]]]

_NAME_AND_VERSION = re.compile(r"([a-z][\w.-]{0,60})(?:-|==)(\d[\w.+]{0,60})", re.ASCII)
_CUDA_OF_A_CONDA_BUILD = re.compile(r"cu(?:da)?(\d\d)\.?(\d)")


def packages_in(seen: Seen, table: Listings) -> tuple[dict[str, str], Installer]:
    """Return the versions by name, and the installer. Where two lines disagree, the more reliable pattern's counts."""
    packages, by_conda = dict[str, str](), dict[str, str]()
    for name, patterns in table.versions.items():
        for version in (valid_version(value) for pattern in patterns for value, _ in seen.get(pattern, ())):
            packages.setdefault(name, version)
    for value in (value for pattern in table.packages for value, _ in seen.get(pattern, ())):
        listed, version, build = (*value.split(), "", "")[:3]
        name, version = table.names.get(normalised(listed), normalised(listed)), valid_version(version)
        if build and not build.startswith("pypi"):
            by_conda[name] = listed
            version += tag_of_conda_build(build) if name in table.tagged_by_conda and "+" not in version else ""
        if version[:1].isdigit():
            packages.setdefault(name, version)
    words = (word for pattern in table.just_installed for value, _ in seen.get(pattern, ()) for word in value.split())
    packages |= {
        normalised(match[1]): valid_version(match[2]) for match in map(_NAME_AND_VERSION.fullmatch, words) if match
    }
    names = (name for name, patterns in table.installers.items() if any(pattern in seen for pattern in patterns))
    return packages, Installer("conda" if by_conda else next(names, "pip"), None, by_conda)


def tag_of_conda_build(conda_build: str) -> str:
    """Return the local tag that the wheel of the same build has: py3.9_cuda11.3_cudnn8_0 gives +cu113."""
    match = _CUDA_OF_A_CONDA_BUILD.search(conda_build)
    return f"+cu{match[1]}{match[2]}" if match else "+cpu" * ("cpu" in conda_build)
