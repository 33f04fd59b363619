"""Summaries, annotations and outputs for GitHub Actions. Anywhere else, these functions do nothing."""

import os
import re
import sys
from pathlib import Path
from typing import Literal

from gpuenv.cli.output import on_github, printable

_MAX_SUMMARY_CHARACTERS = 200_000  # GitHub drops a summary of over 1 MiB, and a character may take four bytes.


def annotate(level: Literal["error", "warning"], text: str) -> None:
    """Show a message on the page of a GitHub Actions run. Elsewhere, do nothing."""
    if on_github():
        message = printable(text).replace("%", "%25").replace("\n", "%0A")
        print(f"::{level} title=gpuenv::{message}", file=sys.stderr)


def summarise(title: str, text: str) -> None:
    """Add text to the run's summary, in a fence longer than any in the text, so that none of it is read as Markdown."""
    shown = printable(text)
    if len(shown) > _MAX_SUMMARY_CHARACTERS:
        shown = shown[:_MAX_SUMMARY_CHARACTERS] + "\n(The log has the rest.)"
    fence = "`" * max(len(backticks) + 1 for backticks in ["``", *re.findall("`+", shown)])
    _append("GITHUB_STEP_SUMMARY", f"### {title}\n\n{fence}text\n{shown}\n{fence}\n\n")


def set_output(name: str, value: str) -> None:
    """Set an output of the GitHub Actions step."""
    assert "\n" not in value
    _append("GITHUB_OUTPUT", f"{name}={value}\n")


def _append(variable: str, text: str) -> None:
    if on_github() and (path := os.environ.get(variable)):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
