"""`matrix refresh`: rows for the releases that the matrices lack."""

from collections.abc import Iterator, Sequence

from packaging.version import Version

from gpuenv.lock import Sources
from gpuenv.matrix import Build, Framework, Matrix, builtin
from gpuenv.matrix.framework import IMPLICIT_SOURCES
from gpuenv.matrix.versions import number, padded, within
from gpuenv.progress import SILENT, Progress
from gpuenv.upkeep.index import WheelIndex
from gpuenv.upkeep.release import ReleaseFacts, ReleaseReader
from gpuenv.upkeep.report import Row
from gpuenv.upkeep.selection import in_default_index, select_frameworks
from gpuenv.upkeep.wheel import UnreadableError
from gpuenv.upkeep.wheel_facts import StatedVersion, nearest_python


def refresh(
    frameworks: Sequence[str] = (),
    matrix: Matrix | None = None,
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> tuple[Row, ...]:
    """Return new rows for the releases that the matrices lack, read from their wheels.

    It reads each release that is newer than its package's last row or, given a range, each in it that has no row.
    """
    matrix = matrix or builtin()
    reader = ReleaseReader(matrix, WheelIndex(sources or Sources()), progress)
    missing = {
        (framework.name, framework.requirement_name(template), version): (framework, template)
        for framework, bounds in select_frameworks(frameworks, matrix)
        for version, template in _missing(framework, bounds, reader.index)
    }
    return tuple(
        _new_row(framework, version, template, reader) for (*_, version), (framework, template) in missing.items()
    )


def _missing(framework: Framework, bounds: str, index: WheelIndex) -> Iterator[tuple[str, Build]]:
    """Yield each release that has no row, with its package's previous row."""
    for line in _rows_by_package(framework):
        wheels = index.wheels(framework.distribution(line[0]))
        # The matrices hold one row for a release and its post-releases: the last.
        offered = sorted({wheel.version for wheel in wheels if not wheel.yanked and is_final(wheel.version)})
        known = {padded(build.version) for build in line}
        for place, version in {padded(str(release)): str(release) for release in offered}.items():
            template = next((build for build in reversed(line) if padded(build.version) < place), line[0])
            is_newer = not framework.ended and template is line[-1] and padded(template.version) < place
            is_wanted = within(version, bounds) if bounds else is_newer
            if is_wanted and place not in known and not _has_moved(framework, template, version):
                yield version, template


def _rows_by_package(framework: Framework) -> list[list[Build]]:
    """Return the rows of each package, except those whose publisher is not confirmed."""
    lines: dict[tuple[str, ...], list[Build]] = {}
    for build in in_default_index(framework):
        if not build.unverified:
            lines.setdefault(_package_key(framework, build), []).append(build)
    return list(lines.values())


def _package_key(framework: Framework, build: Build) -> tuple[str, ...]:
    return framework.distribution(build), build.variant if _names_variant(framework, build) else ""


def _names_variant(framework: Framework, build: Build) -> bool:
    return "{variant}" in (build.package or framework.package)


def _has_moved(framework: Framework, template: Build, version: str) -> bool:
    """Return whether the framework had moved to another package by then, as from tensorflow-gpu to tensorflow."""
    if _names_variant(framework, template):
        return False
    earlier = [build for build in in_default_index(framework) if padded(build.version)[:2] <= padded(version)[:2]]
    current = earlier[-1] if earlier else in_default_index(framework)[0]
    return not _names_variant(framework, current) and framework.distribution(current) != framework.distribution(
        template
    )


def is_final(version: Version) -> bool:
    """Tell whether a version is a plain release, which a row may be made for."""
    return not (version.is_prerelease or version.local or version.epoch)


def _new_row(framework: Framework, version: str, template: Build, reader: ReleaseReader) -> Row:
    try:
        release = reader.read(framework, template.model_copy(update={"version": version}))
    except UnreadableError as error:
        return Row(framework=framework.name, version=version, variant=template.variant, new=True, problem=error.message)
    cuda, cuda_is_stated = _version_for_row(release.cuda, template.cuda)
    if "." not in cuda:
        cuda, cuda_is_stated = f"{cuda}.0", False
    cudnn, cudnn_is_stated = _version_for_row(release.cudnn, template.cudnn or "")
    pythons = _pythons(release, template)
    stated = {
        "cuda": cuda_is_stated,
        "cudnn": cudnn_is_stated or not cudnn,
        "pythons": bool(release.pythons) or not pythons,
    }
    variant = template.variant if _names_variant(framework, template) else _variant(template, cuda)
    values = {
        "package": template.package,
        "libraries": template.libraries,
        "released": str(release.uploaded[0]) if release.uploaded else None,
        **pythons,
        "cuda": cuda,
        "cudnn": cudnn,
        "static_cudnn": "true" if template.static_cudnn and not release.cudnn else None,
        "accepts_cudnn": template.accepts_cudnn if cudnn == template.cudnn else None,
        "accepts_cuda": _accepts_cuda(template, cuda),
        "sass": " ".join(release.sass) or "none",
        "ptx": " ".join(release.ptx),
        "evidence": "measured",
        "recalled": " ".join(key for key, is_stated in stated.items() if not is_stated),
        "source": " ".join(IMPLICIT_SOURCES),
    }
    row_values = {key: value for key, value in values.items() if value}
    return Row(framework=framework.name, version=version, variant=variant, new=True, read=True, values=row_values)


def _version_for_row(stated: StatedVersion | None, before: str) -> tuple[str, bool]:
    """Return the version for a new row, and whether the release itself states it.

    Loose metadata such as ~=12.0 must not undo what the previous row knew.
    """
    if not stated:
        return before, False
    same_major = bool(before) and number(before)[0] == number(stated.version)[0]
    is_loose = not stated.exact or len(number(stated.version)) == 1
    if same_major and is_loose and padded(before) >= padded(stated.version):
        return before, padded(before) == padded(stated.version)
    return stated.version, True


def _pythons(release: ReleaseFacts, template: Build) -> dict[str, str | None]:
    if not release.pythons:
        return {"python": template.python, "pythons": template.pythons} if template.pythons else {}
    default = nearest_python(template.python or release.pythons[0], release.pythons)
    return {"python": default, "pythons": f"{release.pythons[0]}-{release.pythons[-1]}"}


def _variant(template: Build, cuda: str) -> str:
    """Return the variant for a CUDA, spelt as the previous row spells it: cu132, or cu13."""
    (major, minor, *_), before = padded(cuda), padded(template.cuda)
    spellings = {f"cu{before[0]}{before[1]}": f"cu{major}{minor}", f"cu{before[0]}": f"cu{major}"}
    return spellings.get(template.variant, template.variant)


def _accepts_cuda(template: Build, cuda: str) -> str | None:
    """Return the previous row's CUDA range, if it has one, raised to the new CUDA."""
    if not template.accepts_cuda or cuda == template.cuda:
        return template.accepts_cuda
    major = number(cuda)[0]
    return f">={cuda},<{major + 1}" if major == number(template.cuda)[0] >= 11 else None
