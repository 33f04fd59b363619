"""Reading back a command that gpuenv printed, with its own command-line parser."""

import shlex
from dataclasses import fields
from functools import cache

import typer

from gpuenv.cli.app import create_app
from gpuenv.cli.options import StackOptions


@cache
def _build():
    return typer.main.get_command(create_app("build")).commands["build"]


def request_in(command):
    program, name, *arguments = shlex.split(command)
    assert (program, name) == ("gpuenv", "build")
    given = _build().make_context(name, arguments).params
    return StackOptions(*(given[field.name] for field in fields(StackOptions))).request()


def contents(stack):
    """All but the wording."""
    return stack.model_dump(exclude={"why", "warnings"})
