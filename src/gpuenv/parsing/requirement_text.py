"""Requirements as a package's own files spell them."""

import re
from typing import Any

from packaging.requirements import Requirement

# Old setuptools took `>=1.7.*` and `>=3.`.
_LOOSE_END = re.compile(r"([<>]=? ?\d++(?:\.\d++)*+)\.\*?(?![\w*])")


def requirement_lines(value: Any) -> list[str]:
    """Return the requirements in a text or a list, without comments, as setuptools does."""
    items = [value] if isinstance(value, str) else value
    lines = (line for item in items for line in str(item).replace("\\\n", " ").splitlines())
    return [text for line in lines if (text := re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip())]


def with_marker(requirement: str, marker: str) -> str:
    """Return a requirement that also has this marker, which may be empty."""
    if not marker:
        return requirement
    text, _, own = requirement.partition(";")
    return f"{text} ; ({own}) and ({marker})" if own else f"{text} ; {marker}"


def standard_bounds(text: str) -> str:
    """Return a text with its version bounds spelt as PEP 440 has them."""
    return _LOOSE_END.sub(r"\1", text)


def standard_requirement(text: str, marker: str = "") -> str:
    """Return a requirement in its standard spelling, with a further marker. Raises ValueError."""
    try:
        return str(Requirement(with_marker(standard_bounds(text), marker)))
    except RecursionError as error:
        raise ValueError("the marker is nested too deep") from error
