"""A publisher's signed statements about one image, and what they certify it for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gpuenv.certify import Certificate, RunFacts, certified_for
from gpuenv.errors import InputError
from gpuenv.publish.bundle import Envelope
from gpuenv.publish.keys import PublicKey
from gpuenv.publish.predicates import TEST_RESULT, Withdrawal, facts_in, from_predicate


@dataclass(frozen=True)
class Attestations:
    """The certificates and the withdrawal attached to one image, and the statements that could not be used."""

    certificates: tuple[Certificate, ...] = ()
    withdrawal: Withdrawal | None = None
    unreadable: tuple[str, ...] = ()
    """Why trusted statements could not be read. Any of them may be a failure, so nothing is certified."""
    untrusted: int = 0
    """How many statements no trusted key signed."""
    misplaced: tuple[str, ...] = ()
    """The subjects of statements that are about another image."""
    facts: tuple[RunFacts, ...] = ()
    """The facts beside those certificates that have any."""

    @property
    def is_empty(self) -> bool:
        return not (self.certificates or self.withdrawal or self.unreadable)

    @property
    def certified_for(self) -> tuple[str, ...]:
        return () if self.withdrawal or self.unreadable else certified_for(self.certificates)


def read_attestations(envelopes: Iterable[Envelope], digest: str, keys: Sequence[PublicKey] | None) -> Attestations:
    """Sort an image's statements into certificates, withdrawals and the rest. With None for `keys`, trust all."""
    certificates, withdrawals, unreadable, misplaced, untrusted = [], [], [], [], 0
    facts: list[RunFacts] = []
    for envelope in envelopes:
        if keys is not None and not envelope.is_signed_by(keys):
            untrusted += 1
            continue
        statement = envelope.statement()
        if not statement or statement.predicate_type != TEST_RESULT:
            continue
        if digest not in statement.subjects:
            misplaced += list(statement.subjects)
            continue
        try:
            attested = from_predicate(statement.predicate)
        except InputError as error:
            unreadable.append(f"{error.message} {error.hint}")
            continue
        if isinstance(attested, Certificate):
            certificates.append(attested)
            facts += filter(None, [facts_in(statement.predicate, attested)])
        elif attested:
            withdrawals.append(attested)
    withdrawal = min(withdrawals, key=lambda withdrawal: withdrawal.created, default=None)
    return Attestations(tuple(certificates), withdrawal, tuple(unreadable), untrusted, tuple(misplaced), tuple(facts))


def passes_in_force(certificates: Iterable[Certificate]) -> tuple[Certificate, ...]:
    """Return the passes that no failure has overridden, newest first. Of identical runs, keep only the newest."""
    failed: set[str] = set()
    newest: dict[object, Certificate] = {}
    for certificate in sorted(certificates, key=lambda run: (run.created, run.result == "failed"), reverse=True):
        if certificate.result == "failed":
            failed.add(certificate.compute_capability)
        elif certificate.compute_capability not in failed:
            frameworks = tuple(framework.name for framework in certificate.frameworks)
            newest.setdefault(
                (certificate.compute_capability, certificate.gpus, certificate.driver, certificate.suite, frameworks),
                certificate,
            )
    return tuple(newest.values())


def gpu_names_of(certificate: Certificate) -> str:
    return ", ".join(dict.fromkeys(gpu.name for gpu in certificate.gpus))


def workload_counts_of(certificate: Certificate) -> str:
    """Count a certificate's workloads by outcome, as in `6 passed, 1 skipped`."""
    counts = Counter(workload.outcome for workload in certificate.workloads)
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
