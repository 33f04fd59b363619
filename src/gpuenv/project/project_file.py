"""Reading gpuenv.yaml."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_origin

import yaml
from pydantic import ValidationError

from gpuenv.errors import InputError
from gpuenv.lock.lockfile import is_lock_file, read_lock
from gpuenv.matrix.gpu_names import squeezed
from gpuenv.parsing.user_yaml import UserYaml, is_null, unquoted
from gpuenv.project.requirement import MAX_REQUIREMENTS, parse_requirement
from gpuenv.project.settings import FORMAT, Settings
from gpuenv.resolver.setting_readers import STACK_READERS
from gpuenv.text import shortened

_SEPARATORS = {"gpus": ",", "apt": r"[\s,]+"}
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
_EXPECTED = {
    "apt": "a Debian package's name, such as libgl1",
    "env": "a variable's name: letters, digits and _",
    "format": str(FORMAT),
    "devel": "true or false",
    "allow_ptx": "true or false",
}


def read_settings(path: Path) -> Settings:
    return read_with_locations(path)[0]


def read_with_locations(path: Path) -> tuple[Settings, dict[tuple[str, str], str]]:
    """Also the file and line of each value, by its key and itself. For `env`, by its key and the variable's name."""
    reader = _Reader(path)
    return reader.read(), reader.places


def _is_locked_card(name: str, lock_path: Path) -> bool:
    """A card from a site's own matrices needs none to build the lock that names it."""
    locked = read_lock(lock_path).stack.gpus if is_lock_file(lock_path) else ()
    return any(squeezed(gpu.name).endswith(squeezed(name) or name) for gpu in locked)


class _Reader(UserYaml):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._nodes: dict[tuple[object, ...], yaml.Node] = {}
        self.places: dict[tuple[str, str], str] = {}

    def read(self) -> Settings:
        data: dict[str, Any] = {}
        for name, key, value in self.top_level(FORMAT, "Remove it; `gpuenv init` writes a new one."):
            self.require_known(name, key, Settings.model_fields, _SYNONYMS)
            self._nodes[name,] = value
            if not is_null(value):
                data[name] = self._value(name, value)
                self._check_stack_key(name, data[name])
        if data.get("format") == str(FORMAT):
            del data["format"]
        try:
            return Settings.model_validate(data)
        except ValidationError as error:
            problem = error.errors()[0]
            expected = _EXPECTED[str(problem["loc"][0])]
            wrong = shortened(str(problem["input"]))
            self.fail(self._nodes[problem["loc"][:2]], f"'{wrong}' is not {expected}.", "Mend that line.")

    def _value(self, name: str, node: yaml.Node) -> object:
        kind = get_origin(Settings.model_fields[name].annotation)
        if kind is dict:
            pairs = list(self.pairs(node, fold_case=False))
            self._nodes |= {(name, variable): key for variable, key, _ in pairs}
            self.places |= {(name, variable): self.place(key) for variable, key, _ in pairs}
            return {variable: self.text(value) for variable, _, value in pairs}
        if kind is not tuple:
            value = unquoted(self.text(node))
            self.places[name, value] = self.place(node)
            return value
        items = list(self._items(name, node))
        if len(items) > MAX_REQUIREMENTS:
            self.fail(node, f"`{name}` lists more than {MAX_REQUIREMENTS:,} things.", "Check that list.")
        self._nodes |= {(name, position): item for position, (_, item) in enumerate(items)}
        self.places |= {(name, text.lower() if name == "apt" else text): self.place(item) for text, item in items}
        if name == "pip":
            return [str(parse_requirement(text, self.place(item))) for text, item in items]
        return [text.lower() if name == "apt" else text for text, _ in items]

    def _check_stack_key(self, name: str, value: str | list[str]) -> None:
        if reader := STACK_READERS.get(name):
            for position, text in enumerate(value if isinstance(value, list) else filter(None, [value])):
                try:
                    self.read_with(reader, name, text, self._nodes.get((name, position), self._nodes[name,]))
                except InputError:
                    if not (name == "gpus" and _is_locked_card(text, self.path.with_name("gpuenv.lock"))):
                        raise

    def _items(self, name: str, node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
        """One value stands for a list of one, and a block of lines for a list of those."""
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            for line in self.text(item).splitlines():
                parts = re.split(_SEPARATORS[name], line) if name in _SEPARATORS else [line]
                yield from ((text, item) for text in map(unquoted, parts) if text and not text.startswith("#"))
