"""`matrix verify`: checking the matrices' rows against the index and against their own binaries."""

from collections.abc import Sequence
from typing import Literal

from gpuenv.errors import InputError
from gpuenv.lock import Sources
from gpuenv.matrix import Build, Framework, Matrix, builtin
from gpuenv.matrix.versions import agrees, number, within
from gpuenv.progress import SILENT, Progress
from gpuenv.upkeep.index import WheelIndex
from gpuenv.upkeep.release import ReleaseFacts, ReleaseReader
from gpuenv.upkeep.report import Correction, Row
from gpuenv.upkeep.selection import chosen_by_default, in_default_index, select_frameworks
from gpuenv.upkeep.wheel import UnreadableError
from gpuenv.upkeep.wheel_facts import nearest_python


def verify(
    frameworks: Sequence[str] = (),
    read: Literal["none", "defaults", "all"] | None = None,
    matrix: Matrix | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> tuple[Row, ...]:
    """Check that each row's wheels are in the index, and compare some rows with their binaries.

    `read` says whose binaries to read. `defaults` are the builds that `resolve` picks for some GPU. Without `read`, a
    framework that is given with a range of releases has all of those read.
    """
    matrix = matrix or builtin()
    reader = ReleaseReader(matrix, WheelIndex(sources or Sources()), progress)
    rows: dict[tuple[str, str, str], Row] = {}
    for framework, bounds in select_frameworks(frameworks, matrix):
        builds = [build for build in in_default_index(framework) if within(build.version, bounds)]
        if bounds and not builds:
            raise InputError(f"No row of {framework.title} {bounds} is on PyPI.", "`gpuenv matrix refresh` adds rows.")
        depth = read or ("all" if bounds else "defaults")
        defaults = chosen_by_default(framework, matrix) if depth == "defaults" else set()
        for build in builds:
            key = framework.name, build.version, build.variant
            if not (key in rows and rows[key].read):
                rows[key] = _check_row(framework, build, reader, depth == "all" or key[1:] in defaults)
    return tuple(rows.values())


def _check_row(framework: Framework, build: Build, reader: ReleaseReader, read: bool) -> Row:
    row = Row(framework=framework.name, version=build.version, variant=build.variant)
    try:
        reader.listed(framework, build)
        if not read:
            return row
        release = reader.read(framework, build)
    except UnreadableError as error:
        return row.model_copy(update={"problem": error.message})
    stated, measured = _stated(build), _measured(build, release)
    values = {key: value for key, value in measured.items() if value != stated[key]}
    # A blank that is filled in was not wrong, but a list of targets that leaves out its PTX was.
    wrong = [key for key in values if stated[key] or (key == "ptx" and build.sass is not None)]
    corrections = tuple(Correction(key=key, was=stated[key] or "none", found=measured[key] or "none") for key in wrong)
    values |= _evidence_changes(build, set(measured))
    return row.model_copy(update={"read": True, "values": values, "corrections": corrections})


def _stated(build: Build) -> dict[str, str]:
    texts = {key: str(getattr(build, key) or "") for key in ("released", "python", "pythons", "cuda", "cudnn")}
    return texts | {"sass": "" if build.sass is None else " ".join(build.sass) or "none", "ptx": " ".join(build.ptx)}


def _measured(build: Build, release: ReleaseFacts) -> dict[str, str]:
    """Return the values that the release's files settle."""
    measured = {"sass": " ".join(release.sass) or "none", "ptx": " ".join(release.ptx)}
    if release.pythons:
        measured["pythons"] = f"{release.pythons[0]}-{release.pythons[-1]}"
        if build.python:
            measured["python"] = nearest_python(build.python, release.pythons)
    if build.released and release.uploaded and not release.uploaded[0] <= build.released <= release.uploaded[-1]:
        measured["released"] = str(release.uploaded[0])
    for key, in_row, in_release in (("cuda", build.cuda, release.cuda), ("cudnn", build.cudnn, release.cudnn)):
        if not (in_row and in_release):
            continue
        if not agrees(in_row, in_release.version if in_release.exact else str(number(in_release.version)[0])):
            measured[key] = (
                f"{in_release.version}.0" if key == "cuda" and "." not in in_release.version else in_release.version
            )
        elif in_release.exact and len(number(in_release.version)) >= len(number(in_row)):
            measured[key] = in_row
    return measured


def _evidence_changes(build: Build, checked: set[str]) -> dict[str, str]:
    """Return the changes to what a row says of its own evidence."""
    recalled = tuple(key for key in build.recalled if key not in checked)
    sources = (key for key in build.source if recalled or key != "memory")
    before = {"evidence": build.evidence, "recalled": " ".join(build.recalled), "source": " ".join(build.source)}
    after = {
        "evidence": "measured",
        "recalled": " ".join(recalled),
        "source": " ".join(dict.fromkeys([*sources, "binary"])),
    }
    return {key: value for key, value in after.items() if value != before[key]}
