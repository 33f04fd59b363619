"""Publishing, in an order that is safe to interrupt: the image, then its statements, and only then its tags."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from gpuenv.audit import Inventory, inspect_image
from gpuenv.certify import Certificate, RunFacts, certified_for, kept_certificates, kept_facts, standing
from gpuenv.certify.facts import facts_for
from gpuenv.engine import Engine
from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.image_identity import ImageContent
from gpuenv.lock import format_lock
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.restricted_files import LicenceNote
from gpuenv.model import Capability, Model
from gpuenv.net import retry
from gpuenv.oci import AccessDeniedError, Manifest, Reference, Registry, RemoteImage
from gpuenv.oci.reference import parse_published, parse_tag
from gpuenv.progress import SILENT, Progress
from gpuenv.publish.attachments import Attachments
from gpuenv.publish.attestations import Attestations, gpu_names_of, passes_in_force
from gpuenv.publish.keys import SigningKey
from gpuenv.publish.licences import licence_notes
from gpuenv.publish.predicates import TEST_RESULT, Withdrawal, to_predicate
from gpuenv.publish.sbom import CYCLONEDX, make_sbom
from gpuenv.publish.tags import RESERVED_PREFIXES, candidate_tag, release_tag
from gpuenv.publish.upload import ImageToPublish, confirm_layers, copies_in, push_candidate

MAX_CLOCK_SKEW = timedelta(hours=1)
MAX_REASON_LENGTH = 1000


class Publication(Model):
    """The result of publishing an image."""

    reference: str
    """Its reference by digest."""
    status: Literal["certified", "failed", "candidate"]
    """`failed`: it was published before, and the failures now recorded leave it certified for nothing."""
    certified_for: tuple[Capability, ...] = ()
    """The compute capabilities whose newest run passed."""
    failed_on: tuple[Capability, ...] = ()
    """Those whose newest run failed."""
    tags: tuple[str, ...] = ()
    """The tags that were set."""
    certificates_added: int = 0
    """How many certificates were new to the registry."""
    licence_notes: tuple[LicenceNote, ...] = ()
    """Files that may not be redistributable. They are looked for only on the first publication."""


def check_destination(repository: str) -> None:
    """Check that a repository's name is valid and that this user may push to it. Call it before a long build."""
    destination, _ = _destination(repository, ())
    with Registry(destination) as registry:
        registry.require_push_access()


def publish(
    engine: Engine,
    image: str,
    repository: str,
    key: SigningKey,
    *,
    certificates: Sequence[Certificate] = (),
    facts: Sequence[RunFacts] = (),
    tags: Sequence[str] = (),
    progress: Progress = SILENT,
    name: str | None = None,
    matrix: Matrix | None = None,
) -> Publication:
    """Push a certified image, attach its signed certificates, its SBOM and its lock, then tag it.

    It publishes the certificates that this host stores for the image, and those in `certificates`, each with its stored
    facts or its own among `facts`. Repeating it is harmless. After a build, give the image's ID, since another build
    may take its name; `name` is then what messages call it. `matrix` supplies the licence notes and the frameworks for
    the SBOM, and defaults to the built-in matrices.
    """
    destination, tags = _destination(repository, tags)
    source = ImageToPublish.find(engine, image, destination)
    local = _local_certificates(name or image, source.content, certificates)
    facts = [*facts, *filter(None, map(kept_facts, local))]
    with Registry(destination) as registry:
        attachments = Attachments(registry)
        copies = _copies(registry, source, local)
        attested = ((copy, attachments.record(copy.digest, [key.public])) for copy in copies)
        remote, attestations = next((pair for pair in attested if not pair[1].is_empty), (None, Attestations()))
        _require_publishable(name or image, local, attestations)

        # An image with a certificate has its lock and SBOM, since those are attached first.
        inventory, notes = (None, ()) if remote else _inspect(source, progress, matrix or builtin())
        remote = remote or _upload(registry, source, copies, progress)
        manifest, reference = remote.manifest, destination.at(remote.digest)
        to_add = _certificates_to_add(local, facts, attestations)
        with progress.step("Sign and attach"):
            artifacts: list[Manifest] = []
            if inventory and not attachments.has_statement(remote.digest, CYCLONEDX, key.public):
                if inventory.lock and any(certificate.lock_digest == inventory.lock.digest for certificate in local):
                    artifacts.append(attachments.lock(manifest, format_lock(inventory.lock).encode()))
                artifacts.append(attachments.statement(manifest, key, CYCLONEDX, make_sbom(inventory, reference)))
            artifacts += [
                attachments.statement(
                    manifest, key, TEST_RESULT, to_predicate(certificate, facts_for(certificate, facts))
                )
                for certificate in to_add
            ]
            attachments.attach(manifest, artifacts)

        # The tags depend on what the registry lists, since another host may have added statements.
        attestations = _read_back(
            attachments,
            reference,
            key,
            lambda current: all(certificate in current.certificates for certificate in to_add),
        )
        tags = [release_tag(passes_in_force(attestations.certificates)[0]), *tags] if attestations.certified_for else []
        for tag in tags:
            registry.put_manifest(manifest, tag)
    return Publication(
        reference=str(reference),
        status="certified" if attestations.certified_for else "failed",
        certified_for=attestations.certified_for,
        failed_on=tuple(sorted(standing(attestations.certificates).keys() - attestations.certified_for, key=float)),
        tags=tuple(dict.fromkeys(tags)),
        certificates_added=len(to_add),
        licence_notes=notes,
    )


