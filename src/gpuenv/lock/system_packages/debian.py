"""Locking a project's Debian packages: those that it asks for, those that it needs, and those that build its own."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.base_image import NoDpkgError
from gpuenv.lock.context import Context
from gpuenv.lock.deb.solve import DebSolver
from gpuenv.lock.model import Additions, BootstrappedBase, Lock, SystemNeed
from gpuenv.lock.python.added import fetch_added_archives
from gpuenv.lock.python.conflicts import check_debs
from gpuenv.lock.python.sdist import read_build_requirements
from gpuenv.lock.system_packages.in_base import InBase
from gpuenv.lock.system_packages.needs import Needs, describe_needs, undecided
from gpuenv.system.disk_space import DiskFullError

_Files = tuple[LockedFile, ...]
_OFFLINE = "Debian's packages cannot be locked offline."


@dataclass(frozen=True)
class DebRequest:
    """The Debian packages to add to a stack. The needs, each with its reason, are skipped if they cannot be had."""

    in_image: Sequence[str] = ()
    to_build: Sequence[str] = ()
    needs: Mapping[str, str] = field(default_factory=dict)
    build_needs: Mapping[str, str] = field(default_factory=dict)

    @property
    def all_needs(self) -> dict[str, str]:
        return {**self.build_needs, **self.needs}

    def with_needs(self, names: Iterable[str]) -> "DebRequest":
        """Return a copy that has only these of its needs."""
        kept = set(names)
        needs, build_needs = ({n: why for n, why in of.items() if n in kept} for of in (self.needs, self.build_needs))
        return replace(self, needs=needs, build_needs=build_needs)


def compiler_packages(lock: Lock, context: Context) -> list[str]:
    """Name the packages that compile an extension for the image's Python."""
    return [*context.matrix.build_tools.compilers, *_python_headers(lock)]


def toolchain_packages(lock: Lock) -> list[str]:
    """Name the C++ compiler that the lock's nvcc runs."""
    return [lock.toolchain.compiler] if lock.toolchain and lock.toolchain.compiler else []


def asked_for(lock: Lock, additions: Additions, context: Context) -> list[str]:
    """Name the packages that the settings put in the image."""
    return [*additions.apt, *(compiler_packages(lock, context) if additions.devel else ())]


def with_debian_packages(lock: Lock, additions: Additions, needs: Needs, base: InBase, context: Context) -> Lock:
    """Return the lock with the Debian packages of `additions` and `needs`. Its pins stay if they serve those."""
    request, earlier = _request(lock, additions, needs, base, context), {need.package for need in lock.needs}
    if lock.has_locked(additions, "apt", "devel") and _has_all(lock, request.to_build):
        has_needs = earlier == set(request.needs) and _has_all(lock, request.build_needs)
        # Offline, nothing can be solved again, so the pins stay while any of them is needed.
        if has_needs or (context.sources.offline and (request.in_image or request.to_build or request.all_needs)):
            held = request.with_needs(name for name in request.all_needs if name in earlier or _has_all(lock, [name]))
            _note_skipped(request, held, _OFFLINE, context)
            if surplus := sorted(earlier - set(request.needs)):
                context.progress.note(f"{_OFFLINE} So the lock keeps {', '.join(surplus)}, which it no longer needs.")
            return _without_unused(lock, held)
    if not (request.in_image or request.to_build or request.all_needs):
        return solve_request(lock, request, base.apt)
    with context.progress.step("Lock your Debian packages"):
        lock, met = _solve_what_can_be_had(lock, request, base.apt, context)
    if new := {name: reason for name, reason in met.all_needs.items() if name not in earlier}:
        context.progress.note(
            f"Added from Debian: {describe_needs(new)}. To keep one out, set it to `drop` under `overrides`"
            + (", or set `compiler: false`." if needs.compiler in new.values() else ".")
        )
    return lock


def solve_request(lock: Lock, request: DebRequest, apt: DebSolver) -> Lock:
    """Return the lock with exactly these packages on top of its stack's."""
    of_the_stack = tuple(file for file in lock.apt if not file.added)
    for_image, for_building = [*request.in_image, *request.needs], [*request.to_build, *request.build_needs]
    added: _Files = ()
    build_apt: _Files = ()
    if for_image or for_building:
        names = [*lock.stack.recipe.apt, *for_image]
        solved = apt.solve([names, [*names, *for_building]] if for_building else [names])
        installed = (*(lock.base.packages if isinstance(lock.base, BootstrappedBase) else ()), *of_the_stack)
        added = _without(solved[0], installed) if for_image else ()
        build_apt = _without(solved[1], (*installed, *added)) if for_building else ()
        check_debs((file.name for file in added), apt.context.matrix)
    in_image = (*of_the_stack, *(file.model_copy(update={"added": True}) for file in added))
    return lock.model_copy(update={"apt": in_image, "build_apt": build_apt, "needs": _records(request.needs)})


