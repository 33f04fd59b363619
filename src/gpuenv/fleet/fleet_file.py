"""The reader of fleet files. Each name and version is checked here, where its line is known."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import yaml

from gpuenv.errors import InputError
from gpuenv.fleet.model import FORMAT, Exclusion, Fleet, FleetFramework, FleetGpu
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import Model
from gpuenv.parsing.user_yaml import UserYaml, as_list, is_null, unquoted, without_odd_spaces
from gpuenv.resolver.auto_gpu import has_auto
from gpuenv.resolver.request import read_framework
from gpuenv.resolver.setting_readers import stack_readers

MAX_PAIRS = 20_000

_Item = TypeVar("_Item", bound=Model)
_Readers = dict[str, Callable[[str], object]]
_EXAMPLE = "Write `frameworks: [pytorch, jax]` and `gpus: [t4, a100]`."
_SYNONYMS = {
    "cards": "gpus",
    "exclusions": "exclude",
    "skip": "exclude",
    "packages": "pip",
    "card": "gpu",
    "runs_on": "runner",
    "labels": "runner",
    "tags": "runner",
}
_NAMING_KEYS = ("framework", "gpu")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_fleet(path: Path, *, matrix: Matrix | None = None) -> Fleet:
    """Read a fleet file. Raise InputError, with the line, for a mistake in it."""
    file = UserYaml(path)
    entries = file.top_level(FORMAT, _EXAMPLE)
    sections = file.read_fields(entries, Fleet, lambda _, node: _non_null_items(node), _SYNONYMS, not_null=["format"])
    for name in ("frameworks", "gpus"):
        if not sections.get(name):
            raise InputError(f"{path} lists no {name}.", _EXAMPLE)
    if (pairs := len(sections["frameworks"]) * len(sections["gpus"])) > MAX_PAIRS:
        raise InputError(f"{path} has {pairs:,} pairs, and the limit is {MAX_PAIRS:,}.", "Split it into several files.")
    return Fleet(
        frameworks=_read_items(file, matrix, sections["frameworks"], FleetFramework, "framework"),
        gpus=_read_items(file, matrix, sections["gpus"], FleetGpu, "gpu"),
        exclude=_read_items(file, matrix, sections.get("exclude", []), Exclusion),
    )


def _non_null_items(node: yaml.Node) -> list[yaml.Node]:
    return [item for item in as_list(node) if not is_null(item)]


def _read_items(
    file: UserYaml, matrix: Matrix | None, nodes: list[yaml.Node], model: type[_Item], main_key: str | None = None
) -> tuple[_Item, ...]:
    """Read one section, without its duplicates. An item must have `main_key`, and a bare name is that key's value."""
    synonyms = _SYNONYMS | ({"name": main_key} if main_key else {})
    required = [main_key] if main_key else _NAMING_KEYS
    items, read_value = [], partial(_read_value, file, _readers(matrix or builtin()))
    for node in nodes:
        entries = [(main_key, node, node)] if main_key and isinstance(node, yaml.ScalarNode) else file.entries(node)
        fields = file.read_fields(entries, model, read_value, synonyms, not_null=_NAMING_KEYS)
        if fields.keys().isdisjoint(required):
            keys = " or ".join(f"`{key}`" for key in required)
            file.fail(node, f"this item has no {keys}.", "Add that key, or check the dashes and the indentation.")
        items.append(model.model_validate(fields, context=matrix))
    return tuple(dict.fromkeys(items))


def _read_value(file: UserYaml, readers: _Readers, name: str, node: yaml.Node) -> object:
    if name == "runner":
        return _read_labels(file, node)
    if name == "pip":
        items = _non_null_items(node)
        return tuple(sorted({file.read_with(_read_requirement, unquoted(file.text(item)), item) for item in items}))
    if isinstance(node, yaml.SequenceNode):
        file.fail(node, f"`{name}` takes one value, not a list.", f"Repeat the whole item for each {name}.")
    return file.read_with(readers[name], unquoted(without_odd_spaces(file.text(node))), node)


def _read_labels(file: UserYaml, node: yaml.Node) -> tuple[str, ...]:
    """Read a runner's labels. A label cannot contain a comma, so a comma separates two."""
    parts = (part for item in _non_null_items(node) for part in file.text(item).split(","))
    return tuple(filter(None, (unquoted(without_odd_spaces(part)) for part in parts)))


def _read_framework(matrix: Matrix, text: str) -> str:
    spec = read_framework(text, matrix)
    if spec.cpu_only:
        raise InputError(f"'{text}' is a build without CUDA.", f"Write {spec.framework.name}.")
    return text


def _read_gpu(matrix: Matrix, text: str) -> str:
    if has_auto([text]):
        raise InputError("A fleet's GPUs are not this host's, so none is `auto`.", "Name the GPU, such as rtx2080ti.")
    if len(matrix.gpus.read(text)) > 1:
        raise InputError(f"'{text}' names several GPUs.", "Give each an item of its own, as in [t4, a100].")
    matrix.gpus.find(text)
    return text


def _read_requirement(text: str) -> str:
    from gpuenv.lock.python.requirement import parse_requirement, split_editable

    if split_editable(text)[0]:
        raise InputError("A fleet's images have no editable packages.", "Leave out -e, or make it a project.")
    return str(parse_requirement(text, "`pip`"))


def _read_bool(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise InputError(f"'{text[:60]}' is not true or false.", "Fix that line.")
    return _BOOLEANS[text.lower()]


def _read_image(text: str) -> str:
    from gpuenv.oci import parse_reference

    parse_reference(text)
    return text


def _readers(matrix: Matrix) -> _Readers:
    """Return the function that checks each key's value."""
    return {
        **stack_readers(matrix),
        "framework": partial(_read_framework, matrix),
        "allow_ptx": _read_bool,
        "base_image": _read_image,
        "gpu": partial(_read_gpu, matrix),
        "driver": lambda text: matrix.platform.parse_driver(text).version,
        "reason": str,
    }
