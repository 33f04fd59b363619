"""What uv's output means: why a solve failed, and what the user should hear of one that did not."""

import re
from collections.abc import Iterator

from gpuenv.download.sources import Sources
from gpuenv.errors import HostError, RefusedError
from gpuenv.system.process import ToolResult

# uv takes an index that refuses it for one that lacks the package, and says so only in a hint.
_LOGIN_REFUSED = re.compile(r"(?s)was not found in the package registry.*hint: An index.*(401 Unauth|403 Forbidden)")
_WAYS_OUT = {
    "network was disabled": "Unset UV_OFFLINE, or `offline` in uv's settings.",
    "was not found in": "Check the package's name, and pip's or uv's index settings.",
    "was yanked": "To take a yanked release all the same, pin it with == in your own requirements.",
    "matching platform tag": "If that package is not for Linux, remove it, or end its line with ; os_name == 'nt'",
    "the requested Python version": "Loosen one of those bounds, or choose another --python.",
}
_WORTH_A_NOTE = re.compile(r"warning: (.*(?:does not have an extra named|is yanked).*)")


class IndexUnreachableError(HostError):
    pass


class NoSolutionError(RefusedError):
    pass


def warnings_of(finished: ToolResult) -> Iterator[str]:
    """Those that pip would print too."""
    return (f"{found[1].rstrip('.')}." for line in finished.lines if (found := _WORTH_A_NOTE.match(line)))


def failure_of(finished: ToolResult, sources: Sources) -> HostError | RefusedError:
    reason = "\n".join(f"  {line.strip()}" for line in finished.lines if not line.startswith("warning"))
    if "Git operation failed" in reason:
        return HostError(f"Git cannot fetch a requirement:\n{reason}", "Check its address, its ref and your login.")
    if "Failed to build" in reason:
        return RefusedError(
            f"A package has no wheel, and its source does not say what it needs without being run here:\n{reason}",
            "Pin a release that has a wheel for the image's Python, or name a folder with your own in --find-links.",
        )
    if "Failed to fetch" in reason or "Request failed" in reason:
        return IndexUnreachableError(
            f"A package index does not answer:\n{reason}", "Check the network, and pip's or uv's index settings."
        )
    if _LOGIN_REFUSED.search(reason):
        return HostError(
            f"A package index refuses the login, or the lack of one:\n{reason}",
            "Check the login in the index's address, in netrc, or in UV_INDEX_NAME_USERNAME and _PASSWORD.",
        )
    if "No solution found" in reason:
        hint = next((hint for sign, hint in _WAYS_OUT.items() if sign in reason), "Loosen one of those bounds.")
        hint = "Put the missing wheels in a --find-links folder." if sources.offline else hint
        return NoSolutionError(f"No set of Python packages fits:\n{reason}", hint)
    return HostError(f"uv could not solve the Python packages:\n{reason}", "Mend the cause above, then try again.")
