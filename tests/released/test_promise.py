"""What a release offered stays on offer. Never edit a record: add one for each release."""

import pkgutil
import re
from contextlib import suppress
from pathlib import Path

import pytest

from released.surface import command_lines, python_lines

RECORDS = sorted(Path(__file__).parent.glob("*.txt"))


def name_of(line):
    return line.partition("(")[0]


def parameters_of(line):
    """Those that can be given by position, in order; all of them; and those that must be given."""
    words = line.partition("(")[2].rstrip(")").split()
    positional = words[: words.index("*")] if "*" in words else words
    required = [each for each in words if each != "*" and not each.endswith("?")]
    return [each.rstrip("?") for each in positional], {each.rstrip("?") for each in words} - {"*"}, required


def breach(then, now):
    """Why a use that was right then can be wrong now."""
    if now is None:
        return "it is gone"
    if ("(" in then) != ("(" in now):
        return "one is called, and the other is not"
    (old_order, old_names, old_required), (order, names, required) = parameters_of(then), parameters_of(now)
    if lost := old_names - names - {each.removesuffix("...") for each in names}:
        return f"it lacks {sorted(lost)}"
    if order[: len(old_order)] != old_order:
        return f"its order is {order}"
    if any(required.count(each) > old_required.count(each) for each in required):
        return f"it requires {required}"
    return None


def offered(record):
    """By name. Python names are looked up where the record has them, so one that moved must stay importable there."""
    lines = list(command_lines())
    for name in {re.split(r"[( ]", line)[0] for line in record if line.startswith("gpuenv.")}:
        module, attribute = name.rsplit(".", 1)
        with suppress(ImportError, AttributeError):
            lines += python_lines(name, getattr(pkgutil.resolve_name(module), attribute))
    return {name_of(line): line for line in lines}


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_offered(path):
    record = path.read_text().splitlines()
    now = offered(record)
    assert len(record) > 100
    assert {line: why for line in record if (why := breach(line, now.get(name_of(line))))} == {}


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ("f(a b? * c d?)", False),
        ("f(a? b? e? * d? c? g?)", False),
        ("f(a b? c d?)", False),
        (None, True),
        ("f", True),
        ("f(a b? * c)", True),
        ("f(a e? b? * c d?)", True),
        ("f(a * b? c d?)", True),
        ("f(a b * c d?)", True),
        ("f(a b? * c d? e)", True),
    ],
)
def test_only_additions_pass(now, breaks):
    assert bool(breach("f(a b? * c d?)", now)) == breaks
