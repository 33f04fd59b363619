import json
import os
import subprocess
import sys

import pytest

from gpuenv.errors import InputError, RefusedError
from gpuenv.fleet import github_matrix, plan_fleet, read_fleet
from gpuenv.matrix import builtin
from gpuenv.matrix.versions import number
from gpuenv.progress import Progress
from gpuenv.resolver import Request, resolve


@pytest.fixture
def plan(fleet_file, tmp_path):
    return lambda text, **options: plan_fleet(read_fleet(fleet_file(text)), tmp_path / "locks", **options)


def versions(stack):
    return stack.framework, stack.version, stack.variant, stack.python, stack.cuda, stack.cudnn


def test_each_pair_gets_what_it_would_alone_and_no_two_images_could_be_one(plan):
    gpus = [("k80", "470"), ("t4", "470"), ("rtx2080ti", "580"), ("gtx1660", "535"), ("a100", "535"), ("h100", "580")]
    names = builtin().framework_names
    planned = plan(json.dumps({"frameworks": names, "gpus": [{"gpu": gpu, "driver": at} for gpu, at in gpus]}))
    served = {(image.stack.framework, gpu.gpu): image.stack for image in planned.images for gpu in image.gpus}
    reasons = {(pair.framework, pair.gpu.split()[0]): pair.reason for pair in planned.impossible}
    assert len(served) + len(reasons) == len(names) * len(gpus)
    for name, gpu, driver in ((name, *host) for name in names for host in gpus):
        request = Request(framework=name, gpus=(gpu,), driver=driver)
        if (name, gpu) in reasons:
            with pytest.raises(RefusedError) as refusal:
                resolve(request)
            assert refusal.value.message.endswith(reasons[name, gpu])
            continue
        alone, shared = resolve(request), served[name, gpu]
        assert versions(shared) == versions(alone)
        assert alone.recipe.env.items() <= shared.recipe.env.items()
        assert number(shared.min_driver) <= number(alone.min_driver)
    assert len({versions(image.stack) for image in planned.images}) == len(planned.images) == len(planned.build)
    runs = [(job.image, job.compute_capability) for job in planned.certify]
    assert sorted(runs) == sorted({(image.name, gpu.capability) for image in planned.images for gpu in image.gpus})


def test_a_workaround_for_one_gpu_does_not_split_an_image(plan):
    alone = [resolve(Request(framework="tensorflow==2.15", gpus=(gpu,))).recipe.env for gpu in ("t4", "a100")]
    assert alone[0] != alone[1]
    (image,) = plan("frameworks: [tensorflow==2.15, tensorflow<2.16]\ngpus: [t4, a100]").images
    assert image.stack.recipe.env == alone[0] | alone[1]


def test_of_one_capability_the_gpu_with_a_runner_and_the_oldest_driver_certifies(plan):
    gpus = "[{gpu: t4, driver: 525}, {gpu: t4, driver: 550, runner: a}, {gpu: rtx2080ti, driver: 535, runner: b}]"
    (job,) = plan(f"frameworks: [mxnet]\ngpus: {gpus}").certify
    assert (job.gpu, job.driver, job.runner) == ("rtx2080ti", "535", ("b",))


@pytest.mark.parametrize(
    ("exclusion", "pairs"),
    [
        ("{framework: torch, gpu: Tesla T4}", {"pytorch t4", "pytorch<2 t4"}),
        ("{framework: mxnet, gpu: sm_75}", {"mxnet t4", "mxnet rtx2080ti"}),
        ("{framework: pytorch<2, gpu: t4}", {"pytorch<2 t4"}),
        ("{framework: pytorch<2}", {"pytorch<2 t4", "pytorch<2 rtx2080ti", "pytorch<2 rtx5090"}),
        ("{gpu: rtx5090}", {"pytorch rtx5090", "pytorch<2 rtx5090", "mxnet rtx5090"}),
    ],
)
def test_exclusions(plan, exclusion, pairs):
    planned = plan(f"frameworks: [pytorch, pytorch<2, mxnet]\ngpus: [t4, rtx2080ti, rtx5090]\nexclude: [{exclusion}]")
    assert {f"{pair.framework} {pair.gpu}" for pair in planned.excluded} == pairs
    assert sum(len(image.gpus) for image in planned.images) + len(planned.impossible) == 9 - len(pairs)


def test_naming_a_gpu_keeps_only_its_jobs_and_changes_no_image(plan):
    text = "frameworks: [mxnet, pytorch]\ngpus: [t4, a100, {gpu: k80, driver: 470}]"
    narrow, whole = plan(text, gpus=["rtx2080ti"]), plan(text)
    assert [job.gpu for job in narrow.certify] == ["t4", "t4"]
    assert all(image in whole.images for image in narrow.images)
    assert len(narrow.build) == 2 < len(whole.build)
    assert plan("frameworks: [mxnet]\ngpus: [t4, rtx5090]", gpus=["t4"]).impossible == ()
    with pytest.raises(InputError, match="no GPU with the compute capability of h100"):
        plan(text, gpus=["h100"])


MIXED = "frameworks: [pytorch, cntk]\ngpus: [{gpu: t4, driver: 535}, {gpu: t4, driver: 470.82.01}, v100]"


def test_naming_a_driver_shares_the_jobs_out_among_one_gpus_hosts(plan):
    whole = plan(MIXED)
    old, new = (plan(MIXED, gpus=["t4"], driver=driver) for driver in ("470", "535.104.05"))
    assert [job.driver for job in (*old.certify, *new.certify)] == ["470.82.01", "470.82.01", "535"]
    assert {*old.certify, *new.certify, *plan(MIXED, gpus=["v100"], driver="550").certify} == {*whole.certify}
    assert [(len(part.images), len(part.build)) for part in (old, new)] == [(2, 2), (2, 1)]
    with pytest.raises(InputError, match=r"no such GPU with driver 470\.57"):
        plan(MIXED, gpus=["t4"], driver="470.57.02")


