"""Certificates and withdrawals as in-toto test results.

A withdrawal is a failed result too, so that a cosign policy which asks for `PASSED` honours it.
"""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import AwareDatetime, ValidationError

from gpuenv.certify import Certificate, RunFacts
from gpuenv.certify.certificate import FORMAT as CERTIFICATE_FORMAT
from gpuenv.model import Model
from gpuenv.parsing.documents import validate_stored

TEST_RESULT = "https://in-toto.io/attestation/test-result/v0.1"

_CERTIFICATE_KEY = "gpuenvCertificate"
_FACTS_KEY = "gpuenvFacts"
_WITHDRAWAL_KEY = "gpuenvWithdrawal"
_WITHDRAWAL_FORMAT = 1


class Withdrawal(Model):
    """A publisher's statement that nobody should use an image."""

    format: Literal[1] = 1
    created: AwareDatetime
    reason: str


def to_predicate(claim: Certificate | Withdrawal, facts: RunFacts | None = None) -> dict[str, Any]:
    """Return a certificate with its facts, or a withdrawal, as an in-toto test result."""
    # Defaults are left out, so that an older gpuenv can read it until a newer field is used.
    document = {"format": claim.format, **claim.model_dump(mode="json", exclude_defaults=True)}
    if isinstance(claim, Withdrawal):
        return {"result": "FAILED", "configuration": [], "failedTests": ["withdrawn"], _WITHDRAWAL_KEY: document}

    def names(outcome: str) -> list[str]:
        return [
            f"{workload.framework}/{workload.name} on {workload.device}"
            for workload in claim.workloads
            if workload.outcome == outcome
        ]

    return {
        "result": claim.result.upper(),
        "configuration": [{"name": "gpuenv workloads", "digest": {"sha256": claim.suite.removeprefix("sha256:")}}],
        "passedTests": names("passed"),
        "failedTests": names("failed") + (["audit"] if claim.audit_errors else []),
        _CERTIFICATE_KEY: document,
        **({_FACTS_KEY: facts.model_dump(mode="json", exclude_defaults=True)} if facts else {}),
    }


def from_predicate(predicate: Mapping[str, Any]) -> Certificate | Withdrawal | None:
    """Parse a test result. Return None if it is not gpuenv's, and raise InputError if it is but cannot be read."""
    source, remedy = "An attached statement", "Ask the publisher about it."
    if _WITHDRAWAL_KEY in predicate:
        data = predicate[_WITHDRAWAL_KEY]
        return validate_stored(Withdrawal, data, newest_format=_WITHDRAWAL_FORMAT, source=source, remedy=remedy)
    if _CERTIFICATE_KEY in predicate:
        data = predicate[_CERTIFICATE_KEY]
        return validate_stored(Certificate, data, newest_format=CERTIFICATE_FORMAT, source=source, remedy=remedy)
    return None


def facts_in(predicate: Mapping[str, Any], certificate: Certificate) -> RunFacts | None:
    """Return the facts beside a test result's certificate. Those that cannot be read, or are another's, are ignored."""
    try:
        facts = RunFacts.model_validate(predicate.get(_FACTS_KEY))
    except ValidationError:
        return None
    return facts if facts.belong_to(certificate) else None
