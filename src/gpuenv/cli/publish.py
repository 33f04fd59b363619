"""The commands for publishing: `publish`, `withdraw` and `keygen`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv._compat import keep_released_names
from gpuenv.cli import github_actions
from gpuenv.cli.options import Json, SigningKeyFile
from gpuenv.cli.output import print_json, print_result, table
from gpuenv.cli.prompts import password_prompt
from gpuenv.text import some_of

if TYPE_CHECKING:
    from gpuenv.publish import Publication

commands = typer.Typer()


@commands.command()
def publish(
    image: Annotated[str, Argument(metavar="IMAGE", help="An image in the engine, or in the same registry.")],
    repository: Annotated[str, Argument(metavar="REPOSITORY", help="Where to publish it: HOST/NAME.")],
    key: SigningKeyFile = None,
    certificate: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A certificate from another host, or a folder of them. Repeatable."),
    ] = None,
    tag: Annotated[list[str] | None, Option("--tag", metavar="TAG", help="An extra tag. Repeatable.")] = None,
    candidate: Annotated[
        bool, Option("--candidate", help="Push an uncertified image, to certify it on a GPU host. `pull` refuses it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Push a certified image to a registry.

    Its signed certificate, SBOM and lock go with it.

    Example: gpuenv publish my-image registry.example.org/lab/gpu --key gpuenv.key
    """
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.publish import publish_image

    result = publish_image(
        image,
        repository,
        key_file=key,
        ask_password=password_prompt(),
        certificate_paths=certificate or (),
        tags=tag or (),
        candidate=candidate,
        progress=TerminalProgress(),
    )
    github_actions.summarise("Publication", describe_publication(result))
    github_actions.set_output("reference", result.reference)
    if as_json:
        print_json(result)
    else:
        print_result(describe_publication(result))
    raise typer.Exit(1 if result.status == "failed" else 0)


@commands.command()
def withdraw(
    reference: Annotated[str, Argument(metavar="REF", help="A published image, by tag or digest.")],
    reason: Annotated[str, Option(metavar="TEXT", help="The reason that its users are shown.")],
    key: SigningKeyFile = None,
    as_json: Json = False,
) -> None:
    """Mark a published image as no longer to be used.

    The withdrawal is signed, and cannot be undone.

    Example: gpuenv withdraw registry.example.org/lab/gpu:v1 --reason "NaN in fp16" --key gpuenv.key
    """
    from gpuenv.publish import withdraw_published

    withdrawn = withdraw_published(reference, reason, key_file=key, ask_password=password_prompt())
    if as_json:
        print_json({"reference": withdrawn, "status": "withdrawn"})
    else:
        print_result(f"withdrawn: {withdrawn}\nIt stays in the registry; catalog, verify and pull no longer accept it.")


@commands.command()
def keygen(
    name: Annotated[str, Argument(metavar="NAME", help="Writes NAME.key and NAME.pub.")] = "gpuenv",
    as_json: Json = False,
) -> None:
    """Create a key pair for signing images.

    Its password is GPUENV_KEY_PASSWORD, or is asked for on a terminal.

    Example: gpuenv keygen lab
    """
    from gpuenv.publish import create_key_pair

    pair = create_key_pair(name, password_prompt("Password for the new key (Enter for none)", confirm=True))
    if as_json:
        print_json({"private_key": pair.private_key, "public_key": pair.public_key, "fingerprint": pair.fingerprint})
        return
    protection = "protected by the password" if pair.has_password else "with no password"
    rows = [
        ("Private key", f"{pair.private_key}, {protection}. Keep it secret, and out of version control."),
        ("Public key", f"{pair.public_key}. Give it to those who pull."),
        ("Fingerprint", pair.fingerprint),
    ]
    print_result(table(rows))


def describe_publication(result: "Publication") -> str:
    headlines = {
        "certified": "published",
        "candidate": "pushed as a candidate, not certified",
        "failed": "failure recorded; verify and pull no longer accept",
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


keep_released_names(__name__)