def publish_candidate(
    engine: Engine, image: str, repository: str, progress: Progress = SILENT, *, matrix: Matrix | None = None
) -> Publication:
    """Push an uncertified image, so that a GPU host can pull and certify it.

    It gets no certificate and no release tag, so `verify` and `pull` refuse it.
    """
    destination = candidate_destination(repository)
    source = ImageToPublish.find(engine, image, destination)
    tag = candidate_tag(source.content)
    with Registry(destination) as registry:
        registry.require_push_access()
        _, notes = _inspect(source, progress, matrix or builtin())
        try:
            remote, _ = push_candidate(registry, source, progress)
        except HostError as error:
            # Where tags are immutable, pushing the same again is refused.
            if "immutab" not in error.message.lower():
                raise
            remote = registry.image(tag)
            if remote.content != source.content:
                raise
            confirm_layers(registry, remote, progress)
    reference = str(destination.at(remote.digest))
    return Publication(reference=reference, status="candidate", tags=(tag,), licence_notes=notes)


def candidate_destination(repository: str) -> Reference:
    """Parse the name of a repository that is to get a candidate."""
    destination, tags = _destination(repository, ())
    if tags:
        raise InputError("A candidate gets no tag of your choice.", f"Give just {destination.repository}.")
    return destination


def withdraw(reference: str, reason: str, key: SigningKey) -> str:
    """Attach a signed, permanent statement that nobody should use an image. Return its reference by digest."""
    parsed, reason = parse_published(reference), " ".join(reason.split())
    if not (parsed.tag or parsed.digest):
        raise InputError(f"{parsed} is a repository, not one image.", "Add the image's :TAG or @DIGEST.")
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise InputError(
            f"The reason must have 1 to {MAX_REASON_LENGTH} characters.",
            "People who verify or pull the image will see it.",
        )
    with Registry(parsed) as registry:
        attachments = Attachments(registry)
        manifest = registry.image_manifest(parsed.tag_or_digest)
        attestations = attachments.record(manifest.digest, [key.public])
        if attestations.is_empty and attestations.untrusted:
            raise RefusedError(
                f"Another key signed {parsed}, so people who trust that key would ignore a withdrawal by this one.",
                "Use the key that published it.",
            )
        predicate = to_predicate(Withdrawal(created=datetime.now(UTC), reason=reason))
        artifacts = [] if attestations.withdrawal else [attachments.statement(manifest, key, TEST_RESULT, predicate)]
        attachments.attach(manifest, artifacts)
        _read_back(attachments, parsed.at(manifest.digest), key, lambda current: bool(current.withdrawal))
    return str(parsed.at(manifest.digest))


def _destination(repository: str, tags: Iterable[str]) -> tuple[Reference, list[str]]:
    destination = parse_published(repository)
    if destination.digest:
        raise InputError("A repository to publish to has no digest.", f"Give {destination.repository}.")
    all_tags = [*filter(None, [destination.tag]), *map(parse_tag, tags)]
    if reserved := [tag for tag in all_tags if tag.startswith(RESERVED_PREFIXES)]:
        raise InputError(
            f"The tag {reserved[0]} would be hidden from the catalog.",
            f"Choose one that does not begin with {' or '.join(RESERVED_PREFIXES)}.",
        )
    return destination, all_tags


