import json

import pytest

from gpuenv.cli import github_actions
from gpuenv.cli.output import print_json, print_result

LOG = "100%\n  ::set-output name=a::b\ntext ##[error]x\n```\n<img>"


@pytest.fixture
def summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    return tmp_path / "summary"


def test_a_containers_words_stay_text_in_the_log_an_annotation_and_a_summary(summary, capsys):
    print_result(LOG)
    assert capsys.readouterr().out == LOG.replace("  ::", "  : :").replace("##[", "# #[") + "\n"
    print_json({"log": LOG})
    assert "##[" not in (printed := capsys.readouterr().out)
    assert json.loads(printed) == {"log": LOG}
    github_actions.annotate("error", "100%\nmore")
    assert capsys.readouterr().err == "::error title=gpuenv::100%25%0Amore\n"
    github_actions.summarise("Title", "```\n<img>")
    assert summary.read_text() == "### Title\n\n````text\n```\n<img>\n````\n\n"


def test_a_summary_stays_within_githubs_limit(summary):
    github_actions.summarise("Title", "\N{GRINNING FACE}" * 300_000)
    assert 500_000 < summary.stat().st_size < 1 << 20


def test_an_error_is_an_annotation_only_on_github(gpuenv, summary, tmp_path, monkeypatch):
    path = tmp_path / "fleet.yaml"
    path.write_text("frameworks: [jaxx]\ngpus: [t4]")
    assert f"\n::error title=gpuenv::{path}, line 1: No framework" in gpuenv("plan", path)[1]
    monkeypatch.delenv("GITHUB_ACTIONS")
    assert "::" not in gpuenv("plan", path)[1]
