"""The types of the matrices' fields."""

import re
from functools import cache
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, StringConstraints

from gpuenv._compat import keep_released_names
from gpuenv.matrix.versions import maybe_within, parse_range
from gpuenv.model import Capability, Model


class MatrixModel(Model):
    """A value of the matrices or the resolver. Reading field docstrings from source would slow every start."""

    model_config = ConfigDict(use_attribute_docstrings=False)


def split_words(value: object) -> object:
    """Read a line of words as a list, and `none` as an empty one."""
    if isinstance(value, str):
        return () if value == "none" else value.split()
    return value


def _valid_range(text: str) -> str:
    clauses = parse_range(text)
    lows = [bound for operator, bound in clauses if operator in ("==", ">=", ">")]
    highs = [operator.replace("==", "<=") + bound for operator, bound in clauses if operator in ("==", "<=", "<")]
    if not all(maybe_within(low, high) for low in lows for high in highs):
        raise ValueError(f"no version is in '{text}', since all of its bounds must hold")
    return text


@cache
def compiled_pattern(text: str) -> re.Pattern[str]:
    """Compile a pattern for a text of many lines, once. The matrices have more patterns than `re` caches."""
    return re.compile(text, re.MULTILINE)


def valid_pattern(text: str) -> str:
    try:
        compiled_pattern(text)
    except re.error as error:
        raise ValueError(f"'{text}' is not a regular expression: {error}") from error
    return text


Format = Literal["1"]
Range = Annotated[str, AfterValidator(_valid_range)]
Pattern = Annotated[str, AfterValidator(valid_pattern)]
Words = Annotated[tuple[str, ...], BeforeValidator(split_words)]
"""Written on one line with spaces between, or as `none`."""
Capabilities = Annotated[tuple[Capability, ...], BeforeValidator(split_words)]
CodeTargets = Annotated[
    tuple[Annotated[str, StringConstraints(pattern=r"^[0-9]{2,3}[af]?$")], ...], BeforeValidator(split_words)
]


keep_released_names(__name__)
