"""The publisher's commands."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv.cli import github_actions
from gpuenv.cli.options import Json
from gpuenv.cli.output import say, say_json, table, tell
from gpuenv.errors import InputError
from gpuenv.system.paths import expand_home
from gpuenv.text import some_of

if TYPE_CHECKING:
    from gpuenv.publish import Publication, SigningKey

commands = typer.Typer()

SigningKeyFile = Annotated[
    Path | None, Option("--key", metavar="FILE", help="The private key. Default: the text in GPUENV_SIGNING_KEY.")
]


@commands.command()
def publish(
    image: Annotated[str, Argument(metavar="IMAGE", help="An image in the engine, or in the same registry.")],
    repository: Annotated[str, Argument(metavar="REPOSITORY", help="Where to publish it: HOST/NAME.")],
    key: SigningKeyFile = None,
    certificate: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A certificate from another host, or a folder of them. Repeatable."),
    ] = None,
    tag: Annotated[list[str] | None, Option("--tag", metavar="TAG", help="A further tag. Repeatable.")] = None,
    candidate: Annotated[
        bool, Option("--candidate", help="Carry an uncertified image to a GPU host. No reader accepts it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Push a certified image, with its signed certificate, SBOM and lock.

    Example: gpuenv publish my-image registry.example.org/lab/gpu --key gpuenv.key
    """
    from gpuenv import publish as publishing
    from gpuenv.certify import read_certificate
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect

    if candidate and (key or certificate or tag):
        raise InputError("A candidate is neither signed nor tagged.", "Leave out --key, --certificate and --tag.")
    signer = None if candidate else signing_key(key)
    given = [read_certificate(file) for path in certificate or () for file in _certificate_files(path)]
    progress = TerminalProgress()
    with connect() as engine:
        if signer:
            result = publishing.publish(
                engine, image, repository, signer, certificates=given, tags=tag or (), progress=progress
            )
        else:
            result = publishing.publish_candidate(engine, image, repository, progress)
    github_actions.summarise("Publication", describe_publication(result))
    github_actions.set_output("reference", result.reference)
    if as_json:
        say_json(result)
    else:
        say(describe_publication(result))
    raise typer.Exit(1 if result.status == "failed" else 0)


@commands.command()
def withdraw(
    reference: Annotated[str, Argument(metavar="REF", help="A published image, by tag or digest.")],
    reason: Annotated[str, Option(metavar="TEXT", help="What readers are told.")],
    key: SigningKeyFile = None,
    as_json: Json = False,
) -> None:
    """Sign that a published image must no longer be used. It cannot be undone.

    Example: gpuenv withdraw registry.example.org/lab/gpu:v1 --reason "NaN in fp16" --key gpuenv.key
    """
    from gpuenv import publish as publishing

    withdrawn = publishing.withdraw(reference, reason, signing_key(key))
    if as_json:
        say_json({"reference": withdrawn, "status": "withdrawn"})
    else:
        say(f"withdrawn: {withdrawn}\nIt stays in the registry; catalog, verify and pull no longer accept it.")


@commands.command()
def keygen(
    name: Annotated[str, Argument(metavar="NAME", help="Writes NAME.key and NAME.pub.")] = "gpuenv",
    as_json: Json = False,
) -> None:
    """Make a key pair to sign with. Its password is GPUENV_KEY_PASSWORD, or is asked for on a terminal.

    Example: gpuenv keygen lab
    """
    from gpuenv.publish import generate_keys
    from gpuenv.system.secret_variables import PASSWORD_VARIABLE

    private, public = (expand_home(name.removesuffix(".key") + ending) for ending in (".key", ".pub"))
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is None and sys.stdin.isatty():
        password = _ask("Password for the new key (Enter for none)", confirm=True)
    fingerprint = generate_keys(private, public, password).public.fingerprint
    if as_json:
        say_json({"private_key": private, "public_key": public, "fingerprint": fingerprint})
        return
    protection = "protected by the password" if password else "with no password"
    rows = [
        ("Private key", f"{private}, {protection}. Keep it secret, and out of version control."),
        ("Public key", f"{public}. Give it to those who pull."),
        ("Fingerprint", fingerprint),
    ]
    say(table(rows))


def signing_key(path: Path | None) -> "SigningKey":
    from gpuenv.publish import load_signing_key

    return load_signing_key(path, (lambda: _ask("Password of the signing key")) if sys.stdin.isatty() else None)


def _certificate_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no certificate (*.json).", "Give the folder of `gpuenv certify --output`.")
    return files


def _ask(question: str, confirm: bool = False) -> str:
    try:
        answer = typer.prompt(question, "", show_default=False, hide_input=True, confirmation_prompt=confirm, err=True)
    except typer.Abort:
        tell("")
        raise KeyboardInterrupt from None
    return str(answer)


def describe_publication(result: "Publication") -> str:
    headlines = {
        "certified": "published",
        "candidate": "pushed as a candidate, not certified",
        "failed": "failure recorded; readers no longer accept",
    }
    rows = {
        "Certified for": ", ".join(result.certified_for),
        "Failed on": ", ".join(result.failed_on),
        "Tags": ", ".join(result.tags),
    }
    if result.status == "candidate":
        repository = result.reference.partition("@")[0]
        rows["Next"] = f"on a GPU host, gpuenv certify {result.reference} --output runs"
        rows["Then"] = f"where the key is, gpuenv publish {result.reference} {repository} --certificate runs --key FILE"
    lines = [f"{headlines[result.status]}: {result.reference}", table([row for row in rows.items() if row[1]], "  ")]
    for note in result.licence_notes:
        lines += [f"Check the licence of {note.name}: {some_of(note.files, 3)}", f"  {note.concern}"]
    return "\n".join(lines)
