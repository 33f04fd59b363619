"""Printing: results go to stdout and everything else to stderr. Text from outside is never read as markup."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from gpuenv._compat import keep_released_names
from gpuenv.errors import GpuenvError

if TYPE_CHECKING:
    from gpuenv.fleet.jobs import ImageFailure
    from gpuenv.model import Model

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# GitHub's runner treats as a command any line that begins with two colons, or that has ##[ anywhere.
_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|#(?=#\[)", re.MULTILINE)
# The settings whose parameter in the commands has another name.
_PARAMETER_NAMES = {"check": "no_check"}

running_options: ContextVar[Mapping[str, str]] = ContextVar("running_options")
"""The flag of each option of the command that is running, by its parameter's name."""


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def printable(text: str) -> str:
    """Remove what would let a label or a log move the cursor, recolour the terminal or command a CI runner."""
    text = _CONTROL.sub("", text)
    return _RUNNER_COMMAND.sub(r"\g<0> ", text) if on_github() else text


def print_result(text: str = "") -> None:
    """Print a command's result to stdout."""
    print(printable(text), flush=True)


def print_message(text: str) -> None:
    """Print progress or an error to stderr."""
    print(printable(text), file=sys.stderr)


def print_json(result: "Model | Mapping[str, Any]") -> None:
    # A JSON parser reads the escape as the same text, and GitHub's runner sees no command in it.
    print(json.dumps(result, indent=2, default=_as_json, allow_nan=False).replace("##[", "#\\u0023["), flush=True)


def _as_json(value: object) -> object:
    from gpuenv.model import Model

    return value.model_dump(mode="json") if isinstance(value, Model) else str(value)


def table(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Format rows as left-aligned columns. Lines are never wrapped, so that a command in one can be copied."""
    cells = list(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def hint_with_options(error: "GpuenvError | ImageFailure") -> str:
    """Return an error's hint, followed by the running command's options for the settings that it speaks of."""
    available = running_options.get({})
    names = dict.fromkeys(_PARAMETER_NAMES.get(setting, setting) for setting in error.settings)
    if not (flags := [available[name] for name in names if name in available]):
        return error.hint
    *others, last = flags
    sentence = f"The options are {', '.join(others)} and {last}." if others else f"The option is {last}."
    # A hint of several lines may end in a command to copy.
    return error.hint + ("\n" if "\n" in error.hint else " ") + sentence


def error_json(error: GpuenvError) -> dict[str, Any]:
    return {"error": {"message": error.message, "hint": hint_with_options(error)}}


keep_released_names(__name__)
