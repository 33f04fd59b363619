"""Small repositories, from `init` to a lock: the date, overrides, and the stack that their packages choose."""

import os
from pathlib import Path

import pytest

from gpuenv.lock import read_lock, write_lock
from gpuenv.lock.staleness import addition_changes
from gpuenv.project import Project, Settings, find_project, read_inputs
from gpuenv.project.read_requirements import read_requirements
from support.sources import write_sdist
from support.static_index import list_file
from support.toy import write_wheel


def test_the_newest_release_of_a_package_chooses_the_framework(repo):
    repo.offer("server", "0.2", "2023-12-01", "torch>=2.1")
    repo.offer("server", "0.35", "2026-10-01", "torch==2.14.0")
    result = repo.lock("gpus: h100\npip: server")
    assert (result.pins["server"], result.lock.stack.framework, result.lock.stack.version) == (
        "0.35",
        "pytorch",
        "2.14.0",
    )
    assert repo.gpuenv("lock", "--locked").digest == result.digest


@pytest.mark.full
def test_a_package_that_is_added_later_moves_the_stack_only_if_it_must(repo):
    repo.offer("loose", "1", "2026-01-01", "torch>=2")
    repo.offer("server", "0.2", "2023-12-01", "torch>=2.1")
    repo.offer("server", "0.35", "2026-10-01", "torch==2.14.0")
    assert repo.lock("gpus: h100\npip: [torch, loose]").pins["torch"] == "2.16.0"
    assert repo.lock("gpus: h100\npip: [torch, loose, numpy]").pins["torch"] == "2.16.0"
    pins = repo.lock("gpus: h100\npip: [torch, loose, server]").pins
    assert (pins["torch"], pins["server"]) == ("2.14.0", "0.35")


@pytest.mark.full
def test_a_package_that_the_gpu_holds_back_is_named(repo):
    repo.offer("server", "0.2", "2023-12-01", "torch==2.1.0")
    repo.offer("server", "0.35", "2026-02-01", "torch==2.11.0")
    result = repo.lock("gpus: v100\npip: server\nas_of: 2026-06-01")
    assert (result.pins["server"], result.pins["torch"]) == ("0.2", "2.1.0")
    assert "hold back server 0.2 (not 0.35)" in result.said


@pytest.mark.full
def test_python_goes_back_where_the_newest_package_needs_an_old_framework(repo):
    repo.offer("server", "1", "2023-01-01", "torch")
    repo.offer("server", "2", "2024-01-01", "torch==2.1.0")
    result = repo.lock("gpus: h100\npip: server")
    assert (result.pins["server"], result.pins["torch"], result.lock.stack.python) == ("2", "2.1.0", "3.11")


def test_the_date_bounds_the_framework_its_dependencies_and_the_rest(repo):
    repo.offer("numpy", "1.23", "2022-06-22")  # within the stack's own 180 days
    repo.offer("tool", "1", "2022-04-30")
    repo.offer("tool", "2", "2022-05-01")
    result = repo.lock("gpus: v100\npip: [torch, tool]\nas_of: 2022-04-30")
    assert result.pins == {"torch": "1.11.0", "numpy": "1.22", "tool": "1", "pip": "1", "setuptools": "60"}
    assert "So PyPI's torch 1.11.0, with CUDA 10.2, is taken" in result.said


@pytest.mark.full
def test_a_newer_pin_moves_only_what_it_needs_and_only_so_far(repo):
    for release, day in {"1": "2021-01-01", "2": "2023-01-01", "3": "2025-01-01"}.items():
        repo.offer("needed", release, day)
        repo.offer("other", release, day)
    repo.offer("late", "5", "2024-01-01", "needed>=2")
    result = repo.lock("gpus: v100\npip: [torch, other, late==5]\nas_of: 2022-04-30")
    assert [result.pins[name] for name in ("late", "needed", "other")] == ["5", "2", "1"]
    assert "except for needed" in result.said


def test_overrides_replace_and_drop_indirect_requirements(repo):
    repo.offer("app", "1", "2022-01-01", "torch<2", "lib<2", "unwanted", "gui")
    for name, release in [("lib", "1"), ("lib", "2"), ("unwanted", "1"), ("gui", "1"), ("gui-headless", "1")]:
        repo.offer(name, release, "2022-01-01")
    overrides = '{torch: 2.1.0, Lib: ">=2", unwanted: drop, gui: gui-headless, typo: any}'
    result = repo.lock(f"gpus: h100\npip: [app, torch==1.11.0]\noverrides: {overrides}")
    assert result.pins == {"torch": "2.1.0", "numpy": "1.22", "pip": "1", "app": "1", "lib": "2", "gui-headless": "1"}
    assert "`overrides` names typo, which nothing needs" in result.said


