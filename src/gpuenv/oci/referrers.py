"""Artifacts that are attached to an image.

A registry without the referrers API keeps them in an index under the tag `sha256-HEX`, which writers overwrite with
no lock. So there each artifact also gets a backup tag, which nobody overwrites. Readers take both into account,
and each writer repairs the index until it lists every such tag.
"""

import random
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from gpuenv.errors import HostError
from gpuenv.oci.errors import DeadRedirectError, NotFoundError, RejectedRequestError
from gpuenv.oci.manifests import OCI_INDEX, OCI_MANIFEST, Descriptor, Manifest
from gpuenv.oci.registry import Registry

TAG_PREFIX = "sha256-"

_REPAIR_ATTEMPTS = 10
_BACKUP_TAG_DIGITS = 16


class Referrers:
    """The artifacts, such as signatures, that are attached to the images of one repository.

    Pass the repository's `tags` if you have them already. That saves listing them again for each image.
    """

    def __init__(self, registry: Registry, tags: Iterable[str] | None = None) -> None:
        self._registry = registry
        self._backup_tags = None if tags is None else _backup_tags_by_index(tags)

    def of(self, subject: str) -> list[Descriptor]:
        """Return the artifacts that are attached to the manifest whose digest is `subject`."""
        if (entries := self._from_the_api(subject)) is not None:
            return entries
        listed = self._index(subject)
        return listed + self._unlisted(subject, listed, self._backup_tags)

    def artifact(
        self,
        subject: Manifest,
        artifact_type: str,
        content: bytes,
        annotations: Mapping[str, str] | None = None,
        file_name: str | None = None,
    ) -> Manifest:
        """Upload the content, and return a manifest to give to `attach`. `oras pull` saves it as `file_name`."""
        layer = self._registry.put_blob(content, artifact_type)
        if file_name:
            layer = layer.model_copy(update={"annotations": {"org.opencontainers.image.title": file_name}})
        return Manifest.of(
            OCI_MANIFEST,
            artifactType=artifact_type,
            config=self._registry.put_blob(b"{}", "application/vnd.oci.empty.v1+json"),
            layers=[layer],
            subject=subject.descriptor,
            **({"annotations": dict(annotations)} if annotations else {}),
        )

    def attach(self, subject: str, artifacts: Sequence[Manifest]) -> None:
        """Attach artifacts to the digest `subject`. With none, it completes what an interrupted writer left."""
        # Some registries that lack the API say of each artifact that they have listed it.
        needs_index = self._from_the_api(subject) is None
        for artifact in artifacts:
            if not self._registry.put_manifest(artifact) or needs_index:
                needs_index = True
                self._registry.put_manifest(artifact, f"{_index_tag(subject)}.{_backup_suffix(artifact.digest)}")
        if needs_index:
            self._repair_index(subject, [_entry_for(artifact) for artifact in artifacts])

    def _from_the_api(self, subject: str) -> list[Descriptor] | None:
        """Ask the referrers API. Return None if the registry has none."""
        pages = self._registry.pages(f"referrers/{subject}", "the referrers")
        try:
            first = next(pages)
        except (DeadRedirectError, NotFoundError, RejectedRequestError):
            return None
        # A registry with a web interface may answer any URL that it does not know with a page, or a 303.
        if not first.lstrip().startswith(b"{"):
            return None
        return [entry for page in (first, *pages) for entry in Manifest(page).body.manifests]

    def _repair_index(self, subject: str, written: list[Descriptor]) -> None:
        # Whoever writes last reads back last, and by then sees the tag of every earlier writer.
        for attempt in range(_REPAIR_ATTEMPTS):
            listed = self._index(subject)
            entries = {entry.digest: entry for entry in (*listed, *written, *self._unlisted(subject, listed + written))}
            if entries.keys() == {entry.digest for entry in listed}:
                return
            self._registry.put_manifest(Manifest.of(OCI_INDEX, manifests=list(entries.values())), _index_tag(subject))
            time.sleep(random.uniform(0, 0.1 * attempt))
        raise HostError(
            f"{self._registry.reference.repository} does not keep the list of what is attached to {subject}.",
            f"Run the same command again. The registry must allow tags that begin with {TAG_PREFIX} to be overwritten.",
        )

    def _index(self, subject: str) -> list[Descriptor]:
        try:
            return list(self._registry.manifest(_index_tag(subject)).body.manifests)
        except NotFoundError:
            return []

    def _unlisted(
        self, subject: str, listed: list[Descriptor], backup_tags: Mapping[str, list[str]] | None = None
    ) -> list[Descriptor]:
        """Return the artifacts that have a backup tag and are not in `listed`."""
        if backup_tags is None:
            backup_tags = _backup_tags_by_index(self._registry.tags())
        listed_suffixes = {_backup_suffix(entry.digest) for entry in listed}
        unlisted = []
        for tag in backup_tags.get(_index_tag(subject), ()):
            if tag.partition(".")[2] not in listed_suffixes:
                with suppress(NotFoundError):
                    unlisted.append(_entry_for(self._registry.manifest(tag)))
        return unlisted


def _index_tag(subject: str) -> str:
    return subject.replace(":", "-")


def _backup_suffix(digest: str) -> str:
    return digest.removeprefix("sha256:")[:_BACKUP_TAG_DIGITS]


def _backup_tags_by_index(tags: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for tag in tags:
        index, _, suffix = tag.partition(".")
        # The length tells them from cosign's `.sig` and `.att`.
        if index.startswith(TAG_PREFIX) and len(suffix) == _BACKUP_TAG_DIGITS:
            grouped[index].append(tag)
    return grouped


def _entry_for(artifact: Manifest) -> Descriptor:
    body = artifact.body
    return Descriptor.of(
        artifact.raw, artifact.media_type, artifact_type=body.artifact_type, annotations=body.annotations
    )
