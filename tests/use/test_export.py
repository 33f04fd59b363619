import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from gpuenv import use
from gpuenv.cli.app import run as gpuenv
from gpuenv.engine import ContainerSpec
from gpuenv.engine.apptainer import open_sif
from gpuenv.engine.apptainer_job import NV
from gpuenv.errors import RefusedError
from gpuenv.system.files import sha256_of
from support.apptainer import apptainer  # noqa: F401
from support.images import small_image

ODD = '"$HOME" \\ `id'


@pytest.fixture(scope="module")
def image(engine, tmp_path_factory):
    settings = 'ENV PATH=/own/bin:/bin OWN="\\"\\$HOME\\" \\\\ `id"'
    with small_image(engine, tmp_path_factory.mktemp("image"), {"origin": "first"}, instructions=settings) as tag:
        yield tag


@pytest.fixture(scope="module")
def sif(engine, image, apptainer, tmp_path_factory):  # noqa: F811
    path = tmp_path_factory.mktemp("sif") / "my image.sif"
    use.export_apptainer(engine, image, path)
    return path


@pytest.fixture(scope="module")
def opened(sif):
    with open_sif(sif) as opened:
        yield opened


def run_job(opened, script, seconds=60, gpu=None):
    with opened.container(ContainerSpec("", ("sh", "-c", script), gpu=gpu)) as job:
        job.put({"/job/in": b"given"}, ("/job/out",))
        return job.run(seconds), {member.name: content.read() for member, content in job.files("/job/out")}


def test_plain_apptainer_runs_the_file_with_the_images_variables_as_text(sif):
    script = 'printf "%s\\n" "$PATH" "$OWN" "$PYTHONNOUSERSITE" "$CUDA_CACHE_MAXSIZE"'
    command = ["apptainer", "exec", "--unsquash", "--env=CUDA_CACHE_MAXSIZE=5", sif, "sh", "-c", script]
    path, *others = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert (path.split(":")[0], others) == ("/own/bin", [ODD, "1", "5"])


def test_a_job_sees_nothing_of_the_host_but_its_gpus(opened, tmp_path, monkeypatch):
    (tmp_path / "origin").write_text("the host's")
    monkeypatch.setenv("APPTAINER_BIND", f"{tmp_path}/origin:/origin")
    for name in ("APPTAINERENV_ONE", "TWO", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "3")
    script = f"""cd /job/out; cat /origin ../in >seen; echo "$ONE,$TWO,$CUDA_VISIBLE_DEVICES" >variables
        busybox ln -s {tmp_path}/origin link; echo changed >/origin; cat {tmp_path}/origin; exit 4"""
    ended, files = run_job(opened, script)
    assert files == {"seen": b"firstgiven", "variables": b",,3\n"}
    assert (ended.status, "the host's" in ended.output, (opened.root / "origin").read_text()) == (4, False, "first")


def test_a_job_starts_with_nv_and_has_its_folder_of_libraries(opened):
    assert "/.singularity.d/libs" in run_job(opened, "echo $LD_LIBRARY_PATH", gpu=NV)[0].output


def test_a_job_that_hangs_or_floods_is_ended(opened, monkeypatch):
    monkeypatch.setattr("gpuenv.engine.bounded_run.MAX_OUTPUT_BYTES", 1 << 20)
    assert run_job(opened, "yes")[0].flooded
    assert run_job(opened, "sleep 987", seconds=3)[0].timed_out
    assert b"sleep\x00987" not in subprocess.run("cat /proc/*/cmdline", shell=True, capture_output=True).stdout


def test_the_content_is_the_file_as_it_was_opened(engine, image, sif, tmp_path):
    path = shutil.copyfile(sif, tmp_path / "copy.sif")
    with open_sif(path) as opened:
        path.write_bytes(b"replaced")
        assert run_job(opened, "cat /origin")[0].output == "first"
    assert opened.image.content.cmd == ("apptainer", f"sha256:{sha256_of(sif)}")
    assert not opened.image.content.diff_ids
    assert not opened.root.parent.exists()


def test_a_file_with_an_overlay_is_refused(sif, tmp_path):
    path = shutil.copyfile(sif, tmp_path / "copy.sif")
    (tmp_path / "overlay").write_bytes(bytes(4096))
    kind = ["--datatype=4", "--parttype=4", "--partfs=2", "--partarch=2", "--groupid=1"]
    subprocess.run(["apptainer", "sif", "add", *kind, path, tmp_path / "overlay"], check=True)
    with pytest.raises(RefusedError, match="Overlay"), open_sif(path):
        pass


def test_a_dev_container_names_the_image_and_replaces_a_file_only_with_force(image, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["export", "devcontainer", "--image", image]
    assert [gpuenv(command), gpuenv(command), gpuenv([*command, "--force"])] == [0, 2, 0]
    settings = json.loads(Path(".devcontainer/devcontainer.json").read_text())
    assert (settings["image"], settings["hostRequirements"]) == (image, {"gpu": "optional"})


def test_without_apptainer_the_error_names_it(image, tmp_path, monkeypatch, capsys):
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "apptainer").exists()]
    monkeypatch.setenv("PATH", ":".join(folders))
    assert gpuenv(["export", "apptainer", "--image", image, "--output", str(tmp_path / "a.sif")]) == 3
    assert "no `apptainer` program" in capsys.readouterr().err
    assert not (tmp_path / "a.sif").exists()
