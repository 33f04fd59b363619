"""Judging what happened to an import, and naming the line of gpuenv.yaml that fixes it."""

import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from packaging.utils import canonicalize_name

from gpuenv.certify.facts import ImportResult
from gpuenv.lock import Lock
from gpuenv.matrix import Matrix
from gpuenv.model import Model
from gpuenv.text import shortened

_FIRST_STRICT_FORMAT = 4
_MISSING_MODULE = re.compile(r"^ModuleNotFoundError: No module named '([\w.]+)'$")
_MISSING_LIBRARY = re.compile(r"(lib[\w.+-]+): cannot open shared object")
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class WantedImports:
    """What must import in an image. It is false if that is nothing."""

    packages: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    strict: bool = True
    """Whether a failure fails the image. The makers of older locks had no way to skip an import."""

    @classmethod
    def of(cls, lock: Lock | None) -> Self:
        """Return the installed packages that an image's lock asks for, and the modules that it names."""
        if not (lock and lock.additions):
            return cls()
        asked_for = lock.additions.package_names & {file.name for file in lock.pip}
        modules = tuple(dict.fromkeys(lock.additions.imports))
        packages = sorted((asked_for | {canonicalize_name(package.name) for package in lock.editable}) - set(modules))
        return cls(tuple(packages), modules, lock.additions.skip_imports, lock.format >= _FIRST_STRICT_FORMAT)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.packages, *self.modules)

    def __bool__(self) -> bool:
        return bool(self.names)


class ImportFailure(Model):
    """How an import failed in a process of its own."""

    errors: tuple[str, ...] = ()
    """The exception, and then those that led to it. There are none if the process died."""
    place: str | None = None
    package: str | None = None
    """The package that `place` is in."""
    status: int = 0
    """The process's exit status, or a signal's number with a minus."""
    stopped: Literal["hung", "flooded"] | None = None
    output: str = ""


class ImportReport(Model):
    """What smoke/import_check.py says of one package or module."""

    name: str
    module: str | None
    skipped_by: tuple[str, ...] = ()
    failure: ImportFailure | None = None


def judge_import(report: ImportReport, wanted: WantedImports, on_gpu: bool, matrix: Matrix) -> ImportResult:
    """Return the result of one import. One that needs what its container lacked is not checked."""

    def result(outcome: str, message: str | None = None, fix: str | None = None) -> ImportResult:
        modules = (report.module,) if report.module else ()
        return ImportResult(name=report.name, modules=modules, outcome=outcome, message=message, fix=fix)

    if report.skipped_by:
        return result("skipped", "skip_imports names it")
    if not report.module:
        return result("no-module", "it has no module to import")
    if not (failure := report.failure):
        return result("passed")
    description = _describe(failure)
    for resource in matrix.import_checks.not_checked:
        if not (on_gpu and resource.gpu) and any(map(resource.matches, (*_messages(failure), description))):
            until = ", so it is not checked until one runs it" if resource.gpu else ", which the check does not have"
            return result("not-checked", f"it needs {resource.needs}{until}: {description}")
    fix = next(_fixes(report.module, report.name in wanted.modules, failure, matrix))
    skip = f"Or, if you do not need it, add `skip_imports: [{report.name}]`."
    return result("failed" if wanted.strict else "warning", description, f"{fix} {skip}")


def _messages(failure: ImportFailure) -> tuple[str, ...]:
    """Return what may tell the cause. Output counts only with no error to go by, since it is full of warnings."""
    is_silent = not failure.errors or failure.errors[0].startswith("SystemExit")
    return (*failure.errors, *([_last_output(failure)] if is_silent else []))


def _last_output(failure: ImportFailure) -> str:
    return " ".join(failure.output.strip().splitlines()[-3:])


def _describe(failure: ImportFailure) -> str:
    if failure.errors:
        what = failure.errors[0]
    elif failure.stopped:
        what = "it hung past the time limit" if failure.stopped == "hung" else "it printed without end"
    elif 0 < -failure.status < signal.NSIG:
        what = f"it crashed ({signal.strsignal(-failure.status)})"
    else:
        what = f"it exited with {failure.status}"
    # The first error of a chain, or else what it printed. Many wrappers quote that error already.
    before = _messages(failure)[-1]
    text = _one_line(what) + ("" if before.split(": ", 1)[-1] in what else f"; after: {_one_line(before)}")
    origin = ": ".join(filter(None, [failure.package, failure.place]))
    return f"{text} (raised in {_one_line(origin)})" if origin else text


def _one_line(text: str) -> str:
    return shortened(" ".join(_CONTROL_CHARACTERS.sub(" ", text).split()), 300)


def _fixes(module: str, is_the_projects: bool, failure: ImportFailure, matrix: Matrix) -> Iterator[str]:
    """Yield the ways to fix a failure, the likeliest first."""
    checks = matrix.import_checks
    for message in _messages(failure):
        yield from (f"Add `{fix.add}` to gpuenv.yaml." for fix in checks.fixes if fix.matches(message))
        for soname in _MISSING_LIBRARY.findall(message):
            if package := checks.debian_package(soname):
                yield f"Add `apt: [{package}]` to gpuenv.yaml."
    for message in _messages(failure):
        for soname in _MISSING_LIBRARY.findall(message):
            yield f"Add the package that has {soname} to `apt`, `conda` or `pip` in gpuenv.yaml."
        for missing in _MISSING_MODULE.findall(message):
            if is_the_projects and f"{module}.".startswith(f"{missing}."):
                yield 'The image lacks it. Add its source to `files` in gpuenv.yaml, or add `pip: ["-e ."]`.'
            elif package := _package_of(missing, matrix):
                yield f"Add `pip: [{package}]` to gpuenv.yaml."
            elif "." not in missing:  # Otherwise its package is there, in a release that lacks this part.
                own = " If it is the project's own, add it to `files` instead." if is_the_projects else ""
                yield f"Add `pip: [{missing}]` to gpuenv.yaml, once you know that this is its package's name.{own}"
    if failure.stopped == "hung":
        yield "If it is only slow, raise the time limit."
    yield "A package may be too new for it: set `as_of` in gpuenv.yaml to an earlier day, when it worked."


def _package_of(module: str, matrix: Matrix) -> str | None:
    """Return the package that usually provides a module, or None if that is not known."""
    return next(iter(matrix.import_names.providers.get(module, ())), None)
