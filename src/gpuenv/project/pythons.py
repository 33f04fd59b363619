"""The Python that a project asks for, in `requires-python` or .python-version."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet

from gpuenv.errors import GpuenvError, InputError
from gpuenv.lock import Lock
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import latest_patch, minor_of, padded
from gpuenv.pipeline import choose_stack
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request
from gpuenv.resolver.request import read_version
from gpuenv.resolver.solve import stack_or_reason
from gpuenv.system.files import read_text
from gpuenv.text import shortened

LIKELY_PYTHONS = tuple(f"3.{minor}" for minor in (*range(12, 5, -1), *range(13, 20)))
"""For markers, while the framework is not yet chosen and so neither is Python. The likeliest is first."""

_PINNED = re.compile(r"(?:c?python[@-]?)?(3\.\d+)(?:\.\d+)?(?:(?:a|b|rc)\d+)?(?:[-/].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class RequiresPython:
    """A `requires-python`, with the file and line where it is written."""

    bounds: SpecifierSet
    place: str

    def __str__(self) -> str:
        return f"{self.place}: requires-python is {self.bounds}"

    @property
    def minors(self) -> list[str]:
        """Return the Pythons whose latest patch it allows, as images have that, or else those with any patch."""
        latest = [minor for minor in LIKELY_PYTHONS if latest_patch(minor) in self.bounds]
        return latest or [minor for minor in LIKELY_PYTHONS if self.allows_some(minor)]

    def allows_some(self, minor: str) -> bool:
        return not (self.bounds & f"=={minor}.*").is_unsatisfiable()


def allowed_minors(required: Sequence[RequiresPython]) -> list[str]:
    """Return the Pythons that every bound allows, the likeliest first. Raise InputError if there is none."""
    allowed = list(LIKELY_PYTHONS)
    for requirement in required:
        if not (allowed := [minor for minor in allowed if minor in requirement.minors]):
            raise InputError(f"{requirement}, which leaves no Python that gpuenv builds on.", "Loosen that bound.")
    return allowed


def with_required_python(
    request: Request,
    required: Sequence[RequiresPython],
    earlier: Lock | None = None,
    base_image: str | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Request:
    """Return the request, with a Python added if `requires-python` rules out the stack's default.

    It picks the allowed Python that has the newest release of the framework.
    """
    if not required:
        return request
    if version := read_version("python", request.python):
        for requirement in required:
            if "." in version and not requirement.allows_some(minor_of(version)):
                raise InputError(f"{requirement}, and you ask for Python {version}.", "Change one of the two.")
        return request
    allowed = allowed_minors(required)
    for requirement in required:
        if latest_patch(allowed[0]) not in requirement.bounds:
            progress.note(f"{requirement}. Only its minor version is followed: an image has the latest patch release.")
    try:
        default = choose_stack(request, earlier, base_image, matrix=matrix).python
    except GpuenvError:
        return request  # The caller gets the same error when it resolves.
    if not default or default in allowed:
        return request
    requests = {minor: request.model_copy(update={"python": minor}) for minor in allowed}
    if earlier and earlier.stack.python in requests:
        return requests[earlier.stack.python]
    answers = (stack_or_reason(candidate, matrix) for candidate in requests.values())
    stacks = [answer for answer in answers if not isinstance(answer, str)]
    best = max(stacks, key=lambda stack: padded(stack.version)).python if stacks else None
    progress.note(f"{required[0]}, so Python {best or allowed[0]} is asked for in place of {default}.")
    return requests[best or allowed[0]]


def pinned_python(path: Path, progress: Progress = SILENT) -> str | None:
    """Return the minor version in the first entry of a .python-version. pyenv's may name an environment instead."""
    lines = read_text(path).splitlines() if path.is_file() else []
    first = next((word for line in lines for word in line.partition("#")[0].split()), None)
    if first and (match := _PINNED.fullmatch(first)):
        return match[1]
    if first:
        progress.note(f"{path} is not used: '{shortened(first)}' names no release of CPython 3. Add --python for one.")
    return None
