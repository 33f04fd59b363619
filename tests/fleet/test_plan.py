"""What a plan leaves out. The registry is real; the solver is a stand-in for an index that moves on at every call."""

import secrets
from itertools import count

import pytest

from gpuenv.certify.workloads import suite_digest
from gpuenv.errors import RefusedError
from gpuenv.lock import Lock, LockedFile, RegistryBase, format_lock, read_lock, write_lock
from gpuenv.lock.model import Additions
from gpuenv.publish import withdraw
from gpuenv.publish.attachments import Attachments
from support.published import KeyPair, Shelved

FLEET = "frameworks: [mxnet, jax==0.6]\ngpus: [{gpu: rtx2080ti, driver: 580}, {gpu: rtx3090, driver: 580}]\n"


@pytest.fixture(autouse=True)
def drifting_index(monkeypatch):
    releases = count()

    def lock_stack(stack, **options):
        if stack.framework == "cupy":
            raise RefusedError("No wheel fits.", "Try another.")
        wheel = LockedFile(index="pip", name="six", version=str(next(releases)), file="six.whl", sha256="0" * 64)
        return Lock(stack=stack, base=RegistryBase(image="base", digest="sha256:" + "0" * 64), pip=(wheel,))

    monkeypatch.setattr("gpuenv.lock.lock_stack", lock_stack)


@pytest.fixture
def plan(gpuenv, fleet_file, repository, ours):
    def run(text=FLEET, *options, status=0):
        ended = gpuenv("plan", fleet_file(text), "--repository", repository, "--key", ours.public, "--json", *options)
        assert ended[0] == status, ended
        return ended[1]

    return run


@pytest.fixture
def publish(repository, ours):
    def run(lock, capabilities=("7.5", "8.6"), key=ours.key, **fields):
        image = Shelved(f"{repository}:{secrets.token_hex(4)}")
        attachments, manifest = Attachments(image.registry), image.image.manifest
        attachments.attach(manifest, [attachments.lock(manifest, format_lock(lock).encode())])
        fields = {"stack": lock.stack, "lock_digest": lock.digest, "suite": suite_digest()} | fields
        for capability in capabilities:
            image.certify(key, capability, **fields)
        return image

    return run


@pytest.fixture
def locks(plan, tmp_path):
    """MXNet's and JAX's, by path."""
    return {tmp_path / job["lock"]: read_lock(tmp_path / job["lock"]) for job in plan(FLEET, "--lock")["build"]}


@pytest.fixture
def published(locks, publish):
    return [publish(lock) for lock in locks.values()]


def jobs(planned):
    builds = [f"build {job['image'].split('-')[0]}" for job in planned["build"]]
    runs = planned["certify"]
    return builds + [f"{job['image'].split('-')[0]} {job['compute_capability']}: {job['why']}" for job in runs]


def jobs_of_a_new_image(name):
    return [f"build {name}", f"{name} 7.5: not published", f"{name} 8.6: not published"]


def test_a_second_plan_has_no_jobs_whether_or_not_the_locks_were_kept(plan, locks, published):
    assert jobs(plan()) == jobs(plan(FLEET, "--lock")) == []
    for path in locks:
        path.unlink()
    assert jobs(plan()) == jobs(plan(FLEET, "--lock")) == []
    assert {path: read_lock(path) for path in locks} == locks


def test_one_changed_pin_brings_back_only_the_images_that_it_touches(plan, locks, published):
    assert jobs(plan(FLEET.replace("jax==0.6", "jax==0.5"), "--lock")) == jobs_of_a_new_image("jax")
    path, lock = next(iter(locks.items()))
    write_lock(lock.model_copy(update={"pip": (lock.pip[0].model_copy(update={"version": "99"}),)}), path)
    assert jobs(plan()) == jobs_of_a_new_image("mxnet")
    assert len(plan(FLEET, "--upgrade")["build"]) == 2


def test_a_new_gpu_or_driver_certifies_the_published_image_and_builds_nothing(plan, locks, published):
    planned = plan(FLEET.replace("}]", "}, {gpu: a100, driver: 580}]"), "--lock")
    assert jobs(planned) == ["mxnet 8.0: not certified", "jax 8.0: not certified"]
    assert [job["reference"] for job in planned["certify"]] == [image.reference for image in published]
    assert {path: read_lock(path) for path in locks} == locks
    assert jobs(plan(FLEET.replace("580", "580.65.06"))) == jobs(plan(FLEET.replace("rtx2080ti", "t4"))) == []
    assert jobs(plan(FLEET.replace("580", "580.82", 1))) == [
        f"{name} 7.5: certified on driver 580.65.06, not 580.82" for name in ("mxnet", "jax")
    ]


def test_an_image_whose_minimum_driver_excludes_a_gpu_is_built_again_with_its_pins(plan, locks, publish):
    path, lock = next(iter(locks.items()))
    publish(lock.model_copy(update={"stack": lock.stack.model_copy(update={"min_driver": "999"})}), ["8.6"])
    path.unlink()
    assert jobs(plan(FLEET.replace(", jax==0.6", ""), "--lock")) == ["build mxnet", "mxnet 7.5: not certified"]
    assert read_lock(path) == lock


def test_other_workloads_a_failure_and_a_withdrawal_bring_jobs_back(plan, locks, publish, ours):
    mxnet, jax = locks.values()
    publish(mxnet, ["7.5"], suite="sha256:" + "5" * 64)
    image = publish(jax).certify(ours.key, "8.6", "failed", day=1)
    assert jobs(plan()) == [
        "mxnet 7.5: certified with other workloads",
        "mxnet 8.6: not certified",
        "jax 8.6: not certified",
    ]
    withdraw(image.reference, "A test", ours.key)
    assert "build jax" in jobs(plan())


def test_anothers_image_a_projects_and_one_with_the_wrong_lock_are_not_the_fleets(plan, locks, publish, tmp_path):
    (path, lock), _ = locks.items()
    path.unlink()
    publish(lock, key=KeyPair.make(tmp_path / "theirs").key)
    publish(lock.model_copy(update={"format": 2, "additions": Additions(pip=("pandas",))}))
    publish(lock, lock_digest="sha256:" + "1" * 64)
    assert jobs(plan(FLEET.replace(", jax==0.6", ""))) == jobs_of_a_new_image("mxnet")


def test_an_image_that_cannot_be_locked_holds_back_no_other(plan):
    planned = plan(FLEET.replace("mxnet", "cupy"), "--lock", status=1)
    assert jobs(planned) == jobs_of_a_new_image("jax")
    assert [failure["message"] for failure in planned["unlocked"]] == ["No wheel fits."]


def test_a_lock_under_anothers_name_is_refused(plan, locks):
    first, second = locks
    second.replace(first)
    assert "locks something else" in plan(status=2)["error"]["message"]
