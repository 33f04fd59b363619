"""What a run showed beyond its certificate.

gpuenv 0.1 refuses a certificate with a key or a value that it does not know, so newer facts travel beside it.
"""

from collections.abc import Iterable

from pydantic import ConfigDict

from gpuenv.certify.certificate import Certificate
from gpuenv.model import Digest, Model, digest_of


class OpenModel(Model):
    """A model that keeps unknown keys unread, so that it can read and sign what a later release wrote."""

    model_config = ConfigDict(extra="allow")


class ImportResult(OpenModel):
    """The result of importing one package, or one of the modules that a project names."""

    name: str
    modules: tuple[str, ...] = ()
    """What was to be imported for it."""
    outcome: str
    """`passed`, `failed`, `skipped` by the project, `not-checked` or `no-module`. Later releases may add others.

    `warning`: it failed, in an image whose lock is older than format 4.
    """
    message: str | None = None
    """Why it did not pass."""
    fix: str | None = None
    """What to add to gpuenv.yaml."""


class RunFacts(OpenModel):
    """The facts beside one certificate. They never decide its result: a failure is in the certificate too."""

    certificate: Digest
    """The digest of the certificate that they belong to."""
    imports: tuple[ImportResult, ...] = ()

    def belong_to(self, certificate: Certificate) -> bool:
        """Tell whether these facts are of that certificate's run."""
        return self.certificate == certificate_digest(certificate)


def certificate_digest(certificate: Certificate) -> str:
    """Return the digest of a certificate's values, without those that are the default."""
    return digest_of(certificate.model_dump(mode="json", exclude_defaults=True))


def facts_for(certificate: Certificate, candidates: Iterable[RunFacts]) -> RunFacts | None:
    """Return those of `candidates` that belong to a certificate."""
    return next((facts for facts in candidates if facts.belong_to(certificate)), None)


def failed_imports(results: Iterable[ImportResult]) -> list[ImportResult]:
    return [result for result in results if result.outcome == "failed"]


def merged_imports(results: Iterable[ImportResult]) -> tuple[ImportResult, ...]:
    """Return one result for each name from those of several runs. A failure wins, and then a pass."""
    rank = {"failed": 3, "warning": 2, "passed": 1}
    merged: dict[str, ImportResult] = {}
    for result in results:
        merged[result.name] = max(merged.get(result.name, result), result, key=lambda run: rank.get(run.outcome, 0))
    return tuple(merged.values())
