"""Checks that what is installed is what was locked."""

from collections.abc import Callable, Iterator, Sequence

from packaging.utils import canonicalize_name, canonicalize_version

from gpuenv.audit.inventory import Inventory, Package
from gpuenv.audit.load_simulation import Startup
from gpuenv.audit.report import AuditFinding, error, warning
from gpuenv.download.locked_file import LockedFile
from gpuenv.image_layout import LOCK_PATH, PREFIX
from gpuenv.lock.model import BootstrappedBase, EditablePackage, Lock
from gpuenv.matrix.versions import number
from gpuenv.stack import Cause
from gpuenv.text import some_of


def check_packages(inventory: Inventory) -> Iterator[AuditFinding]:
    """Report packages that are missing, of another version than the lock's, or not in the lock."""
    if inventory.lock_problem:
        yield error("python-deps", f"The image's lock cannot be read: {inventory.lock_problem}")
    if not (lock := inventory.lock):
        return
    in_prefix = [package for package in inventory.packages if f"{package.location}/".startswith(f"{PREFIX}/")]
    wheels, conda = ([package for package in in_prefix if package.kind == kind] for kind in ("wheel", "conda"))
    debs = [package for package in inventory.packages if package.kind == "deb"]
    base = lock.base.packages if isinstance(lock.base, BootstrappedBase) else ()
    yield from _differences("Python", (*lock.pip, *lock.editable), wheels, canonicalize_name, _same_release)
    yield from _differences("conda", lock.conda, conda, str, str.__eq__)
    yield from _differences("Debian", (*base, *lock.apt), debs, str, str.__eq__)
    locked = {canonicalize_name(file.name) for group in (lock.pip, lock.editable, lock.conda) for file in group}
    # conda's Python packages leave a wheel's record too, at times under another name.
    added = [
        package
        for package in (*wheels, *conda)
        if package.installer != "conda" and canonicalize_name(package.name) not in locked
    ]
    if added:
        names = some_of([f"{package.name} {package.version}" for package in added])
        yield warning("python-deps", f"{PREFIX} has packages that the image's lock does not name: {names}.")


def check_loaded(startup: Startup, lock: Lock) -> Iterator[AuditFinding]:
    """Report a loaded CUDA or cuDNN that is older than the lock's."""
    pairs: tuple[tuple[str, Cause, str | None, str | None], ...] = (
        ("CUDA", "cuda-mismatch", startup.cuda.seen, lock.stack.cuda),
        ("cuDNN", "cudnn-mismatch", startup.cudnn.seen, lock.stack.cudnn),
    )
    for name, cause, loaded, locked in pairs:
        # The lock's packages are compared exactly. Its stack may give only the least version that was asked for.
        if loaded and locked and number(loaded)[:2] < number(locked)[: min(2, len(number(loaded)))]:
            yield error(cause, f"{startup.label} loads {name} {loaded}, but the image's lock says {locked}.")


def _differences(
    kind: str,
    locked: Sequence[LockedFile | EditablePackage],
    installed: Sequence[Package],
    normalise: Callable[[str], str],
    is_same: Callable[[str, str], bool],
) -> Iterator[AuditFinding]:
    differences = []
    for name, locked_version in {normalise(file.name): file.version for file in locked}.items():
        versions = [package.version for package in installed if package.name == name]
        if not any(is_same(version, locked_version) for version in versions):
            differences.append(
                f"{name} is {versions[0]}, not {locked_version}" if versions else f"{name} {locked_version} is missing"
            )
    if differences:
        yield error("python-deps", f"{kind} packages differ from {LOCK_PATH}: {some_of(differences)}.")


def _same_release(installed: str, locked: str) -> bool:
    """Compare versions, allowing for a local tag or post-release that only one of them has.

    A wheel's file name and its metadata may differ: CNTK 2.7.post2 says 2.7.
    """
    have, want = canonicalize_version(installed), canonicalize_version(locked)
    return (
        have == want or have.partition("+")[0] == want or have in (want.partition("+")[0], want.partition(".post")[0])
    )
