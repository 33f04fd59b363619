"""The rules of CONTRIBUTING.md that a program can check. `lint-imports` checks the order of imports."""

import ast
import re
from collections import Counter

from support.manual import ROOT

PACKAGE = ROOT / "src/gpuenv"
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
TODAYS_SOURCES = {path: tree for path, tree in SOURCES.items() if path.parts[0] != "_compat"}


def test_the_architecture_page_names_every_package_and_top_module():
    page = (ROOT / "docs/concepts/architecture.md").read_text()
    names = {path.parts[0] + "/" * (len(path.parts) > 1) for path in SOURCES} - {"__init__.py", "__main__.py"}
    assert {name for name in names if f" {name}" not in page} == set()


def test_at_most_nine_public_modules_stand_at_the_top():
    assert len(list(PACKAGE.glob("[!_]*.py"))) <= 9


def test_no_two_classes_share_a_name():
    classes = (node for tree in TODAYS_SOURCES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(node.name.lstrip("_") for node in classes).items() if count > 1] == []


def flags_in_errors(tree):
    """Find flags in the text of an error. Those in a command or between backticks belong to that command."""
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("Error"):
            for argument in call.args:
                parts = (node.value for node in ast.walk(argument) if isinstance(node, ast.Constant))
                text = " ".join(part for part in parts if isinstance(part, str))
                yield from re.findall(r"--[a-z][a-z-]*", re.sub(r"`[^`]*`|: (gpuenv|srun) .*", "", text))


def test_errors_outside_the_command_line_name_no_flags():
    assert list(flags_in_errors(ast.parse("InputError('No.', f'Add --gpu {name}, or run `x --y`.')"))) == ["--gpu"]
    library = {path: tree for path, tree in TODAYS_SOURCES.items() if path.parts[0] != "cli"}
    assert {str(path): flags for path, tree in library.items() if (flags := list(flags_in_errors(tree)))} == {}
