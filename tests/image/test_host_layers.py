"""One project with every kind of step, whose layers the host writes: against the Dockerfile, and in other programs."""

import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from gpuenv.engine.push_pull import pull_image
from gpuenv.image import build_image, check_reproducible
from gpuenv.image.reproducibility import compare_files
from gpuenv.layers.model import settings_of
from gpuenv.layers.store import find_image
from gpuenv.lock import Additions, Lock, Sources, lock_additions, write_lock
from gpuenv.oci import NotFoundError, Registry, parse_reference
from gpuenv.publish import publish, verify
from gpuenv.publish.tags import candidate_tag
from gpuenv.stack import Target
from support.apptainer import apptainer  # noqa: F401
from support.images import output_of, unique_tag
from support.needs import program
from support.published import certificate_for
from support.sources import write_sdist
from support.toy import SITE, write_wheel

TOOL = {
    "tool/__init__.py": "def main(): print('a tool')",
    "tool-1.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main",
    "tool-1.data/scripts/helper": "#!python\nprint('a helper')",
    "tool-1.data/headers/tool.h": "",
    "tool-1.data/data/share/tool/a é.txt": "text",
}
MADE = {"setup.py": "import setuptools\nsetuptools.setup(name='made', version='1', py_modules=['made'])", "made.py": ""}
PROOF = "tool; helper; tree --version | cut -c1-4; python -c 'import idna, made, termcolor; print(idna.VERSION)'"
PROVED = ["a tool", "a helper", "tree", "2.99"]
SOURCES_OF_BYTECODE = "find /opt/gpuenv -name '*.pyc' | sort | xargs head -qc 16 | sha256sum"


@dataclass(frozen=True)
class Project:
    lock: Lock
    folder: Path
    sources: Sources

    @contextmanager
    def built(self, engine, **options):
        tag = unique_tag()
        try:
            yield build_image(self.lock, engine, tag, project_folder=self.folder, sources=self.sources, **options)
        finally:
            engine.remove_image(tag)

    def options(self, lock=None):
        write_lock(lock or self.lock, self.folder / "gpuenv.lock")
        return "--lock", self.folder / "gpuenv.lock", *(f"--find-links={links}" for links in self.sources.find_links)


