"""Checks that the right copy is loaded where an image has several of CUDA, cuDNN or the driver."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping

from gpuenv.audit.checks.linking import failure_cause
from gpuenv.audit.find_frameworks import SYSTEM_PREFIXES, prefix_of
from gpuenv.audit.inventory import Inventory
from gpuenv.audit.load_simulation import Startup
from gpuenv.audit.loader import LoadedLibrary
from gpuenv.audit.report import AuditFinding, error, warning
from gpuenv.audit.versions import stem_of
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import maybe_within, number
from gpuenv.text import some_of


def check_shadowing(startup: Startup, inventory: Inventory, versions: Mapping[str, str]) -> Iterator[AuditFinding]:
    """Report NVIDIA libraries that shadow the framework's own, are loaded twice, or mix versions."""
    yield from _mixed_parts(startup, versions)
    parts = {part for _, part in startup.parts}
    winners = [library for library in startup.process.loaded if library.real in versions and library not in parts]
    for winner in winners:
        yield from _shadowed(winner, startup, inventory, versions)
    yield from _loaded_twice(winners, startup, versions)
    built_for = startup.build.cudnn_range if startup.build else None
    if built_for and (loaded := startup.cudnn.seen) and not maybe_within(loaded, built_for):
        yield warning("cudnn-mismatch", f"{startup.label} loads cuDNN {loaded}, but was built for {built_for}.")


def check_driver_copies(startup: Startup, inventory: Inventory) -> Iterator[AuditFinding]:
    """Report driver libraries in the image. One that the loader finds would hide the host's driver."""
    driver, reached = startup.matrix.libraries.driver, set()
    for name in driver.opened:
        for caller in (*startup.core, None):
            library = startup.process.find(name, caller)
            # An empty file is what `docker commit` leaves of a mount.
            if library and library.elf.damage != "is empty" and library.real not in reached:
                reached.add(library.real)
                kind = _describe_driver_file(library.real)
                yield error(
                    "container-runtime",
                    f"The image has its own {name}, {kind} at {library.real}, and the loader finds it "
                    f"through {library.route.name}. It would hide the host's driver: remove it from that path.",
                )
    strays = [
        path
        for path in inventory.binaries
        if matches(posixpath.basename(path), driver.files) and not set(path.split("/")) & set(driver.kept_in)
    ]
    if strays and not reached:
        yield warning(
            "container-runtime", f"The image holds {some_of(strays, 2)}, which the host's driver should bring."
        )


def _describe_driver_file(path: str) -> str:
    return "a stub" if "stub" in path else "a driver or a stub"


def _compare(one: str, other: str) -> int:
    """Return -1, 0 or 1, comparing the major and minor versions as far as both are known."""
    depth = min(2, len(number(one)), len(number(other)))
    left, right = number(one)[:depth], number(other)[:depth]
    return (left > right) - (left < right)


def _mixed_parts(startup: Startup, versions: Mapping[str, str]) -> Iterator[AuditFinding]:
    for whole, part in startup.parts:
        whole_version, part_version = versions[whole.real], versions.get(part.real)
        if part_version and _compare(whole_version, part_version):
            yield error(
                failure_cause(whole.name, startup.matrix),
                f"{whole.real} is version {whole_version}, but through {part.route.name} it opens {part.real}, "
                f"which is {part_version}. The parts must be of one version: remove one copy.",
            )
            return


def _shadowed_copy(winner: LoadedLibrary, site: str, inventory: Inventory, versions: Mapping[str, str]) -> str | None:
    """Return the copy installed with the framework, if `winner` shadows it: a wheel's, or else its environment's."""
    prefix = prefix_of(site)
    for home in (site,) if prefix in SYSTEM_PREFIXES else (site, prefix):
        if winner.real.startswith(f"{home}/"):
            return None
        for path in versions:
            is_own = path.startswith((f"{site}/", f"{home}/lib/", f"{home}/targets/")) and "/stubs/" not in path
            if is_own and winner.elf.soname and inventory.binaries[path].soname == winner.elf.soname:
                return path
    return None


def _shadowed(
    winner: LoadedLibrary, startup: Startup, inventory: Inventory, versions: Mapping[str, str]
) -> Iterator[AuditFinding]:
    if not (hidden := _shadowed_copy(winner, startup.installed.location, inventory, versions)):
        return
    version, expected = versions[winner.real], versions[hidden]
    order = _compare(version, expected)
    if order or len(number(version)) < 2:
        yield (error if order < 0 else warning)(
            failure_cause(winner.name, startup.matrix),
            f"{winner.real} ({version}) wins through {winner.route.name} over {hidden} ({expected}), "
            f"which was installed with {startup.label}. Remove it, or take it off that path.",
        )


def _loaded_twice(
    winners: list[LoadedLibrary], startup: Startup, versions: Mapping[str, str]
) -> Iterator[AuditFinding]:
    copies = defaultdict(list)
    for library in winners:
        copies[stem_of(library.real)].append(library)
    for stem, loaded in copies.items():
        if any(_compare(versions[loaded[0].real], versions[library.real]) for library in loaded):
            yield warning(
                failure_cause(stem, startup.matrix),
                f"{startup.label} loads both {loaded[0].real} and {loaded[-1].real}.",
            )
