"""Running `uv pip compile` against the user's indexes."""

import os
import re
import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomli_w
from packaging.requirements import Requirement
from uv import find_uv_bin

from gpuenv.download.index_pages import index_urls
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.download.uv_config import uv_setting, with_own_config
from gpuenv.lock.python.merged_index import HOST, MergedIndex
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.system.process import ToolResult, run_tool
from gpuenv.system.tempfiles import temporary_folder

Package = Mapping[str, Any]
"""A table of pylock.toml (PEP 751)."""

_MERGED_INDEX_URL = re.compile(rf"http://{HOST}:\d+/[0-9a-f]{{32}}/?")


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

    def solve(self, problem: PipProblem, *options: str) -> UvResult:
        """Run uv on the problem, with these further options. A failure is returned, not raised."""
        with temporary_folder() as scratch:
            requirements, constraints, pylock = (
                Path(scratch, name) for name in ("requirements.in", "constraints.in", "pylock.toml")
            )
            requirements.write_text("\n".join(problem.requirements), encoding="utf-8")
            constraints.write_text("\n".join(problem.constraints), encoding="utf-8")
            excludes = Path(scratch, "excludes.in")
            excludes.write_text("\n".join(problem.excluded), encoding="utf-8")
            if problem.preferred:
                pylock.write_text(_as_pylock(problem.preferred.values()), encoding="utf-8")
            # --constraints overrides UV_CONSTRAINT, so that variable's files are passed too.
            constraint_files = [
                *([constraints] if problem.constraints else []),
                *self.env.get("UV_CONSTRAINT", "").split(),
            ]
            finished = run_tool(
                [
                    *(find_uv_bin(), "pip", "compile", str(requirements), "--format=pylock.toml", "--color=never"),
                    *(f"--constraints={path}" for path in constraint_files),
                    *([f"--excludes={excludes}"] if problem.excluded else []),
                    *(["--only-binary=:all:"] if problem.wheels_only else []),
                    *(f"--prerelease-package={name}=allow" for name in open_to_prereleases(problem)),
                    f"--output-file={pylock}",
                    f"--python={sys.executable}",
                    f"--python-version={self.target.python}",
                    f"--python-platform=x86_64-manylinux_2_{self.target.glibc_minor}",
                    "--no-python-downloads",
                    *_date_options(problem),
                    *self.options,
                    *options,
                ],
                with_own_config(self.env, scratch),
                kept_lines=None,
            )
            if finished.status:
                return UvResult(replace(finished, lines=tuple(self._without_merged_index(finished.lines))))
            packages = tomllib.loads(pylock.read_text(encoding="utf-8")).get("packages", [])
            for entry in (entry for package in packages for entry in files_of(package) if "path" in entry):
                path = Path(os.path.normpath(Path(scratch, entry["path"])))
                entry.update(url=path.as_uri(), size=path.stat().st_size)
        return UvResult(finished, packages)

    def _without_merged_index(self, lines: Iterable[str]) -> Iterator[str]:
        """Hide the merged index in uv's output, and drop uv's advice to merge the indexes, which is done already."""
        for line in lines:
            if self.index.first_only or not self.index.urls or "--index-strategy" not in line:
                yield _MERGED_INDEX_URL.sub("your index", line)


@contextmanager
def uv_solver(
    target: PipTarget, sources: Sources, *, needs_dates: bool = False, locked_hashes: Collection[str] = ()
) -> Iterator[UvSolver]:
    """Yield a solver for the target, serving the merged index while it is in use.

    With `locked_hashes`, it is for finding files that were chosen earlier, so none is ruled out.
    """
    options, env = _index_settings(target, sources)
    strategy = uv_setting("index-strategy", env) or "first-index"
    if sources.uses_no_index or uv_setting("no-index", env) or strategy == "unsafe-first-match":
        yield UvSolver(target, MergedIndex((), sources), env, options)
        return
    main, *others = index_urls(env)
    python = None if locked_hashes else target.python
    index = MergedIndex([*others, main], sources, python, strategy == "first-index", needs_dates, locked_hashes)
    with index.serving() as url:
        unproxied = ",".join(filter(None, [env.get("NO_PROXY") or env.get("no_proxy"), HOST]))
        env |= {"UV_INDEX": f"{url} {env.get('UV_INDEX', '')}".strip(), "NO_PROXY": unproxied}
        yield UvSolver(target, index, env, [*options, "--index-strategy=first-index"])


def open_to_prereleases(problem: PipProblem) -> list[str]:
    """Name the packages that may be pre-releases. As in pip, a bound that names one allows later ones too."""
    bounds = map(Requirement, (*problem.requirements, *problem.constraints))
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
    exempt = (f"--exclude-newer-package={name}=false" for name in sorted(problem.undated))
    return [f"--exclude-newer={problem.released_before}T00:00:00Z", *exempt]


def _as_pylock(files: Iterable[LockedFile]) -> str:
    """Format the files as a pylock.toml. uv keeps the versions that it finds in its output file, where it can."""
    packages = [{"name": file.name, "version": file.version} for file in files if not file.url]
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
