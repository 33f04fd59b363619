"""Matching the evaluated code's regular expressions, where their backtracking has a bound."""

import re
from typing import Any

from gpuenv.parsing.evaluation.values import CHARACTERS_PER_STEP, Budget

REGEX_FUNCTIONS = ("search", "match", "fullmatch", "findall", "split", "sub")

_FLAGS = re.MULTILINE | re.IGNORECASE | re.DOTALL | re.UNICODE
_MAX_PATTERN = 300
_MAX_TRIES = 300_000_000
_TRIES_PER_STEP = 2000
# Verbose mode would hide a repeat, and wide ranges of characters are slow to compile.
_UNSUPPORTED = re.compile(r"\(\?\w*x|\\[uUN]|[^\x00-\x7f]")
_ATOM_AND_REPEAT = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\(\?|.)([*+?]|\{[\d,]+\}|)", re.DOTALL)


def compile_regex(budget: Budget, pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return the compiled pattern. Raises ValueError for one that is not supported."""
    budget.spend(len(pattern))
    if len(pattern) > _MAX_PATTERN or flags & ~_FLAGS.value or _UNSUPPORTED.search(pattern):
        raise ValueError("an unsupported pattern")
    return re.compile(pattern, flags)


def call_regex(budget: Budget, name: str, pattern: str, *arguments: Any, flags: int = 0, **keywords: Any) -> Any:
    """Call a function of `re`, after paying for its worst case."""
    texts = arguments[: 2 if name == "sub" else 1]
    if name not in ("sub", "split") and arguments[1:]:
        arguments, flags = texts, flags | arguments[1]
    compiled = compile_regex(budget, pattern, flags)
    if (tries := _worst_tries(compiled, texts[-1], budget)) > _MAX_TRIES:
        raise ValueError("too much backtracking")
    budget.spend(tries // _TRIES_PER_STEP)
    budget.spend(len(texts[0]) * len(texts[-1]) // CHARACTERS_PER_STEP if name == "sub" else 0)
    return getattr(compiled, name)(*arguments, **keywords)


def _worst_tries(compiled: re.Pattern[str], text: str, budget: Budget) -> int:
    """Return the places where a match can start, times the lengths that each repeat can take in this text."""
    pattern = compiled.pattern
    first = None if "|" in pattern else re.match(r"\^?(\w)(?![*?{])", pattern)
    tries = 1 + (text.lower().count(first[1].lower()) if first else len(text))
    for atom, repeat in _ATOM_AND_REPEAT.findall(pattern):
        if repeat in ("", "?"):
            tries *= 2 if repeat or atom == "|" else 1
        elif atom == ")" or re.search(r"\(\?[\w-]+:|\\\d", pattern):
            raise ValueError("a repeat with no useful bound")
        else:
            budget.spend(len(text) // CHARACTERS_PER_STEP)
            tries *= 1 + max(map(len, re.findall(f"{atom}+", text, compiled.flags)), default=0)
    return tries
