"""Versions and ranges as the matrices write them. A short version, such as 11, stands for all that begin with it.

These are not PEP 440's rules. Users' requirements are compared with `packaging`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

Number = tuple[int, ...]

_CLAUSE = re.compile(r"(==|!=|<=|>=|~=|<|>|=)?\s*[vR]?(\d{1,9}(?:\.\d{1,9})*[ab]?)(?:\.[*x]|\.post\d+)?", re.IGNORECASE)
_HALF_YEAR = re.compile(r"R?(20\d\d) ?([ab])", re.IGNORECASE)
_MAX_PART = 10**9
_cached = lru_cache(maxsize=4096)


@_cached
def number(text: str) -> Number:
    """Return the leading numbers of a version: 1.7.0.post1 is (1, 7, 0), and R2021b is (2021, 2)."""
    if match := _HALF_YEAR.match(text):
        return int(match[1]), "ab".index(match[2].lower()) + 1
    match = re.match(r"\d{1,9}(\.\d{1,9})*", text)
    return tuple(map(int, match[0].split("."))) if match else ()


def minor_of(version: str) -> str:
    """Return a version's major and minor parts: 11.8.89 gives 11.8."""
    return ".".join(version.split(".")[:2])


def latest_patch(minor: str) -> str:
    """Return a version that stands for the latest patch release of a Python, which an image will have."""
    return f"{minor}.99"


def minors_between(oldest: str, newest: str) -> list[str]:
    """List the minor versions of Python 3 from one to another, both included."""
    return [f"3.{minor}" for minor in range(number(newest)[1] + 1) if (3, minor) >= number(oldest)[:2]]


@_cached
def padded(version: str, filler: int = 0) -> Number:
    """Return a version as five numbers, for sorting and comparing."""
    return (*number(version), *[filler] * 5)[:5]


@_cached
def parse_range(text: str) -> tuple[tuple[str, str], ...]:
    """Return the operator and bound of each clause in a range such as '>=11.2,<12'. Raise ValueError for a bad one."""
    clauses = []
    for part in filter(None, map(str.strip, text.split(","))):
        if not (match := _CLAUSE.fullmatch(part)):
            raise ValueError(f"'{part}' is not a version or a bound such as >=1.9")
        operator, bound = match[1] or "==", match[2]
        if operator == "~=":
            clauses += [(">=", bound), ("==", bound.rpartition(".")[0] or bound)]
        else:
            clauses.append(("==" if operator == "=" else operator, bound))
    return tuple(clauses)


def naming_one_release(bounds: str, releases: Iterable[str]) -> str:
    """Rewrite a range so that, where both 0.9.0 and 0.9.0.1 are releases, a bound of 0.9.0 means only the first."""
    known = {number(release) for release in releases}
    stems = {release[:-1] for release in known} & known

    def exact(match: re.Match[str]) -> str:
        return match[0] + ".0" * (number(match[2]) in stems and len(number(match[2])) > 2)

    return re.sub(r"(==|!=|<=|>)\s*(\d+(?:\.\d+)*)(?=\s*(?:,|$))", exact, bounds)


def _holds(operator: str, bound: str, version: Number) -> bool:
    low, high = padded(bound), padded(bound, _MAX_PART)
    inside = low <= version <= high
    outcomes = {"==": inside, "!=": not inside, ">=": version >= low, "<": version < low}
    return (outcomes | {"<=": version <= high, ">": version > high})[operator]


@_cached
def within(version: str, bounds: str) -> bool:
    """Return whether this exact version is in the range. A bound covers its whole line: <=1.1 includes 1.1.5."""
    return all(_holds(operator, bound, padded(version)) for operator, bound in parse_range(bounds))


def surely_within(version: str, bounds: str) -> bool:
    """Return whether everything that a short version may stand for is in the range."""
    highest = padded(version, _MAX_PART)
    return within(version, bounds) and all(_holds(*clause, highest) for clause in parse_range(bounds))


@_cached
def maybe_within(version: str, bounds: str) -> bool:
    """Return whether something that a short version may stand for meets each bound."""
    low, high = padded(version), padded(version, _MAX_PART)
    return all(
        _holds(operator, bound, low)
        or _holds(operator, bound, high)
        or (operator == "==" and low <= padded(bound) <= high)
        for operator, bound in parse_range(bounds)
    )


def agrees(first: str, second: str) -> bool:
    """Return whether two versions are the same as far as both go."""
    return all(one == other for one, other in zip(number(first), number(second), strict=False))
