import pytest

from gpuenv.engine import ContainerSpec, GpuAccess, NoEngineError, connect
from gpuenv.errors import HostError, InputError
from support.images import built_image, small_image


@pytest.fixture(scope="module")
def shell(each_engine, tmp_path_factory):
    settings = 'ENV LD_LIBRARY_PATH=/own\nUSER 1234\nENTRYPOINT ["/bin/echo", "entry point"]'
    with small_image(each_engine, tmp_path_factory.mktemp("image"), instructions=settings) as tag:
        yield lambda script, **more: each_engine.container(ContainerSpec(tag, ("/bin/sh", "-c", script), **more))


def test_files_go_in_and_come_out_for_any_user(shell):
    with shell("cat /job/in >/job/out/copy; echo out; echo err >&2; exit 7") as container:
        container.put({"/job/in": b"\x00data"}, writable_dirs=("/job/out",))
        ended = container.run(60)
        files = {member.name: content.read() for member, content in container.files("/job/out")}
        assert list(container.files("/absent")) == []
    assert (ended.status, sorted(ended.output.split()), ended.timed_out) == (7, ["err", "out"], False)
    assert files == {"out/copy": b"\x00data"}


def test_library_folders_follow_the_images_own_and_there_is_no_network(shell):
    with shell("echo $LD_LIBRARY_PATH; ls /sys/class/net", library_dirs=("/stubs",)) as container:
        path, *interfaces = container.run(60).output.split()
    assert path == "/own:/stubs"
    assert not [name for name in interfaces if name.startswith(("eth", "en", "tap"))]


def test_a_hang_is_killed_however_often_it_asks_for_time(shell):
    with shell("while :; do echo more; sleep 0.1; done") as container:
        assert container.run(0.5, renew_on=b"more", renewals=2).timed_out


def test_endless_output_is_stopped_and_only_its_end_is_kept(shell, monkeypatch):
    monkeypatch.setattr("gpuenv.engine.bounded_run.MAX_OUTPUT_BYTES", 1 << 20)
    with shell(f"yes {'x' * 2000}") as container:
        ended = container.run(120)
    assert (ended.flooded, ended.timed_out) == (True, False)
    assert len(ended.output) < 300_000


def test_a_container_is_removed_after_an_interrupt(each_engine, shell):
    with pytest.raises(KeyboardInterrupt), shell("sleep 60") as container:  # noqa: PT012
        each_engine.api.start(container.id)
        raise KeyboardInterrupt
    assert container.id not in [listed["Id"] for listed in each_engine.api.containers(all=True)]


def test_a_failed_build_shows_the_engines_reason(each_engine, tmp_path):
    with (
        pytest.raises(HostError, match="absent-file"),
        built_image(each_engine, tmp_path, "FROM scratch\nCOPY absent-file /"),
    ):
        pass


def test_an_unknown_image_is_bad_input(each_engine):
    with pytest.raises(InputError, match="no image named localhost/absent:1"):
        each_engine.image("localhost/absent:1")


def test_a_named_engine_that_is_down_is_not_replaced_by_another(tmp_path, monkeypatch):
    monkeypatch.delenv("GPUENV_ENGINE", raising=False)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    with pytest.raises(NoEngineError, match=r"absent\.sock"), connect():
        pass


def test_only_a_container_with_gpus_gets_the_users_choice_of_gpus(shell, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    for gpu, expected in ((GpuAccess("any"), "2,3"), (None, "")):
        with shell("echo $CUDA_VISIBLE_DEVICES", gpu=gpu) as container:
            assert container.run(60).output.strip() == expected
