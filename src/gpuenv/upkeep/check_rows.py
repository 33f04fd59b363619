"""`matrix verify`: holding rows against the index and against their own binaries."""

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
from gpuenv.upkeep.selection import asked_for, chosen_by_default, in_default_index
from gpuenv.upkeep.wheel import UnreadableError
from gpuenv.upkeep.wheel_facts import nearest_python


def verify(
    frameworks: Sequence[str] = (),
    read: Literal["none", "defaults", "all"] | None = None,
    matrix: Matrix | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> tuple[Row, ...]:
    """Looks for each row's wheels in the index, and reads those of some rows.

    `read` says which. The defaults are the builds that `resolve` picks for some GPU; a range of releases means all.
    """
    matrix = matrix or builtin()
    reader = ReleaseReader(matrix, WheelIndex(sources or Sources()), progress)
    rows: dict[tuple[str, str, str], Row] = {}
    for framework, bounds in asked_for(frameworks, matrix):
        builds = [build for build in in_default_index(framework) if within(build.version, bounds)]
        if bounds and not builds:
            raise InputError(
                f"No row of {framework.title} {bounds} is in the usual index.", "`gpuenv matrix refresh` adds rows."
            )
        depth = read or ("all" if bounds else "defaults")
        defaults = chosen_by_default(framework, matrix) if depth == "defaults" else set()
        for build in builds:
            key = framework.name, build.version, build.variant
            if not (key in rows and rows[key].read):
                rows[key] = _hold(framework, build, reader, depth == "all" or key[1:] in defaults)
    return tuple(rows.values())


def _hold(framework: Framework, build: Build, reader: ReleaseReader, read: bool) -> Row:
    row = Row(framework=framework.name, version=build.version, variant=build.variant)
    try:
        reader.listed(framework, build)
        if not read:
            return row
        release = reader.read(framework, build)
    except UnreadableError as error:
        return row.model_copy(update={"problem": error.message})
    stated, found = _stated(build), _found(build, release)
    values = {key: value for key, value in found.items() if value != stated[key]}
    # A blank that is filled in was not wrong, but a list of targets that leaves out its PTX was.
    wrong = [key for key in values if stated[key] or (key == "ptx" and build.sass is not None)]
    corrections = tuple(Correction(key=key, was=stated[key] or "none", found=found[key] or "none") for key in wrong)
    values |= _credit(build, set(found))
    return row.model_copy(update={"read": True, "values": values, "corrections": corrections})


def _stated(build: Build) -> dict[str, str]:
    texts = {key: str(getattr(build, key) or "") for key in ("released", "python", "pythons", "cuda", "cudnn")}
    return texts | {"sass": "" if build.sass is None else " ".join(build.sass) or "none", "ptx": " ".join(build.ptx)}


def _found(build: Build, release: ReleaseFacts) -> dict[str, str]:
    """The values that the release settles."""
    found = {"sass": " ".join(release.sass) or "none", "ptx": " ".join(release.ptx)}
    if release.pythons:
        found["pythons"] = f"{release.pythons[0]}-{release.pythons[-1]}"
        if build.python:
            found["python"] = nearest_python(build.python, release.pythons)
    if build.released and release.uploaded and not release.uploaded[0] <= build.released <= release.uploaded[-1]:
        found["released"] = str(release.uploaded[0])
    for key, own, told in (("cuda", build.cuda, release.cuda), ("cudnn", build.cudnn, release.cudnn)):
        if not (own and told):
            continue
        if not agrees(own, told.version if told.exact else str(number(told.version)[0])):
            found[key] = f"{told.version}.0" if key == "cuda" and "." not in told.version else told.version
        elif told.exact and len(number(told.version)) >= len(number(own)):
            found[key] = own
    return found


def _credit(build: Build, checked: set[str]) -> dict[str, str]:
    """The changes to what a row says of its own evidence."""
    recalled = tuple(key for key in build.recalled if key not in checked)
    kept = (key for key in build.source if recalled or key != "memory")
    before = {"evidence": build.evidence, "recalled": " ".join(build.recalled), "source": " ".join(build.source)}
    after = {
        "evidence": "measured",
        "recalled": " ".join(recalled),
        "source": " ".join(dict.fromkeys([*kept, "binary"])),
    }
    return {key: value for key, value in after.items() if value != before[key]}
