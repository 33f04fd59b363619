"""From a fleet to the jobs that it still needs, given its locks and what a repository holds."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv.errors import GpuenvError, InputError
from gpuenv.fleet.fleet_file import read_fleet
from gpuenv.fleet.images import FleetImage, cover_fleet
from gpuenv.fleet.jobs import BuildJob, CertifyJob, FleetPlan, ImageFailure, certify_jobs, certifying_hosts
from gpuenv.fleet.locks import Locking, locks_beside, read_saved_lock, save_lock
from gpuenv.fleet.model import Fleet, FleetGpu
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.versions import agrees
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request
from gpuenv.resolver.auto_gpu import expand_auto

if TYPE_CHECKING:
    from gpuenv.fleet.published import PublishedImage
    from gpuenv.lock import Lock
    from gpuenv.publish import PublicKey


def plan_fleet_file(
    path: Path,
    *,
    repository: str | None = None,
    key_files: Sequence[Path] = (),
    gpus: Sequence[str] = (),
    driver: str | None = None,
    lock: bool = False,
    upgrade: bool = False,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> FleetPlan:
    """Read a fleet file and plan it as `plan_fleet` does, with the locks in the folder beside it.

    `lock` writes the missing locks, and `upgrade` writes all of them again. With a repository, the public keys are
    those in `key_files`, else in GPUENV_PUBLIC_KEY.
    """
    if key_files and not repository:
        message = "A key checks what a repository holds, and none is named."
        raise InputError(message, "Name the repository as HOST/NAME.", settings=("repository",))
    fleet = read_fleet(path, matrix=matrix)
    keys: Sequence[PublicKey] = ()
    if repository:
        from gpuenv.publish import load_public_keys

        keys = load_public_keys(key_files)
    with ExitStack() as cleanup:
        locking = None
        if lock or upgrade:
            from gpuenv.pipeline import optional_engine

            locking = Locking(upgrade, engine=cleanup.enter_context(optional_engine()))
        return plan_fleet(
            fleet,
            locks_beside(path),
            repository=repository,
            keys=keys,
            gpus=gpus,
            driver=driver,
            locking=locking,
            progress=progress,
            matrix=matrix,
        )


def plan_fleet(
    fleet: Fleet,
    locks: Path,
    *,
    repository: str | None = None,
    keys: Sequence["PublicKey"] = (),
    gpus: Sequence[str] = (),
    driver: str | None = None,
    locking: Locking | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> FleetPlan:
    """Return the images that a fleet needs, and the jobs that are left to build and certify them.

    With `repository`, it skips what `keys` have certified there. With `gpus`, it skips all other compute
    capabilities. With `driver`, it skips the jobs of hosts for which the fleet names another driver.

    `locks` is a folder. Without `locking`, nothing is written there and no package index is contacted.
    """
    matrix = matrix or builtin()
    needed = cover_fleet(fleet, matrix)
    hosts = _chosen_hosts(fleet, expand_auto(Request(gpus=tuple(gpus)), matrix).gpus, driver, matrix)
    chosen, kinds = {host.label for host in hosts}, {(host.gpu, host.driver) for host in hosts}
    for exclusion in needed.unused_exclusions:
        named = " on ".join(filter(None, (exclusion.framework, exclusion.gpu)))
        progress.note(f"The exclusion of {named} matches no pair of the fleet.")
    serving = [image for image in needed.images if any(host.label in chosen for host in image.gpus)]
    images = [image for image in serving if any(host.label in chosen for host in certifying_hosts(image))]
    published = {}
    if repository:
        from gpuenv.fleet.published import find_copies

        published = find_copies(images, repository, keys, progress, matrix=matrix)
    build, certify, unlocked = [], list[CertifyJob](), []
    for image in images:
        path, copies = locks / f"{image.name}.lock", published.get(image.name, [])
        saved = None if locking and locking.upgrade else read_saved_lock(image, path)
        try:
            lock = saved or (_new_lock(image, copies, locking, progress, matrix) if locking else None)
        except GpuenvError as error:
            unlocked.append(ImageFailure.of(image.name, error))
            continue
        if lock:
            copies = [copy for copy in copies if copy.has_the_pins_of(lock)]
        jobs = [job for job in certify_jobs(image, copies) if (job.gpu, job.driver) in kinds]
        certify += jobs
        if any(not job.reference for job in jobs):
            build.append(BuildJob(image=image.name, tag=image.tag, lock=path))
            lock = lock and lock.model_copy(update={"stack": image.stack})
        if locking and lock and lock != saved:
            save_lock(lock, path)
    return FleetPlan(
        images=tuple(serving),
        build=tuple(build),
        certify=tuple(certify),
        impossible=tuple(pair for pair in needed.impossible if pair.gpu in chosen),
        excluded=tuple(pair for pair in needed.excluded if pair.gpu in chosen),
        unlocked=tuple(unlocked),
        left_to_other_hosts=tuple(image.name for image in serving if image not in images),
    )


def _chosen_hosts(fleet: Fleet, gpus: Sequence[str], driver: str | None, matrix: Matrix) -> list[FleetGpu]:
    capabilities = {matrix.gpus.find(name).compute_capability for name in gpus}
    hosts = [host for host in fleet.gpus if not gpus or host.capability in capabilities]
    if not hosts:
        known = ", ".join(dict.fromkeys(host.gpu for host in fleet.gpus))
        raise InputError(
            f"The fleet has no GPU with the compute capability of {' or '.join(gpus)}.", f"Its GPUs are {known}."
        )
    if not driver:
        return hosts
    version = matrix.platform.parse_driver(driver).version
    if not (with_driver := [host for host in hosts if not host.driver or agrees(host.driver, version)]):
        known = ", ".join(dict.fromkeys(host.label for host in hosts))
        raise InputError(f"The fleet has no such GPU with driver {version}.", f"It has {known}.")
    return with_driver


def _new_lock(
    image: FleetImage, copies: Sequence["PublishedImage"], locking: Locking, progress: Progress, matrix: Matrix
) -> "Lock":
    """Return the published image's lock, or else solve one. A new lock would differ as soon as an index has changed."""
    return copies[0].lock if copies and not locking.upgrade else locking.solve(image, progress, matrix)
