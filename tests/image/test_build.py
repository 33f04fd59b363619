import json
import subprocess
import tarfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from uv import find_uv_bin

from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.image import build_image, render
from gpuenv.image_layout import LOCK_LABEL, LOCK_PATH, STACK_LABEL
from gpuenv.lock import BootstrappedBase, LocalBase, Lock, RegistryBase, Sources, lock_stack, parse_lock
from gpuenv.lock.base_image import base_reference
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.progress import Progress
from gpuenv.stack import Recipe, Stack
from support.images import built_image, output_of, small_image, tar_of, unique_tag
from support.registry import running_registry, upload_image
from support.toy import toy_stack, write_wheel

ONE_PACKAGE = Recipe(pip=("toy==1",))


def test_with_no_registry_the_base_is_bootstrapped_and_holds_nothing_of_the_host(toy):
    assert isinstance(toy.lock.base, BootstrappedBase)
    assert any("No image registry answers" in note for note in toy.notes)
    with tarfile.open(bootstrapped_tar(toy.lock.base)) as base:
        names = set(base.getnames())
        sources = base.extractfile("./etc/apt/sources.list").read().decode()
    assert "./usr/bin/apt-get" in names
    assert not names & {"./etc/resolv.conf", "./etc/hostname"}
    assert "copy:" not in sources


def test_the_date_bound_gives_a_numpy_that_mxnet_imports_with(toy):
    assert {file.name: file.version for file in toy.lock.pip}["numpy"] == "1.23.4"


def test_python_and_pip_work_and_a_source_archive_is_installed_without_its_builders(engine, toy):
    listed = json.loads(
        output_of(engine, toy.image, "python -c 'import termcolor'; pip list --format json 2>/dev/null")
    )
    assert {package["name"]: package["version"] for package in listed} == {
        file.name: file.version for file in toy.lock.pip
    }
    assert "setuptools" in [file.name for file in toy.lock.build_pip]


def test_no_driver_installer_or_package_cache_stays_in_the_image(engine, toy):
    unwanted = ["libcuda.so*", "libnvidia-ml*", "uv", "micromamba", "*.deb", "*.conda", "*.tar.bz2", "*.bin", ".cache"]
    search = " -o ".join(f"-name '{pattern}'" for pattern in unwanted)
    assert output_of(engine, toy.image, f"find / -xdev \\( {search} -o -path '/tmp/*' \\) -print") == ""


def test_the_image_describes_itself(engine, toy):
    image = engine.image(toy.image)
    assert Stack.model_validate_json(image.labels[STACK_LABEL]) == toy.lock.stack.without_wording()
    assert image.labels[LOCK_LABEL] == toy.lock.digest
    assert image.labels["org.opencontainers.image.version"] == "1.9.1"
    assert parse_lock(output_of(engine, toy.image, f"cat {LOCK_PATH}"), "the image") == toy.lock.in_image()
    assert (image.env["NVIDIA_VISIBLE_DEVICES"], image.env["NVIDIA_DRIVER_CAPABILITIES"]) == ("all", "compute,utility")
    assert image.env["OWN"] == '/opt/gpuenv "$HOME" \\ `id`'


def test_a_link_makes_a_library_load_by_another_name(engine, toy):
    assert (
        output_of(engine, toy.image, "python -c \"import ctypes; print(ctypes.CDLL('libalias.so').omp_get_level())\"")
        == "0"
    )


def test_an_unchanged_lock_needs_no_file_and_no_build(engine, toy, monkeypatch):
    monkeypatch.setattr("gpuenv.image.build.fetch_and_render", lambda *args, **kwargs: pytest.fail("it built again"))
    assert build_image(toy.lock, engine, toy.image).id == engine.image(toy.image).id


def test_a_rendered_folder_builds_without_gpuenv(engine, toy, tmp_path):
    folder, tag = tmp_path / "a folder", unique_tag()
    render(toy.lock, folder, sources=Sources(offline=True))
    limits = [f"--ulimit={name}={limit}" for name, limit in engine.cli.ulimits.items()]
    command = [*engine.cli.program, "build", "--network=none", *limits, f"--tag={tag}", "."]
    subprocess.run(command, cwd=folder, env=engine.cli.env, check=True, capture_output=True)
    try:
        assert output_of(engine, tag, "python -c 'import numpy; print(numpy.__version__)'") == "1.23.4"
    finally:
        engine.remove_image(tag)


def test_rendering_refuses_a_folder_with_the_users_files(toy, tmp_path):
    (tmp_path / "Dockerfile").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        render(toy.lock, tmp_path)
    assert (tmp_path / "Dockerfile").read_text() == "mine"


