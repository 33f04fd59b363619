"""Reading uv's settings files as uv does, without the settings that would make a lock wrong.

By itself, uv applies every setting that it finds from the current folder. An `override-dependencies` or a `no-deps`
there would lock an image that lacks what its framework needs, and a `required-version` would stop gpuenv's own uv.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, Field, ValidationError

from gpuenv.errors import InputError
from gpuenv.model import describe_problems
from gpuenv.parsing.documents import parse_toml
from gpuenv.system.files import read_text
from gpuenv.system.paths import home_dir

_Table = dict[str, Any]

_URL_SETTINGS = ("index", "index-url", "extra-index-url", "find-links")
_HONOURED_SETTINGS = {
    *_URL_SETTINGS,
    *("no-index", "index-strategy", "keyring-provider", "allow-insecure-host", "native-tls", "system-certs"),
    *("http-proxy", "https-proxy", "no-proxy", "offline", "cache-dir", "no-cache", "concurrent-downloads"),
    # These only narrow the choice, and are often a site's policy.
    *("constraint-dependencies", "exclude-newer", "exclude-newer-package", "no-build", "only-binary"),
    # These let uv learn what a source archive needs.
    *("dependency-metadata", "build-constraint-dependencies", "extra-build-dependencies"),
}
_IGNORED_RESOLVER_SETTINGS = (
    "override-dependencies",
    "exclude-dependencies",
    "resolution",
    "prerelease",
    "no-binary",
    "no-deps",
)
_DROPPED_VARIABLES = ("UV_OVERRIDE", "UV_EXCLUDE", "UV_RESOLUTION", "UV_PRERELEASE", "UV_TORCH_BACKEND", "UV_NO_CONFIG")


class _IndexSettings(BaseModel):
    url: str
    name: str = ""


class _UvSettings(BaseModel):
    """The settings that gpuenv itself reads. uv validates the rest."""

    index: list[_IndexSettings] = []
    index_url: str = Field("", alias="index-url")
    extra_index_url: list[str] = Field([], alias="extra-index-url")
    find_links: list[str] = Field([], alias="find-links")
    workspace: dict[str, list[str]] = {}
    pip: "_UvSettings | None" = None


def read_uv_config() -> _Table:
    """Return the uv settings that gpuenv honours, merged. Those of uv's `pip` section are under that key."""
    top: _Table = {}
    pip: _Table = {}
    for path in _config_files():
        table = _read(path) or {}
        _merge(top, table, path.parent)
        _merge(pip, table.get("pip", {}), path.parent)
    return top | {"pip": pip}


def uv_setting(key: str, env: Mapping[str, str]) -> Any:
    """Return a single-valued setting from its environment variable, or else from the files."""
    config = read_uv_config()
    return env.get(f"UV_{key.upper().replace('-', '_')}") or config["pip"].get(key, config.get(key))


def ignored_uv_settings() -> list[str]:
    """List the user's settings that would change which packages uv chooses, and that gpuenv ignores."""
    tables = [table for path in _config_files() if (top := _read(path)) for table in (top, top.get("pip", {}))]
    variables = [name for name in _DROPPED_VARIABLES if os.environ.get(name) and name != "UV_NO_CONFIG"]
    return [*(key for key in _IGNORED_RESOLVER_SETTINGS if any(key in table for table in tables)), *variables]


def with_own_config(env: Mapping[str, str], scratch: Path, more: Mapping[str, Any] | None = None) -> dict[str, str]:
    """Write the honoured settings to the private folder `scratch`, and return an environment with only those.

    `more` replaces settings, except that its `dependency-metadata` is added to the user's.
    """
    path = scratch / "uv.toml"
    config, more = read_uv_config(), dict(more or {})
    if "dependency-metadata" in more:
        more["dependency-metadata"] = [*config.get("dependency-metadata", ()), *more["dependency-metadata"]]
    config |= more
    if {"http-proxy", "https-proxy"} & config.keys() and (unproxied := env.get("NO_PROXY")):
        # uv applies only this list to the proxies of its files.
        config["no-proxy"] = [*config.get("no-proxy", ()), *unproxied.split(",")]
    path.write_text(tomli_w.dumps(config), encoding="utf-8")
    return {name: value for name, value in env.items() if name not in _DROPPED_VARIABLES} | {
        "UV_CONFIG_FILE": str(path)
    }


def _config_files() -> list[Path]:
    """List the settings files in order of precedence: the project's, the user's and the system's."""
    if explicit := os.environ.get("UV_CONFIG_FILE"):
        return [Path(explicit)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    if os.name == "nt":
        user, system = os.environ.get("APPDATA", ""), [os.environ.get("PROGRAMDATA", "")]
    else:
        user = os.environ.get("XDG_CONFIG_HOME") or str((home_dir() or Path("/")) / ".config")
        system = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    start = _workspace_root(Path.cwd())
    levels = (
        [folder / name for folder in (start, *start.parents) for name in ("uv.toml", "pyproject.toml")],
        [Path(user, "uv", "uv.toml")],
        [Path(folder, "uv", "uv.toml") for folder in system],
    )
    first_of_level = (
        next((path for path in level if _is_file(path) and _read(path) is not None), None) for level in levels
    )
    return list(filter(None, first_of_level))


def _workspace_root(here: Path) -> Path:
    """Return the root of the uv workspace that `here` is in, or `here`. uv skips the members' own settings."""
    projects = [folder for folder in (here, *here.parents) if _is_file(folder / "pyproject.toml")]
    for root in projects[1:]:
        members = (_read(root / "pyproject.toml") or {}).get("workspace", {}).get("members", ())
        if any(projects[0].match(str(root / pattern)) for pattern in members):
            return root
    return here


def _is_file(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()


def _read(path: Path) -> _Table | None:
    """Return a file's uv settings, or None for a pyproject.toml that has none."""
    is_pyproject = path.name == "pyproject.toml"
    try:
        table: Any = parse_toml(read_text(path))
        table = table["tool"]["uv"] if is_pyproject else table
        _UvSettings.model_validate(table)
    except (ValueError, KeyError, TypeError) as error:
        if is_pyproject:
            return None  # uv skips one that is malformed, too.
        reason = describe_problems(error) if isinstance(error, ValidationError) else error
        raise InputError(f"uv's settings in {path} cannot be read: {reason}.", "Fix the file.") from None
    return dict(table)


def _merge(merged: _Table, lower_priority: Mapping[str, Any], folder: Path) -> None:
    for key in (key for key in lower_priority if key in _HONOURED_SETTINGS):
        value = _with_absolute_paths(lower_priority[key], folder) if key in _URL_SETTINGS else lower_priority[key]
        if isinstance(value, list) and isinstance(merged.get(key), list):
            merged[key] += value
        else:
            merged.setdefault(key, value)


def _with_absolute_paths(value: Any, folder: Path) -> Any:
    """Resolve the relative paths in a setting against the folder of its file."""
    if isinstance(value, list):
        return [_with_absolute_paths(item, folder) for item in value]
    if isinstance(value, dict):
        return value | {"url": _with_absolute_paths(value.get("url", ""), folder)}
    return str(folder.absolute() / value) if isinstance(value, str) and ":" not in value else value
