"""Results go to stdout and everything else to stderr. Text from outside is never read as markup."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gpuenv.errors import GpuenvError

if TYPE_CHECKING:
    from gpuenv.model import Model

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# GitHub's runner obeys a line that begins with two colons, or that has ##[ anywhere.
_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|#(?=#\[)", re.MULTILINE)


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def printable(text: str) -> str:
    """Labels and logs must not be able to move the cursor, recolour the terminal or command a CI runner."""
    text = _CONTROL.sub("", text)
    return _RUNNER_COMMAND.sub(r"\g<0> ", text) if on_github() else text


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(result: "Model | Mapping[str, Any]") -> None:
    # The escape is the same text to a parser, and no command to GitHub's runner.
    print(json.dumps(result, indent=2, default=_as_json, allow_nan=False).replace("##[", "#\\u0023["), flush=True)


def _as_json(value: object) -> object:
    from gpuenv.model import Model

    return value.model_dump(mode="json") if isinstance(value, Model) else str(value)


def table(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Left-aligned columns. Lines are never wrapped, so that a command in one can be copied."""
    cells = list(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def hint_with_options(error: GpuenvError) -> str:
    """Return an error's hint, followed by the options that change the settings it speaks of."""
    options = [f"--{setting.replace('_', '-')}" for setting in error.settings]
    if not options:
        return error.hint
    return f"{error.hint} {'The option is' if len(options) == 1 else 'The options are'} {' and '.join(options)}."
