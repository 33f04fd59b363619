"""The manual's Python examples."""

import ast

import pytest

from support.manual import PAGES, ROOT, code_blocks, name_of

EXAMPLES = [(name_of(page), text) for page in PAGES for language, text in code_blocks(page) if language == "python"]
NEEDS = ("connect()", "registry.example.org")


@pytest.mark.parametrize(("page", "text"), EXAMPLES, ids=[page for page, _ in EXAMPLES])
def test_an_example_runs_or_if_it_needs_a_service_finds_its_names(page, text, monkeypatch):
    monkeypatch.chdir(ROOT)
    module = ast.parse(text)
    if any(each in text for each in NEEDS):
        module.body = [each for each in module.body if isinstance(each, ast.Import | ast.ImportFrom)]
    exec(compile(module, page, "exec"), {})


def test_the_references_example_of_a_build_runs(engine, toy, tmp_path, monkeypatch):
    """With the small image's lock and name, in place of those of several GB."""
    (text,) = [text for page, text in EXAMPLES if page == "docs/reference/api.md" and "connect()" in text]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpuenv.certify.gpus.gpu_ways", lambda engine: ())
    monkeypatch.setattr("gpuenv.pipeline.lock_stack", lambda *given, **named: toy.lock)
    monkeypatch.setattr("gpuenv.pipeline.default_name", lambda *given: toy.image)
    names = {}
    exec(text, names)
    assert (names["outcome"].status, (tmp_path / "gpuenv.lock").is_file()) == ("rehearsed", True)
