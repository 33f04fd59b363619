"""docs/reference/ against the code."""

import ast
import inspect
import json
import re

import pytest

from gpuenv.cache import archive
from gpuenv.certify import Certificate, WorkloadResult, certificate
from gpuenv.cli.app import run
from gpuenv.fleet import model as fleet
from gpuenv.image import render_dockerfile
from gpuenv.image_identity import ImageContent
from gpuenv.lock import Additions, Lock, LockedFile, RegistryBase, read_lock, write_lock
from gpuenv.lock import model as lock
from gpuenv.project import Settings, settings
from gpuenv.stack import Stack
from support.manual import ROOT, code_spans, reference

FORMATS = ROOT / "docs/reference/formats.md"


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_generated_pages_are_current(page):
    is_current = (reference.FOLDER / page).read_text() == reference.written(page)
    assert is_current, "run `make docs`"


def test_the_variables_are_those_of_the_source():
    variable = re.compile(r"\bGPUENV_[A-Z_]+")
    used = {name for path in ROOT.glob("src/**/*.py") for name in variable.findall(path.read_text())}
    page = (reference.FOLDER / "cli.md").read_text().partition(reference.MARK)[0]
    assert set(variable.findall(page)) == used


def dictionaries_printed_by(function):
    """The literals that it gives to print_json, or that a helper in its module does."""
    module = inspect.getmodule(function)
    for call in (node for node in ast.walk(ast.parse(inspect.getsource(function))) if isinstance(node, ast.Call)):
        called = ast.unparse(call.func)
        if called == "print_json" and isinstance(call.args[0], ast.Dict):
            yield call.args[0]
        elif called.startswith("_") and inspect.isfunction(helper := getattr(module, called, None)):
            yield from dictionaries_printed_by(helper)


@pytest.mark.parametrize(
    "name",
    ["lock", "render", "audit", "withdraw", "export", "cache save", "cache load", "matrix refresh", "matrix verify"],
)
def test_keys_that_a_command_spells_out_are_in_the_reference(name):
    """test_commands.py cannot run these. The other such commands print a model, from which their keys are taken."""
    (printed,) = dictionaries_printed_by(dict(reference.commands())[name].callback)
    spelt, has_more = [key.value for key in printed.keys if key], None in printed.keys
    assert spelt == reference.JSON_KEYS[name][: len(spelt) if has_more else None]


def test_the_keys_that_build_prints_are_in_the_reference(engine, toy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    write_lock(toy.lock, tmp_path / "toy.lock")
    assert run(["build", "--lock", "toy.lock", "--tag", toy.image, "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)) == reference.JSON_KEYS["build"]


@pytest.mark.parametrize(
    "model", [Lock, LockedFile, Additions, Stack, Certificate, WorkloadResult, ImageContent, archive.Archive]
)
def test_every_stored_key_is_described(model):
    assert set(model.model_fields) - set(code_spans(FORMATS)) == set()


@pytest.mark.parametrize(
    ("page", "model"),
    [("projects", Settings), *(("fleets", model) for model in (fleet.FleetFramework, fleet.FleetGpu, fleet.Exclusion))],
)
def test_every_key_that_users_write_is_described(page, model):
    assert set(model.model_fields) - set(code_spans(ROOT / f"docs/reference/{page}.md")) == set()


def test_the_labels_are_those_of_the_dockerfile():
    base = RegistryBase(image="debian:bookworm-slim", digest="sha256:" + "0" * 64)
    dockerfile = render_dockerfile(read_lock(ROOT / "tests/formats/lock-1.yaml").model_copy(update={"base": base}))
    label = re.compile(r"(?:io\.gpuenv|org\.opencontainers\.image)\.[a-z.-]+")
    assert set(label.findall(dockerfile)) == set(label.findall(FORMATS.read_text()))


@pytest.mark.parametrize(
    ("title", "sample", "module"),
    [
        ("project file", "project", settings),
        ("fleet file", "fleet", fleet),
        ("lock", "lock", lock),
        ("certificate", "certificate", certificate),
        ("cache archive", "archive", archive),
    ],
)
def test_each_format_is_listed_and_has_a_sample_of_every_version(title, sample, module):
    assert re.search(rf"^\| {title}[^|]*\| (\d+) \|", FORMATS.read_text(), re.MULTILINE)[1] == str(module.FORMAT)
    samples = {path.stem for path in ROOT.glob(f"tests/formats/{sample}-*")}
    assert samples == {f"{sample}-{version + 1}" for version in range(module.FORMAT)}


def test_every_member_of_a_public_class_has_a_type_and_a_meaning():
    classes = {kind for _, names in reference.api() for kind in names.values() if inspect.isclass(kind)}
    members = [(kind.__name__, *row) for kind in classes for row in reference.members_described(kind)]
    assert len(members) > 500
    assert [(kind, name) for kind, name, *described in members if not all(described)] == []