def test_a_host_whose_image_another_host_certifies_has_no_job_and_does_not_fail(gpuenv, fleet_file):
    path = fleet_file("frameworks: [mxnet, cntk]\ngpus: [{gpu: a100, driver: 535}, {gpu: a100, driver: 550}]")
    status, result = gpuenv("plan", path, "--driver", "550", "--lock", "--json")
    (image,) = result["images"]
    assert (status, result["build"], result["certify"], result["left_to_other_hosts"]) == (0, [], [], [image["name"]])
    assert [pair["framework"] for pair in result["impossible"]] == ["cntk"]
    assert f"{image['name']} is left to the hosts with another driver" in gpuenv("plan", path, "--driver", "550")[1]


@pytest.mark.parametrize(
    ("framework", "excluded", "gpus"),
    [
        ("jax", "jax[cuda13]", ["t4"]),
        ("jax", "jax[cuda12]", ["v100"]),
        ("mxnet", "mxnet-cu102", ["t4 with driver 440"]),
        ("mxnet", "mxnet==1.9.1+cu112", ["t4", "v100"]),
        ("jax[cuda13]", "jax[cuda13]", ["t4", "v100", "t4 with driver 440"]),
    ],
)
def test_an_exclusion_of_a_variant_takes_only_that_variant(plan, framework, excluded, gpus):
    hosts = ["t4", "v100", {"gpu": "t4", "driver": "440"}]
    planned = plan(json.dumps({"frameworks": [framework], "gpus": hosts, "exclude": [{"framework": excluded}]}))
    assert [pair.gpu for pair in planned.excluded] == gpus


def test_an_exclusion_that_matches_nothing_is_noted(plan):
    notes, progress = [], Progress()
    progress.note = notes.append
    plan(
        "frameworks: [mxnet]\ngpus: [t4]\nexclude: [{gpu: t4}, {gpu: sm_75}, {framework: jax, gpu: t4}]",
        progress=progress,
    )
    assert notes == ["The exclusion of jax on t4 matches no pair of the fleet."]


def test_naming_the_default_base_makes_no_second_job(plan):
    planned = plan("frameworks: [mxnet, {framework: mxnet, base_image: 'debian:bookworm-slim'}]\ngpus: [t4]")
    assert ([image.base_image for image in planned.images], len(planned.build)) == (["debian:bookworm-slim"], 1)


def test_the_table_tells_one_gpus_hosts_apart_and_says_nothing_of_a_repository_unread(gpuenv, fleet_file):
    _, text = gpuenv("plan", fleet_file(MIXED))
    assert "t4 with driver 535, t4 with driver 470.82.01, v100" in text
    assert "published" not in text
    _, result = gpuenv("plan", fleet_file(MIXED), "--gpu", "t4", "--driver", "535", "--json")
    assert [job["driver"] for job in result["certify"]] == ["535"]


def test_github_gets_no_job_that_no_runner_would_take(plan):
    matrix = github_matrix(plan("frameworks: [pytorch]\ngpus: [{gpu: t4, runner: a}, a100, {gpu: k80, driver: 470}]"))
    assert [[gpu_row.gpu for gpu_row in row.cards] for row in matrix.include] == [["t4"]]
    assert [job.gpu for job in matrix.without_runner] == ["a100", "k80"]


def test_past_githubs_limit_whole_images_wait_for_the_next_run(plan):
    frameworks = [{"framework": "mxnet", "base_image": f"localhost/base:{number}"} for number in range(90)]
    gpus = [{"gpu": gpu, "runner": gpu} for gpu in ("v100", "t4", "a100")]
    matrix = github_matrix(plan(json.dumps({"frameworks": frameworks, "gpus": gpus})))
    assert (sum(len(row.cards) for row in matrix.include), len(matrix.deferred)) == (255, 5)


def test_the_table_gives_reasons_and_only_a_wholly_impossible_fleet_fails(gpuenv, fleet_file):
    status, text = gpuenv("plan", fleet_file("frameworks: [mxnet]\ngpus: [t4, rtx5090, gh200]"))
    assert status == 0
    assert "predates the GeForce RTX 5090" in text
    assert "beside an Arm CPU" in text
    assert "1 image: 1 build job and 1 certify job." in text
    status, result = gpuenv("plan", fleet_file("frameworks: [mxnet]\ngpus: [rtx5090]"), "--json")
    assert (status, result["images"], len(result["impossible"])) == (1, [], 1)


def test_planning_alone_loads_no_later_stage(fleet_file):
    script = "import sys; from gpuenv.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "plan", fleet_file("frameworks: [mxnet]\ngpus: [t4]")]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "gpuenv.fleet" in loaded
    assert not loaded & {"docker", "numpy", "requests", "cryptography", "rattler"}


def test_a_reason_that_the_locale_cannot_spell_is_still_printed(tmp_path):
    text = "frameworks: [mxnet]\ngpus: [t4]\nexclude: [{gpu: t4, reason: Zo\u00eb's}]"
    (tmp_path / "fleet.yaml").write_text(text, "utf-8")
    command, env = [sys.executable, "-m", "gpuenv", "plan", "fleet.yaml"], os.environ | {"PYTHONIOENCODING": "ascii"}
    assert b"mxnet on t4: Zo\\xeb's" in subprocess.check_output(command, cwd=tmp_path, env=env)
