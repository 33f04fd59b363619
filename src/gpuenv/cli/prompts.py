"""Asking for a password on the terminal."""

import sys
from collections.abc import Callable

import typer

from gpuenv.cli.output import print_message


def password_prompt(question: str = "Password of the signing key", confirm: bool = False) -> Callable[[], str] | None:
    """Return a function that asks for a password, or None if there is no terminal to ask on."""
    return (lambda: _ask(question, confirm)) if sys.stdin and sys.stdin.isatty() else None


def _ask(question: str, confirm: bool) -> str:
    try:
        answer = typer.prompt(question, "", show_default=False, hide_input=True, confirmation_prompt=confirm, err=True)
    except typer.Abort:
        print_message("")
        raise KeyboardInterrupt from None
    return str(answer)
