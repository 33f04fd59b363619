"""gpuenv 0.1 itself, taken from the history, reads what this release publishes."""

import json
import os
import subprocess
import sys

import pytest

from gpuenv.audit import inspect_image
from gpuenv.certify import write_certificate
from support.manual import ROOT
from support.needs import program
from support.published import certificate_for
from support.run_facts import facts_of
from support.toy_project import toy_project

pytestmark = pytest.mark.full

RELEASE = "e204d68"
PACKAGES = {"fine": "", "viewer": "raise ImportError"}


@pytest.fixture
def released(tmp_path):
    """Runs the released gpuenv, and returns its JSON. It must exit with 0."""
    command = [program("git"), "archive", RELEASE, "src", "matrices", "templates", "smoke"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}: `git fetch --unshallow` gets it")
    (folder := tmp_path / "released").mkdir()
    subprocess.run([program("tar"), "-x"], input=archive.stdout, cwd=folder, check=True)

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(folder / "src"), "GPUENV_CACHE_DIR": str(folder / "cache")}
        ended = subprocess.run([sys.executable, *map(str, arguments)], env=env, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    assert python("-c", "import gpuenv; print(gpuenv.__file__)").startswith(str(folder))
    return lambda *arguments: json.loads(python("-m", "gpuenv", *arguments, "--json"))


def test_it_verifies_lists_pulls_audits_and_signs_a_projects_image(
    engine, toy, released, gpuenv, repository, ours, theirs, tmp_path
):
    with toy_project(engine, toy, tmp_path / "project", PACKAGES, skip_imports=("viewer",)) as image:
        lock = inspect_image(engine, image).lock
        assert lock.format == 4
        certificate = certificate_for(engine.image(image).content, stack=lock.stack, lock_digest=lock.digest)
        write_certificate(certificate, tmp_path / "runs" / certificate.file_name, facts_of(certificate))
        publish = ("publish", image, repository, "--certificate", tmp_path / "runs", "--key")
        status, published = gpuenv(*publish, ours.private, "--json")
        assert status == 0
        reference, reader = published["reference"], ("--gpu", "rtx2080ti", "--key")

        def imports(key):
            return [each["name"] for each in gpuenv("verify", reference, *reader, key.public, "--json")[1]["imports"]]

        assert imports(ours) == ["fine", "viewer"]
        assert released("verify", reference, *reader, ours.public)["verified"]
        assert [each["reference"] for each in released("catalog", repository, *reader, ours.public)["images"]] == [
            reference
        ]
        pulled = released("pull", repository, "--framework", "mxnet", *reader, ours.public)
        try:
            assert pulled["reference"] == reference
            # With no GPU named, it takes the targets from the image's lock.
            assert released("audit", pulled["image"])["passed"]

            # It signs the certificate without the facts, and this release then adds them, once.
            assert released(*publish, theirs.private)["status"] == "certified"
            assert imports(theirs) == []
            assert [gpuenv(*publish, theirs.private, "--json")[1]["certificates_added"] for _ in range(2)] == [1, 0]
            assert imports(theirs) == ["fine", "viewer"]
            assert released("verify", reference, *reader, theirs.public)["verified"]
        finally:
            engine.remove_image(pulled["image"])