@pytest.mark.parametrize(
    ("overrides", "problem"),
    [
        ("{numpy: }", "gives numpy no value"),
        ("{numpy: none}", "gives numpy the value none"),
        ("{numpy<2: any}", "which is not a package"),
        ("{numpy: 1.0 or so}", "is not a Python requirement"),
        ("[numpy<2, NumPy>1]", "names numpy twice"),
    ],
)
def test_a_malformed_override_gets_its_line(repo, overrides, problem):
    message = repo.lock(f"gpus: h100\noverrides: {overrides}", status=2).error["message"]
    assert "gpuenv.yaml, line 4" in message
    assert problem in message


@pytest.mark.full
def test_a_conflict_names_both_sides_and_the_way_out(repo):
    repo.offer("app", "1", "2022-01-01", "torch<2")
    error = repo.lock("gpus: h100\npip: [app, torch==2.1.0]", status=1).error
    assert all(side in error["message"] for side in ("app", "torch<2", "torch==2.1.0"))
    assert "overrides" in error["hint"]


def test_a_known_break_is_avoided_and_named(repo):
    repo.offer("tensorboardx", "2.1", "2020-07-01", "protobuf>=3.8")
    repo.offer("protobuf", "3.20.3", "2022-09-29")
    repo.offer("protobuf", "4.21.1", "2022-05-28")
    result = repo.lock("gpus: h100\npip: [torch==2.6.0, tensorboardx==2.1]")
    assert result.pins["protobuf"] == "3.20.3"
    assert "tensorboardx 2.1 needs protobuf<3.21" in result.said


@pytest.mark.full
def test_pkg_resources_is_brought_where_it_is_imported(repo):
    repo.offer("setuptools", "82", "2026-02-01")
    repo.offer("pytorch-lightning", "1.9.0", "2023-01-01")
    assert repo.lock("gpus: h100\npip: [torch==2.11.0, pytorch-lightning]").pins["setuptools"] == "60"


@pytest.mark.full
def test_of_two_packages_with_the_same_files_the_one_that_is_asked_for_stays(repo):
    repo.offer("pillow", "7.0.0", "2019-11-21")
    repo.offer("pillow-simd", "9.0.0", "2022-06-08")
    repo.offer("augment", "1", "2020-01-01", "pillow-simd")
    result = repo.lock("gpus: h100\npip: [torch==2.1.0, augment, pillow]")
    assert [name for name in result.pins if "pillow" in name] == ["pillow"]
    assert "stands for pillow-simd" in result.said


@pytest.mark.full
@pytest.mark.parametrize("needs", ["['numpy']", "__import__('json').loads(__import__('os').popen('echo []').read())"])
def test_a_source_archive_in_the_repository_never_runs_on_the_host(repo, tmp_path, needs):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\nfrom setuptools import setup\n"
    code += f"setup(name='ours', version='1', install_requires={needs})"
    write_sdist(Path("vendor"), "ours", "1", {"setup.py": code}, metadata="2.1")
    repo.offer("wheel", "1", "2020-01-01")
    result = repo.lock("gpus: h100\npip: [torch==2.1.0, ./vendor/ours-1.tar.gz]", status=int("json" in needs))
    assert (
        "states its needs only when its code runs" in result.error["message"]
        if "json" in needs
        else result.pins["ours"]
    )
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("line", ["-r ../base.txt", "-f ../main"])
def test_init_follows_no_path_out_of_the_repository_but_a_project_file_may(repo, line):
    Path("../base.txt").write_text("numpy\n")
    assert "leads outside" in repo.init(f"torch==2.1.0\n{line}\n", "h100", status=2).error["message"]
    Path("gpuenv.yaml").write_text("requirements: requirements.txt\n")
    assert "leads outside" in read_requirements(find_project()).notes[0]


def test_options_win_over_overrides():
    project = Project(settings=Settings(overrides={"Lib": "1", "python": "3.10", "other": "drop"}))
    assert project.overridden(Settings(pip=("lib==2", "other"), python="3.12")).settings.overrides == {"other": "drop"}


