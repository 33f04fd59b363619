"""The user's settings for pip, uv and conda, read from where each of those tools looks."""

import configparser
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from gpuenv.download.uv_config import read_uv_config
from gpuenv.errors import InputError
from gpuenv.parsing.documents import OTHER_TOOL, parse_yaml
from gpuenv.system.files import read_text
from gpuenv.system.paths import home_dir

CONDA_FORGE = "conda-forge"
YES = ("1", "true", "yes", "on")


@dataclass(frozen=True)
class UvIndex:
    """A package index from uv's settings."""

    address: str
    name: str = ""
    default: bool = False

    @property
    def login(self) -> tuple[str, str] | None:
        """Return the credentials in UV_INDEX_<NAME>_USERNAME and _PASSWORD, if there are any."""
        stem = "UV_INDEX_" + re.sub(r"[^A-Z0-9]", "_", self.name.upper())
        user, secret = (os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD"))
        return (user, secret) if self.name and (user or secret) else None


def pip_settings() -> dict[str, str]:
    """Return pip's settings, as `pip install` would see them."""
    parser = configparser.RawConfigParser(strict=False)
    for path in filter(Path.is_file, _pip_files()):
        try:
            parser.read_string(read_text(path), str(path))
        except configparser.Error as error:
            raise InputError(f"pip's settings in {path} cannot be read.", "Fix the file.") from error
    pairs = [pair for name in ("global", "install") if parser.has_section(name) for pair in parser.items(name)]
    pairs += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {key.lower().replace("_", "-"): value for key, value in pairs if value}


def uv_indexes() -> list[UvIndex]:
    """Return the indexes in uv's settings.

    uv finds these by itself. gpuenv needs them for their credentials, and to know that they win over pip's.
    """
    indexes = []
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"):
        for entry in os.environ.get(variable, "").split():
            name, url = entry.split("=", 1) if re.match(r"[\w.-]+=", entry) else ("", entry)
            indexes.append(UvIndex(url, name, variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL")))
    config = read_uv_config()
    for table in (config["pip"], config):
        indexes += [
            UvIndex(index.get("url", ""), index.get("name", ""), index.get("default", False))
            for index in table.get("index", ())
        ]
        indexes += [UvIndex(table["index-url"], default=True)] if "index-url" in table else []
        indexes += map(UvIndex, [*table.get("extra-index-url", ()), *table.get("find-links", ())])
    return indexes


def conda_forge_mirror() -> str | None:
    """Return the URL that the user's .condarc gives for conda-forge, if it gives one."""
    settings: dict[str, Any] = {}
    for path in filter(Path.is_file, _conda_files()):
        document = parse_yaml(os.path.expandvars(read_text(path)), str(path), "Fix the file.", OTHER_TOOL) or {}
        if not isinstance(document, dict):
            raise InputError(f"conda's settings in {path} cannot be read.", "Write each as `NAME: value`.")
        settings |= document
    if mirrors := (settings.get("mirrored_channels") or {}).get(CONDA_FORGE):
        return str(mirrors[0])
    base_url = (settings.get("custom_channels") or {}).get(CONDA_FORGE)
    base_url = base_url or os.environ.get("CONDA_CHANNEL_ALIAS") or settings.get("channel_alias")
    return f"{base_url.rstrip('/')}/{CONDA_FORGE}" if base_url else None


def _pip_files() -> Iterator[Path]:
    """Yield pip's settings files. A later one overrides an earlier."""
    override = os.environ.get("PIP_CONFIG_FILE")
    if override == os.devnull:
        return
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    folders = [
        *platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep),
        "/etc",
    ]
    if (home := home_dir()) and not (override and Path(override).exists()):
        user_folder = platformdirs.user_config_dir("pip", appauthor=False, roaming=True)
        folders += [str(home / ("pip" if os.name == "nt" else ".pip")), str(home / ".config" / "pip"), user_folder]
    yield from (Path(folder, name) for folder in [*folders, sys.prefix])
    if override:
        yield Path(override)


def _conda_files() -> list[Path]:
    """Return conda's settings files. A later one overrides an earlier."""
    files = [Path("/etc/conda/.condarc"), Path("/etc/conda/condarc")]
    if home := home_dir():
        files += [home / name for name in (".config/conda/.condarc", ".conda/.condarc", ".condarc", ".mambarc")]
    return files + [Path(override) for name in ("CONDARC", "MAMBARC") if (override := os.environ.get(name))]
