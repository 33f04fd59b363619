"""Running `uv pip compile` against the user's indexes."""

import os
import re
import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomli_w
from packaging.requirements import Requirement
from uv import find_uv_bin

from gpuenv.download.index_pages import IndexFile, index_urls
from gpuenv.download.sources import Sources
from gpuenv.download.uv_config import uv_setting, with_own_config
from gpuenv.lock.python.merged_index import HOST, MergedIndex
from gpuenv.lock.python.problem import PipProblem, PipTarget, StatedPackage
from gpuenv.lock.python.stated_packages import (
    AskBackend,
    as_uv_setting,
    read_archive,
    read_local_archives,
    write_metadata_wheel,
)
from gpuenv.lock.python.uv_output import NOT_BUILT
from gpuenv.system.process import ToolResult, run_tool
from gpuenv.system.tempfiles import temporary_folder

Package = Mapping[str, Any]
"""A table of pylock.toml (PEP 751)."""

_MERGED_INDEX_URL = re.compile(rf"http://{HOST}:\d+/[0-9a-f]{{32}}/?")
_METADATA_WHEEL_URL = re.compile(r" @ file://\S+-py3-none-any\.whl")


@dataclass(frozen=True)
class UvResult:
    """The outcome of one run of uv, with the solved packages if it succeeded."""

    finished: ToolResult
    packages: Sequence[Package] = ()

    @property
    def failed(self) -> bool:
        return bool(self.finished.status)


@dataclass(frozen=True)
class UvSolver:
    """uv, set up for one target and one set of indexes."""

    target: PipTarget
    index: MergedIndex
    env: Mapping[str, str]
    options: Sequence[str]
    sources: Sources = field(default_factory=Sources)
    ask_backend: AskBackend | None = None
    first_days: list[date] = field(default_factory=list)
    """For each problem so far that could not keep its date: the first day with a solution."""

    @cached_property
    def _archives(self) -> dict[tuple[str, str], StatedPackage | None]:
        """By name and version: what the source archives that uv has met state. None: it must be run to tell."""
        return self.sources.remembered("source archives", dict)

    @cached_property
    def local_archives(self) -> dict[tuple[str, str], StatedPackage | None]:
        """The same for the repository's own source archives, which are never run. So they are read beforehand."""
        return self.sources.remembered("local archives", partial(read_local_archives, self.sources))

    def solve(self, problem: PipProblem, *options: str) -> UvResult:
        """Run uv on the problem, with these further options. A failure is returned, not raised.

        uv may run a source archive's setup.py only once gpuenv has met one that it cannot read in any other way.
        """
        while True:
            result = self._run(problem, options)
            blocked = result.failed and not self._may_run_setup and NOT_BUILT.search("\n".join(result.finished.lines))
            if not blocked:
                return result
            name, version = blocked[1], blocked[2].removeprefix("==")
            self._archives[name, version] = None if (name, version) in self._archives else self._read(name, version)

    def _read(self, name: str, version_or_url: str) -> StatedPackage | None:
        if (url := version_or_url.removeprefix(" @ ")).startswith(("http:", "https:")):
            file = IndexFile(f"{name}{'.zip' if urlsplit(url).path.endswith('.zip') else '.tar.gz'}", url)
            return read_archive(name, None, file, self.sources, self.ask_backend)
        files = self.index.files_of_release(name, version_or_url)
        archive = next((file for file in files if not file.name.endswith((".whl", ".egg", ".exe"))), None)
        return read_archive(name, version_or_url, archive, self.sources, self.ask_backend) if archive else None

    @property
    def _may_run_setup(self) -> bool:
        return None in self._archives.values()

    def _run(self, problem: PipProblem, options: Sequence[str]) -> UvResult:
        with temporary_folder() as scratch:
            pylock = Path(scratch, "pylock.toml")
            preferred = {file.name: file.version for file in problem.preferred.values() if not file.url}
            if preferred := preferred | dict(problem.preferred_versions):
                pylock.write_text(_as_pylock(preferred), encoding="utf-8")
            stated = [as_uv_setting(package) for package in (self._archives | self.local_archives).values() if package]
            unreadable = {name for (name, _), package in self.local_archives.items() if not package}
            needs_wheel = [":all:"] if problem.wheels_only else [*problem.needs_wheel, *sorted(unreadable)]
            finished = run_tool(
                [
                    *(find_uv_bin(), "pip", "compile", *self._input_files(problem, scratch)),
                    *("--format=pylock.toml", "--color=never", f"--output-file={pylock}"),
                    *(f"--only-binary={name}" for name in needs_wheel),
                    *(f"--prerelease-package={name}=allow" for name in open_to_prereleases(problem)),
                    *(f"--no-emit-package={package.name}" for package in problem.from_source),
                    f"--python={sys.executable}",
                    f"--python-version={self.target.python}",
                    f"--python-platform=x86_64-manylinux_2_{self.target.glibc_minor}",
                    "--no-python-downloads",
                    *_date_options(problem),
                    *self.options,
                    *options,
                ],
                with_own_config(
                    self.env, scratch, self.sources.uv_settings | ({"dependency-metadata": stated} if stated else {})
                ),
                kept_lines=None,
            )
            if finished.status:
                return UvResult(replace(finished, lines=tuple(self._without_merged_index(finished.lines))))
            packages = tomllib.loads(pylock.read_text(encoding="utf-8")).get("packages", [])
            for entry in (entry for package in packages for entry in files_of(package) if "path" in entry):
                path = Path(os.path.normpath(Path(scratch, entry["path"])))
                entry.update(url=path.as_uri(), size=path.stat().st_size)
        return UvResult(finished, packages)

    def _input_files(self, problem: PipProblem, scratch: Path) -> list[str]:
        """Write the problem's lists to files, and return the arguments that name them."""
        from_source = [write_metadata_wheel(package, scratch) for package in problem.from_source]
        lists = {
            "constraints": problem.constraints,
            "overrides": [*problem.overrides, *from_source],
            "excludes": problem.excluded,
            # With no setuptools to be had, uv stops where it would run a setup.py.
            "build-constraints": () if self._may_run_setup else ["setuptools<0"],
        }
        for name, lines in {"requirements": [*from_source, *problem.requirements], **lists}.items():
            Path(scratch, f"{name}.in").write_text("\n".join(lines), encoding="utf-8")
        return [
            str(scratch / "requirements.in"),
            *(f"--{name}={scratch / name}.in" for name, lines in lists.items() if lines),
            # --constraints overrides UV_CONSTRAINT, so that variable's files are passed too.
            *(f"--constraints={path}" for path in self.env.get("UV_CONSTRAINT", "").split()),
        ]

    def _without_merged_index(self, lines: Iterable[str]) -> Iterator[str]:
        """Hide gpuenv's own index and files in uv's output, and drop uv's advice to merge the indexes."""
        for line in lines:
            if self.index.first_only or not self.index.urls or "--index-strategy" not in line:
                yield _METADATA_WHEEL_URL.sub("", _MERGED_INDEX_URL.sub("your index", line))