def _request(lock: Lock, additions: Additions, needs: Needs, base: InBase, context: Context) -> DebRequest:
    builds_c = not additions.devel and _builds_c(lock, context)

    def missing(wanted: Mapping[str, str]) -> dict[str, str]:
        return {name: reason for name, reason in undecided(wanted, additions).items() if name not in base.debs}

    compilers: list[str] = []
    if builds_c or (needs.compiler and not additions.devel):
        compilers = _python_headers(lock) if base.has_compiler else compiler_packages(lock, context)
        compilers = [name for name in compilers if name not in base.debs]
    in_image = missing(needs.in_image | (dict.fromkeys(compilers, needs.compiler) if needs.compiler else {}))
    for_nvcc = [name for name in toolchain_packages(lock) if name not in base.debs]
    to_build = [*(compilers if builds_c else ()), *for_nvcc]
    return DebRequest(asked_for(lock, additions, context), to_build, in_image, missing(needs.to_build))


def _builds_c(lock: Lock, context: Context) -> bool:
    """Tell whether a local package or a source archive needs a compiler to build."""
    tools = context.matrix.build_tools
    if lock.cuda_builds:
        return True
    return any(package.compiled for package in lock.editable) or any(
        read_build_requirements(archive, tools.backend_requirements, tools.setup_needs).compiler
        for archive in fetch_added_archives(lock, context)
    )


def _solve_what_can_be_had(
    lock: Lock, request: DebRequest, apt: DebSolver, context: Context
) -> tuple[Lock, DebRequest]:
    """Solve the request, skipping the needs that fail. Return the lock, and the request that it meets."""
    try:
        return solve_request(lock, request, apt), request
    except (HostError, RefusedError) as error:
        if isinstance(error, DiskFullError) or not request.all_needs:
            raise
        failure = error
    met = request.with_needs(())
    solved = solve_request(lock, met, apt)  # What the user asked for is never skipped.
    reason = failure.message.strip()
    if context.sources.offline:
        reason = _OFFLINE
    elif isinstance(failure, RefusedError) and not isinstance(failure, NoDpkgError):
        reason = "The base's distribution lacks them, or they conflict with its packages."
        for name in request.all_needs:
            larger = request.with_needs([*met.all_needs, name])
            with suppress(RefusedError):
                solved, met = solve_request(lock, larger, apt), larger
    _note_skipped(request, met, reason, context)
    return solved, met


def _note_skipped(request: DebRequest, met: DebRequest, reason: str, context: Context) -> None:
    if skipped := {name: why for name, why in request.all_needs.items() if name not in met.all_needs}:
        context.progress.note(
            f"Could not add {describe_needs(skipped)}. {reason} "
            "If the image needs them, name a base image that has them, or name their packages under `apt`."
        )


def _without_unused(lock: Lock, request: DebRequest) -> Lock:
    """Keep the pins, but for those of the build stages if nothing is built."""
    reasons = {need.package: request.needs.get(need.package, need.reason) for need in lock.needs}
    build_apt = lock.build_apt if request.to_build or request.build_needs else ()
    return lock.model_copy(update={"build_apt": build_apt, "needs": _records(reasons)})


def _has_all(lock: Lock, names: Iterable[str]) -> bool:
    return set(names) <= {file.name for file in (*lock.apt, *lock.build_apt)}


def _records(needs: Mapping[str, str]) -> tuple[SystemNeed, ...]:
    return tuple(SystemNeed(package=package, reason=reason) for package, reason in sorted(needs.items()))


def _python_headers(lock: Lock) -> list[str]:
    """Name the package with the headers of Debian's Python. Every other Python comes with its headers."""
    return [f"libpython{lock.stack.python}-dev"] if (lock.base_python or "").startswith("/usr/bin/") else []


def _without(files: _Files, installed: _Files) -> _Files:
    hashes = {file.sha256 for file in installed}
    return tuple(file for file in files if file.sha256 not in hashes)
