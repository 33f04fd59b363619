"""Does every library that is needed load?"""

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
    nvidia, name = matrix.libraries.nvidia, posixpath.basename(library)
    if name.startswith(nvidia.cudnn):
        return "cudnn-mismatch"
    return "cuda-mismatch" if matches(name, nvidia.files) else "python-deps"


def check_startup(startup: Startup, inventory: Inventory) -> Iterator[AuditFinding]:
    yield from _faults(startup.essential, inventory, startup.matrix)
    yield from map(as_warning, _faults(startup.optional, inventory, startup.matrix))
    conditional = defaultdict(list)
    for library in startup.process.loaded:
        if library.route.only_if:
            conditional[library.route.only_if].append(library.name)
    for condition, names in conditional.items():
        yield warning(
            failure_cause(names[0], startup.matrix), f"{startup.label} finds {some_of(names)} only if {condition}."
        )


def check_extensions(startup: Startup, paths: Iterable[str], inventory: Inventory) -> Iterator[AuditFinding]:
    """Other packages' libraries. How they are loaded is unknown, so only a name that no file has counts as missing."""
    present = {posixpath.basename(path) for path in (*inventory.binaries, *inventory.links)}
    excused = (*startup.known.may_lack, *startup.matrix.libraries.driver.files)
    lacking: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        elf = inventory.binaries[path]
        package = path.removeprefix(f"{startup.installed.location}/").partition("/")[0]
        for name in map(posixpath.basename, elf.needed):
            if name not in present and not matches(name, excused):
                lacking[package].setdefault(name, path)
    for needs in lacking.values():
        users = some_of(list(dict.fromkeys(needs.values())), 1)
        cause, lack = (
            failure_cause(min(needs), startup.matrix),
            f"{users} cannot be loaded: the image has no {some_of(sorted(needs))}.",
        )
        is_system_library = inventory.lock and cause == "python-deps"
        yield warning(cause, f"{lack} If you need it, add Debian's package with --apt." if is_system_library else lack)


def check_records(startup: Startup, inventory: Inventory) -> Iterator[AuditFinding]:
    """A wheel knows its own libraries, also those that a release newer than the matrices opens at run time."""
    loaded = {library.real for library in startup.process.loaded}
    reported = {stem_of(name) for outcome in (*startup.essential, *startup.optional) for name, _ in outcome.missing}
    left_out = startup.matrix.build_tools.left_out.of(inventory.lock.stack.framework) if inventory.lock else ()
    for package in inventory.packages:
        if not loaded.isdisjoint(package.libraries):
            meant = (
                path for path in package.libraries if not matches(path.removeprefix(f"{package.location}/"), left_out)
            )
            gone = [path for path in meant if not inventory.tree.file(path) and stem_of(path) not in reported]
            if gone:
                removed = f"{some_of(gone, 2)} came with {package.name} {package.version}, and has been removed."
                yield warning(failure_cause(gone[0], startup.matrix), removed)


def _faults(outcomes: Sequence[LoadResult], inventory: Inventory, matrix: Matrix) -> Iterator[AuditFinding]:
    missing: dict[str, LoadedLibrary] = {}
    for outcome in outcomes:
        for library in outcome.loaded:
            if library.elf.damage:
                yield error(
                    failure_cause(library.name, matrix), f"{library.real} {library.elf.damage}. Install it again."
                )
        for library, version, user in outcome.too_old:
            yield error(
                failure_cause(library.name, matrix),
                f"{user.name} needs {version}, which {library.real} is too old to have.",
            )
        missing |= {name: user for name, user in outcome.missing if name not in missing}
    for name, user in missing.items():
        yield error(
            failure_cause(name, matrix), f"{name} is not found, and {user.name} needs it.{_nearest(name, inventory)}"
        )


def _nearest(name: str, inventory: Inventory) -> str:
    stem = stem_of(name)
    kin = [path for path in (*inventory.binaries, *inventory.links) if stem in path and stem_of(path) == stem]
    kin = [path for path in kin if inventory.tree.file(path)]
    if same := [path for path in kin if matches(posixpath.basename(path), [name])]:
        elf = inventory.binaries.get(inventory.tree.file(same[0]) or "")
        if elf and elf.foreign:
            return f" {same[0]} is for another processor."
        return f" It is in {posixpath.dirname(same[0])}: add that to LD_LIBRARY_PATH."
    return f" The image has only {some_of(kin, 2)}." if kin else ""
