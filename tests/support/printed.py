"""Reading back a command that gpuenv printed, with its own command-line parser."""

import shlex
from functools import cache

import typer

from gpuenv.cli.app import create_app
from gpuenv.cli.format_stack import make_request


@cache
def _build():
    return typer.main.get_command(create_app("build")).commands["build"]


def request_in(command):
    program, name, *arguments = shlex.split(command)
    assert (program, name) == ("gpuenv", "build")
    given = _build().make_context(name, arguments).params
    return make_request(*(given[key] for key in ("framework", "gpu", "driver", "cuda", "cudnn", "python", "allow_ptx")))


def contents(stack):
    """All but the wording."""
    return stack.model_dump(exclude={"why", "warnings"})
