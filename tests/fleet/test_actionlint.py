import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support.needs import program

ROOT = Path(__file__).parents[2]
FILES = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob(".github/actions/*/action.yml")]


def actionlint(folder):
    ended = subprocess.run([program("actionlint"), "-oneline"], cwd=folder, capture_output=True, text=True, check=False)
    return ended.returncode, ended.stdout + ended.stderr


def test_actionlint_passes_with_nothing_ignored_and_with_the_example_as_a_caller(tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github", ignore=shutil.ignore_patterns("actionlint.yaml"))
    shutil.copy(ROOT / "examples/fleet/images.yml", tmp_path / ".github/workflows")
    (tmp_path / ".git").mkdir()
    for path in tmp_path.glob(".github/workflows/*"):
        text = path.read_text().replace("uses: $/", "uses: ./")
        path.write_text(re.sub(r"OWNER/gpuenv(\S+)@COMMIT", r".\1", text))
    assert actionlint(tmp_path) == (0, "")

    workflow = tmp_path / ".github/workflows/fleet-card.yml"
    workflow.write_text(workflow.read_text().replace(" login:", " log-in:"))
    assert 'input "log-in" is not defined' in actionlint(tmp_path)[1]


def steps_of(path):
    document = yaml.safe_load(path.read_text())
    return [step for job in document.get("jobs", {"": document.get("runs")}).values() for step in job.get("steps", ())]


@pytest.mark.parametrize("path", FILES, ids=lambda path: "/".join(path.parts[-2:]))
def test_no_expression_is_pasted_into_a_script_and_every_action_is_pinned(path):
    for step in steps_of(path):
        assert "${{" not in step.get("run", "")
        assert re.fullmatch(r"[.$]/.*|.*@[0-9a-f]{40}", step.get("uses", "./"))
