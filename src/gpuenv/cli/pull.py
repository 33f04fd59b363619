"""The reader's commands: finding, verifying and pulling a published image."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv.cli.format_stack import make_request
from gpuenv.cli.options import Cuda, Driver, Framework, Gpus, Json, Python
from gpuenv.cli.output import say, say_json, table, tell
from gpuenv.text import format_size

if TYPE_CHECKING:
    from gpuenv.publish import Catalog, Verification

commands = typer.Typer()

PublicKeyFiles = Annotated[
    list[Path] | None,
    Option("--key", metavar="FILE", help="A public key to trust. Repeatable. Default: the text in GPUENV_PUBLIC_KEY."),
]

_LEFT_OUT_SHOWN = 10


@commands.command()
def catalog(
    repository: Annotated[str, Argument(metavar="REPOSITORY", help="HOST/NAME.")],
    key: PublicKeyFiles = None,
    framework: Framework = None,
    gpu: Gpus = None,
    driver: Driver = None,
    cuda: Cuda = None,
    python: Python = None,
    html: Annotated[Path | None, Option(metavar="DIR", help="Write it as a static page.")] = None,
    as_json: Json = False,
) -> None:
    """List the certified images of a repository. Without a key, it lists unverified claims.

    Example: gpuenv catalog registry.example.org/lab/gpu --key lab.pub --gpu rtx2080ti
    """
    from gpuenv.publish import load_public_keys, read_catalog, write_page
    from gpuenv.publish.keys import PUBLIC_KEY_VARIABLE

    request = make_request(framework, gpu, driver, cuda=cuda, python=python)
    keys = load_public_keys(key or ()) if key or os.environ.get(PUBLIC_KEY_VARIABLE) else None
    whole = read_catalog(repository, keys)
    found = whole.matching(request)
    if as_json:
        say_json(found)
    else:
        say(_describe_catalog(found, len(whole.images)))
    if html:
        tell(f"Wrote {write_page(found, html, keys)}")


@commands.command()
def verify(
    reference: Annotated[str, Argument(metavar="REF", help="A published image, by tag or digest.")],
    key: PublicKeyFiles = None,
    gpu: Gpus = None,
    driver: Driver = None,
    as_json: Json = False,
) -> None:
    """Check a published image's certificate, for this machine's GPU and driver or those named.

    Example: gpuenv verify registry.example.org/lab/gpu:v1 --key lab.pub --gpu rtx2080ti
    """
    from gpuenv import publish

    keys = publish.load_public_keys(key or ())
    result = publish.verify(reference, keys, make_request(None, _named_or_own(gpu), driver))
    if as_json:
        say_json(result)
    else:
        say(f"{'verified' if result.verified else 'refused'}: {result.reference}\n{_describe_checks(result)}")
    raise typer.Exit(0 if result.verified else 1)


@commands.command()
def pull(
    source: Annotated[
        str, Argument(metavar="REPOSITORY", help="A repository to choose from, or one image by tag or digest.")
    ],
    key: PublicKeyFiles = None,
    framework: Framework = None,
    gpu: Gpus = None,
    driver: Driver = None,
    cuda: Cuda = None,
    python: Python = None,
    as_json: Json = False,
) -> None:
    """Pick the best certified image for this machine's GPU and driver, verify it, and pull it by digest.

    Example: gpuenv pull registry.example.org/lab/gpu --framework mxnet --key lab.pub
    """
    from gpuenv import publish
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect

    keys = publish.load_public_keys(key or ())
    request = make_request(framework, _named_or_own(gpu), driver, cuda=cuda, python=python)
    with connect() as engine:
        result = publish.pull(engine, source, keys, request, TerminalProgress())
    if as_json:
        say_json(result)
    else:
        say(f"verified: {result.reference}\n{_describe_checks(result)}\npulled as: {result.image}")


def _named_or_own(gpus: Sequence[str] | None) -> Sequence[str]:
    from gpuenv.system.host_gpus import detect_gpus

    return gpus or (["auto"] if detect_gpus() else [])


def _describe_checks(result: "Verification") -> str:
    words = {"passed": "ok", "failed": "FAILED", "skipped": "not checked"}
    return table(((check.name, words[check.outcome], check.message) for check in result.checks), "  ")


def _describe_catalog(found: "Catalog", unfiltered: int) -> str:
    from gpuenv.publish.attestations import gpu_names_of

    gpus = "CERTIFIED ON" if found.verified else "CLAIMS TO RUN ON"
    rows: list[Sequence[str]] = [("FRAMEWORK", "CUDA", "CUDNN", "PYTHON", gpus, "DRIVER", "SIZE", "DATE", "TAGS")]
    for image in found.images:
        libraries = (image.libraries.cuda, image.libraries.cudnn, image.libraries.python)
        cards = dict.fromkeys(f"{gpu_names_of(run)} ({run.compute_capability})" for run in image.certificates)
        facts = (f">={image.min_driver}", format_size(image.size), f"{image.created:%Y-%m-%d}", ", ".join(image.tags))
        rows.append((image.title, *(version or "-" for version in libraries), ", ".join(cards), *facts))
    lines = [] if found.verified else ["NOT VERIFIED: without --key, this is only what the registry claims."]
    if found.images:
        lines.append(table(rows))
    elif unfiltered:
        lines.append(f"No image in {found.repository} fits. Without the filters there are {unfiltered}.")
    else:
        lines.append(f"{found.repository} has no certified image.")
    if found.left_out:
        shown = [(entry.tags[0], entry.reason) for entry in found.left_out[:_LEFT_OUT_SHOWN]]
        more = len(found.left_out) - len(shown)
        lines += ["", "Left out:", table(shown, "  "), *([f"  and {more} more (see --json)"] if more else [])]
    return "\n".join(lines)
