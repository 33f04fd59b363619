"""What a Python package's source files state about it. None of its code is run."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpuenv.parsing.documents import parse_toml
from gpuenv.parsing.evaluation.files import ROOT, inner_path
from gpuenv.parsing.evaluation.files import ReadFile as ReadFile
from gpuenv.parsing.evaluation.values import UNKNOWN
from gpuenv.parsing.package_settings import (
    Stated,
    StatedValue,
    parse_setup_cfg,
    poetry_settings,
    project_settings,
    setup_cfg_settings,
    table,
)
from gpuenv.parsing.requirement_text import requirement_lines, standard_bounds, standard_requirement
from gpuenv.parsing.setup_py import SetupScript, read_setup_py
from gpuenv.text import shortened

_COMPILING_BACKENDS = ("mesonpy", "scikit_build_core", "maturin", "py_build_cmake")
_MAX_REQUIREMENTS = 5000


@dataclass(frozen=True)
class PackageMetadata:
    """A package's name, version and needs. Each is None where only running its code would tell."""

    name: str | None = None
    version: str | None = None
    requires: tuple[str, ...] | None = None
    extras: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By normalised name. An extra whose requirements are unknown is left out."""
    requires_python: str | None = None
    read_from: tuple[str, ...] = ()
    """The files that `requires` comes from: pyproject.toml, setup.cfg or setup.py, then those that it reads."""
    is_inferred: bool = False
    """Whether `requires` is only likely: a file that setup.py names, or what it gives in another environment."""
    has_extensions: bool = False
    """Whether building the package compiles code, or may."""
    source_folders: tuple[str, ...] = (".",)
    """The folders that hold its top-level modules, which an editable install puts on the path."""

    def requires_dist(self) -> tuple[str, ...]:
        """Return its Requires-Dist lines, where a marker names the extra. Raises ValueError for a malformed one."""
        optional = (_for_extra(text, extra) for extra, texts in self.extras.items() for text in texts)
        return (*(str(Requirement(text)) for text in self.requires or ()), *optional)


def _for_extra(text: str, extra: str) -> str:
    requirement, marker = Requirement(text), f'extra == "{canonicalize_name(extra)}"'
    requirement.marker = Marker(f"({requirement.marker}) and {marker}" if requirement.marker else marker)
    return str(requirement)


def read_metadata(read_file: ReadFile) -> PackageMetadata:
    """Read a package's pyproject.toml, setup.cfg and setup.py, as its build backend would. Raises ValueError."""
    try:
        return _read(cache(read_file))
    except (TypeError, AttributeError) as error:
        raise ValueError("pyproject.toml: a value under [project] or [tool] has the wrong type") from error


def _read(read_file: ReadFile) -> PackageMetadata:
    try:
        pyproject = parse_toml(read_file("pyproject.toml") or "")
    except ValueError as error:
        raise ValueError(f"pyproject.toml is not valid TOML: {error}") from error
    backend = table(pyproject, "build-system").get("build-backend", "setuptools").partition(".")[0]
    is_poetry = backend == "poetry" or (
        bool({"name", "dependencies"} & table(pyproject, "tool", "poetry").keys())
        and "build-system" not in pyproject
        and not read_file("setup.py")
    )
    # A backend in the package's own folder nearly always wraps setuptools.
    is_setuptools = not is_poetry and (
        backend == "setuptools" or ("backend-path" in pyproject["build-system"] and bool(read_file("setup.py")))
    )
    sections = parse_setup_cfg(read_file("setup.cfg") or "") if is_setuptools else {}
    text = read_file("setup.py") if is_setuptools else None
    script = SetupScript({}) if text is None else read_setup_py(text, read_file)
    folders = _source_folders(pyproject, sections, script)
    roots = (*folders, ".", "src")

    stated = poetry_settings(pyproject) if is_poetry else setup_cfg_settings(sections, read_file, roots)
    for key, value in script.arguments.items():
        # setuptools takes from setup.cfg what `setup` leaves empty, and a package seldom states a thing in both.
        if key not in stated or (value and value is not UNKNOWN):
            stated[key] = StatedValue(value, ("setup.py", *script.read_from))
    if is_setuptools and (text is not None or "name" in stated or "project" in pyproject):
        origin = ("setup.py" if text is not None else "setup.cfg" if sections else "pyproject.toml",)
        plugins = f"{pyproject.get('build-system')} {stated.get('setup_requires')} {list(table(pyproject, 'tool'))}"
        has_plugin = re.search(r"scm|git|version|pbr", plugins.replace("python_version", ""))
        stated.setdefault("version", StatedValue(UNKNOWN if has_plugin else "0.0.0", origin))
        stated.setdefault("install_requires", StatedValue([], origin))
    stated |= project_settings(pyproject, read_file, roots)

    name = _text(stated, "name")
    requires, extras = _requirements(stated, script, read_file)
    read_from = stated["install_requires"].files if requires is not None else ()
    return PackageMetadata(
        name=name and re.sub(r"[^A-Za-z0-9._]+", "-", name).strip("-._"),
        version=_normalised(Version, _text(stated, "version")),
        requires=requires,
        extras=extras,
        requires_python=_normalised(SpecifierSet, _text(stated, "python_requires")),
        read_from=read_from,
        is_inferred=script.is_inferred and "setup.py" in read_from,
        has_extensions=script.has_extensions
        or backend in _COMPILING_BACKENDS
        or "ext-modules" in table(pyproject, "tool", "setuptools")
        or "build" in table(pyproject, "tool", "poetry"),
        source_folders=folders or ("src" if _has_src_layout(name, read_file) else ".",),
    )


