"""Checks of the packages beside the frameworks. A fault is an error only in a library that is known to be loaded."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from gpuenv.audit.checks.linking import load_errors
from gpuenv.audit.extensions import Extensions
from gpuenv.audit.inventory import Package
from gpuenv.audit.loader import LoadResult
from gpuenv.audit.report import AuditFinding, GpuPackage, as_warning, error, warning
from gpuenv.matrix import Gpu
from gpuenv.matrix.addons import Addon
from gpuenv.matrix.libraries import matches

_OTHER_CAUSES = ("python-deps", "driver-too-old")
_PYTHON_TAG = re.compile(r"\.cpython-3(\d+)")
_PYTHON_FOLDER = re.compile(r"/python3\.(\d+)")


@dataclass(frozen=True)
class CheckedPackage:
    """The audit of one GPU package."""

    package: GpuPackage
    findings: Sequence[AuditFinding]
    judged: Collection[str]
    """The libraries of which nothing more is to be said."""
    required: Sequence[str] = ()
    """The libraries that it cannot work without."""


def check_packages(extensions: Extensions, others: Collection[str], gpus: Sequence[Gpu]) -> Iterator[CheckedPackage]:
    """Check each listed add-on, and each other package that has GPU code or extends a framework.

    `others` are the libraries that are neither a framework's nor NVIDIA's.
    """
    inventory, matrix = extensions.inventory, extensions.matrix
    frameworks = {name for framework in inventory.frameworks for name in framework.distributions}
    for package in inventory.packages:
        if (
            package.kind != "wheel"
            or package.name in frameworks
            or matches(package.name, matrix.libraries.nvidia.wheels)
        ):
            continue
        own = [path for path in package.libraries if path in others]
        addon = matrix.addons.find(package.name)
        relevant = any(inventory.binaries[path].code or extensions.framework_of(path) for path in own)
        was_compiled = bool(inventory.lock and package.name in inventory.lock.cuda_builds)
        if not (addon or relevant or was_compiled):
            continue
        findings: list[AuditFinding] = []
        judged: Collection[str] = ()
        if addon:
            findings, judged = _check_addon(extensions, package, addon, own, gpus)
        elif relevant and inventory.is_named(package.name):
            findings, judged = _check_unlisted(extensions, own, gpus)
        # Many a setup.py carries on when its extension does not compile.
        if was_compiled and not findings and not any(inventory.binaries[path].code for path in own):
            findings = [warning("extension-mismatch", "it was built with nvcc at hand, and yet has no GPU code.")]
        is_excused = inventory.is_excused(package.name)
        is_required = addon and addon.loads and not is_excused and _needs_kernels(extensions, package, addon)
        yield CheckedPackage(
            GpuPackage(name=package.name, version=package.version, location=package.location),
            [_about(package, finding, is_excused) for finding in findings],
            judged,
            list(judged) if is_required else (),
        )


def _check_addon(
    extensions: Extensions, package: Package, addon: Addon, own: Sequence[str], gpus: Sequence[Gpu]
) -> tuple[list[AuditFinding], Collection[str]]:
    binaries, tree = extensions.inventory.binaries, extensions.inventory.tree
    matched = (tree.file(path) for pattern in addon.loads for path in tree.glob(package.location, pattern))
    main = [path for path in matched if path and path in binaries]
    needs_kernels = _needs_kernels(extensions, package, addon)
    findings: list[AuditFinding] = []
    judged: list[str] = []
    if unusable := list(_unusable_files(extensions, package, addon)):
        return unusable[:1], own
    if main:
        findings, judged = _load(extensions, package, addon, main)
        no_code = extensions.missing_code(judged, gpus)
        findings += no_code if needs_kernels or addon.kernels != "optional" else map(as_warning, no_code)
    elif needs_kernels and (with_code := [path for path in own if binaries[path].code]):
        to_pick = extensions.for_the_frameworks_cuda(with_code, package.location) if addon.picks_one else with_code
        if not to_pick:
            return [error("extension-mismatch", "none of its libraries was built for the framework's CUDA.")], own
        findings = _least_faults(extensions, to_pick, gpus)
        judged = list(own) if addon.picks_one else with_code if findings else []
    if (
        (needs_kernels or (main and addon.kernels == "optional"))
        and not findings
        and not any(binaries[path].code for path in (judged if main else own))
    ):
        reason = "It was built for the CPU alone, as happens where a build finds no nvcc or no GPU."
        findings = [(error if needs_kernels else warning)("extension-mismatch", f"it has no GPU code. {reason}")]
    return findings, judged


def _needs_kernels(extensions: Extensions, package: Package, addon: Addon) -> bool:
    """Tell whether it is a fault to lack them. Optional ones are the purpose of an image with no framework."""
    is_the_purpose = extensions.has_cuda_alone and extensions.inventory.is_named(package.name)
    return addon.must_hold_kernels(package.version) or (addon.kernels == "optional" and is_the_purpose)


def _unusable_files(extensions: Extensions, package: Package, addon: Addon) -> Iterator[AuditFinding]:
    """Report a library that the add-on always loads, and that is gone or is a module of another Python."""
    patterns = [f"{package.location}/{pattern}" for pattern in addon.loads]
    recorded = [path for path in package.libraries if matches(path, patterns)]
    for path in recorded:
        if not extensions.inventory.tree.file(path):
            yield error("extension-mismatch", f"{path} is missing. Install the package again.")
    built_for = {match[1] for match in map(_PYTHON_TAG.search, recorded) if match}
    python = _PYTHON_FOLDER.search(package.location)
    if python and built_for and python[1] not in built_for:
        message = f"it was built for Python 3.{min(built_for)}, and is installed for Python 3.{python[1]}."
        yield error("extension-mismatch", message)


def _load(
    extensions: Extensions, package: Package, addon: Addon, main: Sequence[str]
) -> tuple[list[AuditFinding], list[str]]:
    """Load an add-on's libraries after its framework. Return the faults, and all that this loads but NVIDIA's."""
    process, nvidias = extensions.process_for(main[0], package.location), extensions.matrix.libraries.nvidia.files
    preloaded = (
        path for pattern in addon.preloads for path in extensions.inventory.tree.glob(package.location, pattern)
    )
    for library in filter(None, map(process.find, preloaded)):
        process.open(library)
    results = [process.open(library) for library in map(process.find, main) if library]
    loaded = [library for result in results for library in result.loaded]
    for name in addon.opened_by(package.version) if loaded else ():
        caller = max(loaded, key=lambda library: bool(library.elf.code))
        found = process.find(name, caller)
        results.append(process.open(found) if found else LoadResult(missing=[(name, caller)]))
    paths = [library.real for library in loaded if not matches(posixpath.basename(library.real), nvidias)]
    paths = [path for path in dict.fromkeys([*main, *paths]) if path in extensions.inventory.binaries]
    findings = list(load_errors(results, extensions.inventory, extensions.matrix))
    if not findings and addon.checks_cuda:
        findings += extensions.other_cuda(main[0])
    # One library shows that the release is wrong.
    findings += [finding for path in paths for finding in extensions.missing_symbols(path)][:1]
    return findings, paths


def _check_unlisted(
    extensions: Extensions, own: Sequence[str], gpus: Sequence[Gpu]
) -> tuple[list[AuditFinding], Collection[str]]:
    """Fail a package that the project names if none of its libraries is sound, since it must load one of them."""
    # auditwheel puts the third parties' libraries that a wheel bundles in NAME.libs.
    its_own = [path for path in own if ".libs/" not in path or extensions.inventory.binaries[path].code]
    errors = [finding for finding in _least_faults(extensions, its_own or own, gpus) if finding.severity == "error"]
    return errors, own if errors else ()


def _least_faults(extensions: Extensions, paths: Sequence[str], gpus: Sequence[Gpu]) -> list[AuditFinding]:
    """Return, for each GPU, the faults of the library that is nearest to working on it."""
    targets: Sequence[Gpu | None] = gpus or [None]
    least = (min((_faults(extensions, path, gpu) for path in paths), key=_gravity) for gpu in targets)
    return [finding for faults in least for finding in faults]


def _faults(extensions: Extensions, path: str, gpu: Gpu | None) -> list[AuditFinding]:
    code = extensions.missing_code([path], [gpu] if gpu else [])
    return [*extensions.missing_libraries(path), *extensions.missing_symbols(path), *code]


def _gravity(findings: Sequence[AuditFinding]) -> tuple[int, int, int]:
    """Order a library's faults. One that loads is nearer to working than one that does not."""
    errors = [finding for finding in findings if finding.severity == "error"]
    return len(errors), sum(not finding.cause.startswith("arch-") for finding in errors), len(findings)


def _about(package: Package, finding: AuditFinding, is_excused: bool) -> AuditFinding:
    is_error = finding.severity == "error"
    excuse = " skip_imports names it, so this is no error." if is_error and is_excused else ""
    return AuditFinding(
        severity="warning" if is_excused else finding.severity,
        cause="extension-mismatch" if is_error and finding.cause not in _OTHER_CAUSES else finding.cause,
        message=f"{package.name} {package.version}: {finding.message}{excuse}",
        package=package.name,
    )
