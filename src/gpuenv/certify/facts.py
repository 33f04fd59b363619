"""What a run showed beyond its certificate.

gpuenv 0.1 refuses a certificate with a key or a value that it does not know, so newer facts travel beside it.
"""

from collections.abc import Iterable, Sequence

from pydantic import ConfigDict

from gpuenv.certify.certificate import Certificate, standing
from gpuenv.model import Digest, Model, digest_of


class OpenModel(Model):
    """A model that keeps unknown keys unread, so that it can read and sign what a later release wrote."""

    model_config = ConfigDict(extra="allow")


class ImportResult(OpenModel):
    """The result of importing one package, or one of the modules that a project names."""

    name: str
    """The package or module."""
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


class PackageResult(OpenModel):
    """What a run showed of one GPU package, other than a framework."""

    name: str
    """The distribution's normalised name."""
    version: str
    """The installed version."""
    outcome: str
    """`run`: its own kernel ran on the GPU, with right results. `imported`: only audited and imported.

    `audited`: only that. `failed`: the audit, its import or its workload failed. Later releases may add others.
    """
    kernel: str | None = None
    """The name of the kernel that ran."""
    cause: str | None = None
    """The kind of fault, if it failed."""
    message: str | None = None
    """Why it failed, or why it was not run."""


class RunFacts(OpenModel):
    """The facts beside one certificate. They never decide its result: a failure is in the certificate too."""

    certificate: Digest
    """The digest of the certificate that they belong to."""
    imports: tuple[ImportResult, ...] = ()
    """The result of each import."""
    packages: tuple[PackageResult, ...] = ()
    """The result of each GPU package."""
    addon_suite: Digest | None = None
    """A digest of the add-ons' workloads that applied to the image."""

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


def merged_packages(results: Iterable[PackageResult]) -> tuple[PackageResult, ...]:
    """Return one result for each package from those of several GPUs: the one that claims least."""
    order = {"failed": 0, "audited": 2, "imported": 3, "run": 4}
    merged: dict[tuple[str, str], PackageResult] = {}
    for result in results:
        key = result.name, result.version
        merged[key] = min(merged.get(key, result), result, key=lambda each: order.get(each.outcome, 1))
    return tuple(merged.values())


def packages_in(certificates: Iterable[Certificate], facts: Sequence[RunFacts]) -> tuple[PackageResult, ...]:
    """Return the GPU packages as the newest run on each capability shows them.

    A run by gpuenv 0.1 has no facts, and tested no package. So nothing counts as run beside one.
    """
    runs = [facts_for(certificate, facts) for certificate in standing(certificates).values()]
    results = merged_packages(result for run in runs if run for result in run.packages)
    untested = {"outcome": "imported", "kernel": None, "message": "a run on another GPU did not test it"}
    is_complete = all(run and run.packages for run in runs)
    return tuple(one if is_complete or one.outcome != "run" else one.model_copy(update=untested) for one in results)
