"""`gpuenv audit`."""

import posixpath
from typing import TYPE_CHECKING, Annotated

import typer

from gpuenv.cli import options
from gpuenv.cli.output import say, say_json, table
from gpuenv.errors import InputError, RefusedError

if TYPE_CHECKING:
    from gpuenv.audit import AuditReport

commands = typer.Typer()


@commands.command("audit")
def audit_command(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="Any image that the engine has.")],
    gpu: options.Gpus = None,
    driver: options.Driver = None,
    as_json: options.Json = False,
) -> None:
    """Check from an image's files, with no GPU, that its libraries load and hold code for a GPU.

    Example: gpuenv audit my-image:latest --gpu rtx2080ti --driver 535
    """
    from gpuenv.audit import audit, inspect_image
    from gpuenv.cli.format_stack import make_request
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect
    from gpuenv.matrix import builtin, find_gpu

    request = make_request(None, gpu, driver)
    cards = [find_gpu(name) for name in request.gpus]
    host = request.read_driver(builtin())
    with connect() as engine:
        inventory = inspect_image(engine, image, TerminalProgress())
    targets = cards or (inventory.lock.stack.gpus if inventory.lock else ())
    if not targets:
        raise InputError(f"{image} does not say which GPU it is for.", "Name one, as in --gpu rtx2080ti or --gpu auto.")
    report = audit(inventory, targets, host)
    if as_json:
        say_json({"image": image, **report.model_dump(mode="json")})
    else:
        say(describe_audit(report))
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