@pytest.fixture(scope="module")
def project(built_toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write_wheel(folder / "wheels", "tool", "1", TOOL)
    write_wheel(folder / "wheels", "idna", "2.99")
    write_sdist(folder / "wheels", "made", "1", MADE)
    (folder / "train.py").write_text("")
    pip, env = ("tool==1", "idna==2.99", "made==1"), {"ODD": '"$HOME" \\ `id`', "PATH": "/app"}
    sources = Sources(find_links=(*built_toy.sources.find_links, folder / "wheels"))
    with built_toy.own_cache():
        additions = Additions(pip=pip, apt=("tree",), env=env, files=("train.py",))
        return Project(lock_additions(built_toy.lock, additions, sources=sources), folder, sources)


@pytest.fixture(scope="module")
def image(project, built_toy, engine):
    with built_toy.own_cache(), project.built(engine) as image:
        yield image


@pytest.fixture
def candidate(project, image, toy, repository, gpuenv):
    """Its reference by digest."""
    status, answer = gpuenv("build", *project.options(), "--candidate", repository, "--json")
    assert (status, answer["status"], answer["publication"]["status"]) == (0, "built", "candidate")
    return answer["publication"]["reference"]


def is_the_installers_own(difference):
    """uv has its own scripts and RECORD, and leaves a lock file. Bytecode depends on what was compiled before it."""
    worded = rf"/opt/gpuenv/bin/(tool|f2py.*|normalizer|pip.*)|{SITE}/[^/]+\.dist-info/RECORD|{SITE}/.*\.pyc"
    if difference.how == "other content":
        return re.fullmatch(worded, difference.path)
    return (difference.path, difference.how) == ("/opt/gpuenv/.lock", "only in the second build")


def test_the_dockerfile_gives_the_same_files_and_settings(project, image, engine, toy):
    with project.built(engine, use_dockerfile=True) as other:
        assert other.diff_ids != image.diff_ids
        assert settings_of(other.config) | {"Env": other.env} == settings_of(image.config) | {"Env": image.env}
        differences = compare_files(image, other, engine)
        assert [(it.path, it.how) for it in differences if not is_the_installers_own(it)] == []
        assert output_of(engine, other.id, SOURCES_OF_BYTECODE) == output_of(engine, image.id, SOURCES_OF_BYTECODE)
        assert output_of(engine, other.id, PROOF).splitlines() == PROVED
    assert output_of(engine, image.id, PROOF).splitlines() == PROVED


@pytest.mark.full
def test_each_engine_runs_the_steps_to_the_same_image(project, image, each_engine, toy):
    with project.built(each_engine) as loaded:
        assert (loaded.content, settings_of(loaded.config)) == (image.content, settings_of(image.config))
        again = check_reproducible(
            project.lock, each_engine, loaded.id, project_folder=project.folder, sources=project.sources
        )
        assert (again.same_id, again.same_layers) == (True, True)


def test_a_candidate_has_the_manifest_of_the_built_image_and_loads_nothing(
    project, image, toy, repository, gpuenv, monkeypatch
):
    monkeypatch.setattr("gpuenv.engine.Engine.load_image", None)
    status, text = gpuenv("build", *project.options(), "--candidate", repository)
    assert (status, "the audit passed, and nothing was run" in text) == (0, True), text
    with Registry(parse_reference(repository)) as registry:
        remote = registry.image(candidate_tag(image.content))
    assert remote.digest == find_image(image.content, image.config).manifest.digest
    assert f"{repository}@{remote.digest}" in text


def test_an_image_that_fails_the_audit_gets_no_tag(project, image, toy, repository, gpuenv):
    stack = project.lock.stack.model_copy(
        update={"gpus": (Target(name="H100", compute_capability="9.0", support="native"),)}
    )
    lock = project.lock.model_copy(update={"stack": stack})
    status, answer = gpuenv("build", *project.options(lock), "--candidate", repository, "--json")
    assert (status, answer["status"], answer.get("publication")) == (1, "failed", None)
    assert "libmxnet.so" in answer["audit_errors"][0]
    with Registry(parse_reference(repository)) as registry, pytest.raises(NotFoundError):
        registry.image(candidate_tag(image.content))


def test_each_engine_pulls_and_runs_it(candidate, image, each_engine):
    pulled = pull_image(each_engine, candidate)
    try:
        assert pulled.content == image.content
        assert output_of(each_engine, pulled.id, PROOF).splitlines() == PROVED
    finally:
        each_engine.remove_image(candidate)


def test_an_audit_pulls_it(candidate, engine, gpuenv):
    assert engine.find_image(candidate) is None
    status, answer = gpuenv("audit", candidate, "--json")
    engine.remove_image(candidate)
    assert (status, answer["frameworks"][0]["name"]) == (0, "mxnet")


def test_skopeo_inflates_each_layer_to_its_diff_id(candidate, image, tmp_path):
    options = ["--src-tls-verify=false", "--dest-decompress", f"docker://{candidate}", f"dir:{tmp_path}/copy"]
    subprocess.run([program("skopeo"), "--insecure-policy", "copy", *options], check=True, capture_output=True)
    layers = json.loads((tmp_path / "copy/manifest.json").read_text())["layers"]
    assert tuple(layer["digest"] for layer in layers) == image.diff_ids


@pytest.mark.full
def test_apptainer_runs_it(candidate, apptainer, tmp_path):  # noqa: F811
    build = ["apptainer", "build", "--sandbox", "--no-https", tmp_path / "root", f"docker://{candidate}"]
    subprocess.run(build, check=True, capture_output=True)
    script = f"PATH=/opt/gpuenv/bin:$PATH; {PROOF}"
    printed = subprocess.check_output(["apptainer", "exec", tmp_path / "root", "sh", "-ec", script], text=True)
    assert printed.splitlines() == PROVED


@pytest.mark.parametrize("has_layers", [True, False], ids=["from the cache", "through the engine"])
def test_it_is_published_with_or_without_the_caches_layers(
    image, engine, toy, repository, ours, has_layers, monkeypatch, tmp_path
):
    manifest = find_image(image.content, image.config).manifest
    if has_layers:
        monkeypatch.setattr("gpuenv.publish.upload.push_with_retry", None)
    else:
        monkeypatch.setenv("GPUENV_CACHE_DIR", str(tmp_path))
    publication = publish(engine, image.id, repository, ours.key, certificates=[certificate_for(image.content)])
    assert verify(publication.reference, [ours.key.public]).certified_for == ("7.5",)
    assert publication.reference.endswith(manifest.digest) or not has_layers
