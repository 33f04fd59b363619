"""The model of signatures.yaml: what errors look like in logs, and what they point to."""

from typing import Literal, Self

from pydantic import model_validator

from gpuenv.matrix.fields import Format, MatrixModel, Words
from gpuenv.matrix.framework import check_pattern
from gpuenv.stack import Cause

LogFact = Literal["gpu", "capability", "cuda", "cudnn", "driver", "python"]


class LogPattern(MatrixModel):
    """A known error, and its likely causes."""

    id: str
    match: tuple[str, ...]
    """Regular expressions, in lower case. The error is present if any of them matches within a line."""
    frameworks: Words = ()
    causes: dict[Cause, int]
    """How likely each cause is, up to 100, before the stack is known."""
    stack_decides: bool = False
    """Many faults end in this error, so a sound stack rules some causes out, and a faulty one names its own."""
    after_loading: bool = False
    """Only a program that has found its CUDA libraries gets this far."""
    means: str
    remedy: str | None = None
    """Replaces the default advice of its causes."""

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        for pattern in self.match:
            check_pattern(pattern)
        return self


class Advice(MatrixModel):
    """What `diagnose` says about a cause."""

    guess: str
    """The cause in words, for when the log suggests it and the stack does not prove it."""
    remedy: str


class LogPatterns(MatrixModel):
    """The content of signatures.yaml: what errors and versions look like in logs."""

    format: Format
    sources: dict[str, str]
    alarm_words: Words
    facts: dict[LogFact, tuple[str, ...]]
    """Regular expressions whose groups hold a fact, the most reliable first."""
    advice: dict[Cause, Advice]
    signatures: tuple[LogPattern, ...]
