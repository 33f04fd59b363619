"""The manual's Python examples, each run whole. A registry on loopback and small images stand in for the reader's."""

import pytest

from gpuenv.certify.store import keep_certificate
from support.images import built_image, tar_of
from support.libraries import pytorch
from support.manual import PAGES, ROOT, code_blocks, name_of
from support.published import Shelved, certificate_for
from support.publishing import host, ours, repository  # noqa: F401
from support.registry import docker_config  # noqa: F401

EXAMPLES = [(name_of(page), text) for page in PAGES for language, text in code_blocks(page) if language == "python"]
THEIR_REPOSITORY = "registry.example.org/lab/gpu"
# Each has a test of its own below. Any other example must need nothing.
WITH_SERVICES = {
    "docs/reference/audit.md": "inspect_image(",
    "docs/reference/publishing.md": "publish(",
    "docs/reference/pulling.md": "read_catalog(",
    "docs/reference/api.md": "pipeline.build(",
}
SELF_SUFFICIENT = [
    (page, text) for page, text in EXAMPLES if page not in WITH_SERVICES or WITH_SERVICES[page] not in text
]


def run_example(page, replacements):
    (text,) = [text for name, text in EXAMPLES if name == page and WITH_SERVICES[page] in text]
    for theirs, stand_in in replacements.items():
        assert theirs in text
        text = text.replace(theirs, str(stand_in))
    names = {}
    exec(compile(text, page, "exec"), names)
    return names


@pytest.mark.parametrize(("page", "text"), SELF_SUFFICIENT, ids=[page for page, _ in SELF_SUFFICIENT])
def test_an_example_that_needs_nothing_runs_and_prints_or_asserts(page, text, monkeypatch, capsys):
    assert [need for need in ("connect()", "example.org") if need in text] == []
    monkeypatch.chdir(ROOT)
    exec(compile(text, page, "exec"), {})
    assert bool(capsys.readouterr().out) == ("print(" in text)


@pytest.fixture
def image(engine, tmp_path):
    (tmp_path / "image").mkdir()
    (tmp_path / "image/root.tar").write_bytes(tar_of(pytorch()))
    with built_image(engine, tmp_path / "image", 'FROM scratch\nADD root.tar /\nCMD ["/none"]\n') as tag:
        yield tag


def test_the_example_of_an_audit(engine, image):
    report = run_example("docs/reference/audit.md", {"my-image:latest": image})["report"]
    assert (report.passed, report.cuda) == (True, "12.4.127")


def test_the_example_of_publishing(engine, image, repository, ours, capsys):  # noqa: F811
    keep_certificate(certificate_for(engine.image(image).content, "9.0", framework="pytorch", version="2.5.1"))
    run_example(
        "docs/reference/publishing.md", {"my-image": image, THEIR_REPOSITORY: repository, "lab.key": ours.private}
    )
    assert capsys.readouterr().out == "('9.0',)\n"


def test_the_example_of_a_catalog(repository, ours, capsys):  # noqa: F811
    wanted = Shelved(f"{repository}:1").certify(ours.key, "9.0", framework="pytorch", version="2.5.1")
    Shelved(f"{repository}:2").certify(ours.key, "7.5")
    run_example("docs/reference/pulling.md", {THEIR_REPOSITORY: repository, "lab.pub": ours.public})
    assert capsys.readouterr().out == f"{wanted.reference} ('9.0',)\n"


def test_the_example_of_a_build(engine, toy, tmp_path, monkeypatch):
    """With the small image's lock and name, in place of those of several GB."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    monkeypatch.setattr("gpuenv.pipeline.lock_stack", lambda *given, **named: toy.lock)
    monkeypatch.setattr("gpuenv.pipeline.default_name", lambda *given, **named: toy.image)
    names = run_example("docs/reference/api.md", {})
    assert (names["outcome"].status, (tmp_path / "gpuenv.lock").is_file()) == ("rehearsed", True)
