"""The settings in a package's setup.cfg and pyproject.toml, under the names that `setup` gives them."""

import configparser
import re
from dataclasses import dataclass
from typing import Any

from gpuenv.parsing.evaluation.files import ReadFile, inner_path
from gpuenv.parsing.evaluation.values import UNKNOWN
from gpuenv.parsing.poetry import poetry_bounds, poetry_requirements
from gpuenv.parsing.requirement_text import requirement_lines
from gpuenv.parsing.setup_py import read_attribute

_PROJECT_KEYS = {
    "name": "name",
    "version": "version",
    "dependencies": "install_requires",
    "requires-python": "python_requires",
}
_VERSION_LINE = re.compile(r"""^(?:__version__|VERSION)(?: ?: ?str)? *= *["']v?([^"'\n]+)["']""", re.I | re.M)


@dataclass(frozen=True)
class StatedValue:
    """A setting's value, which may be UNKNOWN, and the files that it comes from."""

    value: Any
    files: tuple[str, ...]


Stated = dict[str, StatedValue]
"""By the argument of `setup`. Each extra is a setting named `extra NAME`."""


def table(data: Any, *keys: str) -> dict[str, Any]:
    """Return a nested table of pyproject.toml, or an empty one."""
    for depth, key in enumerate(keys, 1):
        if not isinstance(data := data.get(key, {}), dict):
            raise ValueError(f"pyproject.toml: {'.'.join(keys[:depth])} must be a table")
    return dict(data)


def parse_setup_cfg(text: str) -> dict[str, dict[str, str]]:
    """Return the sections of a setup.cfg. Raises ValueError."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        raise ValueError(f"setup.cfg, line {line}: this is neither a [section] nor a setting in one") from error
    return {name: dict(parser[name]) for name in ("metadata", *parser.sections()) if name in parser}


def setup_cfg_settings(sections: dict[str, dict[str, str]], read_file: ReadFile, roots: tuple[str, ...]) -> Stated:
    """Return what a setup.cfg states, with its `file:` and `attr:` followed."""
    texts = {
        key.replace("-", "_"): text for name in ("metadata", "options") for key, text in sections.get(name, {}).items()
    }
    texts |= {f"extra {name}": text for name, text in sections.get("options.extras_require", {}).items()}
    stated = {}
    for key, text in texts.items():
        is_list = key in ("install_requires", "setup_requires") or key.startswith("extra ")
        kind, _, target = text.strip().partition(":")
        if not is_list and key not in _PROJECT_KEYS.values():
            continue
        if kind in ("file", "attr"):
            source = target.split(",") if kind == "file" else target
            stated[key] = _follow({kind: source}, "setup.cfg", read_file, roots)
        else:
            # On one line, a semicolon separates requirements.
            stated[key] = StatedValue(text.split(";") if is_list and "\n" not in text else text, ("setup.cfg",))
    return stated


def project_settings(pyproject: dict[str, Any], read_file: ReadFile, roots: tuple[str, ...]) -> Stated:
    """Return what [project] states. A dynamic field is there only if a table of its backend says where it is."""
    project, dynamic = table(pyproject, "project"), table(pyproject, "tool", "setuptools", "dynamic")
    if not project:
        return {}
    left_open = project.get("dynamic", [])
    values: dict[str, Any] = {} if "dependencies" in left_open else {"install_requires": []}
    values |= {key: project[name] for name, key in _PROJECT_KEYS.items() if name in project}
    values |= {f"extra {name}": each for name, each in table(pyproject, "project", "optional-dependencies").items()}
    sources = {key: dynamic[name] for name, key in _PROJECT_KEYS.items() if name in dynamic and name in left_open}
    sources |= {f"extra {name}": source for name, source in table(dynamic, "optional-dependencies").items()}
    if "version" in left_open and (source := _version_source(pyproject)):
        sources["version"] = source
    hook = table(pyproject, "tool", "hatch", "metadata", "hooks", "requirements_txt")
    if "files" in hook:
        sources["install_requires"] = {"file": hook["files"]}
    return {key: StatedValue(value, ("pyproject.toml",)) for key, value in values.items()} | {
        key: _follow(source, "pyproject.toml", read_file, roots) for key, source in sources.items()
    }


def poetry_settings(pyproject: dict[str, Any]) -> Stated:
    """Return what [tool.poetry] states."""
    poetry, dependencies = table(pyproject, "tool", "poetry"), table(pyproject, "tool", "poetry", "dependencies")
    values: dict[str, Any] = {key: poetry[key] for key in ("name", "version") if key in poetry}
    if table(pyproject, "tool", "poetry-dynamic-versioning").get("enable"):
        values["version"] = UNKNOWN
    required: list[str] = []
    by_name: dict[str, list[str]] = {}
    try:
        values["python_requires"] = poetry_bounds(dependencies.pop("python", "*"))
        for name, value in dependencies.items():
            for each in value if isinstance(value, list) else [value]:
                texts = poetry_requirements(name, each)
                by_name.setdefault(_plain(name), []).extend(texts)
                required += [] if isinstance(each, dict) and each.get("optional") else texts
    except ValueError as error:
        raise ValueError(f"pyproject.toml: {error}") from error
    for extra, names in table(poetry, "extras").items():
        values[f"extra {extra}"] = [text for name in names for text in by_name.get(_plain(name), ())]
    values["install_requires"] = required
    return {key: StatedValue(value, ("pyproject.toml",)) for key, value in values.items()}


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _version_source(pyproject: dict[str, Any]) -> dict[str, Any] | None:
    """Return where hatch, PDM or flit take the version from."""
    for tool in ("hatch", "pdm"):
        settings = table(pyproject, "tool", tool, "version")
        if "path" in settings and settings.get("source", "file") in ("file", "regex", "code"):
            return {"path": settings["path"]}
    if str(table(pyproject, "build-system").get("build-backend")).startswith("flit"):
        name = table(pyproject, "tool", "flit", "module").get("name") or pyproject["project"].get("name", "")
        return {"attr": f"{name.replace('-', '_')}.__version__"}
    return None


def _follow(source: dict[str, Any], origin: str, read_file: ReadFile, roots: tuple[str, ...]) -> StatedValue:
    """Return the value of a setting that names a variable, some files, or a file with a version line."""
    if "attr" in source:
        value = read_attribute(source["attr"].strip(), read_file, roots)
        return StatedValue(".".join(map(str, value)) if isinstance(value, tuple | list) else value, (origin,))
    named = source.get("file", source.get("path", ()))
    paths = [inner_path(path.strip()) or "" for path in ([named] if isinstance(named, str) else named)]
    texts = [read_file(path) if path else None for path in dict.fromkeys(paths)]
    if None in texts:
        return StatedValue(UNKNOWN, (origin,))
    text = "\n".join(filter(None, texts))
    if "path" in source:
        return StatedValue(match[1] if (match := _VERSION_LINE.search(text)) else UNKNOWN, (origin,))
    return StatedValue("\n".join(requirement_lines(text)), (origin, *paths))
