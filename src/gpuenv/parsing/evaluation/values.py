"""The values of an evaluation, and the limits on its work."""

import ast
import re
from collections import ChainMap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

MAX_STEPS = 400_000
CHARACTERS_PER_STEP = 100
HOLE = "\ue000"
"""Stands in a text for an unknown part, so that a generated version file can still be read."""

_REGEX_STEPS_PER_STEP = 2000
_REGEX_PART = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\(\?|.)([*+?]|\{[\d,]+\}|)", re.DOTALL)

Scope = ChainMap[str, Any]


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that only running the code would tell. An imported one has its dotted name."""

    name: str = ""


UNKNOWN = Unknown()


@dataclass(frozen=True, eq=False)
class Closure:
    """A function that the evaluated code defines."""

    arguments: ast.arguments
    body: list[ast.stmt]
    scope: Scope

    @cached_property
    def is_generator(self) -> bool:
        nodes: list[ast.AST] = list(self.body)
        for node in nodes:
            nodes += [] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
        return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)


class TooMuchWorkError(BaseException):
    """The evaluation is past its limit. This is no `Exception`, since those only make one value unknown."""


class Budget:
    """The work that is left. A step is a node of the tree, an item of a list, or some characters."""

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int = 1) -> None:
        self._left -= max(steps, 0)
        if self._left < 0:
            raise TooMuchWorkError

    def size(self, value: Any) -> int:
        """Return about how long a value is when written out, and pay for that. Raise ValueError for an unknown one."""
        if isinstance(value, Unknown | Closure) or (isinstance(value, str) and HOLE in value):
            raise ValueError("unknown")
        if isinstance(value, list | tuple | set | dict):
            self.spend()
            return 1 + sum(map(self.size, value.items() if isinstance(value, dict) else value))
        length = value.bit_length() if isinstance(value, int) else len(str(value))
        self.spend(1 + length // CHARACTERS_PER_STEP)
        return 1 + length

    def spend_on_regex(self, pattern: str, text: str) -> None:
        """Pay for the worst backtracking of a match. Raise ValueError where that has no useful bound."""
        parts = _REGEX_PART.findall(pattern) if len(pattern) < 300 else [(")", "*")]
        # A match can only start where the pattern's first plain word stands.
        word = re.match(r"\^?(\w*)\w(?![*?{])", pattern)
        steps = 1 + (text.lower().count(word[1].lower()[:1]) if word and "|" not in pattern else len(text))
        for atom, repeat in parts:
            if repeat in ("", "?"):
                steps *= 2 if repeat or atom == "|" else 1
            elif atom == ")" or "(?x" in pattern:
                raise ValueError("a repeated group")
            else:
                self.spend(len(text) // CHARACTERS_PER_STEP)
                flags = re.IGNORECASE * (not atom.startswith("[^")) | re.DOTALL * ("(?s" in pattern)
                steps *= 1 + max(map(len, re.findall(f"{atom}+", text, flags)), default=0)
        if steps > MAX_STEPS * _REGEX_STEPS_PER_STEP // 4:
            raise ValueError("too much backtracking")
        self.spend(steps // _REGEX_STEPS_PER_STEP)


def truth(value: Any) -> bool | None:
    """Return whether a value counts as true, or None if that is unknown."""
    if isinstance(value, list | tuple | set | dict | str) and value:
        return any(not isinstance(item, Unknown) and item != HOLE for item in value) or None
    return None if isinstance(value, Unknown) else bool(value)


def spoil(value: Any) -> None:
    """Mark a list, set or dictionary as changed in an unknown way."""
    if isinstance(value, list):
        value[:] = [UNKNOWN]
    elif isinstance(value, set):
        value.add(UNKNOWN)
    elif isinstance(value, dict):
        value.update(dict.fromkeys([*value, UNKNOWN], UNKNOWN))
