"""A fleet from its file to a registry, with a real engine. The image is a stand-in for MATLAB's, which is tiny."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path

import pytest

from gpuenv.certify import keep_certificate, write_certificate
from gpuenv.certify.workloads import suite_digest
from gpuenv.image_layout import LOCK_LABEL, STACK_LABEL
from gpuenv.publish import read_catalog
from gpuenv.stack import Stack
from support.images import tar_of
from support.libraries import library
from support.needs import program
from support.published import certificate_for
from support.registry import upload_image
from support.workflows import Run


@pytest.fixture
def base(host, engine, monkeypatch):
    for name in ("MLM_LICENSE_FILE", "MLM_LICENSE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    root, name = "opt/matlab/R2024b", f"{host}/base:{secrets.token_hex(4)}"
    files = {
        "bin/busybox": Path(program("busybox")).read_bytes(),
        f"{root}/VersionInfo.xml": "<release>R2024b</release>",
        f"{root}/bin/matlab": f"#!/bin/sh\n# {name}",
        f"{root}/bin/glnxa64/libcudart.so.12": library("libcudart.so.12"),
        f"{root}/bin/glnxa64/libcublas.so.12": library("libcublas.so.12", code="sm_70 sm_80 sm_90"),
    }
    upload_image(name, tar_of(files, {"bin/sh": "busybox"}), {"Env": ["PATH=/bin"]})
    yield name
    for image in engine.api.images():
        if host in str([image.get(key) for key in ("RepoDigests", "Labels")]):
            engine.api.remove_image(image["Id"], force=True)


def fake_certificate(image, capability):
    stack = Stack.model_validate_json(image.labels[STACK_LABEL])
    facts = {"stack": stack, "lock_digest": image.labels[LOCK_LABEL], "suite": suite_digest()}
    return certificate_for(image.content, capability, framework="matlab", created=datetime.now(UTC), **facts)


def fleet_on(*bases):
    gpus = [{"gpu": "rtx2080ti", "runner": ["self-hosted", "turing"]}, {"gpu": "rtx3090", "runner": "ampere"}, "h100"]
    return json.dumps({"frameworks": [{"framework": "matlab==R2024b", "base_image": at} for at in bases], "gpus": gpus})


def test_the_workflow_job_by_job(engine, base, repository, ours, tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / "our fleet.yaml").write_text(fleet_on(base))
    working = [["self-hosted", "turing"]]

    def run_step(job, script, env):
        status = job.run(script, env)
        if job.name == "certify" and job.runs_on in working:
            assert status == 3, job.log  # The command is sound and pulled the image. Only the GPU is missing.
            certificate = fake_certificate(engine.image(env["REFERENCE"]), env["CAPABILITY"])
            write_certificate(certificate, Path(job.env["RUNNER_TEMP"], "certificates", certificate.file_name))
            return 0
        assert status == (3 if job.name == "certify" else 0), job.log
        if "--candidate" in script:
            engine.api.remove_image(engine.image(env["TAG"]).id, force=True)  # The next job is on another machine.
        return status

    def run(name):
        inputs = {"fleet": "our fleet.yaml", "repository": repository, "public-key": ours.public.read_text()}
        started = Run(tmp_path / name, checkout, run_step)
        return started.call(".github/workflows/fleet.yml", inputs, {"signing-key": ours.private.read_text()}), started

    # One GPU has no runner, and the runner of another has lost its GPU.
    succeeded, first = run("first")
    assert [job.name for job in first.jobs] == ["plan", "build", "certify", "publish", "certify", "catalog"]
    assert not succeeded
    plan, build, certify, publish, broken, _ = first.jobs
    assert "::warning title=gpuenv::The fleet names no runner for h100" in plan.log
    assert "::error title=gpuenv::" in broken.log
    assert "1 build job and 3 certify jobs" in plan.summary
    assert "### Image: built" in build.summary
    assert "published: " in publish.summary
    assert [job for job in first.jobs if "signing-key" in job.secrets_seen] == [publish]
    assert certify.secrets_seen == {"pull-login"}
    (entry,) = read_catalog(repository, [ours.key.public]).images
    assert entry.certified_for == ("7.5",)
    assert entry.tags[0] in (tmp_path / "first/artifacts/github-pages/index.html").read_text()

    working.append(["ampere"])
    succeeded, second = run("second")
    assert (succeeded, [job.name for job in second.jobs]) == (True, ["plan", "certify", "publish", "catalog"])
    (again,) = read_catalog(repository, [ours.key.public]).images
    assert (again.reference, again.certified_for) == (entry.reference, ("7.5", "8.6"))

    succeeded, third = run("third")
    assert (succeeded, [job.name for job in third.jobs]) == (True, ["plan", "catalog"])


def test_one_machine_goes_on_past_a_failure_and_pushes_only_what_is_certified(
    gpuenv, engine, base, host, repository, ours, fleet_file
):
    path = fleet_file(fleet_on(f"{host}/base:missing", base))
    status, printed = gpuenv("fleet", "build", path, "--json")
    missing, built = printed["results"]
    assert (status, built["outcome"]["status"], built["error"]) == (2, "built", None)
    assert "missing" in missing["error"]["message"]

    push = ("build", "--plan", fleet_file(fleet_on(base)), "--push", repository, "--key", ours.private)
    status, text = gpuenv(*push)
    assert (status, "Nothing was pushed: the image is built, not certified" in text) == (1, True)
    assert "it can certify nothing" in text
    assert f"gpuenv publish --candidate {built['outcome']['image']} {repository}" in text

    keep_certificate(fake_certificate(engine.image(built["outcome"]["image"]), "7.5"))
    status, printed = gpuenv(*push, "--json")
    assert (status, printed["results"][0]["publication"]["certified_for"]) == (0, ["7.5"])
    status, text = gpuenv(*push, "--gpu", "t4")
    assert (status, "0 build jobs and 0 certify jobs" in text) == (0, True)
    status, text = gpuenv(*push, "--gpu", "h100")
    assert (status, "has no NVIDIA GPU" in text) == (3, True)


def test_an_option_that_the_fleet_decides_is_refused(gpuenv, fleet_file):
    status, text = gpuenv("build", "--plan", fleet_file(""), "--framework", "jax")
    assert (status, "--framework is about one image" in text) == (2, True)
