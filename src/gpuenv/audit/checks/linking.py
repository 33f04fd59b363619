"""Checks that every needed library can be loaded."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gpuenv.audit.inventory import Inventory
from gpuenv.audit.load_simulation import Startup
from gpuenv.audit.loader import LoadedLibrary, LoadResult
from gpuenv.audit.report import AuditFinding, as_warning, error, warning
from gpuenv.audit.versions import stem_of
from gpuenv.matrix import Matrix
from gpuenv.matrix.libraries import matches
from gpuenv.stack import Cause
from gpuenv.text import some_of


def failure_cause(library: str, matrix: Matrix) -> Cause:
    """Return the cause to report for a problem with this library."""
    nvidia, name = matrix.libraries.nvidia, posixpath.basename(library)
    if name.startswith(nvidia.cudnn):
        return "cudnn-mismatch"
    return "cuda-mismatch" if matches(name, nvidia.files) else "python-deps"


def check_startup(startup: Startup, inventory: Inventory) -> Iterator[AuditFinding]:
    """Report libraries that a framework needs and that are missing, damaged, too old or not always found."""
    yield from load_errors(startup.essential, inventory, startup.matrix)
    yield from map(as_warning, load_errors(startup.optional, inventory, startup.matrix))
    conditional = defaultdict(list)
    for library in startup.process.loaded:
        if library.route.only_if:
            conditional[library.route.only_if].append(library.name)
    for condition, names in conditional.items():
        yield warning(
            failure_cause(names[0], startup.matrix), f"{startup.label} finds {some_of(names)} only if {condition}."
        )


def check_extensions(startup: Startup, paths: Iterable[str], inventory: Inventory) -> Iterator[AuditFinding]:
    """Warn of other packages' libraries that need a missing library.

    How they are loaded is unknown, so a name counts as missing only if no file in the image has it.
    """
    present = {posixpath.basename(path) for path in (*inventory.binaries, *inventory.links)}
    optional_names = (*startup.known.may_lack, *startup.matrix.libraries.driver.files)
    missing_by_package: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        elf = inventory.binaries[path]
        package = path.removeprefix(f"{startup.installed.location}/").partition("/")[0]
        for name in map(posixpath.basename, elf.needed):
            if name not in present and not matches(name, optional_names):
                missing_by_package[package].setdefault(name, path)
    for missing in missing_by_package.values():
        users = some_of(list(dict.fromkeys(missing.values())), 1)
        cause, message = (
            failure_cause(min(missing), startup.matrix),
            f"{users} cannot be loaded: the image has no {some_of(sorted(missing))}.",
        )
        is_system_library = inventory.lock and cause == "python-deps"
        yield warning(
            cause, f"{message} If you need it, add Debian's package with --apt." if is_system_library else message
        )


def check_records(startup: Startup, inventory: Inventory) -> Iterator[AuditFinding]:
    """Warn of libraries that a loaded wheel's RECORD lists and the image lacks.

    This also covers those that a release newer than the matrices opens at run time.
    """
    loaded = {library.real for library in startup.process.loaded}
    reported = {stem_of(name) for outcome in (*startup.essential, *startup.optional) for name, _ in outcome.missing}
    left_out = startup.matrix.build_tools.left_out.of(inventory.lock.stack.framework) if inventory.lock else ()
    for package in inventory.packages:
        if not loaded.isdisjoint(package.libraries):
            expected = (
                path for path in package.libraries if not matches(path.removeprefix(f"{package.location}/"), left_out)
            )
            removed_paths = [
                path for path in expected if not inventory.tree.file(path) and stem_of(path) not in reported
            ]
            if removed_paths:
                message = (
                    f"{some_of(removed_paths, 2)} came with {package.name} {package.version}, and has been removed."
                )
                yield warning(failure_cause(removed_paths[0], startup.matrix), message)


def load_errors(results: Sequence[LoadResult], inventory: Inventory, matrix: Matrix) -> Iterator[AuditFinding]:
    """Report the libraries that were damaged, too old or missing when something was loaded."""
    missing: dict[str, LoadedLibrary] = {}
    for result in results:
        for library in result.loaded:
            if library.elf.damage:
                yield error(
                    failure_cause(library.name, matrix), f"{library.real} {library.elf.damage}. Install it again."
                )
        for library, version, needed_by in result.too_old:
            yield error(
                failure_cause(library.name, matrix),
                f"{needed_by.name} needs {version}, which {library.real} is too old to have.",
            )
        missing |= {name: needed_by for name, needed_by in result.missing if name not in missing}
    for name, needed_by in missing.items():
        yield error(
            failure_cause(name, matrix),
            f"{name} is not found, and {needed_by.name} needs it.{_describe_other_copies(name, inventory)}",
        )


def _describe_other_copies(name: str, inventory: Inventory) -> str:
    """Return a sentence about the image's other copies of a missing library, or "" if it has none."""
    stem = stem_of(name)
    copies = [path for path in (*inventory.binaries, *inventory.links) if stem in path and stem_of(path) == stem]
    copies = [path for path in copies if inventory.tree.file(path)]
    if same_name := [path for path in copies if matches(posixpath.basename(path), [name])]:
        elf = inventory.binaries.get(inventory.tree.file(same_name[0]) or "")
        if elf and elf.foreign:
            return f" {same_name[0]} is for another processor."
        return f" It is in {posixpath.dirname(same_name[0])}: add that to LD_LIBRARY_PATH."
    return f" The image has only {some_of(copies, 2)}." if copies else ""
