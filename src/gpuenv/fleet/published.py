"""Which of a fleet's images a repository already holds, and with which pins."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from gpuenv._compat import keep_released_names
from gpuenv.certify import Certificate
from gpuenv.certify.suite_identity import has_current_suite
from gpuenv.errors import InputError
from gpuenv.fleet.images import FleetImage
from gpuenv.fleet.locks import is_lock_for
from gpuenv.lock import Lock, parse_lock
from gpuenv.lock.compare import same_pins
from gpuenv.matrix import Matrix
from gpuenv.oci import BadContentError, NotFoundError, Referrers, Registry, parse_reference
from gpuenv.oci.http import MAX_PARALLEL_REQUESTS
from gpuenv.progress import Progress
from gpuenv.publish import CatalogEntry, PublicKey, read_catalog
from gpuenv.publish.attachments import LOCK_TYPE
from gpuenv.resolver.locked_stack import install_digest
from gpuenv.system.files import MAX_TEXT_BYTES


@dataclass(frozen=True)
class PublishedImage:
    """A certified image in the repository that installs the same as one of the fleet's."""

    entry: CatalogEntry
    lock: Lock
    current: tuple[Certificate, ...]
    """Its certificates for the current workloads."""

    def has_the_pins_of(self, lock: Lock) -> bool:
        """Tell whether it has the lock's files. Other GPUs or another format are no reason to build again."""
        return same_pins(lock.in_image(), self.lock.in_image())


def find_copies(
    images: Iterable[FleetImage],
    repository: str,
    keys: Sequence[PublicKey],
    progress: Progress,
    matrix: Matrix | None = None,
) -> dict[str, list[PublishedImage]]:
    """Return the published copies of each image, by the image's name. The most recently certified comes first."""
    try:
        catalog = read_catalog(repository, keys)
    except NotFoundError:
        progress.note(f"{repository} does not exist yet, so nothing is published.")
        return {}
    by_stack = defaultdict(list)
    for image in images:
        by_stack[install_digest(image.stack)].append(image)
    newest_first = sorted(catalog.images, key=lambda entry: entry.created, reverse=True)
    entries = [entry for entry in newest_first if entry.stack and install_digest(entry.stack) in by_stack]
    with Registry(parse_reference(repository)) as registry, ThreadPoolExecutor(MAX_PARALLEL_REQUESTS) as pool:
        locks = list(pool.map(partial(_attached_lock, registry, Referrers(registry, registry.tags())), entries))
    copies = defaultdict(list)
    for entry, lock in zip(entries, locks, strict=True):
        if lock and entry.stack and lock.stack.without_wording() == entry.stack.without_wording():
            current = tuple(run for run in entry.certificates if has_current_suite(run, matrix=matrix))
            for image in by_stack[install_digest(lock.stack)]:
                if is_lock_for(lock, image) and _is_compiled_for(lock, image):
                    copies[image.name].append(PublishedImage(entry, lock, current))
    return dict(copies)


def _is_compiled_for(lock: Lock, image: FleetImage) -> bool:
    """Tell whether the CUDA code that was compiled, if any, is for all of the image's GPUs."""
    had, wanted = ({gpu.compute_capability for gpu in stack.gpus} for stack in (lock.stack, image.stack))
    return not lock.cuda_builds or wanted <= had


def _attached_lock(registry: Registry, referrers: Referrers, entry: CatalogEntry) -> Lock | None:
    """Return the image's attached lock. Anyone who may push can attach one, so its digest must be signed."""
    for attached in referrers.of(entry.reference.partition("@")[2]):
        if attached.annotations and attached.artifact_type != LOCK_TYPE:
            continue  # A statement. The type alone would not do: some registries report another.
        with suppress(InputError, BadContentError):
            for layer in registry.manifest(attached.digest).body.layers[:1]:
                if layer.media_type == LOCK_TYPE:
                    text = registry.blob(layer.digest, MAX_TEXT_BYTES).decode(errors="replace")
                    if (lock := parse_lock(text, entry.reference)).digest == entry.lock_digest:
                        return lock
    return None


keep_released_names(__name__)