def _text(stated: Stated, key: str) -> str | None:
    value = stated[key].value if key in stated else None
    return str(value).strip() if isinstance(value, str | int | float | Version) else None


def _normalised(kind: type[Version | SpecifierSet], text: str | None) -> str | None:
    with suppress(ValueError):
        return str(kind(standard_bounds(text))) if text else None
    return None


def _requirements(
    stated: Stated, script: SetupScript, read_file: ReadFile
) -> tuple[tuple[str, ...] | None, dict[str, tuple[str, ...]]]:
    """Return the requirements and the extras. To setuptools, the extra `:MARKER` holds requirements with a marker."""
    groups: dict[str, list[str] | None] = {"": []} if "install_requires" in stated else {}
    for key, setting in stated.items():
        if key != "install_requires" and not key.startswith("extra "):
            continue
        extra, _, marker = key.partition(" ")[2].partition(":")
        found = groups.setdefault(extra := canonicalize_name(extra.strip()), [])
        if found is None or setting.value is UNKNOWN:
            groups[extra] = None
            continue
        for line in requirement_lines(setting.value):
            try:
                found.append(standard_requirement(line, marker))
            except ValueError as error:
                if not extra and not script.is_inferred:
                    place = _place(line, setting.files, script, read_file)
                    raise ValueError(f"{place}: {shortened(line)!r} is not a valid requirement") from error
                groups[extra] = None
            if len(found) > _MAX_REQUIREMENTS:
                raise ValueError(f"{setting.files[-1]} has more than {_MAX_REQUIREMENTS:,} requirements")
    known = {extra: tuple(dict.fromkeys(found)) for extra, found in groups.items() if found is not None}
    return known.pop("", None), known


def _place(text: str, files: tuple[str, ...], script: SetupScript, read_file: ReadFile) -> str:
    """Return the file and line that hold a text, or else the place of the setting that it comes from."""
    for path in reversed(files):
        before, found, _ = (read_file(path) or "").partition(text)
        if found:
            return f"{path}, line {len(f'{before}.'.splitlines())}"
    return f"setup.py, line {script.lines.get('install_requires', 1)}" if files[0] == "setup.py" else files[0]


def _source_folders(pyproject: dict[str, Any], cfg: dict[str, dict[str, str]], script: SetupScript) -> tuple[str, ...]:
    """Return the folders that the settings name as holding the top-level modules."""
    tool = table(pyproject, "tool")
    pairs = (line.partition("=") for line in re.split(r"[\n,]", cfg.get("options", {}).get("package_dir", "")))
    mapping = {name.strip(): folder.strip() for name, found, folder in pairs if found}
    if isinstance(passed := script.arguments.get("package_dir"), dict):
        mapping |= {str(name): str(folder) for name, folder in passed.items()}
    mapping |= table(tool, "setuptools", "package-dir")
    packages = table(tool, "setuptools").get("packages")
    folders = [
        *([str(mapping[""])] if "" in mapping else ()),
        *(
            str(PurePosixPath(path).parent)
            for name, path in mapping.items()
            if name and PurePosixPath(path).name == name
        ),
        *(table(packages, "find").get("where", ()) if isinstance(packages, dict) else ()),
        *cfg.get("options.packages.find", {}).get("where", "").split(),
        *map(posixpath.dirname, table(tool, "hatch", "build", "targets", "wheel").get("packages", ())),
        *(package.get("from", ".") for package in table(tool, "poetry").get("packages", ())),
    ]
    inside = (inner_path(posixpath.join(ROOT, folder, "module")) for folder in folders)
    return tuple(dict.fromkeys(posixpath.dirname(path) or "." for path in inside if path))


def _has_src_layout(name: str | None, read_file: ReadFile) -> bool:
    module = re.sub(r"\W", "_", name or "")[:100]
    paths = (f"src/{spelling}{end}" for spelling in (module, module.lower()) for end in ("/__init__.py", ".py"))
    return bool(module) and any(read_file(path) is not None for path in paths)
