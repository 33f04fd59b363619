"""Reading a Pipfile."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpuenv.project.pyproject import NamedIndex, Pyproject, parse_requires_python
from gpuenv.project.readers.entries import add_entry
from gpuenv.project.readers.tool_tables import add_named_indexes, requirements_of

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_MARKER_KEYS = ("sys_platform", "platform_system", "platform_machine", "os_name")


def read_pipfile(found: "Requirements", path: Path) -> None:
    """Add its [packages], its sources and its Python."""
    file = Pyproject.read(path)
    packages = file.get("packages", dict[str, Any], {})
    found.count(len(packages), path)
    found.packages.setdefault(path.parent.resolve(), set())
    add_named_indexes(found, file.get("source", list[NamedIndex], []), file)
    if python := file.get("requires.python_version", str, ""):
        found.requires_python.append(parse_requires_python(f"=={python}.*", file.place("python_version")))
    for name, value in packages.items():
        for text in requirements_of(name, _as_poetry(value) if isinstance(value, dict) else value, file):
            add_entry(found, text, path.parent, file.place(name))


def _as_poetry(entry: dict[str, Any]) -> dict[str, Any]:
    markers = [entry.get("markers"), *(f"{key} {entry[key]}" for key in _MARKER_KEYS if key in entry)]
    renamed = {"ref": "rev", "file": "url" if "://" in str(entry.get("file")) else "path"}
    table = {renamed.get(key, key): value for key, value in entry.items()}
    return table | {"markers": " and ".join(f"({marker})" for marker in markers if marker)}
