"""`gpuenv audit`."""

import posixpath
from typing import TYPE_CHECKING, Annotated

import typer

from gpuenv.cli import options
from gpuenv.cli.output import print_json, print_result, table
from gpuenv.errors import RefusedError

if TYPE_CHECKING:
    from gpuenv.audit import AuditReport

commands = typer.Typer()


@commands.command("audit")
def audit_command(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="Any image. HOST/NAME is pulled if needed.")],
    gpu: options.Gpus = None,
    driver: options.Driver = None,
    as_json: options.Json = False,
) -> None:
    """Check an image's libraries, without running it.

    It tells from the files alone, with no GPU, whether the libraries load and hold code for a GPU.

    Example: gpuenv audit my-image:latest --gpu rtx2080ti --driver 535
    """
    from gpuenv.audit import audit_image
    from gpuenv.cli.progress import TerminalProgress

    report = audit_image(image, gpus=gpu or (), driver=driver, progress=TerminalProgress())
    if as_json:
        print_json({"image": image, **report.model_dump(mode="json")})
    else:
        print_result(describe_audit(report))
    raise typer.Exit(0 if report.passed else RefusedError.exit_status)


def describe_audit(report: "AuditReport") -> str:
    facts = [
        ("Framework", f"{framework.name} {framework.version} ({framework.python or framework.program})")
        for framework in report.frameworks
    ]
    driver = report.min_driver and f"{report.min_driver} or later (inferred)"
    facts += [
        (name, text) for name, text in (("CUDA", report.cuda), ("cuDNN", report.cudnn), ("Driver", driver)) if text
    ]
    facts += [("GPU package", f"{package.name} {package.version}") for package in report.gpu_packages]
    findings = (
        f"{finding.severity} ({finding.cause}): {finding.message}" for finding in (*report.errors, *report.warnings)
    )
    verdict = "The audit passed. Nothing was run." if report.passed else "The audit failed."
    return "\n\n".join(filter(None, [table(facts), _coverage_table(report), "\n".join(findings), verdict]))


def _coverage_table(report: "AuditReport") -> str:
    cells = {(entry.library, f"{entry.gpu} ({entry.compute_capability})"): entry.support for entry in report.coverage}
    libraries, gpus = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    rows = [(posixpath.basename(library), *(cells[library, gpu] for gpu in gpus)) for library in libraries]
    return table([("Core library", *gpus), *rows]) if rows else ""
