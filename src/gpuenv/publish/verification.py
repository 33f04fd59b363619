"""Verifying a published image, check by check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from gpuenv.certify import Certificate, ImportResult, PackageResult, standing
from gpuenv.certify.facts import facts_for, merged_imports, packages_in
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
from gpuenv.publish.package_filter import PackageFilter
from gpuenv.resolver import Request


class Check(Model):
    """The result of one check of a published image."""

    name: Literal["signature", "subject", "withdrawal", "result", "framework", "gpu", "driver", "package"]
    outcome: Literal["passed", "failed", "skipped"]
    message: str


class Verification(Model):
    """The result of verifying a published image."""

    reference: str
    """Its reference by digest. Pull this, since a tag can move."""
    verified: bool
    """Whether no check failed."""
    checks: tuple[Check, ...]
    """In order, up to the first that failed."""
    certified_for: tuple[Capability, ...]
    """The compute capabilities whose newest run passed."""
    certificates: tuple[Certificate, ...]
    """The passes that no failure has overridden, newest first."""
    imports: tuple[ImportResult, ...] = ()
    """The imports of the newest pass on each compute capability. Empty if those runs recorded none."""
    packages: tuple[PackageResult, ...] = ()
    """Its GPU packages, as the newest passes on the GPUs that were asked for show them."""


def verify(
    reference: str,
    keys: Sequence[PublicKey],
    request: Request | None = None,
    *,
    packages: Sequence[str] = (),
    matrix: Matrix | None = None,
) -> Verification:
    """Check that a published image is certified, not withdrawn, and suits `request`. No layer is fetched.

    Only statements that `keys` signed count. The framework, the GPU and the driver are checked where `request` names
    them. It must have the GPU packages in `packages`. A failed check is reported in the result, and not raised.
    """
    image_filter, parsed = ImageFilter.of(request, matrix=matrix), parse_published(reference)
    wanted = PackageFilter(packages)
    with Registry(parsed) as registry:
        try:
            image = registry.image(parsed.tag_or_digest)
        except NotFoundError as error:
            hint = f"Give one image's :TAG or @DIGEST. `gpuenv catalog {parsed.repository}` lists the tags."
            raise NotFoundError(error.message, hint) from error
        attestations = Attachments(registry).record(image.digest, list(keys))
    for_this_content = replace(
        attestations,
        certificates=tuple(
            certificate for certificate in attestations.certificates if certificate.content == image.content
        ),
    )
    passes = passes_in_force(for_this_content.certificates) if for_this_content.certified_for else ()
    facts = filter(None, (facts_for(certificate, attestations.facts) for certificate in standing(passes).values()))
    has = packages_in(image_filter.on_these_gpus(passes), attestations.facts)
    checks = []
    for check in chain(_checks(attestations, image.content, passes, image_filter), _package(wanted, has)):
        checks.append(check)
        if check.outcome == "failed":
            break
    return Verification(
        reference=str(parsed.at(image.digest)),
        verified=checks[-1].outcome != "failed",
        checks=tuple(checks),
        certified_for=for_this_content.certified_for,
        certificates=passes,
        imports=merged_imports(result for run in facts for result in run.imports),
        packages=has,
    )


def _checks(
    attestations: Attestations, content: ImageContent, passes: Sequence[Certificate], image_filter: ImageFilter
) -> Iterator[Check]:
    """Yield the checks in order. Each assumes that those before it passed."""
    yield _signature(attestations)
    yield _subject(attestations, content)
    yield _withdrawal(attestations)
    yield _result(attestations, passes)
    if image_filter.framework or image_filter.versions:
        fitting = [certificate for certificate in passes if image_filter.framework_in(certificate)]
        holds = ", ".join(f"{run.name} {run.version}" for run in (fitting or passes)[0].frameworks)
        verdict = "" if fitting else ", which is not what was asked for"
        yield Check(name="framework", outcome="passed" if fitting else "failed", message=f"It has {holds}{verdict}.")
        passes = fitting
    yield _gpu(attestations, passes, image_filter)
    yield _driver(image_filter.on_these_gpus(passes), image_filter)


def _signature(attestations: Attestations) -> Check:
    if not attestations.is_empty or attestations.misplaced:
        return Check(name="signature", outcome="passed", message="A key that you trust signed its statements.")
    if attestations.untrusted:
        message = "No certificate has a valid signature by this key: another key signed it, or it was changed."
    else:
        message = (
            "No certificate is attached: it is a candidate, or was pushed or copied without `gpuenv publish`. "
            "`gpuenv audit` checks it without a GPU, and `gpuenv certify` with one."
        )
    return Check(name="signature", outcome="failed", message=message)


def _subject(attestations: Attestations, content: ImageContent) -> Check:
    if attestations.is_empty:
        message = f"The certificate is for another image, {attestations.misplaced[0]}."
    elif any(certificate.content != content for certificate in attestations.certificates):
        message = "A certificate describes other layers or settings than this image has."
    else:
        return Check(name="subject", outcome="passed", message="The statements are about exactly this image.")
    return Check(name="subject", outcome="failed", message=message)


def _withdrawal(attestations: Attestations) -> Check:
    if not attestations.withdrawal:
        return Check(name="withdrawal", outcome="passed", message="No withdrawal is attached.")
    message = f"It was withdrawn on {attestations.withdrawal.created:%Y-%m-%d}: {attestations.withdrawal.reason}"
    return Check(name="withdrawal", outcome="failed", message=message)


def _result(attestations: Attestations, passes: Sequence[Certificate]) -> Check:
    if attestations.unreadable:
        return Check(name="result", outcome="failed", message=attestations.unreadable[0])
    if not passes:
        failures = standing(attestations.certificates).values()
        return Check(name="result", outcome="failed", message=" ".join(map(_describe_run, failures)))
    return Check(name="result", outcome="passed", message=" ".join(map(_describe_run, standing(passes).values())))


def _gpu(attestations: Attestations, passes: Sequence[Certificate], image_filter: ImageFilter) -> Check:
    if not image_filter.gpus:
        return Check(name="gpu", outcome="skipped", message="No GPU was named (--gpu).")
    if not (uncovered := image_filter.uncovered(passes)):
        message = f"It is certified for the compute capability of {', '.join(map(str, image_filter.gpus))}."
        return Check(name="gpu", outcome="passed", message=message)
    covered = ", ".join(sorted(standing(passes), key=float))
    message = f"It is certified for compute capability {covered}, and not for {', '.join(map(str, uncovered))}."
    latest = standing(attestations.certificates).get(uncovered[0].compute_capability)
    failure = f" {_describe_run(latest)}" if latest and latest.result == "failed" else ""
    return Check(name="gpu", outcome="failed", message=message + failure)


def _driver(passes: Sequence[Certificate], image_filter: ImageFilter) -> Check:
    floor = max(map(image_filter.driver_floor, standing(passes).values()), key=number)
    if not image_filter.driver:
        return Check(
            name="driver", outcome="skipped", message=f"No driver was named (--driver). It needs {floor} or later."
        )
    if image_filter.are_met_by(passes):
        return Check(name="driver", outcome="passed", message=f"Driver {image_filter.driver} is new enough.")
    return Check(
        name="driver", outcome="failed", message=f"It needs driver {floor} or later, not {image_filter.driver}."
    )


def _package(wanted: PackageFilter, packages: Sequence[PackageResult]) -> Iterator[Check]:
    if unmet := wanted.unmet(packages):
        yield Check(name="package", outcome="failed", message=f"Its certificates do not name {', '.join(unmet)}.")
    elif wanted:
        has = ", ".join(f"{package.name} {package.version}" for package in wanted.matches(packages))
        yield Check(name="package", outcome="passed", message=f"It has {has}.")


def _describe_run(run: Certificate) -> str:
    where = f"on {gpu_names_of(run)} ({run.compute_capability}) with driver {run.driver}, {run.created:%Y-%m-%d}"
    if run.result == "passed":
        return f"Workloads {where}: {workload_counts_of(run)}."
    names = [workload.name for workload in run.workloads if workload.outcome == "failed"]
    return f"It failed ({', '.join(dict.fromkeys(names)) or 'the audit'}) {where}."