def test_init_does_not_move_a_pin_that_the_user_typed(repo):
    assert "H100" in repo.init("tqdm\n", "h100", "--pip", "torch==1.12.1", status=1).error["message"]


def test_a_local_package_can_be_dropped_and_its_name_is_an_input_of_the_lock(repo):
    def additions(name, more=""):
        Path("pyproject.toml").write_text(f'[project]\nname = "{name}"\nversion = "1"\ndependencies = ["numpy"]\n')
        Path("gpuenv.yaml").write_text(f"pip: [-e .]\n{more}")
        return read_inputs(find_project()).additions

    assert "local package" in addition_changes(additions("ours"), additions("renamed"))
    dropped = additions("ours", "overrides: {ours: drop}")
    assert (dropped.local, dropped.pip) == ((), ())


@pytest.mark.full
def test_an_earlier_releases_lock_stays_though_its_files_are_read_more_fully(repo):
    project = '[project]\nname = "ours"\nversion = "1"\ndependencies = ["torch==2.6.0", "numpy"]\n'
    Path("pyproject.toml").write_text(project)
    Path("gpuenv.yaml").write_text("gpus: h100\nbase_image: base\nrequirements: pyproject.toml\n")
    repo.gpuenv("lock")
    write_lock(read_lock(Path("gpuenv.lock")).model_copy(update={"format": 2}), Path("gpuenv.lock"))
    before = Path("gpuenv.lock").read_text()
    Path("pyproject.toml").write_text(
        project + 'requires-python = ">=3.9"\n[tool.uv]\nconstraint-dependencies = ["numpy<2"]\n'
    )
    repo.gpuenv("lock", "--locked")
    repo.gpuenv("lock")
    assert Path("gpuenv.lock").read_text() == before


def offer_compiled(repo, release, day, *minors):
    write_sdist(repo.index / "fast", "fast", release, {"setup.py": "raise SystemExit(1)"})
    list_file(repo.index / f"fast/fast-{release}.tar.gz", day)
    for minor in minors:
        repo.offer("fast", release, day, tag=f"cp3{minor}-cp3{minor}-manylinux2014_x86_64")


@pytest.mark.full
def test_python_is_one_that_the_pins_have_wheels_for(repo):
    offer_compiled(repo, "1", "2021-01-01", 8, 9)
    result = repo.lock("gpus: h100\npip: [torch==2.1.0, fast==1]")
    assert result.lock.stack.python == "3.9"
    assert "Python 3.9 is taken in place of 3.10" in result.said


@pytest.mark.full
def test_a_pin_that_is_older_than_an_overridden_python_moves_to_its_first_wheel(repo):
    offer_compiled(repo, "1", "2020-01-01", 7)
    offer_compiled(repo, "2", "2021-01-01", 7, 8)
    offer_compiled(repo, "3", "2023-01-01", 8)
    result = repo.lock("gpus: h100\npip: [torch==2.1.0, fast==1]\nas_of: 2020-02-01\noverrides: {python: 3.8}")
    assert result.pins["fast"] == "2"


@pytest.mark.full
def test_a_contradicted_pin_is_lifted_only_in_an_old_or_moved_project(repo):
    repo.offer("base", "1", "2018-01-01")
    repo.offer("base", "2", "2019-01-01")
    repo.offer("base", "3", "2020-06-01")
    repo.offer("tool", "1", "2020-01-01", "base>=2")
    settings = "gpus: h100\npip: [torch==2.1.0, tool==1, base==1]\nas_of: "
    assert "base==1" in repo.lock(f"{settings}2021-01-01", status=1).error["message"]
    result = repo.lock(f"{settings}2020-03-01")
    assert result.pins["base"] == "2"
    assert "base==1 contradicts" in result.said
    assert repo.lock(f"{settings}2021-01-01\noverrides: {{torch: 2.1.0}}").pins["base"] == "3"


@pytest.mark.full
def test_numpy_passes_the_date_by_as_little_as_it_must(repo):
    repo.offer("numpy", "1.26", "2023-09-16")
    repo.offer("tool", "1", "2019-01-01", "numpy")
    assert repo.lock("gpus: h100\npip: [torch==2.1.0, tool]\nas_of: 2019-06-01").pins["numpy"] == "1.22"