@pytest.fixture(scope="module")
def published_base(built_toy, tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry")) as registry:
        with built_toy.own_cache():
            archive = bootstrapped_tar(built_toy.lock.base)
        name = f"{registry}/debian:slim"
        yield name, upload_image(name, archive.read_bytes(), {"Env": ["PATH=/usr/sbin:/usr/bin"]})


@pytest.fixture(scope="module")
def registry_lock(built_toy, published_base):
    """Made with no engine: all that it needs of the base is read from the registry."""
    stack = toy_stack(base_image=published_base[0], recipe=Recipe(apt=("python3.11-minimal", "libpython3.11-stdlib")))
    with built_toy.own_cache():
        lock = lock_stack(stack)
    # Debian's Python alone is enough for what follows.
    return lock.model_copy(
        update={"conda": (), "pip": (), "base_python": "/usr/bin/python3.11", "tools": lock.tools[:1]}
    )


@pytest.fixture(scope="module")
def base_with_python(each_engine, built_toy, registry_lock, tmp_path_factory):
    tag = unique_tag()
    with ExitStack() as cleanup, built_toy.own_cache():
        cleanup.callback(each_engine.remove_image, base_reference(registry_lock.base))
        build_image(registry_lock, each_engine, tag)
        cleanup.callback(each_engine.remove_image, tag)
        yield cleanup.enter_context(
            built_image(each_engine, tmp_path_factory.mktemp("base"), f"FROM {tag}\nRUN rm -r /opt/gpuenv")
        )


def test_a_registrys_base_is_locked_by_digest_with_only_the_debian_packages_that_it_lacks(
    registry_lock, published_base
):
    assert registry_lock.base == RegistryBase(image=published_base[0], digest=published_base[1])
    names = {package.name for package in registry_lock.apt}
    assert {"python3.11-minimal", "libexpat1"} <= names
    assert "libc6" not in names


def test_labels_keep_their_text_on_both_engines(each_engine, base_with_python, registry_lock):
    label = each_engine.image(base_with_python).labels[STACK_LABEL]
    assert Stack.model_validate_json(label) == registry_lock.stack.without_wording()


@pytest.fixture
def wheels(tmp_path):
    """A folder with the tools that an offline build needs."""
    folder = tmp_path / "wheels"
    write_wheel(folder, "uv", "0.13.0", {"uv-0.13.0.data/scripts/uv": Path(find_uv_bin()).read_bytes()})
    write_wheel(folder, "pip", "1.0")
    return folder


def test_offline_on_the_bases_own_python_a_changed_lock_changes_the_image(each_engine, base_with_python, wheels):
    sources, stack = Sources(offline=True, find_links=(wheels,)), toy_stack(python="3.11", recipe=ONE_PACKAGE)
    tag, built = unique_tag(), []
    try:
        # The same name and version with other bytes: only the hash in the step's text tells Podman.
        for content in ("first", "second"):
            write_wheel(wheels, "toy", "1", {"toy.py": f"print('{content}')"})
            lock = lock_stack(stack, base_image=base_with_python, sources=sources, engine=each_engine)
            assert (type(lock.base), lock.base_python, lock.conda) == (LocalBase, "/usr/bin/python3.11", ())
            built.append(build_image(lock, each_engine, tag, sources=sources).id)
            assert output_of(each_engine, tag, "python -c 'import toy'") == content
    finally:
        for image in built:
            each_engine.remove_image(image)

    moved = lock.model_copy(update={"base": LocalBase(image=base_with_python, digest="sha256:" + "0" * 64)})
    with pytest.raises(RefusedError, match="has changed"):
        build_image(moved, each_engine, tag, sources=sources)


def test_a_base_that_the_engine_cannot_save_whole_is_built_on_with_the_dockerfile(
    each_engine, base_with_python, wheels, monkeypatch
):
    only_a_manifest = tar_of({"manifest.json": json.dumps([{"Config": "config", "Layers": ["layer"]}])})
    monkeypatch.setattr("gpuenv.engine.Engine.save_image", lambda *_: iter([only_a_manifest]))
    write_wheel(wheels, "toy", "1", {"toy.py": "print('built')"})
    sources, stack = Sources(offline=True, find_links=(wheels,)), toy_stack(python="3.11", recipe=ONE_PACKAGE)
    tag, notes, progress = unique_tag(), [], Progress()
    progress.note = notes.append
    # The cache cannot have the new layer, so the engine is asked for it.
    with built_image(each_engine, wheels.parent / "base", f"FROM {base_with_python}\nRUN echo {tag} >/new") as base:
        lock = lock_stack(stack, base_image=base, sources=sources, engine=each_engine)
        build_image(lock, each_engine, tag, sources=sources, progress=progress)
        try:
            assert output_of(each_engine, tag, "python -c 'import toy'") == "built"
        finally:
            each_engine.remove_image(tag)
    assert any(note.endswith("from its Dockerfile, since it cannot save the whole base image.") for note in notes)


def test_an_engine_that_is_too_old_is_refused_before_any_download(engine, toy):
    with pytest.raises(HostError, match="too old"):
        build_image(toy.lock, replace(engine, version="3.4.4"), unique_tag(), sources=Sources(offline=True))


def test_the_lock_is_added_through_a_base_whose_opt_is_a_link(each_engine, toy, tmp_path):
    tag = unique_tag()
    files = {"/var/opt/kept": "kept", "/etc/passwd": "root:x:0:0::/:/bin/sh\n"}
    with small_image(each_engine, tmp_path, files, {"opt": "var/opt"}) as name:
        base = LocalBase(image=name, digest=each_engine.image(name).content.digest)
        build_image(Lock(stack=toy_stack(), base=base), each_engine, tag)
        try:
            assert output_of(each_engine, tag, f"test -f {LOCK_PATH} && cat /opt/kept") == "kept"
        finally:
            each_engine.remove_image(tag)
