"""Reading uv's output: why a solve failed, and which of its warnings the user should see."""

import re
from collections.abc import Iterator
from typing import TypeVar

from gpuenv.download.sources import Sources
from gpuenv.errors import GpuenvError, HostError, RefusedError
from gpuenv.system.process import ToolResult

NOT_BUILT = re.compile(r"Failed to (?:download and )?build `([\w.-]+)((?:==| @ )[^`]+)`")
"""It matches a source archive's name, and then the rest of its requirement."""

# uv reports an index that refuses its credentials as lacking the package, and gives the cause only in a hint.
_CREDENTIALS_REFUSED = re.compile(
    r"(?s)was not found in the package registry.*hint: An index.*(401 Unauth|403 Forbidden)"
)
# By a phrase in uv's output: the hint, and the settings that it speaks of.
_HINTS: dict[str, tuple[str, tuple[str, ...]]] = {
    "network was disabled": ("Unset UV_OFFLINE, or `offline` in uv's settings.", ()),
    "was not found in": ("Check the package's name, and pip's or uv's index settings.", ()),
    "was yanked": ("To use a yanked release anyway, pin it with == in your own requirements.", ()),
    "matching platform tag": (
        "If that package is not for Linux, remove it, or end its line with ; os_name == 'nt'",
        (),
    ),
    "the requested Python version": ("Loosen one of those bounds, or choose another Python version.", ("python",)),
}
_LOOSEN_HINT = "Loosen one of those bounds."
OVERRIDE_HINT = "In gpuenv.yaml, `overrides: {NAME: any}` lifts every bound on a package, with no edit to other files."
_OFFLINE_HINT = ("Put the missing wheels in a find-links folder.", ("find_links",))
_RELEVANT_WARNING = re.compile(r"warning: (.*(?:does not have an extra named|is yanked).*)")
_Error = TypeVar("_Error", bound=GpuenvError)


class IndexUnreachableError(HostError):
    """A package index does not answer."""


class NoSolutionError(RefusedError):
    """No set of Python packages meets the requirements."""


def with_override_hint(error: _Error) -> _Error | NoSolutionError:
    """Return an error about a project's own packages, with `overrides` as a further way out of a conflict."""
    return NoSolutionError(error.message, f"{error.hint} {OVERRIDE_HINT}") if error.hint == _LOOSEN_HINT else error


def warnings_of(finished: ToolResult) -> Iterator[str]:
    """Yield those of uv's warnings that pip would print too."""
    return (f"{match[1].rstrip('.')}." for line in finished.lines if (match := _RELEVANT_WARNING.match(line)))


def failure_of(finished: ToolResult, sources: Sources) -> HostError | RefusedError:
    """Return the error that explains a failed run of uv."""
    reason = "\n".join(f"  {line.strip()}" for line in finished.lines if not line.startswith("warning"))
    if "Git operation failed" in reason:
        return HostError(f"Git cannot fetch a requirement:\n{reason}", "Check its URL, its ref and your credentials.")
    if "Failed to build" in reason:
        return RefusedError(
            f"A package has no wheel, and its source does not say what it needs without being run here:\n{reason}",
            "Pin a release that has a wheel for the image's Python, or put your own wheel in a find-links folder.",
            settings=("find_links",),
        )
    if "Failed to fetch" in reason or "Request failed" in reason:
        return IndexUnreachableError(
            f"A package index does not answer:\n{reason}", "Check the network, and pip's or uv's index settings."
        )
    if _CREDENTIALS_REFUSED.search(reason):
        return HostError(
            f"A package index refuses the credentials, or needs some:\n{reason}",
            "Check the credentials in the index's URL, in netrc, or in UV_INDEX_NAME_USERNAME and _PASSWORD.",
        )
    if "No solution found" in reason:
        matching = (_HINTS[phrase] for phrase in _HINTS if phrase in reason)
        hint, settings = _OFFLINE_HINT if sources.offline else next(matching, (_LOOSEN_HINT, ()))
        return NoSolutionError(f"No set of Python packages fits:\n{reason}", hint, settings=settings)
    return HostError(f"uv could not solve the Python packages:\n{reason}", "Fix the cause above, then try again.")
