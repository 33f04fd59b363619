"""Reading the `overrides` of gpuenv.yaml."""

import re
from collections.abc import Mapping

from packaging.utils import InvalidName, canonicalize_name

from gpuenv.errors import InputError
from gpuenv.lock.model import DROP
from gpuenv.lock.python.overrides import PYTHON
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.matrix.versions import minor_of
from gpuenv.resolver.request import read_version
from gpuenv.text import shortened

ANY = "any"
_FORMS = 'Give a version (1.26.4), bounds in quotes ("<2"), `any`, `drop`, or the package that takes its place.'


def read_overrides(overrides: Mapping[str, str]) -> dict[str, str]:
    """Return the overrides as `Additions.overrides` holds them."""
    return dict(sorted(read_override(name, value) for name, value in overrides.items()))


def read_override(name: str, value: str) -> tuple[str, str]:
    """Return a package's normalised name, with `drop` or the whole requirement that replaces those on it."""
    try:
        name, value = canonicalize_name(name.strip(), validate=True), value.strip()
    except InvalidName:
        message = f"`overrides` names '{shortened(name)}', which is not a package."
        raise InputError(message, 'Write the name alone before the colon, as in numpy: "<2".') from None
    if name == PYTHON:
        if "." not in (version := read_version(PYTHON, value) or ""):
            raise InputError(f"`overrides` gives Python {version}.", "Give a minor version, such as 3.10.")
        return name, minor_of(version)
    if value.lower() == DROP:
        return name, DROP
    if value.lower() in ("", "none", "null", "~", "false", "no", "true", "yes", "remove", "skip", "latest"):
        raise InputError(f"`overrides` gives {name} {f'the value {value}' if value else 'no value'}.", _FORMS)
    text: str
    if value.lower() in (ANY, "*"):
        text = name
    elif re.fullmatch(r"v?\d+(\.[\w*+!]+)*", value):
        text = f"{name}=={value}"
    elif re.match(r"[a-z+]+://", value) and "#egg=" not in value:
        text = f"{name} @ {value}"
    else:
        text = name + value if value[0] in "<>=!~[@" else value
    try:
        return name, str(parse_requirement(text, f"The override of {name}"))
    except InputError as error:
        raise InputError(error.message, error.hint if "://" in value else _FORMS) from None
