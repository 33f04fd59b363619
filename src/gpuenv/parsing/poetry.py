"""Translating Poetry's dependency syntax to PEP 508."""

import re
from collections.abc import Mapping
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from gpuenv.text import shortened

_BOUND = re.compile(r"(\^|~=|~|===|==?|!=|[<>]=?|)\s*v?(\*|[0-9][\w.*+!-]*)[\s,]*")
_MAX_CHARACTERS = 500


def poetry_bounds(text: str) -> str:
    """Return a version constraint as PEP 440 specifiers: `^1.2` gives `>=1.2,<2`. Raises ValueError.

    PEP 440 has no "or", so alternatives (`^1 || ^3`) give the one range that spans them all.
    """
    alternatives = _alternatives(text)
    if len(alternatives) == 1:
        return ",".join(map("".join, alternatives[0]))
    lowest = [_limit(bounds, ">") for bounds in alternatives]
    highest = [_limit(bounds, "<") for bounds in alternatives]
    return ",".join(
        f"{operator}{version}"
        for choose, limits in ((min, lowest), (max, highest))
        if all(limits)
        for version, operator in [choose(filter(None, limits))]
    )


def poetry_requirements(name: str, value: object) -> list[str]:
    """Return a dependency as requirements, one for each of its constraints. Raises ValueError.

    A `path` gives `name @ file:PATH`, with the path as written. `optional`, `develop` and `source` are the caller's.
    """
    constraints = value if isinstance(value, list) else [value]
    try:
        return [_requirement(name, each if isinstance(each, dict) else {"version": each}) for each in constraints]
    except (ValueError, TypeError, AttributeError) as error:
        reason = (
            shortened(str(error).partition("\n")[0]) if isinstance(error, ValueError) else "a value has a wrong type"
        )
        raise ValueError(f"the dependency {shortened(name)} cannot be read: {reason}") from error


def _requirement(name: str, table: Mapping[str, Any]) -> str:
    extras = f"[{','.join(table['extras'])}]" if table.get("extras") else ""
    source = f" @ {url} " if (url := _url(table)) else poetry_bounds(table.get("version", "*"))
    markers = [
        table.get("markers"),
        _python_marker(table.get("python", "*")),
        table.get("platform") and f'sys_platform == "{table["platform"]}"',
    ]
    marker = " and ".join(f"({marker})" for marker in markers if marker)
    return str(Requirement(f"{name}{extras}{source}{marker and ';'}{marker}"))


def _url(table: Mapping[str, Any]) -> str | None:
    folder = f"#subdirectory={table['subdirectory']}" if "subdirectory" in table else ""
    if "git" in table:
        repository = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", table["git"].removeprefix("git+"))
        revision = next((f"@{table[key]}" for key in ("rev", "tag", "branch") if key in table), "")
        return f"git+{repository}{revision}{folder}"
    if path := table.get("path") or table.get("file"):
        return "file:" + str(path.replace(" ", "%20"))
    return f"{table['url']}{folder}" if "url" in table else None


def _python_marker(text: str) -> str:
    alternatives = [
        " and ".join(
            f'python{"_full" * (version.removesuffix(".*").count(".") > 1)}_version {operator} "{version}"'
            for operator, version in bounds
        )
        for bounds in _alternatives(text)
    ]
    return " or ".join(alternatives) if all(alternatives) else ""


def _alternatives(text: str) -> list[list[tuple[str, str]]]:
    """Split a constraint into its alternatives, each a list of operators and versions."""
    if not isinstance(text, str) or len(text) > _MAX_CHARACTERS or _BOUND.sub("", text).strip("| "):
        raise ValueError(f"{shortened(str(text))} is not a version constraint")
    alternatives = [
        [bound for match in _BOUND.findall(part) for bound in _standard(*match)] for part in re.split(r"\|\|?", text)
    ]
    SpecifierSet(",".join("".join(bound) for bounds in alternatives for bound in bounds))
    return alternatives


def _standard(operator: str, version: str) -> list[tuple[str, str]]:
    if version == "*":
        return []
    if operator in ("", "=", "==", "!="):
        return [("!=" if operator == "!=" else "==", re.sub(r"(\.[*x])+$", ".*", version))]
    version = version.removesuffix(".*")
    if operator not in ("^", "~"):
        return [(operator, version)]
    release = Version(version).release
    first_nonzero = next((index for index, number in enumerate(release) if number), len(release) - 1)
    return [(">=", version), ("<", _after(release[: first_nonzero + 1] if operator == "^" else release[:2]))]


def _after(release: tuple[int, ...]) -> str:
    return ".".join(map(str, (*release[:-1], release[-1] + 1)))


def _limit(bounds: list[tuple[str, str]], side: str) -> tuple[Version, str] | None:
    """Return the version and operator that limit a range from below (>) or from above (<)."""
    for operator, text in bounds:
        version = Version(text.removesuffix(".*"))
        if operator.startswith(side):
            return version, operator
        if operator in ("==", "~="):
            if side == ">" or (operator == "==" and not text.endswith("*")):
                return version, f"{side}="
            return Version(_after(version.release[: -1 if operator == "~=" else None])), "<"
    return None
