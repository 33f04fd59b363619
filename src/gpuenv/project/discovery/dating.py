"""Choosing `as_of`: the day on which a repository's environment last changed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from packaging.requirements import Requirement

from gpuenv.matrix import Matrix
from gpuenv.project.discovery.commands import InstallCommand, MentionedVersion
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.discovery.environment_files import LOCKS
from gpuenv.project.discovery.history import History
from gpuenv.project.discovery.packages import framework_of
from gpuenv.project.discovery.repository import Repository
from gpuenv.text import some_of

_AFTER_A_PIN = timedelta(days=60)
_UPLOADED = re.compile(r"upload[-_]time *= *\"?(\d{4}-\d\d-\d\d)")
_MAX_FILES = 20


def choose_date(
    repository: Repository,
    files: Sequence[str],
    commands: Sequence[InstallCommand | MentionedVersion],
    lines: Sequence[Requirement],
    decisions: Decisions,
    matrix: Matrix,
) -> None:
    """Decide on `as_of`. The environment comes from `files` and `commands`, and `lines` are its requirements."""
    history = History(repository.folder)
    files = files[:_MAX_FILES]
    if history.exists and (changed := next((file for file in files if not history.is_committed(file)), None)):
        decisions.ignore("as_of", "the history", f"{changed} is not committed, so the newest packages are taken")
        return
    if history.is_complete and (dated := max(_changes(history, files, commands, matrix), default=None)):
        decisions.take("as_of", str(dated[0]), f"the last commit to {dated[1]}")
    elif pinned := _date_of_pins(repository, files, lines, matrix):
        day, pin = pinned
        latest = history.last_change([]) or date.today()
        decisions.guess(
            "as_of", str(max(day, min(day + _AFTER_A_PIN * (pin not in files), latest))), f"the age of {pin}"
        )
    elif last := history.last_change(["*.py"]):
        decisions.guess("as_of", str(last), "the last commit to the Python code")
    else:
        decisions.ignore("as_of", "a date", "no commit or pin gives one, so the newest packages are taken")


def _changes(
    history: History, files: Sequence[str], commands: Sequence[InstallCommand | MentionedVersion], matrix: Matrix
) -> Iterator[tuple[date, str]]:
    if files and (day := history.last_change([f":(literal){file}" for file in files])):
        yield day, some_of(files, 3)
        # A README is often reworded, so beside files it does not count if its release was out by then.
        commands = [one for one in commands if isinstance(one, MentionedVersion) and not _was_out(one, day, matrix)]
    for file in dict.fromkeys(command.file for command in commands):
        if "dockerfile" in file.lower():
            day, what = history.last_change([f":(literal){file}"]), file
        else:
            numbers = {command.line for command in commands if command.file == file}
            day = history.last_change_of_lines(file, numbers) if history.is_committed(file) else None
            what = f"the requirements in {file}"
        if day:
            yield day, what


def _was_out(mentioned: MentionedVersion, day: date, matrix: Matrix) -> bool:
    released = _released(matrix.find_framework(mentioned.name).distributions[0], mentioned.version, matrix)
    return bool(released and released <= day)


def _date_of_pins(
    repository: Repository, files: Sequence[str], lines: Sequence[Requirement], matrix: Matrix
) -> tuple[date, str] | None:
    """Return the day of the newest pin, with that pin. Lower bounds can only make it later."""
    for lock in (file for file in files if file.lower() in LOCKS):
        with suppress(ValueError):
            return date.fromisoformat(max(_UPLOADED.findall(repository.text(lock)))) + timedelta(days=1), lock
    dated = [
        (day, f"{line.name}{bound}", bound.operator != ">=")
        for line in lines
        for bound in line.specifier
        if bound.operator in ("==", "~=", ">=") and (day := _released(line.name, bound.version, matrix))
    ]
    return max(dated)[:2] if any(is_pin for _, _, is_pin in dated) else None


def _released(package: str, version: str, matrix: Matrix) -> date | None:
    """Return the day of a release, or else that of the first release of its series."""
    parts = [*re.findall(r"\d+", version.partition("+")[0]), "0", "0"]
    series = ".".join(parts[:2])
    if not (framework := framework_of(package, matrix)):
        return matrix.import_names.released.get(package, {}).get(series)
    builds = matrix.find_framework(framework).builds
    days = {build.version: build.released for build in reversed(builds) if build.released}
    of_series = (build.available_from for build in builds if build.version.startswith(f"{series}."))
    return days.get(".".join(parts[:3])) or min((day for day in of_series if day != date.min), default=None)
