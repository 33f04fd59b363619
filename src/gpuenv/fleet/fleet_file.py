"""Reading a fleet file. Each name and version is checked here, where its line is known."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import yaml

from gpuenv.errors import InputError
from gpuenv.fleet.model import FORMAT, Exclusion, Fleet, FleetFramework, FleetGpu
from gpuenv.matrix import builtin, find_gpu, parse_driver
from gpuenv.matrix.gpus import AUTO
from gpuenv.model import Model
from gpuenv.parsing.user_yaml import UserYaml, is_null, unquoted, without_odd_spaces
from gpuenv.resolver.request import read_framework
from gpuenv.resolver.setting_readers import STACK_READERS

MAX_PAIRS = 20_000

_Item = TypeVar("_Item", bound=Model)
_EXAMPLE = "Write `frameworks: [pytorch, jax]` and `gpus: [t4, a100]`."
_SYNONYMS = {
    "cards": "gpus",
    "exclusions": "exclude",
    "skip": "exclude",
    "card": "gpu",
    "runs_on": "runner",
    "labels": "runner",
    "tags": "runner",
}
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_fleet(path: Path) -> Fleet:
    file, sections = UserYaml(path), {}
    for name, key, value in file.top_level(FORMAT, _EXAMPLE):
        file.require_known(name, key, Fleet.model_fields, _SYNONYMS)
        if name == "format" and file.text(value) != str(FORMAT):
            file.fail(value, f"'{value.value[:60]}' is not a format.", f"Write `format: {FORMAT}`.")
        sections[name] = _listed(value)
    for name in ("frameworks", "gpus"):
        if not sections.get(name):
            raise InputError(f"{path} lists no {name}.", _EXAMPLE)
    if (pairs := len(sections["frameworks"]) * len(sections["gpus"])) > MAX_PAIRS:
        raise InputError(f"{path} has {pairs:,} pairs, and the limit is {MAX_PAIRS:,}.", "Split it into several files.")
    return Fleet(
        frameworks=_items(file, sections["frameworks"], FleetFramework, "framework"),
        gpus=_items(file, sections["gpus"], FleetGpu, "gpu"),
        exclude=_items(file, sections.get("exclude", []), Exclusion),
    )


def _listed(node: yaml.Node) -> list[yaml.Node]:
    """One value stands for a list of one."""
    return [item for item in (node.value if isinstance(node, yaml.SequenceNode) else [node]) if not is_null(item)]


def _items(file: UserYaml, nodes: list[yaml.Node], kind: type[_Item], main: str | None = None) -> tuple[_Item, ...]:
    """`main` is the key that an item must have, and that a bare name stands for."""
    items = []
    for node in nodes:
        entries = [(main, node, node)] if main and isinstance(node, yaml.ScalarNode) else file.entries(node)
        fields = {}
        for name, key, value in entries:
            file.require_known(name, key, kind.model_fields, _SYNONYMS | ({"name": main} if main else {}))
            if is_null(value) and name in ("framework", "gpu"):
                file.fail(key, f"`{name}` has no value.", "Name one, or remove the key.")
            if not is_null(value):
                fields[name] = _labels(file, value) if name == "runner" else _value(file, name, value)
        if not (needed := {main} if main else {"framework", "gpu"}) & fields.keys():
            keys = " or ".join(f"`{needed_key}`" for needed_key in sorted(needed))
            file.fail(node, f"this item has no {keys}.", "Add that key, or check the dashes and the indentation.")
        items.append(kind.model_validate(fields))
    return tuple(dict.fromkeys(items))


def _labels(file: UserYaml, node: yaml.Node) -> tuple[str, ...]:
    """A label has no comma, so one between two is a separator."""
    labels = (unquoted(without_odd_spaces(part)) for item in _listed(node) for part in file.text(item).split(","))
    return tuple(filter(None, labels))


def _value(file: UserYaml, name: str, node: yaml.Node) -> object:
    if isinstance(node, yaml.SequenceNode):
        file.fail(node, f"`{name}` takes one value, not a list.", f"Repeat the whole item for each {name}.")
    return file.read_with(_READERS[name], name, unquoted(without_odd_spaces(file.text(node))), node)


def _framework(text: str) -> str:
    wanted = read_framework(text, builtin())
    if wanted.cpu_only:
        raise InputError(f"'{text}' is a build without CUDA.", f"Write {wanted.framework.name}.")
    return text


def _gpu(text: str) -> str:
    if text.lower() == AUTO:
        raise InputError("A fleet's GPUs are not this host's, so none is `auto`.", "Name the card, as in rtx2080ti.")
    if len(builtin().gpus.read(text)) > 1:
        raise InputError(f"'{text}' names several GPUs.", "Give each an item of its own, as in [t4, a100].")
    find_gpu(text)
    return text


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise InputError(f"'{text[:60]}' is not true or false.", "Mend that line.")
    return _TRUTHS[text.lower()]


def _image(text: str) -> str:
    from gpuenv.oci import parse_reference

    parse_reference(text)
    return text


_READERS: dict[str, Callable[[str], object]] = {
    **STACK_READERS,
    "framework": _framework,
    "allow_ptx": _truth,
    "base_image": _image,
    "gpu": _gpu,
    "driver": lambda text: parse_driver(text).version,
    "reason": str,
}
