"""The reader of matrix files that are not packaged. No key is lost, and each value keeps its line after merging."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from gpuenv.parsing.documents import HANDWRITTEN
from gpuenv.parsing.user_yaml import UserYaml
from gpuenv.system.files import MAX_TEXT_BYTES


class _LocatedText(str):
    """A key or a value that knows its file and line."""

    place: str


class _SiteFile(UserYaml):
    _max_characters = MAX_TEXT_BYTES
    _kind = HANDWRITTEN._replace(max_characters=MAX_TEXT_BYTES)


def read_site_file(path: Path) -> Any:
    """Read a file as plain data whose strings know their file and line, for `place_of`."""
    file = _SiteFile(path)

    def content(node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return {content(key): content(value) for _, key, value in file.pairs(node, fold_case=False)}
        if isinstance(node, yaml.SequenceNode):
            return [content(item) for item in node.value]
        text = _LocatedText(file.text(node))
        text.place = file.place(node)
        return text

    return content(file.root("Begin it with `format: 1`."))


def place_of(document: object, location: Sequence[str | int] = ()) -> str | None:
    """Return the file and line of the deepest value along `location` that `read_site_file` read."""
    if location and isinstance(document, dict):
        key = next((key for key in document if key == location[0]), None)
        if key is not None:
            return place_of(document[key], location[1:]) or place_of(key)
    if location and isinstance(document, list) and isinstance(location[0], int):
        return place_of(document[location[0]], location[1:])
    return next((text.place for text in _located_texts([document])), None)


def _located_texts(parts: Iterable[object]) -> Iterator[_LocatedText]:
    for part in parts:
        if isinstance(part, _LocatedText):
            yield part
        elif isinstance(part, dict):
            yield from _located_texts(item for pair in part.items() for item in pair)
        elif isinstance(part, list):
            yield from _located_texts(part)
