"""docs/reference/ against the code."""

import ast
import inspect
import re

import pytest

from gpuenv.cache import archive
from gpuenv.certify import Certificate, WorkloadResult, certificate
from gpuenv.content import ImageContent
from gpuenv.fleet import model as fleet
from gpuenv.image import render_dockerfile
from gpuenv.lock import Additions, Lock, LockedFile, RegistryBase, read_lock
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
    used = {each for path in ROOT.glob("src/**/*.py") for each in variable.findall(path.read_text())}
    page = (reference.FOLDER / "cli.md").read_text().partition(reference.MARK)[0]
    assert set(variable.findall(page)) == used


@pytest.mark.parametrize("name", reference.JSON_KEYS)
def test_keys_that_a_command_spells_out_are_in_the_reference(name):
    """This covers the commands that test_commands.py cannot run."""
    function = ast.parse(inspect.getsource(dict(reference.commands())[name].callback))
    calls = (each for each in ast.walk(function) if isinstance(each, ast.Call) and ast.unparse(each.func) == "say_json")
    for printed in (each.args[0] for each in calls if isinstance(each.args[0], ast.Dict)):
        spelt, documented = [each.value for each in printed.keys if each], reference.JSON_KEYS[name]
        has_more = None in printed.keys
        assert spelt == documented[: len(spelt) if has_more else None]


@pytest.mark.parametrize(
    "model", [Lock, LockedFile, Additions, Stack, Certificate, WorkloadResult, ImageContent, archive.Archive]
)
def test_every_stored_key_is_described(model):
    assert set(model.model_fields) - set(code_spans(FORMATS)) == set()


@pytest.mark.parametrize(
    ("page", "model"),
    [("projects", Settings), *(("fleets", each) for each in (fleet.FleetFramework, fleet.FleetGpu, fleet.Exclusion))],
)
def test_every_key_that_users_write_is_described(page, model):
    assert set(model.model_fields) - set(code_spans(ROOT / f"docs/{page}.md")) == set()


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
    samples = {each.stem for each in ROOT.glob(f"tests/formats/{sample}-*")}
    assert samples == {f"{sample}-{version + 1}" for version in range(module.FORMAT)}
