"""Naming the add-on that an error came from."""

import re
from collections.abc import Iterable, Sequence

from gpuenv.matrix import Matrix
from gpuenv.resolver.assess import StackFacts
from gpuenv.resolver.installed import normalised

_FOLDER = re.compile(r"(?:site|dist)-packages[/\\]+([a-z]\w{0,60})")


def failing_package(line: str, named: Sequence[str], facts: StackFacts, matrix: Matrix) -> str | None:
    """Return the add-on that an error's own line names, or else the last that the traceback or the build names.

    `named` are the folders of the traceback's frames, and the packages whose build failed, in the log's order.
    """
    name = _named_by(line, named, facts, matrix)
    # The folder mmcv is mmcv-full's, where that is what is installed.
    owners = (other for other in facts.packages if other.startswith(f"{name}-") and matrix.addons.find(other))
    return name if name in facts.packages else next(owners, name)


def _named_by(line: str, named: Sequence[str], facts: StackFacts, matrix: Matrix) -> str | None:
    if listed := _listed_in([line.lower()], matrix):
        return listed
    frameworks = [facts.wanted.framework] if facts.wanted else matrix.frameworks()
    for folder in map(normalised, _FOLDER.findall(line.lower())):
        if any(framework.has_distribution(folder) for framework in frameworks):
            return None
        return next((name for name in facts.packages if folder.startswith(name)), folder)
    return _listed_in(reversed(named), matrix)


def only_addon(facts: StackFacts, matrix: Matrix) -> str | None:
    """Return the one add-on among the packages that does not merely come with the framework, if there is one."""
    names = {matrix.addons.users.get(name, name) for name in facts.packages}
    addons = [name for name in names if matrix.addons.find(name) and name not in (*matrix.companions, "triton")]
    return addons[0] if len(addons) == 1 else None


def _listed_in(texts: Iterable[str], matrix: Matrix) -> str | None:
    for text in texts:
        found = (
            (match.start(), name)
            for name, addon in matrix.addons.addons.items()
            if (match := re.search("|".join(filter(None, [name.replace("-", "[-_]"), addon.in_logs])), text))
        )
        if first := min(found, key=lambda pair: (pair[0], -len(pair[1])), default=None):
            return first[1]
    return None
