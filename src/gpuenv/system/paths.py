"""Where gpuenv's own data, its cache and the user's data live."""

import os
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path, user_data_path

from gpuenv.errors import HostError

_PACKAGE = Path(__file__).parents[1]


class CacheFolder(StrEnum):
    """Every folder in the cache. `gpuenv.cache.contents` says what each holds, and whether it is pruned."""

    FILES = "files"
    BASES = "bases"
    LAYERS = "layers"
    TOOLS = "tools"
    CONTEXTS = "contexts"
    CONDA_FORGE = "conda-forge"
    APT = "apt"
    BUILT = "built"
    INVENTORIES = "inventories"
    REHEARSALS = "rehearsals"
    TOOLS_HOME = "home"
    # These two belong in the user's data folder, under the same names. They are here if that cannot be written.
    CERTIFICATES = "certificates"
    RUN_HOMES = "homes"
    # These two hold only empty lock files.
    LOCKS = "locks"
    CONTAINERS = "containers"

    @property
    def path(self) -> Path:
        return cache_dir() / self.value


def data_dir(name: Literal["matrices", "smoke", "templates"]) -> Path:
    """Return a folder of gpuenv's own data. A wheel has these inside the package, and a checkout at its root."""
    packaged = _PACKAGE / "data" / name
    return packaged if packaged.is_dir() else _PACKAGE.parents[1] / name


def cache_dir() -> Path:
    """Return the cache folder, which holds what can be downloaded or made again."""
    if folder := _folder_from_variable("GPUENV_CACHE_DIR") or _platform_folder(user_cache_path):
        return folder
    raise HostError("This user has no home folder to keep the cache in.", "Set GPUENV_CACHE_DIR, or HOME.")


def user_data_dir() -> Path:
    """Return the folder for what cannot be made again. For a user with no writable home, that is the cache."""
    if folder := _folder_from_variable("GPUENV_DATA_DIR"):
        return folder
    folder = _platform_folder(user_data_path)
    return folder if folder and os.access(nearest_existing(folder), os.W_OK) else cache_dir()


def home_dir() -> Path | None:
    """Return the user's home, or None if there is no HOME and no account, as in `docker run --user 1234`."""
    try:
        return Path.home()
    except RuntimeError:
        return None


def home_for_tools() -> dict[str, str]:
    """Return a HOME variable for a user who has none. rattler would stop, and uv would write in the current folder."""
    return {} if home_dir() else {"HOME": str(CacheFolder.TOOLS_HOME.path)}


def expand_home(path: str) -> Path:
    """Expand `~` as a shell does, leaving one that names nobody's home. `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def nearest_existing(path: Path) -> Path:
    """Return the path if it exists, or else the deepest folder above it that does."""
    return next(folder for folder in (path.absolute(), *path.absolute().parents) if os.access(folder, os.F_OK))


def _folder_from_variable(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return expand_home(value).absolute() if value else None


def _platform_folder(locate: Callable[..., Path]) -> Path | None:
    try:
        folder = locate("gpuenv", appauthor=False)
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None
