"""Python packages: uv solves them for the image's Python and platform, and says where their files are."""

import os
import re
import sys
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from uv import find_uv_bin

from gpuenv.errors import HostError, RefusedError
from gpuenv.faults.scratch import scratch_folder
from gpuenv.lock.download import Downloader
from gpuenv.lock.git import lock_commit
from gpuenv.lock.model import LockedFile
from gpuenv.lock.sources import Sources
from gpuenv.lock.uv_config import with_own_config
from gpuenv.process import Finished, run_tool, without_login
from gpuenv.progress import SILENT, Progress

INSTALLER_PYTHON = "3.12"
"""Any Python for which uv's own wheel can be found."""

# The glibc versions for which uv has a platform name.
_UV_GLIBC_MINORS = (17, 28, *range(31, 41))
_LEGACY_PLATFORMS = {17: "manylinux2014_x86_64", 12: "manylinux2010_x86_64", 5: "manylinux1_x86_64"}
_NO_SOLUTION = 1
_HELD_BACK = (
    re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`"),
    re.compile(r"([\w.-]+)(?:[<>=!{]\S*)? ha(?:s|ve) no publish time"),
)
# uv takes an index that refuses it for one that lacks the package, and says so only in a hint.
_LOGIN_REFUSED = re.compile(r"(?s)was not found in the package registry.*hint: An index.*(401 Unauth|403 Forbidden)")
_MOST_ROUNDS = 15
_WAYS_OUT = {
    "network was disabled": "Unset UV_OFFLINE, or `offline` in uv's settings.",
    "was not found in": "Check the package's name, and pip's or uv's index settings.",
    "matching platform tag": "If that package is not for Linux, remove it, or end its line with ; os_name == 'nt'",
    "the requested Python version": "Loosen one of those bounds, or choose another --python.",
}


class IndexUnreachableError(HostError):
    pass


class NoSolutionError(RefusedError):
    pass


@dataclass(frozen=True)
class PipTarget:
    python: str
    glibc: str
    torch_backend: str | None = None

    @property
    def glibc_minor(self) -> int:
        return max((each for each in _UV_GLIBC_MINORS if each <= int(self.glibc.split(".")[1])), default=17)

    def wheel_tags(self) -> list[tags.Tag]:
        """What this Python can install, best first."""
        version = tuple(map(int, self.python.split(".")[:2]))
        interpreter = f"cp{version[0]}{version[1]}"
        names = ((f"manylinux_2_{each}_x86_64", _LEGACY_PLATFORMS.get(each)) for each in range(self.glibc_minor, 4, -1))
        platforms = [*(name for pair in names for name in pair if name), "linux_x86_64"]
        abi = interpreter + ("m" if version < (3, 8) else "")
        return [*tags.cpython_tags(version, [abi], platforms), *tags.compatible_tags(version, interpreter, platforms)]


@dataclass(frozen=True)
class PipProblem:
    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    released_before: date | None = None
    undated: Iterable[str] = ()
    """Packages that the date does not bound."""
    date_yields: bool = False
    """A package that the date leaves no fitting release of is freed from it."""
    preferred: Mapping[str, LockedFile] = field(default_factory=dict)
    """By name: the files to keep, as far as the requirements allow."""
    excluded: Sequence[str] = ()
    """Packages that are left out, whatever needs them."""
    wheels_only: bool = False


def solve_pip(
    problem: PipProblem, target: PipTarget, sources: Sources, progress: Progress = SILENT
) -> tuple[LockedFile, ...]:
    dated = _date_options(problem)
    finished, packages = _compile(problem, target, sources, dated)
    if finished.status == _NO_SOLUTION and dated and problem.date_yields:
        return _solve_past_the_date(problem, finished, target, sources, progress)
    if finished.status == _NO_SOLUTION and dated and _lacks_dates(finished):
        undated, packages = _compile(problem, target, sources, [])
        if not undated.status:
            finished = undated
            progress.note("Your index gives no upload dates, so only the matrix's caps bound the dependencies.")
    if finished.status:
        raise _failure(finished, sources)
    return tuple(_kept(each, problem.preferred) or _lock(each, target, sources) for each in packages)


def _solve_past_the_date(
    problem: PipProblem, finished: Finished, target: PipTarget, sources: Sources, progress: Progress
) -> tuple[LockedFile, ...]:
    """Frees the packages that uv says the date holds back, round by round. Failing that, it frees them all."""
    freed: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        held = {found[1] for line in finished.lines for each in _HELD_BACK for found in each.finditer(line)}
        if held <= freed:
            break
        freed |= held
        options = _date_options(replace(problem, undated={*problem.undated, *freed}))
        finished, packages = _compile(problem, target, sources, options)
        if not finished.status:
            progress.note(f"Packages are as of {problem.released_before}, but for {', '.join(sorted(freed))}.")
            return tuple(_kept(each, problem.preferred) or _lock(each, target, sources) for each in packages)
    solved = solve_pip(replace(problem, released_before=None), target, sources)
    progress.note(f"Your packages are the newest that fit, since the index shows none of {problem.released_before}.")
    return solved


def locate_pip(files: Sequence[LockedFile], target: PipTarget, sources: Sources) -> dict[str, list[str]]:
    """The addresses of these files, by file name, in the indexes that this host uses."""
    pins = [f"{each.name}==={each.version}" for each in files]
    finished, packages = _compile(PipProblem(pins), target, sources, ["--no-deps"])
    if finished.status:
        failure = _failure(finished, sources)
        raise HostError(
            failure.message, "Check that your index serves the locked files, or run `gpuenv lock --upgrade`."
        )
    return {_file_name(entry): [_address(entry)] for package in packages for entry in _entries(package)}


def was_released(file: LockedFile, before: date, target: PipTarget, sources: Sources) -> bool:
    """Whether an index shows that release before that day."""
    problem = PipProblem([f"{file.name}==={file.version}"], released_before=before)
    return not (file.url or _compile(problem, target, sources, ["--no-deps", *_date_options(problem)])[0].status)


def pins_of(requirements: Iterable[str]) -> dict[str, str | None]:
    """Each requirement's name, with the version that it pins, if it does."""
    return {
        canonicalize_name(each.name): next((bound.version for bound in each.specifier if "==" in bound.operator), None)
        for each in map(Requirement, requirements)
    }


def _date_options(problem: PipProblem) -> list[str]:
    if not problem.released_before:
        return []
    exempt = (f"--exclude-newer-package={name}=false" for name in sorted(problem.undated))
    return [f"--exclude-newer={problem.released_before}T00:00:00Z", *exempt]


def _lacks_dates(finished: Finished) -> bool:
    return any("missing an upload date" in line or "no publish time" in line for line in finished.lines)


def _compile(
    problem: PipProblem, target: PipTarget, sources: Sources, options: Sequence[str]
) -> tuple[Finished, list[dict[str, Any]]]:
    index_options, index_env = _index_settings(target, sources)
    with scratch_folder() as scratch:
        wanted, bounds, answer = (Path(scratch, name) for name in ("wanted.in", "bounds.in", "pylock.toml"))
        wanted.write_text("\n".join(problem.requirements), encoding="utf-8")
        bounds.write_text("\n".join(problem.constraints), encoding="utf-8")
        unwanted = Path(scratch, "unwanted.in")
        unwanted.write_text("\n".join(problem.excluded), encoding="utf-8")
        if problem.preferred:
            answer.write_text(_as_earlier_answer(problem.preferred.values()), encoding="utf-8")
        finished = run_tool(
            [
                *(find_uv_bin(), "pip", "compile", str(wanted), "--format=pylock.toml", "--color=never"),
                *([f"--constraints={bounds}"] if problem.constraints else []),
                *([f"--excludes={unwanted}"] if problem.excluded else []),
                *(["--only-binary=:all:"] if problem.wheels_only else []),
                f"--output-file={answer}",
                f"--python={sys.executable}",
                f"--python-version={target.python}",
                f"--python-platform=x86_64-manylinux_2_{target.glibc_minor}",
                "--no-python-downloads",
                *index_options,
                *options,
            ],
            with_own_config(index_env, scratch),
            kept_lines=None,
        )
        if finished.status:
            return finished, []
        packages = tomllib.loads(answer.read_text(encoding="utf-8")).get("packages", [])
        for entry in (entry for package in packages for entry in _entries(package) if "path" in entry):
            path = Path(os.path.normpath(Path(scratch, entry["path"])))
            entry.update(url=path.as_uri(), size=path.stat().st_size)
    return finished, packages


def _as_earlier_answer(files: Iterable[LockedFile]) -> str:
    """uv keeps the versions that it finds in its output file, where it can."""
    packages = (f'[[packages]]\nname = "{each.name}"\nversion = "{each.version}"\n' for each in files if not each.url)
    return 'lock-version = "1.0"\ncreated-by = "gpuenv"\n' + "".join(packages)


def _index_settings(target: PipTarget, sources: Sources) -> tuple[list[str], dict[str, str]]:
    env = sources.uv_environment() | {"UV_NO_WRAP": "1"}
    options = [f"--find-links={each}" for each in sources.link_pages]
    if sources.uses_no_index:
        options += ["--no-index", *(["--offline"] if sources.offline else [])]
    elif target.torch_backend and sources.torch_index:
        extra = [f"{sources.torch_index}/{target.torch_backend}", *env.get("UV_EXTRA_INDEX_URL", "").split()]
        env |= {"UV_EXTRA_INDEX_URL": " ".join(extra), "UV_INDEX_STRATEGY": "unsafe-best-match"}
    elif target.torch_backend:
        options.append(f"--torch-backend={target.torch_backend}")
    return options, env


def _failure(finished: Finished, sources: Sources) -> HostError | RefusedError:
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


def _kept(package: Mapping[str, Any], preferred: Mapping[str, LockedFile]) -> LockedFile | None:
    """A release may gain files after it was locked."""
    file = preferred.get(package["name"])
    from_index = "vcs" not in package and "archive" not in package
    return file if file and from_index and not file.url and file.version == package["version"] else None


def _lock_address(package: Mapping[str, Any], sources: Sources) -> LockedFile:
    name, version, archive = package["name"], package["version"], package["archive"]
    if "url" not in archive or "subdirectory" in archive:
        raise RefusedError(f"{name} is a local file, or a folder in an archive.", "Name a wheel, or a Git repository.")
    address, file = without_login(archive["url"]), _file_name(archive)
    if not file.endswith(".whl"):
        file = f"{name.replace('-', '_')}-{version}{'.zip' if file.endswith('.zip') else '.tar.gz'}"
    sha256, size = Downloader(sources).adopt(address)
    return LockedFile(index="url", name=name, version=version, file=file, sha256=sha256, size=size, url=address)


def _lock(package: Mapping[str, Any], target: PipTarget, sources: Sources) -> LockedFile:
    if "archive" in package:
        return _lock_address(package, sources)
    if git := package.get("vcs"):
        folder = f"#subdirectory={quote(git['subdirectory'])}" if "subdirectory" in git else ""
        return lock_commit(package["name"], package["version"], f"git+{git['url']}@{git['commit-id']}{folder}", sources)
    entry = _best_file(package, target)
    sha256, size = entry.get("hashes", {}).get("sha256"), entry.get("size")
    if not sha256:
        sha256, size = Downloader(sources).adopt(_address(entry))
    return LockedFile(
        index="pytorch" if target.torch_backend and "+" in package["version"] else "pip",
        name=package["name"],
        version=package["version"],
        file=_file_name(entry),
        sha256=sha256,
        size=size,
    )


def _best_file(package: Mapping[str, Any], target: PipTarget) -> Mapping[str, Any]:
    preference = {tag: -position for position, tag in reversed(list(enumerate(target.wheel_tags())))}
    ranked = []
    for wheel in package.get("wheels", ()):
        _, _, build, wheel_tags = parse_wheel_filename(_file_name(wheel))
        ranked += [((preference[tag], build), wheel) for tag in wheel_tags if tag in preference]
    best: Mapping[str, Any] | None = max(ranked, key=lambda pair: pair[0])[1] if ranked else package.get("sdist")
    if not best:
        raise RefusedError(
            f"{package['name']} has no file for Python {target.python} on Linux x86-64 with glibc {target.glibc}.",
            "Choose another --python, or a newer --base-image.",
        )
    return best


def _entries(package: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [*package.get("wheels", ()), *([package["sdist"]] if "sdist" in package else [])]


def _address(entry: Mapping[str, Any]) -> str:
    return str(entry["url"])


def _file_name(entry: Mapping[str, Any]) -> str:
    return str(entry.get("name") or unquote(urlsplit(_address(entry)).path.rpartition("/")[2]))
