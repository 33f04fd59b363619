"""The builds that a person may have installed, given what they can say about their stack."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpuenv.matrix import Build
from gpuenv.matrix.framework import DEFAULT_INDEX, NO_PLAIN_INSTALL
from gpuenv.matrix.versions import maybe_within, minor_of, number, padded, within
from gpuenv.resolver.request import FrameworkSpec
from gpuenv.resolver.rules import Objection


@dataclass(frozen=True)
class PossibleInstall:
    """A build, CUDA and cuDNN that may be what is installed."""

    build: Build | None
    cuda: str | None
    cudnn: str | None
    mismatches: tuple[Objection, ...] = ()
    assumption: str | None = None


def possible_installs(
    wanted: FrameworkSpec | None, cuda: str | None, cudnn: str | None, python: str | None
) -> list[PossibleInstall]:
    """Return what may be installed, the likeliest first. With no build, only CUDA's own limits can be judged."""
    if not wanted:
        return [PossibleInstall(None, cuda, cudnn)]
    framework = wanted.framework
    builds = _of_release(wanted)
    builds += _of_series(wanted, builds, wanted.cuda or cuda)
    if wanted.cuda:
        builds = [build for build in builds if _built_for(build, wanted.cuda)]
    else:
        builds = [build for build in builds if not build.unverified]
    matching = [build for build in builds if cuda and not wanted.cuda and _goes_with(wanted, build, cuda)]
    unlisted = cuda and framework.unlisted_variants and maybe_within(cuda, framework.unlisted_variants)
    if not builds or (cuda and not matching and not wanted.cuda and (unlisted or not wanted.release)):
        unknown = (
            f"This build of {framework.title} is not in `gpuenv list builds --framework {framework.name}`, "
            "so only CUDA's own limits were checked."
        )
        mismatches = _against_tag(wanted, cuda)
        return [PossibleInstall(None, wanted.cuda or cuda, cudnn, mismatches, unknown if wanted.release else None)]
    if wanted.release and not matching and not wanted.cuda:
        builds = _likely(wanted, builds, cuda)
    return [_install_of(wanted, build, cuda, cudnn, python) for build in matching or builds]


def patch_releases(wanted: FrameworkSpec) -> list[str]:
    """Return the listed releases that a short one, such as 1.3, may stand for, the oldest first."""
    if not wanted.release or len(number(wanted.release)) != 2:
        return []
    return sorted(
        {build.version for build in wanted.framework.builds if within(build.version, wanted.bounds)}, key=padded
    )


def _of_release(spec: FrameworkSpec) -> list[Build]:
    """Return a release's builds. Only some patch releases are listed, so an unlisted one gets its neighbours'."""
    builds = spec.framework.builds
    if not spec.release:
        return [build for build in reversed(builds) if within(build.version, spec.bounds)]
    release = padded(spec.release)
    line = sorted(
        (build for build in builds if padded(build.version)[:2] == release[:2]), key=lambda build: padded(build.version)
    )
    # A variant that first appears several releases on did not exist yet.
    upcoming = list(dict.fromkeys(build.version for build in line if padded(build.version) >= release))[:2]
    neighbours = []
    for variant in dict.fromkeys(build.variant for build in line):
        earlier = [build for build in line if build.variant == variant and padded(build.version) < release]
        later = [build for build in line if build.variant == variant and padded(build.version) >= release]
        if later and (earlier or later[0].version in upcoming):
            neighbours += later[:1] + (earlier[-1:] if padded(later[0].version) > release else [])
    return neighbours or [build for build in line if build.version == line[-1].version]


def _of_series(spec: FrameworkSpec, listed: list[Build], cuda: str | None) -> list[Build]:
    """Return the release's builds that have no row of their own."""
    release, described = spec.release, {build.cuda for build in listed if build.sass}
    return [
        build
        for series in spec.framework.series
        if release and within(release, series.releases)
        for build in series.builds(release)
        if build.cuda not in described and (series.plain or (cuda and _built_for(build, cuda)))
    ]


def _against_tag(spec: FrameworkSpec, cuda: str | None) -> tuple[Objection, ...]:
    """Check the CUDA against a build's tag. Even an unlisted build loads only that major or, up to 11.0, that minor."""
    if not (cuda and spec.cuda) or spec.framework.libraries == "own":
        return ()
    if maybe_within(cuda, f"=={spec.cuda if within(spec.cuda, '<=11.0') else number(spec.cuda)[0]}"):
        return ()
    message = f"This build of {spec.framework.title} loads CUDA {spec.cuda}, not {cuda}."
    return (Objection("broken", "cuda-mismatch", message),)


