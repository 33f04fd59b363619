"""A simulation of the libraries that one framework loads, from its import to its first convolution."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import Template

from gpuenv.audit.inventory import InstalledFramework, Inventory
from gpuenv.audit.loader import LoadedLibrary, LoadResult, Process, Route
from gpuenv.audit.versions import build_of, stem_of
from gpuenv.matrix import Build, Framework, Matrix, builtin
from gpuenv.matrix.libraries import FrameworkLibraries, NvidiaLibraries
from gpuenv.matrix.versions import number, within


@dataclass(frozen=True)
class LoadedVersion:
    """The CUDA or the cuDNN that a framework runs on."""

    seen: str | None
    """The version that the loaded file shows, which may be partial. None: it is linked in, or missing."""
    version: str | None
    """The same, completed from the matrices' record of the build."""


@dataclass(frozen=True, eq=False)
class Startup:
    """The result of simulating one framework's start."""

    installed: InstalledFramework
    framework: Framework
    known: FrameworkLibraries
    build: Build | None
    process: Process
    core: tuple[LoadedLibrary, ...]
    """The framework's own core libraries."""
    essential: tuple[LoadResult, ...]
    optional: tuple[LoadResult, ...]
    parts: tuple[tuple[LoadedLibrary, LoadedLibrary], ...]
    """Pairs of a library that comes in parts, such as cuDNN, and a part that it found."""
    cuda: LoadedVersion
    cudnn: LoadedVersion
    matrix: Matrix = field(default_factory=builtin, repr=False, compare=False)

    @property
    def label(self) -> str:
        return f"{self.framework.title} {self.installed.version}"

    @property
    def is_for_gpu(self) -> bool:
        """Whether this is a GPU build. One with a damaged core library counts, so that the damage is reported."""
        return any(self.framework.is_cuda_alone or library.elf.code or library.elf.damage for library in self.core)

    def lacks(self, stems: Sequence[str]) -> bool:
        """Return whether an essential library with one of these stems is missing."""
        return any(stem_of(name) in stems for outcome in self.essential for name, _ in outcome.missing)


def simulate_startup(
    installed: InstalledFramework, inventory: Inventory, versions: Mapping[str, str], matrix: Matrix
) -> Startup:
    """Load a framework's libraries as its process would. `versions` is the result of `nvidia_versions`."""
    framework = matrix.find_framework(installed.name)
    nvidia, known = matrix.libraries.nvidia, matrix.libraries.frameworks[framework.name]
    build = build_of(installed, framework, inventory)
    built_for = (build.cuda, build.cudnn) if build else (None, None)
    first, last = (list(_framework_routes(installed, known, inventory, order)) for order in ("first", "last"))
    process = Process(inventory, first, last, matrix=matrix)

    def load(patterns: Sequence[str]) -> Iterator[tuple[LoadedLibrary, LoadResult]]:
        paths = (path for pattern in patterns for path in inventory.tree.glob(installed.location, pattern))
        return ((library, process.open(library)) for library in map(process.find, paths) if library)

    essential = [process.start(installed.python)] if installed.python else []
    loaded = list(load(known.core))
    core = tuple(dict.fromkeys(library for library, _ in loaded))
    essential += [outcome for _, outcome in loaded]
    # Which core library calls dlopen varies with the release, so any of them may be the caller.
    callers = sorted(core, key=lambda library: not library.elf.code)
    if any(library.elf.code for library in core) and within(installed.version, known.opens_releases):
        for name in known.opens:
            essential.append(_open(process, [name if ".so" in name else nvidia.soname(name, *built_for)], callers)[1])
    parts = []
    for whole, names in list(_parts(process, versions, nvidia)):
        part, outcome = _open(process, names, [whole])
        essential.append(outcome)
        parts += [(whole, part)] if part else []
    optional = tuple(outcome for _, outcome in load(known.optional))
    return Startup(
        installed=installed,
        framework=framework,
        known=known,
        build=build,
        process=process,
        core=core,
        essential=tuple(essential),
        optional=optional,
        parts=tuple(parts),
        cuda=_loaded_version(process, nvidia.cuda, versions, built_for[0], installed.location),
        cudnn=_loaded_version(process, nvidia.cudnn, versions, built_for[1], installed.location),
        matrix=matrix,
    )


def _framework_routes(
    installed: InstalledFramework, known: FrameworkLibraries, inventory: Inventory, order: str
) -> Iterator[Route]:
    for lookup in known.looks_in:
        if lookup.order == order and within(installed.version, lookup.releases):
            patterns = [Template(folder).safe_substitute(inventory.env) for folder in lookup.folders]
            roots = ("/" if pattern.startswith("/") else installed.location for pattern in patterns)
            expansions = (
                inventory.tree.glob(root, pattern.strip("/")) for root, pattern in zip(roots, patterns, strict=True)
            )
            yield Route(
                "the framework's own search", [folder for folders in expansions for folder in folders], lookup.only_if
            )


def _open(
    process: Process, names: Sequence[str], callers: Sequence[LoadedLibrary]
) -> tuple[LoadedLibrary | None, LoadResult]:
    """Open the first of `names` that a caller finds, preferring one that is found without the user's help."""
    candidates = [library for name in names for caller in callers if (library := process.find(name, caller))]
    if not candidates:
        return None, LoadResult(missing=[(names[-1], callers[0])])
    library = min(candidates, key=lambda library: library.route.only_if is not None)
    return library, process.open(library)


def _parts(
    process: Process, versions: Mapping[str, str], nvidia: NvidiaLibraries
) -> Iterator[tuple[LoadedLibrary, list[str]]]:
    """Yield each part's possible names, from the most exact to the least, as cuDNN tries them."""
    for whole in process.loaded:
        if version := versions.get(whole.real):
            for parts in nvidia.parts:
                if stem_of(whole.real) == parts.of and within(version, parts.versions):
                    digits = version.split(".")[:3]
                    endings = [".".join(digits[:length]) for length in range(len(digits), 0, -1)]
                    yield from ((whole, [f"{stem}.so.{ending}" for ending in endings]) for stem in parts.opens)


def _loaded_copy(process: Process, stems: Sequence[str], versions: Mapping[str, str]) -> str | None:
    paths = (library.real for stem in stems for library in process.loaded if stem_of(library.real) == stem)
    return next((path for path in paths if path in versions), None)


def _loaded_version(
    process: Process, stems: Sequence[str], versions: Mapping[str, str], built_for: str | None, home: str
) -> LoadedVersion:
    if not (path := _loaded_copy(process, stems, versions)):
        return LoadedVersion(None, built_for)
    seen = versions[path]
    # A copy that the framework bundles is the one that it was built for, though its name gives only the major.
    is_bundled = built_for and path.startswith(f"{home}/") and number(seen) == number(built_for)[:1]
    return LoadedVersion(seen, built_for if is_bundled else seen)
