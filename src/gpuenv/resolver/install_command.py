"""A change to a Python environment, and the command that makes it with the user's own installer."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuenv.resolver.installed import Installer

_TORCH_MIRROR = "GPUENV_TORCH_INDEX"
_NVIDIA_FOLDERS = "import glob, site; print(*glob.glob(site.getsitepackages()[0] + '/nvidia/*/lib'), sep=':')"


@dataclass(frozen=True)
class Change:
    """What to remove from an environment, and what to install in it."""

    requirements: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    """First, since no installer replaces one build of a release with another."""
    backend: str | None = None
    """The variant of PyTorch's own index to install from."""
    build_env: Mapping[str, str] | None = None
    """Set where the requirements must be compiled against what is installed."""
    conda: tuple[str, ...] = ()
    """conda-forge's packages."""
    apt: tuple[str, ...] = ()
    """Debian's packages that do the same for a user without conda."""
    env: Mapping[str, str] = field(default_factory=dict)
    """What to export along with those."""
    library_path: bool = False
    """Whether NVIDIA's wheels must then be put on LD_LIBRARY_PATH."""


def install_command(change: Change, installer: Installer) -> str | None:
    """Return the shell command for a change, or None if this installer cannot make it."""
    python = f"{installer.prefix}/bin/python" if installer.prefix else "python"
    steps = []
    if change.conda and installer.name == "conda":
        prefix = ["-p", installer.prefix] if installer.prefix else []
        steps.append(shlex.join(["conda", "install", "-y", *prefix, "-c", "conda-forge", *change.conda]))
    elif change.apt:
        steps.append(shlex.join(["sudo", "apt-get", "install", "-y", *change.apt]))
        steps += [shlex.join(["export", *(f"{name}={value}" for name, value in change.env.items())])] * bool(change.env)
    elif change.conda:
        return None
    steps += _python_steps(change, installer, python) if change.requirements else []
    if change.library_path:
        folders = f'$({shlex.quote(python)} -c "{_NVIDIA_FOLDERS}")'
        if change.conda:
            folders += f":{shlex.quote(installer.prefix)}/lib" if installer.prefix else ":$CONDA_PREFIX/lib"
        steps.append(f"export LD_LIBRARY_PATH={folders}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}")
    return " && ".join(steps) or None


def _python_steps(change: Change, installer: Installer, python: str) -> list[str]:
    mirror, steps = os.environ.get(_TORCH_MIRROR), []
    # uv knows the address of PyTorch's index, and pip does not.
    borrows_uv = change.backend and not mirror and installer.name != "uv"
    if installer.name == "uv":
        target = ["--python", python] if installer.prefix else []
        install, remove = ["uv", "pip", "install", *target], ["uv", "pip", "uninstall", *target]
    else:
        install, remove = [python, "-m", "pip", "install"], [python, "-m", "pip", "uninstall", "-y"]
    if by_conda := [name for name in change.remove if name in installer.conda_packages]:
        prefix = ["-p", installer.prefix] if installer.prefix else []
        names = ("pytorch" if name == "torch" else name for name in by_conda)
        steps.append(shlex.join(["conda", "remove", "-y", "--force", *prefix, *names]))
    if by_pip := [name for name in change.remove if name not in by_conda]:
        steps.append(shlex.join([*remove, *by_pip]))
    if borrows_uv:
        steps.insert(0, shlex.join([*install, "uv"]))
        install = [python, "-m", "uv", "pip", "install"]
    variables = ""
    if change.build_env is not None:
        variables = "".join(f"{name}={shlex.quote(value)} " for name, value in change.build_env.items())
        install += ["--no-cache-dir", "--no-build-isolation"]
    command = variables + shlex.join([*install, *change.requirements])
    if change.backend and mirror:
        strategy = " --index-strategy unsafe-best-match" if installer.name == "uv" else ""
        command += f' --extra-index-url "${_TORCH_MIRROR}/{change.backend}"{strategy}'
    elif change.backend:
        command += f" --torch-backend {change.backend}"
    return [*steps, command]
