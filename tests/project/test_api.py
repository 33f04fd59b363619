"""What `init`, `lock`, `render` and `build` do, done from Python."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpuenv import pipeline
from gpuenv.certify import Outcome
from gpuenv.engine import NoEngineError
from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.lock import read_lock
from gpuenv.matrix import Matrix, builtin
from gpuenv.project import (
    ProjectOptions,
    Settings,
    build_project,
    find_project,
    init_project,
    lock_project,
    parse_settings,
    render_project,
)
from gpuenv.resolver import Request, command_for, resolve
from gpuenv.system.host_gpus import HostGpu
from support.toy import write_wheel

PROJECT = "framework: pytorch==2.11.0\ngpus: [auto]\npython: 3.12\nbase_image: base\n"
H100 = HostGpu(name="NVIDIA H100 PCIe", compute_capability="9.0", driver="580.65.06")


@pytest.fixture(autouse=True)
def _folder_on_a_gpu_host(index, tmp_path, monkeypatch):
    for name, version in {"torch": "2.11.0", "numpy": "2", "tqdm": "1"}.items():
        write_wheel(tmp_path / "simple", name, version)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr("gpuenv.system.host_gpus.detect_gpus", lambda: (H100,))
    monkeypatch.setattr(pipeline, "engine_if_any", lambda: nullcontext(SimpleNamespace(name="docker")))


def test_a_project_with_auto_is_locked_for_this_hosts_gpu():
    Path("gpuenv.yaml").write_text(PROJECT)
    seen = []
    locked = lock_project(
        ProjectOptions(Settings(pip=("tqdm",))), on_stack=lambda stack: seen.append(Path("gpuenv.lock").exists())
    )
    assert (locked.lock, seen) == (read_lock(locked.path), [False])
    assert [gpu.compute_capability for gpu in locked.lock.stack.gpus] == ["9.0"]
    assert [file.name for file in locked.lock.pip if file.added] == ["tqdm"]
    with pytest.raises(RefusedError, match="tqdm is gone"):
        lock_project(ProjectOptions(locked=True))


def test_init_writes_this_hosts_gpu_by_name_and_overrides_a_conflicting_pin():
    Path("requirements.txt").write_text("torch==2.4.1\n")
    new = init_project(Settings(framework="pytorch==2.11.0"))
    settings = find_project().settings
    assert (settings.gpus, settings.driver) == ((H100.name,), H100.driver)
    assert (new.stack.version, settings.overrides) == ("2.11.0", {"torch": "2.11.0"})


def test_only_a_refused_init_suggests_init():
    with pytest.raises(RefusedError) as raised:
        init_project(Settings(framework="pytorch==1.4"))
    assert "gpuenv init --framework" in raised.value.hint
    assert not list(Path().iterdir())
    assert command_for(resolve(Request(framework="jax", gpus=("t4",)))).startswith("gpuenv build ")


@pytest.mark.parametrize(("values", "words"), [({"apt": ["git;id"]}, "Debian package"), ({"gpu": "t4"}, "gpu: Extra")])
def test_wrong_settings_are_an_input_error(values, words):
    with pytest.raises(InputError, match=words):
        parse_settings(values)


def test_render_refuses_a_users_folder_before_it_locks():
    Path("gpuenv.yaml").write_text(PROJECT)
    with pytest.raises(InputError, match="did not write"):
        render_project(output=Path())
    assert not Path("gpuenv.lock").exists()


def test_with_no_engine_a_build_renders_and_then_fails(monkeypatch):
    Path("gpuenv.yaml").write_text(PROJECT)
    lock, rendered = lock_project().lock, []
    monkeypatch.setattr(pipeline, "engine_if_any", lambda: nullcontext(NoEngineError("None answers.", "Start one.")))
    monkeypatch.setattr("gpuenv.project.lock.render", lambda *arguments, **options: rendered.append(arguments))
    with pytest.raises(HostError, match="nothing is built"):
        build_project(ProjectOptions(locked=True))
    assert rendered == [(lock, Path("gpuenv-build"))]


@pytest.mark.parametrize(
    ("status", "differing", "refusal"),
    [("certified", 0, None), ("certified", 2, "differ in 2 files"), ("rehearsed", 0, "Nothing was pushed")],
)
def test_only_a_certified_and_reproducible_image_is_published(monkeypatch, status, differing, refusal):
    Path("gpuenv.yaml").write_text(f"{PROJECT}repository: localhost/lab\n")
    outcome = Outcome(image="own:1", image_id="id", size=1, status=status, certified_for=(), stack=None, workloads=())
    reproduction, events = SimpleNamespace(differences=["a file"] * differing), []
    monkeypatch.setattr(pipeline, "build", lambda *arguments, **options: outcome)
    monkeypatch.setattr(pipeline, "open_destination", lambda repository, *key: pipeline.Destination(repository, None))
    monkeypatch.setattr("gpuenv.project.build.note_if_nothing_can_be_pushed", lambda *arguments: None)
    monkeypatch.setattr("gpuenv.project.build.check_reproducible", lambda *arguments, **options: reproduction)
    monkeypatch.setattr("gpuenv.publish.publish", lambda engine, *arguments, **options: events.append(arguments[:2]))
    result = build_project(
        build_twice=True,
        publish=True,
        on_outcome=lambda outcome, engine_name: events.append(engine_name),
        on_reproduction=lambda reproduction, engine_name: events.append(reproduction),
    )
    assert events == ["docker", reproduction, *([] if refusal else [("id", "localhost/lab")])]
    assert refusal in result.refusal.message if refusal else result.refusal is None


def test_another_matrix_decides_the_stack(tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "gpus.yaml").write_text("format: 1\ngenerations: [{capability: 9.0, source: ours, cards: {Lab Z9000: 24}}]")
    options = ProjectOptions(Settings(framework="pytorch==2.11.0", gpus=("z9000",), python="3.12", base_image="base"))
    with pytest.raises(InputError, match="z9000"):
        lock_project(options)
    assert lock_project(options, matrix=Matrix([*builtin().folders, site])).lock.stack.gpus[0].name == "Lab Z9000"
