"""Loading YAML, JSON and TOML within size limits, and validating the documents that gpuenv stores."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError

from gpuenv.errors import InputError
from gpuenv.model import Model, describe_problems
from gpuenv.system.files import MAX_TEXT_BYTES
from gpuenv.text import shortened

M = TypeVar("M", bound=Model)

MAX_NESTING = 20
MAX_VALUES = 100_000
"""Keys, texts, numbers, lists and tables together. A lock has about 15 for each package."""

_MAX_DIGITS = 100
_TOO_DEEP = f"is nested more than {MAX_NESTING} deep"
_TOO_MANY = f"holds more than {MAX_VALUES:,} values"
_WRONG_TYPE = "a value does not suit its type"
_TOML_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""

_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _TypedLoader(_SafeLoader):  # type: ignore[misc]
    def construct_number(self, node: yaml.ScalarNode) -> object:
        # YAML reads 1:2:3 in base 60, which takes minutes for a long one.
        if len(node.value) > _MAX_DIGITS:
            raise ValueError(f"a number has more than {_MAX_DIGITS} digits")
        return self.construct_yaml_int(node)


_TypedLoader.add_constructor("tag:yaml.org,2002:int", _TypedLoader.construct_number)


class YamlKind(NamedTuple):
    """How to load one kind of YAML file. With a base loader every scalar is text, so 3.10 does not become 3.1."""

    loader: Any
    aliases: bool = True
    max_characters: int | None = MAX_TEXT_BYTES
    """With its aliases expanded. None turns off every limit, which saves a pass over the text."""
    handwritten: bool = False
    """Whether a syntax error gets advice on writing YAML, in place of the caller's remedy."""


GENERATED = YamlKind(_TypedLoader, aliases=False)
"""A file that gpuenv wrote, such as a lock."""
OTHER_TOOL = YamlKind(_TypedLoader, handwritten=True)
"""Another tool's settings, with the types that the tool sees."""
HANDWRITTEN = YamlKind(yaml.BaseLoader, max_characters=1_000_000, handwritten=True)
"""A project or fleet file. The Python loader is slower than the C one, but its errors say more."""
MATRIX = YamlKind(getattr(yaml, "CBaseLoader", yaml.BaseLoader), handwritten=True)
"""A file of the matrices."""
PACKAGED_MATRIX = MATRIX._replace(max_characters=None)
"""A file of the matrices that come with gpuenv, which every command reads."""


