"""A build gives its own image, which stays usable by ID whatever happens to its name."""

import secrets
import shutil
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest
from docker.errors import NotFound

from gpuenv.engine import ContainerSpec, Engine, client
from gpuenv.engine.cli import PodmanCli
from gpuenv.engine.push_pull import push_image
from gpuenv.errors import GpuenvError, HostError
from gpuenv.oci import Registry, parse_reference
from support.images import output_of, unique_tag
from support.needs import program
from support.registry import running_registry


def context_with(folder, text):
    folder.mkdir()
    shutil.copy(program("busybox"), folder / "sh")
    (folder / "Dockerfile").write_text(f"FROM scratch\nCOPY sh /bin/sh\nENV TEXT={text}\n")
    return folder


@pytest.fixture
def build():
    """`Engine.build`, whose images are removed afterwards."""

    def remove(engine, image):
        with suppress(NotFound):
            engine.api.remove_image(image.id, force=True)

    def build(engine, *arguments):
        image = Engine.build(engine, *arguments)
        cleanup.callback(remove, engine, image)
        return image

    with ExitStack() as cleanup:
        yield build


@pytest.mark.parametrize(
    ("each_engine", "remote"), [("docker", False), ("podman", False), ("podman", True)], indirect=["each_engine"]
)
def test_a_build_gives_its_own_image_though_another_takes_the_name(each_engine, remote, build, tmp_path, monkeypatch):
    engine, tag, text, run_tool = each_engine, unique_tag(), secrets.token_hex(4), client.run_tool
    if remote:
        url = f"--url=unix://{engine.api._custom_adapter.socket_path}"
        engine = replace(engine, cli=PodmanCli(("podman", "--remote", url), engine.cli.ulimits))

    def then_another_build(*arguments, **options):
        result = run_tool(*arguments, **options)
        monkeypatch.setattr(client, "run_tool", run_tool)
        build(engine, context_with(tmp_path / "other", f"not-{text}"), tag)
        return result

    monkeypatch.setattr(client, "run_tool", then_another_build)
    image = build(engine, context_with(tmp_path / "own", text), tag)
    assert (image.env["TEXT"], image.id) == (text, engine.image(image.id).id)


def test_an_image_is_run_and_pushed_by_id_after_a_later_build_took_its_name(each_engine, build, tmp_path):
    tag, text = unique_tag(), secrets.token_hex(4)
    first = build(each_engine, context_with(tmp_path / "first", text), tag)
    assert each_engine.api.inspect_image(first.id)["RepoTags"] == [tag]
    second = build(each_engine, context_with(tmp_path / "second", f"not-{text}"), tag)
    assert each_engine.image(tag).id == second.id != first.id
    assert output_of(each_engine, first.id, "echo $TEXT") == text
    with running_registry(tmp_path / "registry") as host, Registry(parse_reference(f"{host}/lab")) as registry:
        push_image(each_engine, first.id, f"{host}/lab:1")
        assert registry.image("1").content == first.content


def test_an_image_that_is_gone_is_explained(each_engine):
    gone = f"sha256:{secrets.token_hex(32)}"
    for use in (
        lambda: each_engine.image(gone),
        lambda: each_engine.container(ContainerSpec(gone, ("true",))).__enter__(),
        lambda: push_image(each_engine, gone, "localhost/absent:1"),
    ):
        with pytest.raises(GpuenvError, match=gone[7:19]) as raised:
            use()
        assert "build or pull it again" in raised.value.hint


def test_a_builder_that_keeps_the_image_to_itself_is_an_error(each_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(type(each_engine.cli), "build_command", lambda *_: ["true"])
    with pytest.raises(HostError, match="does not have its image"):
        each_engine.build(tmp_path, unique_tag())
