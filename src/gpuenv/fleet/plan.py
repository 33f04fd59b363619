"""From a fleet to the jobs that it still needs, given its locks and what a repository holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv.errors import GpuenvError, InputError
from gpuenv.fleet.images import FleetImage, cover
from gpuenv.fleet.jobs import BuildJob, CertifyJob, Failure, FleetPlan, certify_jobs, certifying_hosts
from gpuenv.fleet.locks import Locking, kept_lock, save_lock
from gpuenv.fleet.model import Fleet, FleetGpu
from gpuenv.matrix import find_gpu, parse_driver
from gpuenv.matrix.versions import agrees
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request
from gpuenv.resolver.auto_gpu import expand_auto

if TYPE_CHECKING:
    from gpuenv.fleet.published import PublishedImage
    from gpuenv.lock import Lock
    from gpuenv.publish import PublicKey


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
) -> FleetPlan:
    """With a repository, it leaves out what `keys` have certified there. With `gpus`, all other compute capabilities.

    With `driver`, it leaves out the jobs of the hosts for which the fleet names another.

    `locks` is a folder. Only with `locking` is it written, and is any package index asked.
    """
    needed = cover(fleet)
    hosts = _chosen_hosts(fleet, expand_auto(Request(gpus=tuple(gpus))).gpus, driver)
    chosen, kinds = {host.label for host in hosts}, {(host.gpu, host.driver) for host in hosts}
    for exclusion in needed.unused_exclusions:
        named = " on ".join(filter(None, (exclusion.framework, exclusion.gpu)))
        progress.note(f"The exclusion of {named} matches no pair of the fleet.")
    serving = [image for image in needed.images if any(host.label in chosen for host in image.gpus)]
    images = [image for image in serving if any(host.label in chosen for host in certifying_hosts(image))]
    published = {}
    if repository:
        from gpuenv.fleet.published import find_copies

        published = find_copies(images, repository, keys, progress)
    build, certify, unlocked = [], list[CertifyJob](), []
    for image in images:
        path, copies = locks / f"{image.name}.lock", published.get(image.name, [])
        kept = None if locking and locking.upgrade else kept_lock(image, path)
        try:
            lock = kept or (_new_lock(image, copies, locking, progress) if locking else None)
        except GpuenvError as error:
            unlocked.append(Failure.of(image.name, error))
            continue
        if lock:
            copies = [copy for copy in copies if copy.has_the_pins_of(lock)]
        jobs = [job for job in certify_jobs(image, copies) if (job.gpu, job.driver) in kinds]
        certify += jobs
        if any(not job.reference for job in jobs):
            build.append(BuildJob(image=image.name, tag=image.tag, lock=path))
            lock = lock and lock.model_copy(update={"stack": image.stack})
        if locking and lock and lock != kept:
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


def _chosen_hosts(fleet: Fleet, gpus: Sequence[str], driver: str | None) -> list[FleetGpu]:
    capabilities = {find_gpu(name).compute_capability for name in gpus}
    hosts = [host for host in fleet.gpus if not gpus or host.capability in capabilities]
    if not hosts:
        known = ", ".join(dict.fromkeys(host.gpu for host in fleet.gpus))
        raise InputError(
            f"The fleet has no GPU with the compute capability of {' or '.join(gpus)}.", f"Its GPUs are {known}."
        )
    if not driver:
        return hosts
    version = parse_driver(driver).version
    if not (with_driver := [host for host in hosts if not host.driver or agrees(host.driver, version)]):
        known = ", ".join(dict.fromkeys(host.label for host in hosts))
        raise InputError(f"The fleet has no such GPU with driver {version}.", f"It has {known}.")
    return with_driver


def _new_lock(image: FleetImage, copies: Sequence["PublishedImage"], locking: Locking, progress: Progress) -> "Lock":
    """The published image's, since a fresh one would differ as soon as an index has moved on."""
    return copies[0].lock if copies and not locking.upgrade else locking.solve(image, progress)
