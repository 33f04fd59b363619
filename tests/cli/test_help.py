"""--help, shell completion, and the options that a hint names."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from gpuenv.cli.app import create_app, run
from gpuenv.cli.help import COMMAND_SECTIONS
from gpuenv.errors import InputError
from support.needs import program


def sections_of(text):
    return {block.partition(":\n")[0]: block.split() for block in text.split("\n\n")}


def test_every_command_is_listed_under_one_heading(capsys):
    listed = [name for names in COMMAND_SECTIONS.values() for name in names]
    assert sorted(listed) == sorted(typer.main.get_command(create_app()).commands)
    assert run(["--help"]) == 0
    assert "withdraw" in sections_of(capsys.readouterr().out)["Publish images"]


def test_the_options_of_build_are_listed_under_headings(capsys):
    assert run(["build", "--help"]) == 0
    sections = sections_of(capsys.readouterr().out)
    expected = {"Stack": "--gpu", "Packages": "--apt", "Publishing": "--key", "Other options": "--json"}
    assert [heading for heading, flag in expected.items() if flag not in sections[heading]] == []


@pytest.mark.parametrize("line", ["--help", "--version", "build --help", "check --framework mxnet --gpu t4"])
def test_quick_commands_load_neither_rich_nor_a_later_stage(line):
    script = "import sys; from gpuenv.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script, *line.split()], text=True).split())
    assert "gpuenv.cli.app" in loaded
    assert not loaded & {"rich", "docker", "numpy", "requests"}


@pytest.mark.parametrize(
    ("words", "offered"),
    [("ce", "certify"), ("build --check", "--check-reproducible"), ("fleet b", "build"), ("list t4 --j", "--json")],
)
def test_bash_completes_commands_and_options(words, offered, tmp_path):
    script = f"""eval "$(gpuenv --show-completion)"
        COMP_WORDS=(gpuenv {words}); COMP_CWORD={len(words.split())}
        _gpuenv_completion gpuenv; echo "${{COMPREPLY[*]}}" """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    shell = subprocess.run([program("bash"), "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert (shell.stdout.split(), shell.stderr) == ([offered], "")


@pytest.mark.parametrize(
    ("line", "hint", "settings", "shown"),
    [
        ("resolve", "Do it.", ("gpu",), "Do it. The option is --gpu."),
        ("resolve", "Do it.", ("base_image",), "Do it."),
        ("resolve", "Run:\n  this", ("gpu", "base_image", "cuda"), "Run:\n  this\nThe options are --gpu and --cuda."),
        (
            "build",
            "Do it.",
            ("base_image", "lock_file", "project_path"),
            "Do it. The options are --base-image, --lock and --project.",
        ),
        ("lock", "Do it.", ("lock_file",), "Do it."),
    ],
)
def test_a_hint_names_only_options_of_the_running_command(monkeypatch, capsys, line, hint, settings, shown):
    def fail(self):
        raise InputError("Wrong.", hint, settings=settings)

    monkeypatch.setattr("gpuenv.cli.options.StackOptions.request", fail)
    assert run([line]) == 2
    assert capsys.readouterr().err == f"error: Wrong.\n{shown}\n"
