"""The values of an evaluation, and the limits on its work."""

import ast
import re
from collections import ChainMap
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

EVALUATION_ERRORS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, FileNotFoundError, re.error)
"""What an operation raises for a value that is unknown or does not suit it."""
MAX_STEPS = 600_000
CHARACTERS_PER_STEP = 100
HOLE = "\ue000"
"""Stands in a text for an unknown part, so that a generated version file can still be read."""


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
    def nodes(self) -> list[ast.AST]:
        """The nodes of its body, without those of inner functions."""
        nodes: list[ast.AST] = list(self.body)
        for node in nodes:
            nodes += [] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
        return nodes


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
        if isinstance(value, list | tuple | set | dict):
            self.spend()
            return 1 + sum(map(self.size, value.items() if isinstance(value, dict) else value))
        text = "" if isinstance(value, int | Unknown | Closure) else str(value)
        length = value.bit_length() if isinstance(value, int) else len(text)
        self.spend(1 + length // CHARACTERS_PER_STEP)
        if isinstance(value, Unknown | Closure) or HOLE in text:
            raise ValueError("unknown")
        return 1 + length


def truth(value: Any) -> bool | None:
    """Return whether a value counts as true, or None if that is unknown."""
    if isinstance(value, list | tuple | set | dict | str) and value:
        return any(not isinstance(item, Unknown) and item != HOLE for item in islice(value, 20)) or None
    return None if isinstance(value, Unknown) else bool(value)


def spoil(value: Any) -> None:
    """Mark a list, set or dictionary as changed in an unknown way."""
    if isinstance(value, list):
        value[:] = [UNKNOWN]
    elif isinstance(value, set):
        value.add(UNKNOWN)
    elif isinstance(value, dict):
        value.update(dict.fromkeys([*value, UNKNOWN], UNKNOWN))
