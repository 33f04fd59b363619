"""Where an image has several copies of CUDA, cuDNN or the driver, does the right one win?"""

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
    yield from _mixed_parts(startup, versions)
    parts = {part for _, part in startup.parts}
    winners = [library for library in startup.process.loaded if library.real in versions and library not in parts]
    for winner in winners:
        yield from _shadowed(winner, startup, inventory, versions)
    yield from _loaded_twice(winners, startup, versions)
    wanted = startup.build.cudnn_range if startup.build else None
    if wanted and (loaded := startup.cudnn.seen) and not maybe_within(loaded, wanted):
        yield warning("cudnn-mismatch", f"{startup.label} loads cuDNN {loaded}, but was built for {wanted}.")


def check_driver_copies(startup: Startup, inventory: Inventory) -> Iterator[AuditFinding]:
    driver, reached = startup.matrix.libraries.driver, set()
    for name in driver.opened:
        for caller in (*startup.core, None):
            found = startup.process.find(name, caller)
            # An empty file is the trace of a mount, which `docker commit` leaves.
            if found and found.elf.damage != "is empty" and found.real not in reached:
                reached.add(found.real)
                yield error(
                    "container-runtime",
                    f"The image has its own {name}, {_kind(found.real)} at {found.real}, and the loader finds it "
                    f"through {found.route.name}. It would hide the host's driver: remove it from that path.",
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


def _kind(path: str) -> str:
    return "a stub" if "stub" in path else "a driver or a stub"


def _compare(one: str, other: str) -> int:
    """By release, as far as both are known."""
    depth = min(2, len(number(one)), len(number(other)))
    left, right = number(one)[:depth], number(other)[:depth]
    return (left > right) - (left < right)


def _mixed_parts(startup: Startup, versions: Mapping[str, str]) -> Iterator[AuditFinding]:
    for whole, part in startup.parts:
        own, other = versions[whole.real], versions.get(part.real)
        if other and _compare(own, other):
            yield error(
                failure_cause(whole.name, startup.matrix),
                f"{whole.real} is version {own}, but through {part.route.name} it opens {part.real}, "
                f"which is {other}. The parts must be of one version: remove one copy.",
            )
            return


def _rival(winner: LoadedLibrary, site: str, inventory: Inventory, versions: Mapping[str, str]) -> str | None:
    """The copy that was installed with the framework, if it lost: a wheel's, or else its environment's."""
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
    if not (rival := _rival(winner, startup.installed.location, inventory, versions)):
        return
    version, expected = versions[winner.real], versions[rival]
    order = _compare(version, expected)
    if order or len(number(version)) < 2:
        yield (error if order < 0 else warning)(
            failure_cause(winner.name, startup.matrix),
            f"{winner.real} ({version}) wins through {winner.route.name} over {rival} ({expected}), "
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