@contextmanager
def uv_solver(
    target: PipTarget,
    sources: Sources,
    *,
    needs_dates: bool = False,
    locked_hashes: Collection[str] = (),
    ask_backend: AskBackend | None = None,
) -> Iterator[UvSolver]:
    """Yield a solver for the target, serving the merged index while it is in use.

    With `locked_hashes`, it is for finding files that were chosen earlier, so none is ruled out.
    """
    options, env = _index_settings(target, sources)
    strategy = uv_setting("index-strategy", env) or "first-index"
    if sources.uses_no_index or uv_setting("no-index", env) or strategy == "unsafe-first-match":
        yield UvSolver(target, MergedIndex((), sources), env, options, sources, ask_backend)
        return
    main, *others = index_urls(env, sources.uv_settings)
    python = None if locked_hashes else target.python
    index = MergedIndex([*others, main], sources, python, strategy == "first-index", needs_dates, locked_hashes)
    with index.serving() as url:
        unproxied = ",".join(filter(None, [env.get("NO_PROXY") or env.get("no_proxy"), HOST]))
        env |= {"UV_INDEX": f"{url} {env.get('UV_INDEX', '')}".strip(), "NO_PROXY": unproxied}
        yield UvSolver(target, index, env, [*options, "--index-strategy=first-index"], sources, ask_backend)


def open_to_prereleases(problem: PipProblem) -> list[str]:
    """Name the packages that may be pre-releases. As in pip, a bound that names one allows later ones too."""
    bounds = map(Requirement, (*problem.requirements, *problem.constraints, *problem.overrides))
    return sorted({bound.name for bound in bounds if bound.specifier.prereleases})


def files_of(package: Package) -> list[dict[str, Any]]:
    """List a package's wheels and its source archive."""
    return [*package.get("wheels", ()), *([package["sdist"]] if "sdist" in package else [])]


def file_name(entry: Mapping[str, Any]) -> str:
    """Return the name of a file in uv's output, which may give only its URL."""
    return str(entry.get("name") or unquote(urlsplit(entry["url"]).path.rpartition("/")[2]))


def _date_options(problem: PipProblem) -> list[str]:
    if not problem.released_before:
        return []
    dates = {name: f"{day}T00:00:00Z" for name, day in problem.later.items()} | dict.fromkeys(problem.undated, "false")
    exempt = (f"--exclude-newer-package={name}={day}" for name, day in sorted(dates.items()))
    return [f"--exclude-newer={problem.released_before}T00:00:00Z", *exempt]


def _as_pylock(versions: Mapping[str, str]) -> str:
    """Format versions as a pylock.toml. uv keeps the versions that it finds in its output file, where it can."""
    packages = [{"name": name, "version": version} for name, version in versions.items()]
    return tomli_w.dumps({"lock-version": "1.0", "created-by": "gpuenv", "packages": packages})


def _index_settings(target: PipTarget, sources: Sources) -> tuple[list[str], dict[str, str]]:
    env = sources.uv_environment() | {"UV_NO_WRAP": "1"}
    if sources.link_pages:
        env["UV_FIND_LINKS"] = ",".join(filter(None, [*map(_as_url, sources.link_pages), env.get("UV_FIND_LINKS")]))
    options = []
    if sources.uses_no_index:
        options += ["--no-index", *(["--offline"] if sources.offline else [])]
    elif target.torch_backend and sources.torch_index:
        extra = [f"{sources.torch_index}/{target.torch_backend}", *env.get("UV_EXTRA_INDEX_URL", "").split()]
        env |= {"UV_EXTRA_INDEX_URL": " ".join(extra), "UV_INDEX_STRATEGY": "unsafe-best-match"}
    elif target.torch_backend:
        options.append(f"--torch-backend={target.torch_backend}")
    return options, env


def _as_url(page: str) -> str:
    """Spell a find-links folder or page as a URL with no comma, since uv splits the variable at commas."""
    return page.replace(",", "%2C") if "://" in page else Path(page).absolute().as_uri()
