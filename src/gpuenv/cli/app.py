"""The `gpuenv` program: its commands, and the one place where failures become messages and exit statuses."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from importlib import import_module
from itertools import pairwise, takewhile
from typing import Annotated, Any

import typer

from gpuenv import __version__
from gpuenv.cli.github_actions import annotate
from gpuenv.cli.help import GroupWithSections
from gpuenv.cli.output import error_json, hint_with_options, print_json, print_message, print_result, running_options
from gpuenv.errors import GpuenvError, HostError, InputError
from gpuenv.system.memory import release_large_blocks_at_once

# Each of these modules has a `commands` Typer, with the commands named here.
_COMMAND_MODULES = {
    "resolve": ("resolve", "check", "diagnose", "list"),
    "doctor": ("doctor",),
    "init": ("init",),
    "build": ("build", "lock", "render"),
    "audit": ("audit",),
    "certify": ("certify",),
    "publish": ("publish", "withdraw", "keygen"),
    "plan": ("plan",),
    "fleet": ("fleet",),
    "pull": ("catalog", "verify", "pull"),
    "run": ("run",),
    "export": ("export",),
    "cache": ("cache",),
    "matrix": ("matrix",),
}
_SINGLE_VALUE_FLAGS = ("--framework", "--driver", "--cuda", "--cudnn", "--python")
_INTERRUPTED = 130


def _show_version(context: typer.Context, requested: bool) -> None:
    if requested and not context.resilient_parsing:  # Shell completion parses resiliently.
        print_result(f"gpuenv {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on failure.")] = False,
) -> None:
    """Build container images in which a framework, CUDA, cuDNN, the driver and your GPU fit together.

    Example: gpuenv build --framework mxnet --gpu rtx2080ti
    """


def create_app(command: str | None = None) -> typer.Typer:
    """Return the Typer application. Given a command's name, it sets up only what that command needs."""
    needed = [module for module, names in _COMMAND_MODULES.items() if command in names]
    app = typer.Typer(cls=GroupWithSections, add_completion=not needed, rich_markup_mode=None, callback=_root)
    for module in needed or _COMMAND_MODULES:
        app.add_typer(import_module(f"gpuenv.cli.{module}").commands)
    return app


def _keep_summaries_whole(group: object) -> None:
    """Make --help wrap each command's summary, rather than cut it off at the terminal's width."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = command.help.partition("\n")[0]
        _keep_summaries_whole(command)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    return copy_context().run(_run, arguments)


def _run(arguments: Sequence[str]) -> int:
    gpuenv_words = list(takewhile("--".__ne__, arguments))
    try:
        command = typer.main.get_command(create_app(next((word for word in gpuenv_words if word != "--debug"), None)))
        _keep_summaries_whole(command)
        gpuenv_words = _before_users_command(gpuenv_words, command)
        # --debug is accepted anywhere, so that it can be appended to the command that failed.
        options = [word for word in gpuenv_words if word != "--debug"]
        subcommand = _subcommand(command, options)
        running_options.set({option.name: option.opts[0] for option in _options_of(subcommand)})
        _refuse_repeated_options(subcommand, options)
        parsed = [*options, *arguments[len(gpuenv_words) :]]
        status: int = command.main(parsed or ["--help"], prog_name="gpuenv", standalone_mode=False) or 0
        # typer turns Ctrl-C into this status. Under `run` it may be that of the user's own program.
        if status == _INTERRUPTED and parsed[0] != "run":
            print_message("Interrupted. The same command reuses what is already done.")
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if "--debug" in gpuenv_words:
            raise
        failure = _explain(error)
    hint = hint_with_options(failure)
    with suppress(OSError):  # The failure may be that stdout takes no more.
        if "--json" in gpuenv_words:
            print_json(error_json(failure))
    with suppress(OSError):
        print_message(f"error: {failure.message}\n{hint}")
        annotate("error", f"{failure.message}\n{hint}")
    return failure.exit_status


def _subcommand(command: Any, words: Sequence[str]) -> Any:
    """Return the command that the first words name."""
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    return command


def _options_of(command: Any) -> list[Any]:
    return [parameter for parameter in command.params if parameter.param_type_name == "option"]


def _refuse_repeated_options(command: Any, words: Sequence[str]) -> None:
    """Raise InputError for a stack option with two values, of which the parser would silently keep the last."""
    for option in _options_of(command):
        flag = option.opts[0]
        if flag in _SINGLE_VALUE_FLAGS and not option.multiple:
            values = [
                word.partition("=")[2] or following
                for word, following in pairwise([*words, ""])
                if word.partition("=")[0] == flag
            ]
            if len(set(values)) > 1:
                raise InputError(f"{flag} is given as {' and as '.join(values)}.", "It takes one value. Keep one.")


def _before_users_command(words: list[str], group: Any) -> list[str]:
    """Return the words that are for gpuenv. All that follows the options of `run` is the user's own command."""
    if next((word for word in words if word != "--debug"), None) != "run":
        return words
    take_a_value = {flag for option in _options_of(group.commands["run"]) if not option.is_flag for flag in option.opts}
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
        return HostError(str(error), "Fix that, then run the same command again. --debug shows where it happened.")
    from gpuenv.net.urls import redact

    return HostError(
        f"gpuenv itself failed: {type(error).__name__}: {redact(str(error))}",
        "This is a bug. Please report it, with the output of the same command with --debug.",
    )


def _show_traceback(kind: type[BaseException], error: BaseException, frames: object) -> None:
    """Print a traceback without passwords. People paste it into bug reports, and an error may quote a URL."""
    from traceback import format_exception

    from gpuenv.net.urls import redact

    print_message(redact("".join(format_exception(error)).rstrip()))


def main() -> None:
    """Run the program with this process's arguments, and exit."""
    # A cancelled CI job or a closed terminal unwinds as Ctrl-C does, so that containers are removed.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    # Imports make many objects and no garbage. Collecting less, and not at exit, saves a fifth of a quick command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    release_large_blocks_at_once()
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
