"""Artifacts that are attached to an image.

A registry without the referrers API keeps them in an index under the tag `sha256-HEX`, which writers overwrite with
no lock. So there each artifact also gets a tag of its own, which nobody overwrites. Readers take both into account,
and each writer mends the index until it lists every such tag.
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

_MENDING_ROUNDS = 10
_OWN_TAG_DIGITS = 16


class Referrers:
    """`tags` is the repository's tag list, where the caller has it: that spares asking again for each image."""

    def __init__(self, registry: Registry, tags: Iterable[str] | None = None) -> None:
        self._registry = registry
        self._own_tags = None if tags is None else _own_tags_by_index(tags)

    def of(self, subject: str) -> list[Descriptor]:
        if (entries := self._from_the_api(subject)) is not None:
            return entries
        listed = self._index(subject)
        return listed + self._unlisted(subject, listed, self._own_tags)

    def artifact(
        self,
        subject: Manifest,
        artifact_type: str,
        content: bytes,
        annotations: Mapping[str, str] | None = None,
        file_name: str | None = None,
    ) -> Manifest:
        """Uploads the content, and returns the manifest for `attach`. `oras pull` saves it as `file_name`."""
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
        """With no artifacts, it completes what an interrupted writer left."""
        # Some registries that lack the API say of each artifact that they have listed it.
        needs_index = self._from_the_api(subject) is None
        for artifact in artifacts:
            if not self._registry.put_manifest(artifact) or needs_index:
                needs_index = True
                self._registry.put_manifest(artifact, f"{_index_tag(subject)}.{_short(artifact.digest)}")
        if needs_index:
            self._mend_index(subject, [_entry_for(artifact) for artifact in artifacts])

    def _from_the_api(self, subject: str) -> list[Descriptor] | None:
        """None where the registry has no such API."""
        pages = self._registry.pages(f"referrers/{subject}", "the referrers")
        try:
            first = next(pages)
        except (DeadRedirectError, NotFoundError, RejectedRequestError):
            return None
        # A registry with a web interface may answer any address that it does not know with a page, or a 303.
        if not first.lstrip().startswith(b"{"):
            return None
        return [entry for page in (first, *pages) for entry in Manifest(page).body.manifests]

    def _mend_index(self, subject: str, written: list[Descriptor]) -> None:
        # Whoever writes last reads back last, and by then sees the tag of every earlier writer.
        for attempt in range(_MENDING_ROUNDS):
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
        self, subject: str, listed: list[Descriptor], own_tags: Mapping[str, list[str]] | None = None
    ) -> list[Descriptor]:
        if own_tags is None:
            own_tags = _own_tags_by_index(self._registry.tags())
        known = {_short(entry.digest) for entry in listed}
        found = []
        for tag in own_tags.get(_index_tag(subject), ()):
            if tag.partition(".")[2] not in known:
                with suppress(NotFoundError):
                    found.append(_entry_for(self._registry.manifest(tag)))
        return found


def _index_tag(subject: str) -> str:
    return subject.replace(":", "-")


def _short(digest: str) -> str:
    return digest.removeprefix("sha256:")[:_OWN_TAG_DIGITS]


def _own_tags_by_index(tags: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for tag in tags:
        index, _, suffix = tag.partition(".")
        # The length tells them from cosign's `.sig` and `.att`.
        if index.startswith(TAG_PREFIX) and len(suffix) == _OWN_TAG_DIGITS:
            grouped[index].append(tag)
    return grouped


def _entry_for(artifact: Manifest) -> Descriptor:
    body = artifact.body
    return Descriptor.of(
        artifact.raw, artifact.media_type, artifact_type=body.artifact_type, annotations=body.annotations
    )
