"""The model of signatures.yaml: what errors look like in logs, and what they point to."""

from typing import Literal, Self

from pydantic import model_validator

from gpuenv.matrix.fields import Format, MatrixModel, Words
from gpuenv.matrix.framework import check_pattern
from gpuenv.stack import Cause

LogFact = Literal["gpu", "capability", "cuda", "cudnn", "driver", "python"]


class SignatureFix(MatrixModel):
    """What to install against an error, whatever the stack is. Each value may use {0}, as `remedy` does."""

    pip: str | None = None
    pythons: str = ""
    """The Pythons that `pip` has wheels for."""
    conda: Words = ()
    apt: Words = ()
    env: dict[str, str] = {}
    gpu_build: bool = False
    """The framework itself, built for the GPU."""


class Listings(MatrixModel):
    """Regular expressions for the Python packages that a text names."""

    packages: tuple[str, ...] = ()
    """Their groups are a name, a version and perhaps conda's build. The most reliable is first."""
    just_installed: tuple[str, ...] = ()
    """Their group is words such as torch-2.5.1 or torch==2.5.1, which replace what the text names before."""
    versions: dict[str, tuple[str, ...]] = {}
    """By package: those whose one group is its version."""
    names: dict[str, str] = {}
    """Other names, each with PyPI's."""
    tagged_by_conda: Words = ()
    """The packages whose conda build says which CUDA they are for."""
    installers: dict[Literal["uv", "conda"], tuple[str, ...]] = {}
    failing: tuple[str, ...] = ()
    """Their group is a package that an error passed through. The most telling is last."""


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
    """Replaces the default advice of its causes. {0} stands for the version that the pattern's group matched."""
    in_addon: dict[Cause, int] = {}
    """Further weights, for when the error comes from an add-on."""
    of_addon: bool = False
    """Only an add-on gives this error, so it is the one among the packages if the log names none."""
    fix: SignatureFix | None = None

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
    listings: Listings = Listings()
    chained: tuple[str, ...] = ()
    """What separates an error from those that only follow from it."""
    advice: dict[Cause, Advice]
    signatures: tuple[LogPattern, ...]
