"""Auditing a virtual or conda environment on this host. Nothing in it is run."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from gpuenv.audit import ldconfig
from gpuenv.audit.inventory import Inventory
from gpuenv.audit.rootfs import File, Link, RootfsEntry, folder_entries
from gpuenv.audit.run_checks import audit
from gpuenv.audit.scan import take_inventory
from gpuenv.errors import InputError
from gpuenv.matrix import Driver, Gpu, Matrix, builtin
from gpuenv.matrix.libraries import matches
from gpuenv.resolver.installed import Environment, Installer, valid_version
from gpuenv.resolver.listings import tag_of_conda_build
from gpuenv.resolver.rules import Objection

_LOADER_CACHE = Path("/etc/ld.so.cache")
_SEARCHED_BY_THE_LOADER = ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH")


def read_environment(folder: Path, *, matrix: Matrix | None = None) -> Environment:
    """Read the packages and libraries of an environment, and those of this host's libraries that it could load."""
    matrix, prefix = matrix or builtin(), Path(os.path.realpath(folder))
    if not (site := next(prefix.glob("lib/python3*/site-packages"), None)):
        hint = "Name the folder that holds bin/python. `python -c 'import sys; print(sys.prefix)'` prints it."
        raise InputError(f"{folder} is not a virtual or conda environment for Linux.", hint, settings=("venv",))
    env = {name: os.environ[name] for name in _SEARCHED_BY_THE_LOADER if name in os.environ}
    try:
        entries = [*_inside(prefix), *_of_the_host(prefix, env, matrix)]
        inventory = take_inventory(entries, env | {"PATH": f"{prefix}/bin"}, matrix=matrix)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.", "Check its permissions.") from error
    listings = matrix.signatures.listings
    packages = {one.name: one.version for one in inventory.packages if one.kind == "wheel"}
    by_conda = {listings.names.get(one.name, one.name): one for one in inventory.packages if one.kind == "conda"}
    for name, package in by_conda.items():
        packages[name] = package.version + tag_of_conda_build(package.build or "") * (name in listings.tagged_by_conda)
    by_uv = any(package.installer == "uv" for package in inventory.packages) and "pip" not in packages
    return Environment(
        packages={name: valid_version(version) for name, version in packages.items()},
        python=re.sub(r"[^\d.]", "", site.parent.name),
        installer=Installer(
            "conda" if by_conda else "uv" if by_uv else "pip",
            str(prefix),
            {name: package.name for name, package in by_conda.items()},
        ),
        faults=partial(_faults, inventory, matrix),
    )


def _faults(inventory: Inventory, matrix: Matrix, gpus: Sequence[Gpu], driver: Driver | None) -> list[Objection]:
    report = audit(inventory, gpus, driver, matrix=matrix)
    # An environment need not have a framework, nor one for the GPU beside an add-on that does the work.
    errors = (
        one
        for one in report.errors
        if one.package or report.gpu_builds or (inventory.frameworks and not report.gpu_packages)
    )
    messages = ((one, re.sub(r"\b([Tt])he image\b", r"\1he environment", one.message)) for one in errors)
    return [Objection("broken", one.cause, message, package=one.package) for one, message in messages]


def _inside(prefix: Path) -> Iterator[RootfsEntry]:
    for entry in folder_entries(prefix):
        # The base of a conda installation also holds its other environments and its downloads.
        if not entry.path.startswith(("/envs/", "/pkgs/")):
            path = f"{prefix}{entry.path}"
            yield File(path, entry.open) if isinstance(entry, File) else replace(entry, path=path)


def _of_the_host(prefix: Path, env: dict[str, str], matrix: Matrix) -> Iterator[RootfsEntry]:
    """Yield the interpreter, the loader's cache and the libraries that the loader knows, but not the driver's."""
    pythons = list(prefix.glob("bin/python*"))
    folders = [
        *map(Path, filter(None, env.get("LD_LIBRARY_PATH", "").split(":"))),
        *(Path(env[name], "lib64") for name in ("CUDA_HOME", "CUDA_PATH") if name in env),
        *(Path(os.path.realpath(python)).parent.with_name("lib") for python in pythons),
    ]
    libraries = [path for folder in folders for path in folder.glob("*.so*")]
    with suppress(OSError):
        libraries += (Path(path) for _, path in ldconfig.read_cache(_LOADER_CACHE.read_bytes()))
    wanted = (path for path in libraries if not matches(path.name, matrix.libraries.driver.files))
    entries: dict[str, RootfsEntry] = {}
    for path in (_LOADER_CACHE, *pythons, *wanted):
        entries |= {entry.path: entry for entry in _leading_to(path.absolute())}
    return (entry for path, entry in entries.items() if not path.startswith(f"{prefix}/"))


def _leading_to(path: Path) -> Iterator[RootfsEntry]:
    """Yield a file, and a link straight to its real place for each link on the way there."""
    if not os.access(real := Path(os.path.realpath(path)), os.R_OK) or not real.is_file():
        return
    yield File(str(real), partial(io.FileIO, real))
    while True:
        yield from (
            Link(str(Path(os.path.realpath(one.parent), one.name)), os.path.realpath(one))
            for one in (path, *path.parents)
            if one.is_symlink()
        )
        if not path.is_symlink():
            return
        path = path.parent / path.readlink()
