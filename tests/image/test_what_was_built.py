"""An image that is called up to date, run or published is the one that was built."""

from types import SimpleNamespace

import pytest

from gpuenv import use
from gpuenv.certify import Plan, Script, examine, keep_certificate
from gpuenv.engine.push_pull import name_image
from gpuenv.image import build, build_image
from gpuenv.lock import Additions, LocalBase, Lock, write_lock
from gpuenv.oci import Registry, parse_reference
from gpuenv.progress import Progress
from support.images import output_of, small_image, unique_tag
from support.published import certificate_for
from support.toy import toy_stack


@pytest.fixture
def progress():
    recording = Progress()
    recording.notes = []
    recording.note = recording.notes.append
    return recording


@pytest.fixture
def small(engine, tmp_path):
    """A lock that only copies a file onto a small base, and the name to build it under."""
    tag, built = unique_tag(), set()

    def build_in(folder, progress):
        image = build_image(lock, engine, tag, project_folder=folder, progress=progress)
        built.add(image.id)
        return image

    with small_image(engine, tmp_path / "base") as name:
        base = LocalBase(image=name, digest=engine.image(name).content.digest)
        lock = Lock(format=3, stack=toy_stack(python=None), additions=Additions(files=("word",)), base=base)
        yield SimpleNamespace(lock=lock, tag=tag, build_in=build_in)
        for image in (tag, *built):
            engine.remove_image(image)


def test_an_edit_that_got_into_the_image_and_was_then_undone_is_built_again(
    engine, small, tmp_path, monkeypatch, progress
):
    word = tmp_path / "word"
    word.write_text("original")
    with monkeypatch.context() as during_the_downloads:
        during_the_downloads.setattr(build, "fetch_into_cache", lambda *args, **kwargs: word.write_text("edited"))
        assert output_of(engine, small.build_in(tmp_path, progress).id, "cat word") == "edited"
    word.write_text("original")
    assert output_of(engine, small.build_in(tmp_path, progress).id, "cat word") == "original"
    assert not any("up to date" in note for note in progress.notes)
    small.build_in(tmp_path, progress)
    assert progress.notes[-1] == f"{small.tag} is up to date."


def test_a_base_that_was_rebuilt_keeps_its_pin_with_a_note(engine, small, tmp_path, progress):
    (tmp_path / "word").write_text("original")
    first, base = small.build_in(tmp_path, progress), small.lock.base.image
    assert not any("now differs" in note for note in progress.notes)
    earlier = engine.image(base).id
    with small_image(engine, tmp_path / "rebuilt", {"new": "file"}) as rebuilt:
        name_image(engine, engine.image(rebuilt).id, base)
        assert small.build_in(tmp_path, progress).id == first.id
        name_image(engine, earlier, base)
    assert f"The base image {base} now differs" in progress.notes[-2]


def test_of_two_projects_with_one_name_each_runs_its_own_image(engine, small, tmp_path, monkeypatch, progress):
    folders = [tmp_path / parent / "train" for parent in "ab"]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "word").write_text(folder.parent.name)
        (folder / "gpuenv.yaml").write_text(f"image: {small.tag}\n")
        write_lock(small.lock, folder / "gpuenv.lock")
        small.build_in(folder, progress)
    for folder in folders:
        monkeypatch.chdir(folder)
        assert output_of(engine, use.current_image(engine, progress), "cat word") == folder.parent.name
    assert sum("now names another image" in note for note in progress.notes) == 1

    (folders[1] / "word").write_text("edited")
    build_image(small.lock, engine, other := unique_tag(), project_folder=folders[1])
    use.current_image(engine, progress)
    engine.remove_image(other)
    assert any("The last build here had another name" in note for note in progress.notes)


@pytest.mark.full
def test_a_build_that_loses_its_name_meanwhile_publishes_its_own_image(
    engine,
    toy,
    tmp_path,
    monkeypatch,
    gpuenv,
    ours,
    repository,
):
    tag, toy_image = unique_tag(), engine.image(toy.image)
    write_lock(toy.lock, tmp_path / "toy.lock")
    with small_image(engine, tmp_path / "other") as other:

        def take_the_name(under_test, *rest):
            for image in (under_test.image, engine.image(other)):
                keep_certificate(certificate_for(image.content))
            examined.append(under_test.image)
            name_image(engine, engine.image(other).id, tag)
            return ()

        examined = []
        monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
        monkeypatch.setattr("gpuenv.certify.status.rehearse", take_the_name)
        monkeypatch.setenv("GPUENV_ENGINE", engine.name)
        options = ["--lock", tmp_path / "toy.lock", "--tag", tag, "--push", repository, "--key", ours.private]
        status, answer = gpuenv("build", *options, "--json")
        engine.remove_image(tag)
    assert (status, answer["image"], answer["image_id"]) == (0, examined[0].id, examined[0].id)
    published = parse_reference(answer["publication"]["reference"])
    with Registry(published) as registry:
        assert registry.image(published.digest).content == examined[0].content
    assert examined[0].diff_ids[0] == toy_image.diff_ids[0]


@pytest.mark.full
def test_run_warns_of_an_image_that_failed_until_it_passes(engine, toy, monkeypatch, progress, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    for source, warnings in ((b"raise SystemExit(5)", 1), (b"", 0)):
        examine(engine, toy.image, plan=Plan([Script("own.py", source)]))
        progress.notes.clear()
        assert use.run(engine, toy.image, ["true"], cpu=True, progress=progress) == 0
        assert sum("failed when it was last tested" in note and "own.py" in note for note in progress.notes) == warnings
