"""Lifting the pins of an old project that contradict its other packages."""

import re
from collections.abc import Container
from dataclasses import replace
from datetime import date

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.lock.python.conflicts import pin_of
from gpuenv.lock.python.problem import PipProblem

STRICT_PIP = date(2020, 11, 30)
"""The day of pip 20.3, the first to refuse requirements that contradict each other."""

_DEPENDENCY = re.compile(r"depends? on (?:one of: )?([\w.-]+)")


def without_contradicted_pin(problem: PipProblem, refusal: str, kept: Container[str]) -> tuple[PipProblem, str] | None:
    """Return the problem without a pin that uv's refusal blames, and a note on that. Those of `kept` stay."""
    pins = {line.name: line for line in map(Requirement, problem.requirements) if pin_of(line.specifier)}
    blamed = _DEPENDENCY.findall(" ".join(refusal.split()))
    if not (name := next((name for name in blamed if name in pins and name not in kept), None)):
        return None
    lines = [*map(Requirement, problem.requirements)]
    for line in (line for line in lines if line.name == name):
        line.specifier = SpecifierSet()
    note = f"{pins[name]} contradicts what another package needs, so it is lifted. To keep it, put it in `overrides`."
    return replace(problem, requirements=[*map(str, lines)], undated=set(problem.undated) - {name}), note
