"""The `gpuenv` program: its commands, and the one place where failures become messages and exit statuses."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import Annotated, Any

import typer

from gpuenv import __version__
from gpuenv.cli.format_stack import refuse_repeated_options
from gpuenv.cli.github_actions import annotate
from gpuenv.cli.output import hint_with_options, say, say_json, tell
from gpuenv.errors import GpuenvError, HostError, InputError

# Each of these modules has a `commands` Typer, with the commands named here. The order is that of --help.
_COMMAND_MODULES = {
    "resolve": ("resolve", "check", "diagnose", "list"),
    "doctor": ("doctor",),
    "init": ("init",),
    "build": ("build", "lock", "render"),
    "audit": ("audit",),
    "certify": ("certify",),
    "publish": ("publish", "withdraw", "keygen"),
    "plan": ("plan",),
    "pull": ("catalog", "verify", "pull"),
    "run": ("run",),
    "export": ("export",),
    "cache": ("cache",),
    "matrix": ("matrix",),
}
_INTERRUPTED = 130


def _show_version(asked: bool) -> None:
    if asked:
        say(f"gpuenv {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on failure.")] = False,
) -> None:
    """Container images in which a framework, CUDA, cuDNN, the driver and your GPU fit together.

    Example: gpuenv build --framework mxnet --gpu rtx2080ti
    """


def create_app(command: str | None = None) -> typer.Typer:
    """Given one of the commands, it spares importing the others."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, callback=_root)
    for name in [module for module, own in _COMMAND_MODULES.items() if command in own] or _COMMAND_MODULES:
        app.add_typer(import_module(f"gpuenv.cli.{name}").commands)
    return app


def _keep_summaries_whole(group: object) -> None:
    """--help would cut each command's summary off at the terminal's width, rather than wrap it."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = command.help.partition("\n")[0]
        _keep_summaries_whole(command)


def run(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit status."""
    own = list(takewhile("--".__ne__, arguments))
    try:
        command = typer.main.get_command(create_app(next((word for word in own if word != "--debug"), None)))
        _keep_summaries_whole(command)
        own = _before_users_command(own, command)
        # --debug is accepted anywhere, so that it can be appended to the command that failed.
        options = [word for word in own if word != "--debug"]
        refuse_repeated_options(command, options)
        parsed = [*options, *arguments[len(own) :]]
        status: int = command.main(parsed or ["--help"], prog_name="gpuenv", standalone_mode=False) or 0
        # typer turns Ctrl-C into this status. Under `run` it may be that of the user's own program.
        if status == _INTERRUPTED and parsed[0] != "run":
            tell("Interrupted. The same command reuses what is already done.")
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if "--debug" in own:
            raise
        failure = _explain(error)
    hint = hint_with_options(failure)
    with suppress(OSError):  # The failure may be that stdout takes no more.
        if "--json" in own:
            say_json({"error": {"message": failure.message, "hint": hint}})
    with suppress(OSError):
        tell(f"error: {failure.message}\n{hint}")
        annotate("error", f"{failure.message}\n{hint}")
    return failure.exit_status


def _before_users_command(words: list[str], group: Any) -> list[str]:
    """All that follows the options of `run` is the user's own command, with or without a `--` before it."""
    if next((word for word in words if word != "--debug"), None) != "run":
        return words
    options = (param for param in group.commands["run"].params if not getattr(param, "is_flag", True))
    take_a_value = {name for option in options for name in option.opts}
    end = words.index("run") + 1
    while end < len(words) and words[end].startswith("-"):
        end += 2 if words[end] in take_a_value else 1
    return words[:end]


def _explain(error: Exception) -> GpuenvError:
    if isinstance(error, GpuenvError):
        return error
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        return InputError(error.format_message(), f"See `{context.command_path if context else 'gpuenv'} --help`.")
    if isinstance(error, OSError):
        return HostError(str(error), "Mend that, then run the same command again. --debug shows where it happened.")
    from gpuenv.net.urls import redact

    return HostError(
        f"gpuenv itself failed: {type(error).__name__}: {redact(str(error))}",
        "This is a bug. Please report it, with the output of the same command with --debug.",
    )


def _show_traceback(kind: type[BaseException], error: BaseException, frames: object) -> None:
    """People paste this into bug reports, and a library's error may quote an address with its password."""
    from traceback import format_exception

    from gpuenv.net.urls import redact

    tell(redact("".join(format_exception(error)).rstrip()))


def main() -> None:
    # A cancelled CI job or a closed terminal unwinds as Ctrl-C does, so that containers are removed.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    # Imports make many objects and no garbage. Collecting less, and not at exit, saves a fifth of a quick command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # pydantic would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # A name from the user's file must not fail the command where the locale cannot spell it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.excepthook = _show_traceback
    status = run(sys.argv[1:])
    # Output that could not be written has been reported. At exit Python would try it again, and change the status.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
