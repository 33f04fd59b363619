"""Whether a published image may be trusted, check by check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from gpuenv.certify import Certificate, standing
from gpuenv.image_identity import ImageContent
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import number
from gpuenv.model import Capability, Model
from gpuenv.oci import NotFoundError, Registry
from gpuenv.oci.reference import parse_published
from gpuenv.publish.attachments import Attachments
from gpuenv.publish.attestations import Attestations, gpu_names_of, passes_in_force, workload_counts_of
from gpuenv.publish.filters import ImageFilter
from gpuenv.publish.keys import PublicKey
from gpuenv.resolver import Request


class Check(Model):
    name: Literal["signature", "subject", "withdrawal", "result", "framework", "gpu", "driver"]
    outcome: Literal["passed", "failed", "skipped"]
    message: str


class Verification(Model):
    reference: str
    """By digest. Pull this, since a tag can move."""
    verified: bool
    checks: tuple[Check, ...]
    """In order, up to the first that failed."""
    certified_for: tuple[Capability, ...]
    certificates: tuple[Certificate, ...]
    """The passes in force, newest first."""


def verify(
    reference: str, keys: Sequence[PublicKey], request: Request | None = None, *, matrix: Matrix | None = None
) -> Verification:
    """Reads only what `keys` signed. The GPU and the driver are checked where `request` names them."""
    needs, parsed = ImageFilter.of(request, matrix=matrix), parse_published(reference)
    with Registry(parsed) as registry:
        try:
            image = registry.image(parsed.tag_or_digest)
        except NotFoundError as error:
            hint = f"Give one image's :TAG or @DIGEST. `gpuenv catalog {parsed.repository}` lists the tags."
            raise NotFoundError(error.message, hint) from error
        record = Attachments(registry).record(image.digest, list(keys))
    own = replace(
        record,
        certificates=tuple(certificate for certificate in record.certificates if certificate.content == image.content),
    )
    passes = passes_in_force(own.certificates) if own.certified_for else ()
    checks = []
    for check in _checks(record, image.content, passes, needs):
        checks.append(check)
        if check.outcome == "failed":
            break
    return Verification(
        reference=str(parsed.at(image.digest)),
        verified=checks[-1].outcome != "failed",
        checks=tuple(checks),
        certified_for=own.certified_for,
        certificates=passes,
    )


def _checks(
    record: Attestations, content: ImageContent, passes: Sequence[Certificate], needs: ImageFilter
) -> Iterator[Check]:
    """Each check relies on those before it."""
    yield _signature(record)
    yield _subject(record, content)
    yield _withdrawal(record)
    yield _result(record, passes)
    if needs.framework or needs.versions:
        fitting = [certificate for certificate in passes if needs.framework_in(certificate)]
        holds = ", ".join(f"{run.name} {run.version}" for run in (fitting or passes)[0].frameworks)
        verdict = "" if fitting else ", which is not what was asked for"
        yield Check(name="framework", outcome="passed" if fitting else "failed", message=f"It holds {holds}{verdict}.")
        passes = fitting
    yield _gpu(record, passes, needs)
    yield _driver(needs.on_these_gpus(passes), needs)


def _signature(record: Attestations) -> Check:
    if not record.is_empty or record.misplaced:
        return Check(name="signature", outcome="passed", message="A key that you trust signed its statements.")
    if record.untrusted:
        message = "No certificate bears a valid signature by this key: another key signed it, or it was changed."
    else:
        message = "No certificate is attached: it is a candidate, or was pushed or copied without `gpuenv publish`."
    return Check(name="signature", outcome="failed", message=message)


def _subject(record: Attestations, content: ImageContent) -> Check:
    if record.is_empty:
        message = f"The certificate is for another image, {record.misplaced[0]}."
    elif any(certificate.content != content for certificate in record.certificates):
        message = "A certificate describes other layers or settings than this image has."
    else:
        return Check(name="subject", outcome="passed", message="They are about exactly this image.")
    return Check(name="subject", outcome="failed", message=message)


def _withdrawal(record: Attestations) -> Check:
    if not record.withdrawal:
        return Check(name="withdrawal", outcome="passed", message="No withdrawal is attached.")
    message = f"It was withdrawn on {record.withdrawal.created:%Y-%m-%d}: {record.withdrawal.reason}"
    return Check(name="withdrawal", outcome="failed", message=message)


def _result(record: Attestations, passes: Sequence[Certificate]) -> Check:
    if record.unreadable:
        return Check(name="result", outcome="failed", message=record.unreadable[0])
    if not passes:
        failures = standing(record.certificates).values()
        return Check(name="result", outcome="failed", message=" ".join(map(_describe_run, failures)))
    return Check(name="result", outcome="passed", message=" ".join(map(_describe_run, standing(passes).values())))


def _gpu(record: Attestations, passes: Sequence[Certificate], needs: ImageFilter) -> Check:
    if not needs.gpus:
        return Check(name="gpu", outcome="skipped", message="No GPU was named (--gpu).")
    if not (uncovered := needs.uncovered(passes)):
        message = f"It is certified for the compute capability of {', '.join(map(str, needs.gpus))}."
        return Check(name="gpu", outcome="passed", message=message)
    covered = ", ".join(sorted(standing(passes), key=float))
    message = f"It is certified for compute capability {covered}, and not for {', '.join(map(str, uncovered))}."
    latest = standing(record.certificates).get(uncovered[0].compute_capability)
    failure = f" {_describe_run(latest)}" if latest and latest.result == "failed" else ""
    return Check(name="gpu", outcome="failed", message=message + failure)


def _driver(passes: Sequence[Certificate], needs: ImageFilter) -> Check:
    floor = max(map(needs.driver_floor, standing(passes).values()), key=number)
    if not needs.driver:
        return Check(name="driver", outcome="skipped", message=f"None was named (--driver). It needs {floor} or later.")
    if needs.are_met_by(passes):
        return Check(name="driver", outcome="passed", message=f"Driver {needs.driver} meets its floor.")
    return Check(name="driver", outcome="failed", message=f"It needs driver {floor} or later, not {needs.driver}.")


def _describe_run(run: Certificate) -> str:
    where = f"on {gpu_names_of(run)} ({run.compute_capability}) with driver {run.driver}, {run.created:%Y-%m-%d}"
    if run.result == "passed":
        return f"Workloads {where}: {workload_counts_of(run)}."
    names = [workload.name for workload in run.workloads if workload.outcome == "failed"]
    return f"It failed ({', '.join(dict.fromkeys(names)) or 'the audit'}) {where}."
