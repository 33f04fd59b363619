"""`matrix refresh`: rows for the releases that the matrices lack."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from gpuenv.lock import Sources
from gpuenv.matrix import Build, Framework, Matrix, builtin
from gpuenv.matrix.framework import OWN_FILES
from gpuenv.matrix.versions import number, padded, within
from gpuenv.progress import SILENT, Progress
from gpuenv.upkeep.index import WheelIndex
from gpuenv.upkeep.release import ReleaseFacts, ReleaseReader
from gpuenv.upkeep.report import Row
from gpuenv.upkeep.selection import asked_for, in_default_index
from gpuenv.upkeep.wheel import UnreadableError
from gpuenv.upkeep.wheel_facts import StatedVersion, nearest_python


def refresh(
    frameworks: Sequence[str] = (),
    matrix: Matrix | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> tuple[Row, ...]:
    """Reads each release that is newer than its package's last row or, given a range, each in it that has no row."""
    matrix = matrix or builtin()
    reader = ReleaseReader(matrix, WheelIndex(sources or Sources()), progress)
    wanted = {
        (framework.name, framework.requirement_name(like), version): (framework, like)
        for framework, bounds in asked_for(frameworks, matrix)
        for version, like in _missing(framework, bounds, reader.index)
    }
    return tuple(_new_row(framework, version, like, reader) for (*_, version), (framework, like) in wanted.items())


def _missing(framework: Framework, bounds: str, index: WheelIndex) -> Iterator[tuple[str, Build]]:
    """Each release that has no row, with the row before it in its line."""
    for line in _lines(framework):
        wheels = index.wheels(framework.distribution(line[0]))
        # The matrices hold one row for a release and its post-releases: the last.
        offered = sorted({wheel.version for wheel in wheels if not wheel.yanked and _is_final(wheel.version)})
        known = {padded(build.version) for build in line}
        for place, version in {padded(str(release)): str(release) for release in offered}.items():
            like = next((build for build in reversed(line) if padded(build.version) < place), line[0])
            is_news = not framework.ended and like is line[-1] and padded(like.version) < place
            is_wanted = within(version, bounds) if bounds else is_news
            if is_wanted and place not in known and not _has_moved(framework, like, version):
                yield version, like


def _lines(framework: Framework) -> list[list[Build]]:
    """The rows of each package. Nothing is added for one whose publisher is not confirmed."""
    lines: dict[tuple[str, ...], list[Build]] = {}
    for build in in_default_index(framework):
        if not build.unverified:
            lines.setdefault(_line_of(framework, build), []).append(build)
    return list(lines.values())


def _line_of(framework: Framework, build: Build) -> tuple[str, ...]:
    return framework.distribution(build), build.variant if _names_variant(framework, build) else ""


def _names_variant(framework: Framework, build: Build) -> bool:
    return "{variant}" in (build.package or framework.package)


def _has_moved(framework: Framework, like: Build, version: str) -> bool:
    """Whether the framework had another package's name by then, as with tensorflow-gpu and tensorflow."""
    if _names_variant(framework, like):
        return False
    earlier = [build for build in in_default_index(framework) if padded(build.version)[:2] <= padded(version)[:2]]
    current = earlier[-1] if earlier else in_default_index(framework)[0]
    return not _names_variant(framework, current) and framework.distribution(current) != framework.distribution(like)


def _is_final(version: Version) -> bool:
    return not (version.is_prerelease or version.local or version.epoch)


def _new_row(framework: Framework, version: str, like: Build, reader: ReleaseReader) -> Row:
    try:
        release = reader.read(framework, like.model_copy(update={"version": version}))
    except UnreadableError as error:
        return Row(framework=framework.name, version=version, variant=like.variant, new=True, problem=error.message)
    cuda, cuda_is_told = _carried(release.cuda, like.cuda)
    if "." not in cuda:
        cuda, cuda_is_told = f"{cuda}.0", False
    cudnn, cudnn_is_told = _carried(release.cudnn, like.cudnn or "")
    pythons = _pythons(release, like)
    told = {"cuda": cuda_is_told, "cudnn": cudnn_is_told or not cudnn, "pythons": bool(release.pythons) or not pythons}
    variant = like.variant if _names_variant(framework, like) else _variant(like, cuda)
    values = {
        "package": like.package,
        "libraries": like.libraries,
        "released": str(release.uploaded[0]) if release.uploaded else None,
        **pythons,
        "cuda": cuda,
        "cudnn": cudnn,
        "static_cudnn": "true" if like.static_cudnn and not release.cudnn else None,
        "accepts_cudnn": like.accepts_cudnn if cudnn == like.cudnn else None,
        "accepts_cuda": _accepts_cuda(like, cuda),
        "sass": " ".join(release.sass) or "none",
        "ptx": " ".join(release.ptx),
        "evidence": "measured",
        "recalled": " ".join(key for key, is_told in told.items() if not is_told),
        "source": " ".join(OWN_FILES),
    }
    given = {key: value for key, value in values.items() if value}
    return Row(framework=framework.name, version=version, variant=variant, new=True, read=True, values=given)


def _carried(told: StatedVersion | None, before: str) -> tuple[str, bool]:
    """The version for a new row, and whether the release itself tells it.

    Loose metadata such as ~=12.0 must not undo what the row before knew.
    """
    if not told:
        return before, False
    same_major = bool(before) and number(before)[0] == number(told.version)[0]
    is_loose = not told.exact or len(number(told.version)) == 1
    if same_major and is_loose and padded(before) >= padded(told.version):
        return before, padded(before) == padded(told.version)
    return told.version, True


def _pythons(release: ReleaseFacts, like: Build) -> dict[str, str | None]:
    if not release.pythons:
        return {"python": like.python, "pythons": like.pythons} if like.pythons else {}
    default = nearest_python(like.python or release.pythons[0], release.pythons)
    return {"python": default, "pythons": f"{release.pythons[0]}-{release.pythons[-1]}"}


def _variant(like: Build, cuda: str) -> str:
    """Spelt as the row before spells it: cu132, or cu13."""
    (major, minor, *_), before = padded(cuda), padded(like.cuda)
    spellings = {f"cu{before[0]}{before[1]}": f"cu{major}{minor}", f"cu{before[0]}": f"cu{major}"}
    return spellings.get(like.variant, like.variant)


def _accepts_cuda(like: Build, cuda: str) -> str | None:
    """A bound that the row before needed is kept, and rises with the CUDA."""
    if not like.accepts_cuda or cuda == like.cuda:
        return like.accepts_cuda
    major = number(cuda)[0]
    return f">={cuda},<{major + 1}" if major == number(like.cuda)[0] >= 11 else None