def check_yaml(
    text: str,
    source: str,
    remedy: str,
    *,
    aliases: bool = True,
    longest: int = MAX_TEXT_BYTES,
    loader: Any = _TypedLoader,
) -> None:
    """Check a YAML text against the limits before anything is built from it.

    An alias counts as all that it stands for: a few lines of them can expand to gigabytes. Invalid YAML raises
    YAMLError, as loading it would.
    """
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []
    sizes: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.ScalarEvent):
            values, characters, sizes[event.anchor] = values + 1, characters + len(event.value), (1, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            # Until its end, an alias of it stands inside it, and so is endless.
            values, sizes[event.anchor] = values + 1, (MAX_VALUES, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = values - values_before, characters - characters_before
        elif isinstance(event, yaml.AliasEvent):
            if not aliases:
                name = shortened(str(event.anchor))
                raise InputError(f"{source} uses a YAML alias (*{name}), which gpuenv never writes.", remedy)
            more_values, more_characters = sizes.get(event.anchor, (0, 0))
            values, characters = values + more_values, characters + more_characters
        if len(opened) > MAX_NESTING:
            raise InputError(f"{source} {_TOO_DEEP}.", remedy)
        if values > MAX_VALUES or characters > longest:
            excess = _TOO_MANY if values > MAX_VALUES else f"holds more than {longest:,} characters"
            expanded = ", with its aliases written out" if isinstance(event, yaml.AliasEvent) else ""
            raise InputError(f"{source} {excess}{expanded}.", remedy)


def parse_yaml(text: str, source: str, remedy: str, kind: YamlKind = GENERATED) -> object:
    """Load one YAML document as plain data. An InputError names `source`, and gives `remedy` as the next step."""
    with _checked_yaml(text, source, remedy, kind):
        return yaml.load(text, kind.loader)


def compose_yaml(text: str, source: str, remedy: str, kind: YamlKind) -> list[yaml.Node]:
    """Load each YAML document as nodes, which keep their positions. The errors are those of `parse_yaml`."""
    with _checked_yaml(text, source, remedy, kind):
        return list(yaml.compose_all(text, kind.loader))


@contextmanager
def _checked_yaml(text: str, source: str, remedy: str, kind: YamlKind) -> Iterator[None]:
    """Check the limits, then turn whatever loading raises into an InputError.

    PyYAML's errors are not chained, since they quote a piece of the line, which may be a piece of a password.
    """
    try:
        if kind.max_characters:
            check_yaml(text, source, remedy, aliases=kind.aliases, longest=kind.max_characters, loader=kind.loader)
        yield
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        # A password that begins with ! is read as a tag, which this error would repeat.
        problem = _WRONG_TYPE if isinstance(error, yaml.constructor.ConstructorError) else shortened(str(error.problem))
        hint = _syntax_hint(text, line) if kind.handwritten else remedy
        raise InputError(f"{source}, line {line + 1}: not valid YAML: {problem}.", hint) from None
    except (yaml.YAMLError, ValueError) as error:
        problem = shortened(str(error).partition("\n")[0])
        raise InputError(f"{source} is not valid YAML: {problem}.", remedy) from None
    # PyYAML lets Python's own errors through for a value such as `!!bool x` or "\UFFFFFFFF".
    except (LookupError, AttributeError, OverflowError, TypeError):
        raise InputError(f"{source} is not valid YAML: {_WRONG_TYPE}.", remedy) from None


def _syntax_hint(text: str, line_index: int) -> str:
    lines = text.split("\n")
    line = lines[min(line_index, len(lines) - 1)]
    if "```" in line:
        return "Remove the ``` lines, which are Markdown."
    return "Use spaces, not tabs." if "\t" in line else "Check the indentation, and quote a value with : or # in it."


def parse_toml(text: str) -> dict[str, Any]:
    """Load a TOML text. Raise ValueError, with a reason that is fit to show."""
    import tomllib

    # tomllib's time and memory grow with the square of the parts in a key such as a.b.c.
    if re.search(f"(?:{_TOML_KEY_PART}){{{MAX_NESTING}}}", text):
        raise ValueError(f"a key {_TOO_DEEP}")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise ValueError("it is nested too deep") from error
    except ValueError as error:
        raise ValueError(shortened(str(error))) from error


def parse_json(text: str | bytes, source: str, remedy: str) -> object:
    """Load a JSON text. An InputError names `source`, and gives `remedy` as the next step."""
    try:
        return json.loads(text)
    except RecursionError as error:
        raise InputError(f"{source} {_TOO_DEEP}.", remedy) from error
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON: {shortened(str(error))}.", remedy) from error


def validate_stored(kind: type[M], data: object, *, newest_format: int, source: str, remedy: str) -> M:
    """Return stored data as a model, after checking its format version and its size."""
    noun = kind.__name__.lower()
    with_article = f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
    version = data.get("format") if isinstance(data, dict) else None
    if version is None:
        raise InputError(f"{source} is not a gpuenv {noun}: it has no `format` key.", remedy)
    if isinstance(version, str | int | float) and is_newer(str(version), newest_format):
        newer = f"{source} is {with_article} of format {shortened(str(version))}"
        raise InputError(f"{newer}, and this gpuenv reads up to format {newest_format}.", "Upgrade gpuenv.")
    _check_size(data, source, remedy)
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{source} is not a valid {noun}: {describe_problems(error)}.", remedy) from error


def is_newer(version: str, newest_format: int) -> bool:
    """Return whether a format version is later than this gpuenv reads. It may have a minor part, as in 2.1."""
    return bool(re.fullmatch(r"[0-9]+(\.[0-9]+)?", version)) and float(version) > newest_format


def _check_size(data: object, source: str, remedy: str) -> None:
    """Refuse data that is too large to validate. Each fault gets a record, so megabytes of faults take gigabytes."""
    level, values = [data], 1
    for _ in range(MAX_NESTING + 1):
        collections = [value for value in level if isinstance(value, dict | list)]
        values += sum(len(collection) * (2 if isinstance(collection, dict) else 1) for collection in collections)
        if values > MAX_VALUES:
            raise InputError(f"{source} {_TOO_MANY}.", remedy)
        if not collections:
            return
        level = [
            inner
            for collection in collections
            for inner in (collection.values() if isinstance(collection, dict) else collection)
        ]
    raise InputError(f"{source} {_TOO_DEEP}.", remedy)
