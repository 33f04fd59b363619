"""Runs a GitHub Actions workflow's gpuenv commands here, each job in a folder and with a cache of its own.

It knows just what the fleet's workflows use. Artifacts and the checkout are copies, and other actions are skipped.
"""

import io
import json
import os
import re
import shutil
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import yaml

from gpuenv.cli import app

ROOT = Path(__file__).parents[2]
_PRINT_ARGUMENTS = r"""gpuenv() { printf '%s\0' "$@"; }; """
_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")


def evaluate(value, contexts):
    if isinstance(value, dict):
        return {name: evaluate(item, contexts) for name, item in value.items()}
    if not isinstance(value, str):
        return value
    if value.count("${{") == 1 and (whole := _EXPRESSION.fullmatch(value)):
        return _compute(whole[1], contexts)
    return _EXPRESSION.sub(lambda found: str(_compute(found[1], contexts)), value)


def _compute(expression, contexts):
    def look_up(path):
        value = contexts
        for name in path.split("."):
            value = value.get(name, "") if value else ""
        return value

    python = re.sub(r"[a-z]+(\.[\w-]+)+", r"look_up('\g<0>')", expression)
    python = re.sub(r"(look_up\(\S+\)) >", r"int(\1 or 0) >", python)
    python = python.replace("!cancelled()", "True").replace("&&", "and").replace("||", "or")
    return eval(python.strip(), {"look_up": look_up, "fromJSON": json.loads, "toJSON": json.dumps})


def _may_start(part, contexts, after_success):
    """As on GitHub, a condition without a status function also needs all before it to have succeeded."""
    condition = part.get("if", "${{ True }}")
    return (after_success or "cancelled()" in condition) and evaluate(condition, contexts)


@dataclass
class Job:
    name: str
    runs_on: object
    folder: Path
    env: dict
    log: str = ""
    secrets_seen: set = field(default_factory=set)
    succeeded: bool = True

    @property
    def summary(self):
        return (self.folder / "summary").read_text()

    def run(self, script, env):
        """bash reads the command, and this process runs it, which spares seconds of imports for each."""
        env, log = self.env | env, io.StringIO()
        words = subprocess.check_output(["bash", "-euc", _PRINT_ARGUMENTS + script], env=env, text=True)
        with chdir(self.folder / "work"), patch.dict(os.environ, env), redirect_stdout(log), redirect_stderr(log):
            status = app.run(words.split("\0")[:-1])
        self.log += log.getvalue()
        return status


@dataclass
class Run:
    folder: Path
    checkout: Path
    run_step: object = Job.run
    """Takes the job, the script and the step's environment, and gives the exit status."""
    jobs: list = field(default_factory=list)

    def call(self, path, inputs, secrets):
        workflow = yaml.load((ROOT / path).read_text(), yaml.BaseLoader)
        declared = workflow["on"]["workflow_call"]["inputs"]
        contexts = {"inputs": {name: declaration.get("default", "") for name, declaration in declared.items()} | inputs}
        contexts |= {"secrets": secrets, "needs": {}}
        for name, job in workflow["jobs"].items():
            needed = contexts["needs"].get(job.get("needs"), {"result": "success"})
            ended = {"result": "skipped"}
            if _may_start(job, contexts, needed["result"] == "success"):
                ended = self._call_for_each(job, contexts) if "uses" in job else self._job(name, job, contexts)
            contexts["needs"][name] = ended
        return all(job["result"] != "failure" for job in contexts["needs"].values())

    def _call_for_each(self, job, contexts):
        rows = evaluate(job["strategy"]["matrix"], contexts)["include"]
        assert 0 < len(rows) <= 256
        calls = [evaluate(job, contexts | {"matrix": row}) for row in rows]
        succeeded = [self.call(call["uses"], call["with"], call["secrets"]) for call in calls]
        return {"result": "success" if all(succeeded) else "failure"}

    def _job(self, name, definition, contexts):
        folder = self.folder / f"{len(self.jobs)}-{name}"
        (folder / "work").mkdir(parents=True)
        files = {
            "GPUENV_CACHE_DIR": "cache",
            "GPUENV_DATA_DIR": "data",
            "RUNNER_TEMP": "temp",
            "GITHUB_STEP_SUMMARY": "summary",
        }
        env = os.environ | {variable: str(folder / file) for variable, file in files.items()}
        env |= {"GITHUB_ACTIONS": "true"}
        self.jobs.append(job := Job(name, evaluate(definition["runs-on"], contexts), folder, env))
        contexts = contexts | {"steps": {}, "runner": {"temp": env["RUNNER_TEMP"]}}
        for step in definition["steps"]:
            if _may_start(step, contexts, job.succeeded):
                job.secrets_seen |= set(re.findall(r"secrets\.([\w-]+)", str(step)))
                contexts["steps"][step.get("id")] = {"outputs": self._step(job, evaluate(step, contexts))}
        outputs = evaluate(definition.get("outputs", {}), contexts)
        return {"result": "success" if job.succeeded else "failure", "outputs": outputs}

    def _step(self, job, step):
        if "run" in step:
            (output := job.folder / "output").write_text("")
            job.succeeded &= self.run_step(job, step["run"], step["env"] | {"GITHUB_OUTPUT": str(output)}) == 0
            return dict(line.split("=", 1) for line in output.read_text().splitlines())
        action, options = step["uses"].partition("@")[0], step.get("with", {})
        own = job.folder / "work" / options.get("path", "")
        artifact = self.folder / "artifacts" / options.get("name", "github-pages")
        if action == "actions/checkout":
            shutil.copytree(self.checkout, own, dirs_exist_ok=True)
        elif action == "actions/download-artifact":
            shutil.copytree(artifact, own)
        elif action.startswith("actions/upload-") and own.exists():
            shutil.copytree(own, artifact)
            return {"artifact-id": "1"}
        return {}
