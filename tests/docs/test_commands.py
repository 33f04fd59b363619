"""The manual's commands, and so the examples of --help, which docs/reference/cli.md holds.

Each is parsed. One that needs no engine, network or GPU is run, and where the page shows its output, that is compared.
A line of `...` there stands for any lines, and `$ cat FILE` makes that file.
"""

import json
import re
import shlex
import shutil
import sys

import pytest
import typer

from gpuenv.cli.app import create_app, run
from support.manual import PAGES, ROOT, calls_in, code_blocks, code_spans, name_of, reference, shows, steps_of

COMMANDS = dict(reference.commands())
SELF_SUFFICIENT = ("resolve", "check", "diagnose", "list", "init", "keygen", "plan", "cache show", "cache prune")
ACTING_AT_ONCE = ("--debug", "--help", "--version", "--install-completion")
REACHING_OUT = {"auto", "-", "--repository", "--lock", "--upgrade", "--venv"}
BROKEN_STACKS = ("check --framework mxnet==1.3.0 --cuda 9.0", "check --framework pytorch==1.13.1 --gpu h100")


def command_of(arguments):
    return next((name for words in (2, 1) if (name := " ".join(arguments[:words])) in COMMANDS), "")


def parse(arguments):
    """Raises what gpuenv would for a wrong command line, and runs no command."""
    name = command_of(arguments)
    command = COMMANDS[name] if name else typer.main.get_command(create_app())
    own = [word for word in arguments[len(name.split()) :] if word not in ACTING_AT_ONCE]
    if hasattr(command, "commands") and own and not own[0].startswith("-"):
        raise LookupError(f"There is no command {own[0]}.")
    if own or not hasattr(command, "commands"):
        command.make_context(name, own)


def problem_of(arguments, whole=True):
    try:
        parse(arguments)
    except (typer.TyperException, LookupError) as error:
        # Prose may name a command or an option without its arguments.
        is_cut_short = type(error).__name__ in ("MissingParameter", "BadOptionUsage")
        return None if is_cut_short and not whole else repr(error)
    return None


def can_run(arguments):
    has_placeholder = any(re.fullmatch(r"\[?(NAME|TEXT|GPU|FILE|N)\]?", word) for word in arguments)
    needs_more = has_placeholder or REACHING_OUT & set(arguments)
    return command_of(arguments).startswith(SELF_SUFFICIENT) and not needs_more and not problem_of(arguments)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_parses(page):
    lines = [line for line, _ in steps_of(page)]
    lines += [line for language, text in code_blocks(page) if language == "yaml" for line in text.splitlines()]
    typed = [(call, True) for line in lines for call in calls_in(line)]
    named = [(call, False) for span in code_spans(page) for call in calls_in(span)]
    assert {shlex.join(call): why for call, whole in typed + named if (why := problem_of(call, whole))} == {}


@pytest.mark.parametrize(
    "line",
    [
        "gpuenv biuld",
        "gpuenv cache clear",
        "gpuenv audit",
        "gpuenv export docker",
        "python train.py | .venv/bin/gpuenv diagnose - --card t4  # a comment",
        'sbatch --wrap "gpuenv build --plans fleet.yaml"',
    ],
)
def test_a_wrong_command_is_noticed(line):
    (arguments,) = calls_in(line)
    assert problem_of(arguments)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With the files that the pages take for granted."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # `cache prune` removes orphans from that folder
    monkeypatch.setenv("GPUENV_KEY_PASSWORD", "")
    monkeypatch.delenv("GPUENV_MATRICES", raising=False)
    shutil.copy(ROOT / "examples/fleet/fleet.yaml", tmp_path)
    (tmp_path / "requirements.txt").write_text("mxnet\n")
    (tmp_path / "train.log").write_text("CUDNN_STATUS_EXECUTION_FAILED\n")
    return tmp_path


@pytest.fixture
def gpuenv(folder, capsys, monkeypatch):
    """Gives the exit status, and both streams as a terminal shows them."""

    def command(arguments):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", sys.stdout)
            status = run(arguments)
        return status, capsys.readouterr().out

    return command


def runnable_steps(page):
    """Of the commands in prose, only those that are whole: they have an option or an argument."""
    spans = [(span, "") for span in code_spans(page) for call in calls_in(span) if " ".join(call) not in COMMANDS]
    return [
        (line, shown)
        for line, shown in [*steps_of(page), *spans]
        if (shown and line.startswith("cat ")) or any(map(can_run, calls_in(line)))
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_steps(page)], ids=name_of)
def test_commands_that_need_nothing_run_and_print_what_the_page_shows(page, gpuenv, folder):
    for line, shown in runnable_steps(page):
        if line.startswith("gpuenv init"):  # A page may set up several projects.
            (folder / "gpuenv.yaml").unlink(missing_ok=True)
        if line.startswith("cat "):
            (folder / line.removeprefix("cat ")).write_text(shown)
        for arguments in calls_in(line):
            status, printed = gpuenv(arguments)
            is_broken = shown.startswith("broken:") or any(stack in line for stack in BROKEN_STACKS)
            assert status == (1 if is_broken else 0), f"{line}\n{printed}"
            assert not shown or shows(shown, printed), f"{line}\n{printed}"


@pytest.mark.parametrize("name", [command for command in COMMANDS if command.startswith(SELF_SUFFICIENT)])
def test_the_reference_names_the_keys_that_are_printed(name, folder, capsys):
    own = {"list": ["list"], "diagnose": ["diagnose", "train.log"], "plan": ["plan", "fleet.yaml"]}
    run([*(own.get(name) or next(calls_in(COMMANDS[name].help.partition("Example: ")[2]))), "--json"])
    assert list(json.loads(capsys.readouterr().out)) == reference.JSON_KEYS[name]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_example_is_of_that_command(name):
    (arguments,) = calls_in(COMMANDS[name].help.partition("Example: ")[2].splitlines()[0])
    assert command_of(arguments).startswith(name)
