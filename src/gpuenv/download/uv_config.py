"""uv's settings files, found and merged as uv does it, less what would make a lock false.

uv would apply all that it finds from the current folder. An `override-dependencies` or a `no-deps` there would lock an
image that lacks what its framework needs, and a `required-version` would stop gpuenv's own uv.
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

_ADDRESSES = ("index", "index-url", "extra-index-url", "find-links")
_KEPT = {
    *_ADDRESSES,
    *("no-index", "index-strategy", "keyring-provider", "allow-insecure-host", "native-tls", "system-certs"),
    *("http-proxy", "https-proxy", "no-proxy", "offline", "cache-dir", "no-cache", "concurrent-downloads"),
    # These only narrow the choice, and are often a site's policy.
    *("constraint-dependencies", "exclude-newer", "exclude-newer-package", "no-build", "only-binary"),
    # These let uv learn what a source archive needs.
    *("dependency-metadata", "build-constraint-dependencies", "extra-build-dependencies"),
}
_CHOOSING = ("override-dependencies", "exclude-dependencies", "resolution", "prerelease", "no-binary", "no-deps")
_DROPPED_VARIABLES = ("UV_OVERRIDE", "UV_EXCLUDE", "UV_RESOLUTION", "UV_PRERELEASE", "UV_TORCH_BACKEND", "UV_NO_CONFIG")


class _Index(BaseModel):
    url: str
    name: str = ""


class _Shape(BaseModel):
    """What gpuenv itself reads of a file. uv judges the rest."""

    index: list[_Index] = []
    index_url: str = Field("", alias="index-url")
    extra_index_url: list[str] = Field([], alias="extra-index-url")
    find_links: list[str] = Field([], alias="find-links")
    workspace: dict[str, list[str]] = {}
    pip: "_Shape | None" = None


def read_uv_config() -> _Table:
    """The settings that gpuenv honours. Those of uv's `pip` section are under that key."""
    top: _Table = {}
    pip: _Table = {}
    for path in _files():
        table = _read(path) or {}
        _merge(top, table, path.parent)
        _merge(pip, table.get("pip", {}), path.parent)
    return top | {"pip": pip}


def uv_setting(key: str, env: Mapping[str, str]) -> Any:
    """A setting with one value: from its variable, or else from the files."""
    config = read_uv_config()
    return env.get(f"UV_{key.upper().replace('-', '_')}") or config["pip"].get(key, config.get(key))


def ignored_uv_settings() -> list[str]:
    """Those that the user has set, and that would change which packages uv chooses."""
    tables = [table for path in _files() if (top := _read(path)) for table in (top, top.get("pip", {}))]
    variables = [name for name in _DROPPED_VARIABLES if os.environ.get(name) and name != "UV_NO_CONFIG"]
    return [*(key for key in _CHOOSING if any(key in table for table in tables)), *variables]


def with_own_config(env: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """The environment in which uv sees only those settings, from a file in this private folder."""
    path = scratch / "uv.toml"
    config = read_uv_config()
    if {"http-proxy", "https-proxy"} & config.keys() and (unproxied := env.get("NO_PROXY")):
        # uv applies only this list to the proxies of its files.
        config["no-proxy"] = [*config.get("no-proxy", ()), *unproxied.split(",")]
    path.write_text(tomli_w.dumps(config), encoding="utf-8")
    return {name: value for name, value in env.items() if name not in _DROPPED_VARIABLES} | {
        "UV_CONFIG_FILE": str(path)
    }


def _files() -> list[Path]:
    """From the strongest to the weakest: the project's, the user's and the system's."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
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
    found = (next((path for path in level if _is_file(path) and _read(path) is not None), None) for level in levels)
    return list(filter(None, found))


def _workspace_root(here: Path) -> Path:
    """In a workspace, uv passes over the members' own settings."""
    projects = [folder for folder in (here, *here.parents) if _is_file(folder / "pyproject.toml")]
    for root in projects[1:]:
        members = (_read(root / "pyproject.toml") or {}).get("workspace", {}).get("members", ())
        if any(projects[0].match(str(root / pattern)) for pattern in members):
            return root
    return here


def _is_file(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()


def _read(path: Path) -> _Table | None:
    """None for a pyproject.toml that says nothing to uv."""
    is_shared = path.name == "pyproject.toml"
    try:
        table: Any = parse_toml(read_text(path))
        table = table["tool"]["uv"] if is_shared else table
        _Shape.model_validate(table)
    except (ValueError, KeyError, TypeError) as error:
        if is_shared:
            return None  # uv passes over one that is malformed, too.
        reason = describe_problems(error) if isinstance(error, ValidationError) else error
        raise InputError(f"uv's settings in {path} cannot be read: {reason}.", "Mend the file.") from None
    return dict(table)


def _merge(stronger: _Table, weaker: Mapping[str, Any], folder: Path) -> None:
    for key in (key for key in weaker if key in _KEPT):
        value = _anchored(weaker[key], folder) if key in _ADDRESSES else weaker[key]
        if isinstance(value, list) and isinstance(stronger.get(key), list):
            stronger[key] += value
        else:
            stronger.setdefault(key, value)


def _anchored(value: Any, folder: Path) -> Any:
    """A relative path is meant from its file's folder."""
    if isinstance(value, list):
        return [_anchored(item, folder) for item in value]
    if isinstance(value, dict):
        return value | {"url": _anchored(value.get("url", ""), folder)}
    return str(folder.absolute() / value) if isinstance(value, str) and ":" not in value else value
