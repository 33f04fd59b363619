"""The commands for using published images: `catalog`, `verify` and `pull`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv.cli.format_outcome import import_rows, package_rows
from gpuenv.cli.option_groups import expand_groups
from gpuenv.cli.options import Driver, Gpus, Json, PublicKeyFiles, StackOptions
from gpuenv.cli.output import print_json, print_message, print_result, table
from gpuenv.text import format_size

if TYPE_CHECKING:
    from gpuenv.publish import Catalog, Verification

commands = typer.Typer()


_ANY_STACK = StackOptions()
_SKIPPED_SHOWN = 10
_Packages = Annotated[
    list[str] | None,
    Option("--package", metavar="NAME", help="A GPU package that it must have, such as 'flash-attn>=2.7'. Repeatable."),
]


@commands.command()
@expand_groups(without=["cudnn", "allow_ptx"])
def catalog(
    repository: Annotated[str, Argument(metavar="REPOSITORY", help="HOST/NAME.")],
    key: PublicKeyFiles = None,
    stack: StackOptions = _ANY_STACK,
    html: Annotated[Path | None, Option(metavar="DIR", help="Also write it as a static page into this folder.")] = None,
    as_json: Json = False,
    package: _Packages = None,
) -> None:
    """List the certified images of a repository.

    Without a key, it lists unverified claims.

    Example: gpuenv catalog registry.example.org/lab/gpu --key lab.pub --gpu rtx2080ti
    """
    from gpuenv.publish import search_catalog

    search = search_catalog(repository, stack.request(), key_files=key or (), html=html, packages=package or ())
    if as_json:
        print_json(search.catalog)
    else:
        print_result(_describe_catalog(search.catalog, search.total))
    if search.page:
        print_message(f"Wrote {search.page}")


@commands.command()
def verify(
    reference: Annotated[str, Argument(metavar="REF", help="A published image, by tag or digest.")],
    key: PublicKeyFiles = None,
    gpu: Gpus = None,
    driver: Driver = None,
    as_json: Json = False,
    package: _Packages = None,
) -> None:
    """Check a published image's certificate.

    It must cover this machine's GPU and driver, or those that you name.

    Example: gpuenv verify registry.example.org/lab/gpu:v1 --key lab.pub --gpu rtx2080ti
    """
    from gpuenv.publish import verify_published

    request = StackOptions(gpu=gpu, driver=driver).request()
    result = verify_published(reference, request, key_files=key or (), packages=package or ())
    if as_json:
        print_json(result)
    else:
        print_result(f"{'verified' if result.verified else 'refused'}: {result.reference}\n{_describe_checks(result)}")
    raise typer.Exit(0 if result.verified else 1)


@commands.command()
@expand_groups(without=["cudnn", "allow_ptx"])
def pull(
    source: Annotated[
        str, Argument(metavar="REPOSITORY", help="A repository to choose from, or one image by tag or digest.")
    ],
    key: PublicKeyFiles = None,
    stack: StackOptions = _ANY_STACK,
    as_json: Json = False,
    package: _Packages = None,
) -> None:
    """Pull the best certified image for this machine.

    It picks the image for this machine's GPU and driver, verifies it, and pulls it by digest.

    Example: gpuenv pull registry.example.org/lab/gpu --framework mxnet --key lab.pub
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.publish import pull_published

    result = pull_published(
        source, stack.request(), key_files=key or (), packages=package or (), progress=TerminalProgress()
    )
    if as_json:
        print_json(result)
    else:
        print_result(f"verified: {result.reference}\n{_describe_checks(result)}\npulled as: {result.image}")


def _describe_checks(result: "Verification") -> str:
    words = {"passed": "ok", "failed": "FAILED", "skipped": "not checked"}
    checks = table(((check.name, words[check.outcome], check.message) for check in result.checks), "  ")
    facts = [*import_rows(result.imports, most=None), *package_rows(result.packages)]
    return f"{checks}\n{table(facts, '  ')}" if facts else checks


def _describe_catalog(matching: "Catalog", unfiltered: int) -> str:
    from gpuenv.publish.attestations import gpu_names_of

    gpus = "CERTIFIED ON" if matching.verified else "CLAIMS TO RUN ON"
    rows: list[Sequence[str]] = [("FRAMEWORK", "CUDA", "CUDNN", "PYTHON", gpus, "DRIVER", "SIZE", "DATE", "TAGS")]
    for image in matching.images:
        libraries = (image.libraries.cuda, image.libraries.cudnn, image.libraries.python)
        certified_on = dict.fromkeys(f"{gpu_names_of(run)} ({run.compute_capability})" for run in image.certificates)
        facts = (f">={image.min_driver}", format_size(image.size), f"{image.created:%Y-%m-%d}", ", ".join(image.tags))
        rows.append((image.title, *(version or "-" for version in libraries), ", ".join(certified_on), *facts))
    lines = [] if matching.verified else ["NOT VERIFIED: without --key, this is only what the registry claims."]
    if matching.images:
        lines.append(table(rows))
    elif unfiltered:
        lines.append(f"No image in {matching.repository} fits. Without the filters there are {unfiltered}.")
    else:
        lines.append(f"{matching.repository} has no certified image. Candidates are not listed.")
    for image in (image for image in matching.images if image.packages):
        lines += ["", f"{image.tags[0]}:", table(package_rows(image.packages), "  ")]
    if matching.left_out:
        shown = [(entry.tags[0], entry.reason) for entry in matching.left_out[:_SKIPPED_SHOWN]]
        more = len(matching.left_out) - len(shown)
        lines += ["", "Left out:", table(shown, "  "), *([f"  and {more} more (see --json)"] if more else [])]
    return "\n".join(lines)
