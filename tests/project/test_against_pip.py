"""Generated requirements files: gpuenv locks the very files that `pip install --dry-run --report` names.

A difference passes only if it is one of those in docs/reference/requirements.md, and pip accepts gpuenv's choice.
GPUENV_FIRST_SEED moves the long run on to other cases, and `--junit-xml` records how each one ended.
"""

import json
import os
import platform
import subprocess
import sys
from urllib.parse import unquote

import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from gpuenv.errors import RefusedError
from gpuenv.lock import lock_additions
from gpuenv.progress import Progress
from gpuenv.project import Project, Settings, read_inputs
from support.random_requirements import Case
from support.static_index import bare_lock, serving_folder

FIRST_SEED = int(os.environ.get("GPUENV_FIRST_SEED", "0"))

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="pip judges for the host, which must be as an image",
)


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    # Where pip was installed without bytecode, compiling it would be most of each run.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))


def files_by_pip(case, *options):
    """Their names and hashes. None if no set fits."""
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--quiet", "--report=-"]
    command += ["--no-cache-dir", "--disable-pip-version-check", "-r", case.requirements, *options]
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode:
        assert "ResolutionImpossible" in ended.stderr or "No matching distribution" in ended.stderr, ended.stderr
        return None
    downloads = (item["download_info"] for item in json.loads(ended.stdout)["install"])
    return {unquote(file["url"]).rpartition("/")[2]: file["archive_info"]["hashes"]["sha256"] for file in downloads}


def files_by_gpuenv(case, notes):
    progress = Progress()
    progress.note = notes.append
    inputs = read_inputs(Project(settings=Settings(framework="mxnet", requirements=[str(case.requirements)])))
    stack = bare_lock(platform.python_version(), platform.libc_ver()[1], "2021-01-01" if case.is_dated else None)
    try:
        lock = lock_additions(stack, inputs.additions, keep_pins=False, sources=inputs.sources, progress=progress)
    except RefusedError as refusal:
        notes.append(refusal.message)
        return None
    return {file.file: file.sha256 for file in lock.pip}


def versions_of(files):
    return dict(parse_wheel_filename(name)[:2] for name in files or ())


def why_they_differ(case, by_pip, by_gpuenv, notes_text):
    ours, pips = versions_of(by_gpuenv), versions_of(by_pip)
    only_ours, only_pips = (dict(one.items() - other.items()) for one, other in [(ours, pips), (pips, ours)])
    if by_gpuenv is not None:
        (pins := case.folder / "pins.txt").write_text("".join(f"{name}==={ours[name]}\n" for name in ours))
        if files_by_pip(case, "-c", pins) != by_gpuenv:
            return None
    needs = [Requirement(text) for name in pips for text in case.releases[name, str(pips[name])].requires]
    for name, version in only_pips.items():
        bounds = [bound for need in needs if need.name == name for bound in need.specifier]
        if version.is_prerelease and name in ours and any(bound.prereleases for bound in bounds):
            return "a dependency's bound names a pre-release"
        if case.releases[name, str(version)].yanked and any(bound.operator in ("==", "===") for bound in bounds):
            return "a dependency pins a yanked release"
    if any(ours[name] > pips[name] for name in only_ours.keys() & only_pips) and any(
        ours[name] < pips[name] for name in only_ours.keys() & only_pips
    ):
        return "two packages cannot both be the newest"
    if any(version.is_prerelease and f"{name} {version}" in notes_text for name, version in only_ours.items()):
        return "a pre-release stands in for final releases that conflict"
    return None


def compare(seed, folder, record_property):
    with serving_folder(folder) as url:
        case, notes = Case(seed, folder, url), []
        by_pip, by_gpuenv = files_by_pip(case), files_by_gpuenv(case, notes)
        agreement = "both refuse" if by_pip is None else "the same files"
        outcome = agreement if by_pip == by_gpuenv else why_they_differ(case, by_pip, by_gpuenv, " ".join(notes))
    record_property("outcome", outcome)
    assert outcome, f"pip: {sorted(by_pip or ())}\ngpuenv: {sorted(by_gpuenv or ())}\n{notes}"


@pytest.mark.parametrize("seed", range(24))
def test_a_few_cases(seed, tmp_path, record_property):
    compare(seed, tmp_path, record_property)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 500))
def test_many_cases(seed, tmp_path, record_property):
    compare(seed, tmp_path, record_property)