def _local_certificates(image: str, content: ImageContent, supplied: Sequence[Certificate]) -> list[Certificate]:
    """Return the stored and the given certificates. Refuse if there are none, or one cannot be used."""
    certify = f"Run `gpuenv certify {image}` on a host with the GPU"
    if other := next((certificate for certificate in supplied if certificate.content != content), None):
        raise RefusedError(
            f"The certificate that was made for {other.image} is not for the layers and settings of {image}.",
            f"The name may have been moved to another image since. {certify}.",
        )
    certificates = [*kept_certificates(content), *supplied]
    if not certificates:
        raise RefusedError(
            f"{image} is not certified: this host has no certificate for exactly its layers and settings.",
            f"{certify} (`gpuenv publish --candidate` uploads the image for it), or name a certificate file.",
            settings=("certificate",),
        )
    latest_allowed = datetime.now(UTC) + MAX_CLOCK_SKEW
    if early := next((certificate for certificate in certificates if certificate.created > latest_allowed), None):
        raise RefusedError(
            f"A certificate is dated {early.created:%Y-%m-%d %H:%M %Z}, in the future, and would outrank later runs.",
            "Set the clock of this host or of the one that certified the image, and delete that certificate.",
        )
    return certificates


def _copies(registry: Registry, source: ImageToPublish, local: Sequence[Certificate]) -> list[RemoteImage]:
    try:
        return copies_in(registry, source, map(release_tag, local))
    except AccessDeniedError:
        # Hosted registries deny reads of a repository before its first push. A real denial will fail that push.
        if certified_for(local):
            return []
        raise


def _require_publishable(image: str, local: Sequence[Certificate], attestations: Attestations) -> None:
    if attestations.withdrawal:
        raise RefusedError(f"{image} was withdrawn: {attestations.withdrawal.reason}", "Build and certify a new image.")
    if attestations.unreadable:
        raise RefusedError(f"{image} is published with a statement that cannot be read.", attestations.unreadable[0])
    if attestations.is_empty and not certified_for(local):
        gpus = ", ".join(map(gpu_names_of, standing(local).values()))
        raise RefusedError(f"{image} is not certified: it failed on {gpus}.", f"`gpuenv certify {image}` shows why.")


def _inspect(source: ImageToPublish, progress: Progress, matrix: Matrix) -> tuple[Inventory, tuple[LicenceNote, ...]]:
    inventory = inspect_image(source.engine, source.in_engine(progress), progress, matrix=matrix)
    return inventory, note_licences(inventory.files, progress, matrix)


def note_licences(paths: Sequence[str], progress: Progress, matrix: Matrix) -> tuple[LicenceNote, ...]:
    """Return the files that may not be redistributable, and warn of them."""
    if notes := licence_notes(paths, matrix):
        # Warn before the push, while the user can still stop it.
        names = "; ".join(note.name for note in notes)
        progress.note(f"The image holds files that you may not be allowed to redistribute: {names}.")
    return notes


def _upload(
    registry: Registry, source: ImageToPublish, copies: Sequence[RemoteImage], progress: Progress
) -> RemoteImage:
    registry.require_push_access()
    remote, is_confirmed = (copies[0], False) if copies else push_candidate(registry, source, progress)
    if not (is_confirmed or source.is_known_to_be(remote)):
        confirm_layers(registry, remote, progress)
    return remote


def _certificates_to_add(
    local: Sequence[Certificate], facts: Sequence[RunFacts], attestations: Attestations
) -> list[Certificate]:
    """Return the certificates that change the image's status, and are unpublished or published without their facts.

    Failures go first, so that an interruption errs on the safe side.
    """
    published = attestations.certificates
    everything = [*published, *local]

    def is_new(certificate: Certificate) -> bool:
        lacks_facts = facts_for(certificate, facts) and not facts_for(certificate, attestations.facts)
        return certificate not in published or bool(lacks_facts)

    def matters(failure: Certificate) -> bool:
        earlier = (run for run in published if run.created <= failure.created and run.result == "passed")
        overrides = any(run.compute_capability == failure.compute_capability for run in earlier)
        return overrides or standing(everything)[failure.compute_capability] == failure

    to_add: list[Certificate] = []
    failures = [certificate for certificate in local if certificate.result == "failed" and matters(certificate)]
    for certificate in (*failures, *passes_in_force(everything)):
        if is_new(certificate) and certificate not in to_add:
            to_add.append(certificate)
    return to_add


def _read_back(
    attachments: Attachments, reference: Reference, key: SigningKey, is_complete: Callable[[Attestations], bool]
) -> Attestations:
    """Read the attestations until they are complete, since a registry with replicas or a cache may list them late."""
    for pause in (0, *retry.REQUEST_PAUSES):
        retry.wait_with_jitter(pause)
        if is_complete(attestations := attachments.record(reference.tag_or_digest, [key.public])):
            return attestations
    raise HostError(
        f"The registry accepted a statement about {reference}, but does not list it yet.",
        "Run the same command again, which completes it.",
    )
