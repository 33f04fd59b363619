"""Showing the outcome of a build or a certification."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv.cli import github_actions
from gpuenv.cli.output import table
from gpuenv.text import format_size, some_of

if TYPE_CHECKING:
    from gpuenv.certify import Certificate, ImportResult, Outcome, PackageResult, WorkloadResult
    from gpuenv.publish import Publication


_MEANINGS = {
    "built": "the audit passed, and no workload could run, for the reason above",
    "rehearsed": "the audit passed, and the workloads passed on the CPU",
    "certified": "the audit passed, and the workloads passed on a real GPU",
    "failed": "do not use this image",
}
_IMPORT_LABELS = {
    "passed": "Imported",
    "failed": "Import failed",
    "warning": "Import warning",
    "skipped": "Import skipped",
    "not-checked": "Import not checked",
    "no-module": "Nothing to import",
}
_PACKAGE_OUTCOMES = {
    "run": "run on the GPU",
    "imported": "only audited and imported",
    "audited": "only audited",
}


def write_junit(outcome: "Outcome", path: Path | None) -> None:
    from gpuenv.certify import junit_xml
    from gpuenv.system.files import write_text

    if path:
        write_text(path, junit_xml(outcome))


def report_outcome(outcome: "Outcome", engine_name: str) -> None:
    """Add the outcome to the page of a GitHub Actions run."""
    _report(outcome, describe_outcome(outcome, engine_name))


def report_candidate(outcome: "Outcome", publication: "Publication | None") -> None:
    """Add a candidate to the page of a GitHub Actions run, and give later steps its reference."""
    _report(outcome, describe_candidate(outcome))
    if publication:
        github_actions.set_output("reference", publication.reference)


def _report(outcome: "Outcome", description: str) -> None:
    github_actions.summarise(f"Image: {outcome.status}", description)
    for error in (*outcome.audit_errors, *_failures(outcome), *_import_notes(outcome, "failed")):
        github_actions.annotate("error", f"{outcome.image}: {error}")
    for warning in (*outcome.audit_warnings, *_import_notes(outcome, "warning")):
        github_actions.annotate("warning", f"{outcome.image}: {warning}")


def describe_candidate(outcome: "Outcome") -> str:
    meaning = "the audit passed, and nothing was run" if outcome.status == "built" else "no candidate was tagged"
    return table(
        [*_audit_rows(outcome), ("Size", format_size(outcome.size)), ("Status", f"{outcome.status}: {meaning}")]
    )


def _audit_rows(outcome: "Outcome") -> list[tuple[str, str]]:
    errors = [("Audit error", error) for error in outcome.audit_errors]
    return errors + [("Audit warning", warning) for warning in outcome.audit_warnings]


def describe_outcome(outcome: "Outcome", engine_name: str) -> str:
    several = len({workload.framework for workload in outcome.workloads}) > 1
    rows = [_row(workload, several) for workload in outcome.workloads]
    header = ("Workload", "Device", "Outcome", "Error", "")
    workloads = (
        table([header, *rows]) if outcome.workloads else "gpuenv has no workload for any of this image's add-ons."
    )
    summary = [
        *_audit_rows(outcome),
        *import_rows(outcome.imports),
        *package_rows(outcome.packages),
        ("Image", f"{outcome.image} ({format_size(outcome.size)}, in {engine_name})"),
        *(("Ran on", _hardware(certificate)) for certificate in outcome.certificates),
        ("Status", f"{outcome.status}: {_MEANINGS[outcome.status]}"),
        ("Certified for", ", ".join(outcome.certified_for)),
        ("No GPU ran it", " ".join((outcome.not_certified_because or "").split())),
        # `run`, `publish` and `audit` take only an engine's image.
        *(() if engine_name == "apptainer" else _next_steps(outcome)),
    ]
    imports = (note for kind in ("not-checked", "warning", "failed") for note in _import_notes(outcome, kind))
    return "\n\n".join([workloads, *_failures(outcome), *imports, table(row for row in summary if row[1])])


def import_rows(results: "Sequence[ImportResult]", most: int | None = 8) -> list[tuple[str, str]]:
    """Return a row of names for each outcome. Of those that are in order, only the first `most` are named."""
    names: dict[str, list[str]] = {}
    for result in sorted(results, key=lambda result: result.outcome != "passed"):
        names.setdefault(result.outcome, []).append(result.name)
    return [
        (
            _IMPORT_LABELS.get(kind, f"Import {kind}"),
            some_of(group, most) if most and kind in ("passed", "no-module") else ", ".join(group),
        )
        for kind, group in names.items()
    ]


def package_rows(results: "Sequence[PackageResult]") -> list[tuple[str, str]]:
    """Return a row for each GPU package, which says how far it was tested."""
    rows = []
    for result in results:
        text = f"{result.name} {result.version}: {_PACKAGE_OUTCOMES.get(result.outcome, result.outcome)}"
        # A failure's message stands with the audit, the import or the workload.
        reason = result.cause if result.outcome == "failed" else result.message
        rows.append(("GPU package", f"{text} ({reason})" if reason else text))
    return rows


def _import_notes(outcome: "Outcome", kind: str) -> list[str]:
    """Return a paragraph for each import with this outcome."""
    headlines = {
        "failed": "does not import",
        "warning": "does not import (only a warning, since the lock is of an earlier format)",
        "not-checked": "was not checked",
    }
    return [
        "\n  ".join(filter(None, [f"{result.name} {headlines[kind]}:", result.message, result.fix]))
        for result in outcome.imports
        if result.outcome == kind
    ]


def _row(result: "WorkloadResult", with_framework: bool) -> tuple[str, ...]:
    name = f"{result.framework}: {result.name}" if with_framework else result.name
    error = "" if result.error is None else f"{result.error:.1e}"
    remarks = ["through cuDNN" if result.cudnn_calls else None, result.message]
    return name, result.device, result.outcome, error, ", ".join(filter(None, remarks)) * (result.outcome != "failed")


def _failures(outcome: "Outcome") -> list[str]:
    """Return a paragraph for each distinct failure message, since one fault often fails many workloads."""
    names: dict[str, list[str]] = {}
    for workload in outcome.workloads:
        if workload.outcome == "failed":
            cause = f"\nLikeliest cause: {workload.cause}" if workload.cause else ""
            names.setdefault(f"{workload.message}{cause}", []).append(workload.name)
    return [
        f"{', '.join(dict.fromkeys(failed))} failed:\n  " + message.replace("\n", "\n  ")
        for message, failed in names.items()
    ]


def _hardware(certificate: "Certificate") -> str:
    count = f"{len(certificate.gpus)} x " if len(certificate.gpus) > 1 else ""
    first = certificate.frameworks[0]
    loaded = "".join(
        f", {name} {version}" for name, version in (("CUDA", first.cuda), ("cuDNN", first.cudnn)) if version
    )
    return f"{count}{certificate.gpus[0].name}, driver {certificate.driver}{loaded}, {certificate.created:%Y-%m-%d}"


def _next_steps(outcome: "Outcome") -> list[tuple[str, str]]:
    image = shlex.quote(outcome.image)
    if outcome.status == "failed" and _import_notes(outcome, "failed"):
        return [("Next", "change gpuenv.yaml as shown above, then run `gpuenv build`")]
    if outcome.status == "failed":
        return [("Next", f"fix the problem above; `gpuenv audit {image} --gpu GPU` shows each library")]
    use = ("To use it", f"gpuenv run --image {image} -- COMMAND")
    if outcome.status == "certified":
        return [use, ("Next", f"gpuenv publish {image} REPOSITORY --key gpuenv.key")]
    return [use, ("Next", f"on a host with the GPU: gpuenv certify {image}")]