def _built_for(build: Build, cuda: str) -> bool:
    return maybe_within(build.cuda, f"=={minor_of(cuda)}")


def _goes_with(spec: FrameworkSpec, build: Build, cuda: str) -> bool:
    bundles_cuda = spec.framework.supply(build) == "own"
    return _built_for(build, cuda) if bundles_cuda else maybe_within(cuda, build.cuda_range)


def _likely(spec: FrameworkSpec, builds: list[Build], cuda: str | None) -> list[Build]:
    """Return what a plain install gives, and the build that someone with this system CUDA would pick instead."""
    plain = [build for build in builds if build.index == DEFAULT_INDEX] or builds
    if not cuda or spec.framework.libraries != "own":
        return plain
    near = [build for build in builds if number(build.cuda)[0] == number(cuda)[0] and number(build.cuda) < number(cuda)]
    return plain + [build for build in sorted(near, key=lambda build: number(build.cuda))[-1:] if build not in plain]


def _install_of(
    spec: FrameworkSpec, build: Build, cuda: str | None, cudnn: str | None, python: str | None
) -> PossibleInstall:
    framework, supply = spec.framework, spec.framework.supply(build)
    label = f"{framework.title} {spec.release or build.version}"
    mismatches, assumption = list(_against_python(spec, build, python)), None
    if supply == "own":
        if spec.release and cuda and not _built_for(build, cuda):
            assumption = f"{label} brings its own CUDA {build.cuda}, so a system CUDA {cuda} plays no part."
        elif spec.release and not (cuda or spec.cuda) and len(_of_release(spec)) > 1:
            assumption = f"Taken as the {build.variant} build, which a plain install gives. Add --cuda for another."
        return PossibleInstall(build, build.cuda, build.cudnn, tuple(mismatches), assumption)
    if cuda and not maybe_within(cuda, build.cuda_range):
        message = f"{label} loads CUDA {_in_words(build.cuda_range)}, not {cuda}."
        mismatches.append(Objection("broken", "cuda-mismatch", message))
        cuda = None
    if cudnn and build.cudnn_range and not maybe_within(cudnn, build.cudnn_range):
        message = f"{label} loads cuDNN {_in_words(build.cudnn_range)}, not {cudnn}."
        mismatches.append(Objection("broken", "cudnn-mismatch", message))
    if build.index == NO_PLAIN_INSTALL and not spec.cuda:
        assumption = f"Taken as the {build.variant} build. A plain install gives one for another CUDA."
    major = str(number(build.cuda)[0])
    any_minor = supply == "set" and within(f"{major}.99", build.cuda_range)
    # Where its code is unknown, the CUDA in its name still bounds the GPUs that it can know.
    named = not build.sass and spec.cuda == build.cuda
    cuda = build.cuda if named else cuda or (major if any_minor else build.cuda)
    return PossibleInstall(build, cuda, cudnn if build.cudnn_range else None, tuple(mismatches), assumption)


def _against_python(spec: FrameworkSpec, build: Build, python: str | None) -> Iterator[Objection]:
    """Yield an objection if the release does not support this Python.

    Both bounds only rise, so an unlisted release needs at least its predecessors' and allows at most its successors'.
    """
    if not (python and spec.release):
        return
    release = padded(spec.release)
    is_listed = build.pythons and padded(build.version) == release
    rows = [build] if is_listed else spec.framework.builds
    ranges = [(padded(row.version), row.pythons.split("-")) for row in rows if row.pythons]
    before = max((version for version, _ in ranges if version <= release), default=None)
    after = min((version for version, _ in ranges if version >= release), default=None)
    oldest = min((pythons[0] for version, pythons in ranges if version == before), key=number, default=None)
    newest = max((pythons[1] for version, pythons in ranges if version == after), key=number, default=None)
    label = f"{spec.framework.title} {spec.release}"
    if oldest and not maybe_within(python, f">={oldest}"):
        yield Objection("risky", "python-deps", f"{label} needs Python {oldest} or later, not {python}.")
    if newest and not maybe_within(python, f"<={newest}"):
        yield Objection("risky", "python-deps", f"{label} supports Python up to {newest}, not {python}.")


def _in_words(bounds: str) -> str:
    """Describe a range: >=8.1,<9 gives '8.1 or a later 8.x'."""
    low = bounds.partition(",")[0].lstrip("=>")
    return f"{low} or a later {number(low)[0]}.x" if bounds.startswith(">") else low
