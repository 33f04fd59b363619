"""The ways in which a program written for an earlier release can reach a name that has moved."""

import pickle
import pkgutil
import subprocess
import sys
from importlib import import_module
from unittest import mock

import pytest

from gpuenv._compat.moved import MODULES, NAMES
from gpuenv.audit import AuditFinding
from gpuenv.system import files


def printed_by(code):
    """Run code in a fresh interpreter, where nothing has been imported yet."""
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()


def test_every_old_name_is_the_object_that_the_table_points_to():
    for old, new in NAMES.items():
        assert pkgutil.resolve_name(f"gpuenv.{old}") is pkgutil.resolve_name(f"gpuenv.{new}"), old


def test_no_old_path_is_used_for_a_new_module():
    for old, new in MODULES.items():
        assert "__file__" not in vars(import_module(f"gpuenv.{old}")), old
        assert import_module(f"gpuenv.{new}").__file__


@pytest.mark.parametrize(
    "code",
    [
        "from gpuenv.faults import claims; print(claims.sweep.__name__)",
        "import gpuenv.faults.claims; print(gpuenv.faults.claims.sweep.__name__)",
        "import gpuenv; print(gpuenv.faults.claims.sweep.__name__)",
        "from gpuenv.faults.claims import *; print(sweep.__name__)",
    ],
)
def test_each_form_of_import_works(code):
    assert printed_by(code) == "remove_orphans"


@pytest.mark.parametrize("module", ["gpuenv.audit", "gpuenv.audit.report"])
def test_a_star_import_gives_a_renamed_name_too(module):
    assert printed_by(f"from {module} import *; print(Finding is AuditFinding)") == "True"


@pytest.mark.parametrize(("package", "name"), [("gpuenv.lock", "fetch"), ("gpuenv.certify", "examine")])
def test_an_old_module_does_not_hide_the_function_of_its_name(package, name):
    code = f"from {package}.{name} import {name} as inner; from {package} import {name}; print({name} is inner)"
    assert printed_by(code) == "True"


def test_an_old_pickle_opens():
    assert pickle.loads(b"cgpuenv.audit.report\nFinding\n.") is AuditFinding


def test_a_patch_by_the_old_path_reaches_the_code_and_is_undone():
    original = files.atomic_write
    with mock.patch("gpuenv.files.replacing") as patched:
        assert files.atomic_write is patched
    assert files.atomic_write is original


@pytest.mark.parametrize("module", ["gpuenv", "gpuenv.files", "gpuenv.fleet", "gpuenv.model"])
def test_a_name_that_never_was_is_still_missing(module):
    assert not hasattr(import_module(module), "never_was")