@pytest.mark.full
def test_an_archive_is_built_with_tools_that_accept_it(repo, monkeypatch):
    monkeypatch.setattr("gpuenv.lock.system_packages.in_base.InBase.has_compiler", True)
    repo.offer("cython", "0.29", "2020-01-01")
    repo.offer("cython", "3.0", "2023-07-17")
    files = {"pyproject.toml": "[build-system]\nrequires = ['cython']\nbuild-backend = 'maker'"}
    list_file(write_sdist(repo.index / "pyyaml", "pyyaml", "5.4.1", files), "2021-01-20")
    builders = repo.lock("gpus: h100\npip: [torch==2.6.0, pyyaml]").lock.builders["pyyaml"]
    assert {file.name: file.version for file in builders} == {"cython": "0.29"}


def test_old_pins_make_the_smallest_move_that_the_gpu_needs(repo):
    result = repo.init("torch==1.11.0\ntorchvision==0.12.0\ntqdm==4.0\nnvidia-cudnn-cu11==8.5.0.96\n", "h100")
    assert result.overrides == {"torch": "2.1.0", "torchvision": "any", "nvidia-cudnn-cu11": "drop"}
    assert "H100" in result.moved[0]["reason"]
    assert "H100" in next(line for line in Path("gpuenv.yaml").read_text().splitlines() if "torch: 2.1.0" in line)


@pytest.mark.full
def test_a_companion_matches_the_patch_release_of_an_overridden_framework(repo):
    repo.offer("torchvision", "0.16.0", "2023-10-04", "torch==2.1.0")
    repo.offer("torchvision", "0.16.2", "2023-12-14", "torch==2.1.2")
    result = repo.lock("gpus: h100\npip: [torch==1.11.0, torchvision]\noverrides: {torch: 2.1.0, torchvision: any}")
    assert result.pins["torchvision"] == "0.16.0"


def test_where_the_frameworks_index_answers_the_move_is_smaller(repo, tmp_path, monkeypatch):
    list_file(write_wheel(tmp_path / "cu118/torch", "torch", "2.0.0+cu118"))
    monkeypatch.setenv("GPUENV_TORCH_INDEX", os.environ["PIP_INDEX_URL"].removesuffix("/main"))
    assert repo.init("torch==1.11.0\n", "h100").overrides == {"torch": "2.0.0"}


@pytest.mark.parametrize(
    ("requirements", "gpu", "more", "overrides"),
    [
        ("torch==2.1.0\n", "h100", [], None),
        ("torch==2.16.0\n", "v100", [], {"torch": "2.10.0"}),
        ("torch==2.1.0\n", "h100", ["--framework", "pytorch==2.6.0"], {"torch": "2.6.0"}),
        ("torch==2.1.0\nnumpy==2.1.0\n", "h100", [], {"numpy": "any"}),
        ("torch<1.12\ntimm==0.3.2\n", "v100", [], {"torch": "1.8.1"}),
        ("torch==1.11.0\ntimm==0.3.2\n", "h100", [], {"torch": "2.1.0", "timm": "0.4.5"}),
        ("torch\nbasicsr\ntimm\n", "h100", [], {"torch": "2.1.2"}),
        ("torch==1.11.0\nnumpy==1.19.2\n", "h100", [], {"torch": "2.1.0", "numpy": ">=1.20"}),
        ("torch\ntensorflow==2.4.0\n", "v100", ["--framework", "pytorch"], {"tensorflow": "tensorflow-cpu==2.4.0"}),
        ("jax==0.2.8\nflax==0.3.0\n", "a100", [], {"jax": "0.4.26", "flax": "any"}),
        ("tensorflow-cpu==2.16.2\n", "a100", [], {"tensorflow-cpu": "tensorflow==2.16.2"}),
        ("torch==2.6.0\ntensorflow==2.15.1\n", "a100", [], {"tensorflow": "tensorflow-cpu==2.15.1"}),
    ],
)
def test_what_init_overrides(repo, requirements, gpu, more, overrides):
    assert repo.init(requirements, gpu, *more).overrides == overrides


def test_code_is_not_moved_across_a_rewrite(repo):
    error = repo.init("tensorflow-gpu==1.15\n", "h100", status=1).error
    assert all(words in error["message"] for words in ("TensorFlow 1.15", "H100", "does not run on 2.0"))
    assert not Path("gpuenv.yaml").exists()


@pytest.mark.full
def test_a_variant_that_the_user_names_is_never_swapped(repo):
    assert "PyPI" in repo.lock("gpus: t4\nframework: pytorch==1.11.0+cu113\npip: numpy", status=3).error["hint"]
    assert repo.lock("gpus: t4\npip: torch==1.11.0+cu113").lock.stack.cuda == "10.2"
