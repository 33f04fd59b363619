"""The reader of gpuenv.yaml."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, get_origin

import yaml
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from gpuenv.errors import InputError
from gpuenv.lock.lockfile import lock_if_readable
from gpuenv.lock.model import CondaSpec, DebianName, ModuleName
from gpuenv.lock.python.requirement import MAX_REQUIREMENTS, parse_requirement
from gpuenv.matrix import Matrix
from gpuenv.matrix.gpu_names import compact_name
from gpuenv.parsing.user_yaml import UserYaml, as_list, unquoted
from gpuenv.project.overrides import read_override
from gpuenv.project.readers.entries import normalized_pip_entry
from gpuenv.project.settings import FORMAT, Settings
from gpuenv.resolver.setting_readers import stack_readers
from gpuenv.stack import VariableName
from gpuenv.text import shortened

_SEPARATORS = {"gpus": ",", **dict.fromkeys(("apt", "imports", "skip_imports"), r"[\s,]+")}
# What other tools call a key, where the spelling alone would not lead to ours.
_SYNONYMS = {
    "gpu": "gpus",
    "packages": "pip",
    "dependencies": "pip",
    "python_packages": "pip",
    "system_packages": "apt",
    "environment": "env",
    "variables": "env",
    "copy": "files",
    "smoke": "scripts",
    "tests": "scripts",
    "name": "image",
    "tag": "image",
    "registry": "repository",
}
# For each key with a narrow type: the type of one value (for `env`, of a name), and that type in words.
_VALUE_TYPES: dict[str, tuple[Any, str]] = {
    "apt": (DebianName, "a Debian package's name, such as libgl1"),
    **dict.fromkeys(("env", "build_env"), (VariableName, "a variable's name: letters, digits and _")),
    "conda": (CondaSpec, "a conda package, such as ffmpeg or openmpi=4"),
    "imports": (ModuleName, "a module's name, such as ldm.models"),
    "as_of": (Annotated[date, BeforeValidator(date.fromisoformat)], "a date, such as 2022-08-22"),
    "compiler": (bool, "true or false"),
    "devel": (bool, "true or false"),
    "allow_ptx": (bool, "true or false"),
}


def read_with_locations(path: Path, matrix: Matrix | None = None) -> tuple[Settings, dict[tuple[str, str], str]]:
    """Return a project file's settings, and the file and line of each value.

    The locations are keyed by key and value or, for `env`, by key and variable name.
    """
    file = _ProjectFile(path, matrix)
    return file.read(), file.locations


class _ProjectFile(UserYaml):
    def __init__(self, path: Path, matrix: Matrix | None) -> None:
        super().__init__(path)
        self._stack_readers = stack_readers(matrix)
        self.locations: dict[tuple[str, str], str] = {}

    def read(self) -> Settings:
        entries = self.top_level(FORMAT, "Remove it; `gpuenv init` writes a new one.")
        return Settings.model_validate(self.read_fields(entries, Settings, self._read_value, _SYNONYMS))

    def _read_value(self, name: str, node: yaml.Node) -> object:
        container = get_origin(Settings.model_fields[name].annotation)
        if name == "overrides":
            return self._read_overrides(node)
        if container is dict:
            pairs = self.pairs(node, fold_case=False)
            return {self._read_text(name, variable, key): self.text(value) for variable, key, value in pairs}
        if container is not tuple:
            return self._read_text(name, unquoted(self.text(node)), node)
        items = list(self._split_items(name, node))
        if len(items) > MAX_REQUIREMENTS:
            self.fail(node, f"`{name}` lists more than {MAX_REQUIREMENTS:,} items.", "Check that list.")
        return [self._read_text(name, text.lower() if name == "apt" else text, item) for text, item in items]

    def _read_overrides(self, node: yaml.Node) -> dict[str, str]:
        """Read a map from package to override, or a list of requirements, which is how uv and pip users write it."""
        if isinstance(node, yaml.MappingNode):
            entries = [(name, self.text(value), key) for name, key, value in self.pairs(node, fold_case=False)]
        else:
            lines = ((text, item) for text, item in self._split_items("overrides", node))
            entries = [(parse_requirement(text, self.place(item)).name, text, item) for text, item in lines]
        names = [self.read_with(partial(read_override, name), text, place)[0] for name, text, place in entries]
        for position, (_, _, place) in enumerate(entries):
            if names[position] in names[:position]:
                self.fail(place, f"`overrides` names {names[position]} twice.", "Keep one.")
        return {name: text for name, text, _ in entries}

    def _split_items(self, name: str, node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
        """Yield each item's text and node. One value counts as a list of one, and a block as a list of its lines."""
        for item in as_list(node):
            for line in self.text(item).splitlines():
                parts = re.split(_SEPARATORS[name], line) if name in _SEPARATORS else [line]
                yield from ((text, item) for text in map(unquoted, parts) if text and not text.startswith("#"))

    def _read_text(self, name: str, text: str, node: yaml.Node) -> str:
        """Check one value, record its location, and return it as `Settings` holds it."""
        self.locations[name, text] = self.place(node)
        if name == "pip":
            return normalized_pip_entry(text, self.place(node))
        if name in _VALUE_TYPES:
            self._check_type(name, text, node)
        if text and name in self._stack_readers:
            self._check_stack_value(name, text, node)
        return text

    def _check_type(self, name: str, text: str, node: yaml.Node) -> None:
        try:
            _type_adapter(name).validate_python(text)
        except ValidationError:
            self.fail(node, f"'{shortened(text)}' is not {_VALUE_TYPES[name][1]}.", "Fix that line.")

    def _check_stack_value(self, name: str, text: str, node: yaml.Node) -> None:
        try:
            self.read_with(self._stack_readers[name], text, node)
        except InputError:
            if not (name == "gpus" and _is_locked_gpu(text, self.path.with_name("gpuenv.lock"))):
                raise


@cache
def _type_adapter(key: str) -> TypeAdapter[object]:
    return TypeAdapter(_VALUE_TYPES[key][0])


def _is_locked_gpu(name: str, lock_path: Path) -> bool:
    """Return whether the lock names this GPU. A lock made with a site's matrices can be built without them."""
    locked = lock.stack.gpus if (lock := lock_if_readable(lock_path)) else ()
    return any(compact_name(gpu.name).endswith(compact_name(name) or name) for gpu in locked)
