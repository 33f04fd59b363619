"""YAML as people write it. Every value is text, so 3.10 stays 3.10, and every error has its line."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn, TypeVar

import yaml

from gpuenv.errors import InputError
from gpuenv.model import Model
from gpuenv.parsing.documents import HANDWRITTEN, compose_yaml, is_newer
from gpuenv.system.files import read_text
from gpuenv.text import shortened

_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")
_NULL_SPELLINGS = ("", "~", "null", "Null", "NULL")
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": None, "\ufeff": None})

_Value = TypeVar("_Value")
YamlEntry = tuple[str, yaml.Node, yaml.Node]
"""A key's name, its node, and its value's."""


def without_odd_spaces(text: str) -> str:
    """Replace or remove the unusual spaces that come with text pasted from a web page."""
    return text.translate(_INVISIBLE)


def unquoted(text: str) -> str:
    """Strip spaces and curly quotes. Word processors curl quotes, which YAML then takes for part of the value."""
    return text.strip().strip("\u201c\u201d\u2018\u2019")


def is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULL_SPELLINGS


def as_list(node: yaml.Node) -> list[yaml.Node]:
    """Return the items of a list. Any other node counts as a list of one."""
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


class UserYaml:
    """A handwritten YAML file, read node by node. Its methods raise InputError with the file and line."""

    _max_characters = 200_000
    _kind = HANDWRITTEN

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: list[str] = []

    def top_level(self, newest_format: int, if_empty: str) -> list[YamlEntry]:
        """Return the top-level entries. A newer format is refused first, since its keys may be unknown here."""
        entries = self.entries(self.root(if_empty))
        for name, _, value in entries:
            if name == "format" and isinstance(value, yaml.ScalarNode) and is_newer(value.value, newest_format):
                self.fail(value, f"format {shortened(value.value)} is newer than this gpuenv reads.", "Upgrade gpuenv.")
        return entries

    def root(self, if_empty: str) -> yaml.Node:
        """Return the file's one document. `if_empty` is the hint for a file that has none."""
        text = read_text(self.path)
        if len(text) > self._max_characters:
            too_long = f"{self.path} is too long: it has over {self._max_characters:,} characters."
            raise InputError(too_long, "Check that this is the right file.")
        # Pasted from a web page, indentation can be of spaces that YAML does not take for such.
        text = re.sub(r"(?m)^[\s\u200b]*(?:-\s)?(?:[\w-]+:\s)?", lambda indent: without_odd_spaces(indent[0]), text)
        self._lines = text.split("\n")
        nodes = compose_yaml(text, str(self.path), "Check the file.", self._kind)
        documents = [document for document in nodes if document.value]
        if not documents:
            raise InputError(f"{self.path} is empty.", if_empty)
        if documents[1:]:
            self.fail(documents[1], "a second YAML document begins here.", "Remove the --- above it.")
        return documents[0]

    def entries(self, node: yaml.Node) -> list[YamlEntry]:
        """Return a map of gpuenv's own keys, with their names normalised: Base-Image means base_image."""
        return [(_folded(name), key, value) for name, key, value in self.pairs(node)]

    def pairs(self, node: yaml.Node, fold_case: bool = True) -> Iterator[YamlEntry]:
        """Yield a map's entries, with their names as written. A repeated key is an error."""
        if not isinstance(node, yaml.MappingNode):
            self.fail(node, "`NAME: value` is expected here.", "Write one a line, with a space after the colon.")
        seen: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = self.text(key).strip()
            first = seen.setdefault(_folded(name) if fold_case else name, key)
            if first is not key:
                self.fail(
                    key, f"`{shortened(name)}` is already on line {first.start_mark.line + 1}.", "Keep one of the two."
                )
            yield name, key, value

    def read_fields(
        self,
        entries: Iterable[YamlEntry],
        model: type[Model],
        read_value: Callable[[str, yaml.Node], _Value],
        synonyms: Mapping[str, str],
        not_null: Collection[str] = (),
    ) -> dict[str, _Value]:
        """Read a map whose keys are the fields of `model`, calling `read_value` with each key and its node.

        A key with no value is skipped, unless it is in `not_null`. `format` is only checked against the model's.
        """
        fields = {}
        for name, key, value in entries:
            self.require_known(name, key, model.model_fields, synonyms)
            if is_null(value):
                if name in not_null:
                    self.fail(key, f"`{name}` has no value.", "Give it one, or remove the key.")
            elif name != "format":
                fields[name] = read_value(name, value)
            elif unquoted(self.text(value)) != (expected := str(model.model_fields[name].default)):
                self.fail(value, f"'{value.value[:60]}' is not a format.", f"Write `format: {expected}`.")
        return fields

    def require_known(self, name: str, key: yaml.Node, keys: Collection[str], synonyms: Mapping[str, str]) -> None:
        """Refuse a key that is not in `keys`, and suggest the nearest.

        `synonyms` has what other tools call a key, where the spelling alone would not lead to ours.
        """
        if name not in keys:
            spellings = [*keys, *(synonym for synonym, meant in synonyms.items() if meant in keys)]
            nearest = [
                match if match in keys else synonyms[match] for match in get_close_matches(name[:40], spellings, 1)
            ]
            guess = f"The nearest is `{nearest[0]}`. " if nearest else ""
            self.fail(key, f"there is no key `{key.value[:60]}`.", f"{guess}The keys are {', '.join(keys)}.")

    def text(self, node: yaml.Node) -> str:
        """Return the text of a node that must be one plain value."""
        if not isinstance(node, yaml.ScalarNode):
            self.fail(node, "one plain value is expected here.", "Check the indentation, or put the value in quotes.")
        if _NOT_TEXT.search(node.value):
            self.fail(node, "a backslash here makes something that is not text.", "Put the value in 'single quotes'.")
        if not node.style:
            self._refuse_over_indented_items(node)
        return str(node.value)

    def _refuse_over_indented_items(self, node: yaml.Node) -> None:
        """Refuse a list item that is indented too far, which YAML would join to the value above it."""
        first = node.start_mark.line + 1
        for number, line in enumerate(self._lines[first : node.end_mark.line + 1], first + 1):
            if line.lstrip().startswith("- "):
                raise InputError(
                    f"{self.path}, line {number}: this item is indented too far, and so continues line {first}.",
                    "Put the dashes of one list under each other.",
                )

    def read_with(self, reader: Callable[[str], _Value], text: str, node: yaml.Node) -> _Value:
        """Read a value with `reader`. An error gains the line and loses its `settings`: no option fixes a file."""
        try:
            return reader(text)
        except InputError as error:
            self.fail(node, error.message, error.hint)

    def place(self, node: yaml.Node) -> str:
        """Return a node's file and line, for a message."""
        return f"{self.path}, line {node.start_mark.line + 1}"

    def fail(self, node: yaml.Node, message: str, hint: str) -> NoReturn:
        """Raise InputError with a node's file and line."""
        raise InputError(f"{self.place(node)}: {shortened(message, 600)}", hint)


def _folded(name: str) -> str:
    return name.lower().replace("-", "_")
