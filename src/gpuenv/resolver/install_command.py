"""A change to a Python environment, and the command that makes it with the user's own installer."""

import os
import re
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
    """Packages that own the same files under another name."""
    reinstall: tuple[str, ...] = ()
    """Further requirements that the installed build may meet, and that must replace it all the same."""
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
    steps += _python_steps(change, installer, python) if change.requirements or change.reinstall else []
    if change.library_path:
        folders = f'$({shlex.quote(python)} -c "{_NVIDIA_FOLDERS}")'
        if change.conda:
            folders += f":{shlex.quote(installer.prefix)}/lib" if installer.prefix else ":$CONDA_PREFIX/lib"
        steps.append(f"export LD_LIBRARY_PATH={folders}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}")
    return " && ".join(steps) or None


def _python_steps(change: Change, installer: Installer, python: str) -> list[str]:
    mirror = os.environ.get(_TORCH_MIRROR)
    # uv knows the address of PyTorch's index, and pip does not.
    borrows_uv = bool(change.backend) and not mirror and installer.name != "uv"
    pip, target = [python, "-m", "pip"], ["--python", python] * bool(installer.prefix and installer.name == "uv")
    tool = ["uv", "pip"] if installer.name == "uv" else [python, "-m", "uv", "pip"] if borrows_uv else pip
    steps = [shlex.join([*pip, "install", "uv"])] * borrows_uv + _removals(
        change, installer, [*tool, "uninstall", *target]
    )
    install, again = [*tool, "install", *target], [_name_in(text) for text in change.reinstall]
    install += ["--no-cache-dir", "--no-build-isolation"] * (change.build_env is not None)
    if tool == pip:
        runs = [change.requirements, ("--force-reinstall", "--no-deps", *change.reinstall) if again else ()]
    else:
        runs = [(*change.requirements, *change.reinstall, *(f"--reinstall-package={name}" for name in again))]
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in (change.build_env or {}).items())
    index = f" --torch-backend {change.backend}" if change.backend else ""
    if change.backend and mirror:
        index = f' --extra-index-url "${_TORCH_MIRROR}/{change.backend}"' + " --index-strategy unsafe-best-match" * (
            tool != pip
        )
    return [*steps, *(variables + shlex.join([*install, *run]) + index for run in runs if run)]


def _removals(change: Change, installer: Installer, uninstall: list[str]) -> list[str]:
    """Return the commands that remove what is in the way. conda must remove its own, or it would go on listing them."""
    by_conda = [name for name in (*change.remove, *map(_name_in, change.reinstall)) if name in installer.conda_packages]
    by_pip = [name for name in change.remove if name not in installer.conda_packages]
    prefix, yes = ["-p", installer.prefix] if installer.prefix else [], ["-y"] * ("uv" not in uninstall)
    commands = (
        by_conda
        and ["conda", "remove", "-y", "--force", *prefix, *(installer.conda_packages[name] for name in by_conda)],
        by_pip and [*uninstall, *yes, *by_pip],
    )
    return [shlex.join(command) for command in commands if command]


def _name_in(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0]
