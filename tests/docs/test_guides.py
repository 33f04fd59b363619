"""Each command of the tutorial and the guides, run by a shell in the page's order, with real images of several GB.

The reader starts in a clone of gpuenv that also holds a project. A registry on loopback stands in for theirs.
Commands that need a GPU are in the hardware proof, and those that cannot run here are listed in hardware.md.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpuenv.certify.store import write_certificate
from gpuenv.engine.push_pull import pull_image
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock import Sources
from support.apptainer import apptainer  # noqa: F401
from support.libraries import pytorch
from support.manual import ROOT, calls_in, code_spans, name_of, shows, steps_of
from support.published import KeyPair, Shelved, certificate_for
from support.registry import running_registry

GUIDES = [
    page for part in ("start", "guides") for page in sorted(ROOT.glob(f"docs/{part}/*.md")) if any(steps_of(page))
]
LINES = [line for page in GUIDES for line, _ in steps_of(page)]
NEEDS_GPU = re.compile(r"^gpuenv (certify|build --push|fleet build .*--push) ")
CANNOT_RUN = ("srun", "git clone")
OLD_REPOSITORY = {
    "makemore.py": "import torch\nfrom torch.utils.tensorboard import SummaryWriter\n\nprint(torch.ones(2).sum())\n"
}


def test_what_needs_a_gpu_is_in_the_hardware_proof():
    proof = (ROOT / "scripts/hardware/prove.py").read_text()
    calls = [call for line in filter(NEEDS_GPU.match, LINES) for call in calls_in(line)]
    words = {word for call in calls for word in call if word == call[0] or word.startswith("--")}
    assert len(calls) > 3
    assert {word for word in words if f'"{word}' not in proof} == set()


@pytest.mark.parametrize("command", CANNOT_RUN)
def test_what_cannot_run_here_is_listed(command):
    assert any(line.startswith(command) for line in LINES)
    assert command in code_spans(ROOT / "docs/concepts/hardware.md")


class Reader:
    """A shell that keeps its folder and variables from one line to the next."""

    def __init__(self, home, engine, registry):
        self.engine, self.state = engine, home / "state"
        self.clone = home / "gpuenv"
        tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
        for name in tracked:
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.clone / name)
        self.registries = {"registry.example.org": registry, "registry.site.example": f"{registry}/site"}
        folders = {"UV_TOOL_DIR": home / "tools", "UV_TOOL_BIN_DIR": home / "bin"}
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.env = Sources().uv_environment() | folders | {"PATH": path, "GPUENV_KEY_PASSWORD": ""}
        self.home = home
        self.state.write_text(f"cd {shlex.quote(str(self.clone))}")

    def adapted(self, line):
        for theirs, ours in (self.registries | {"~/": f"{self.home}/"}).items():
            line = line.replace(theirs, ours)
        return line

    def types(self, line, status=0):
        save = f"""printf 'cd %q; image=%q' "$PWD" "${{image-}}" >{self.state}"""
        script = f"set -e; . {self.state}\n{self.adapted(line)}\n{save}"
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        ended = subprocess.run(["bash", "-c", script], env=self.env, text=True, **streams)
        assert ended.returncode == status, f"{line}\n{ended.stdout}"
        return ended.stdout

    @property
    def folder(self):
        return Path(self.types("pwd").strip())

    def enters_a_project(self):
        self.types("cd examples/mxnet-digits")

    def has_an_image(self):
        self.enters_a_project()
        self.types("gpuenv build --tag my-image")

    def has_a_log_and_an_environment(self):
        (self.folder / "train.log").write_text("RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED\n")
        for path, content in pytorch().items():
            (target := self.folder / ".venv" / path.removeprefix("/opt/gpuenv/")).parent.mkdir(
                parents=True, exist_ok=True
            )
            target.write_bytes(content if isinstance(content, bytes) else content.encode())

    def has_a_published_image(self):
        Shelved(self.adapted("registry.example.org/lab/gpu:v1")).certify((keys := KeyPair.make(self.home)).key)
        shutil.copy(keys.public, self.folder / "lab.pub")

    def has_training_code(self):
        self.types("mkdir project && cp examples/mxnet-digits/train.py project && cd project")

    def clones(self):
        """A repository of its day, with no requirements file."""
        (folder := self.folder / "makemore").mkdir()
        for name, text in OLD_REPOSITORY.items():
            (folder / name).write_text(text)
        commit = "GIT_COMMITTER_DATE=2022-11-20T12:00 git -c user.name=A -c user.email=a@example.org commit -qm code"
        self.types(f"cd makemore && git init -q && git add . && {commit} --date 2022-11-20T12:00")

    def gets_a_certificate(self):
        """What a GPU's host would hand back for the candidate."""
        image = pull_image(self.engine, self.types('echo "$image"').strip())
        certificate = certificate_for(image.content)
        write_certificate(certificate, self.folder / "runs" / certificate.file_name)


PREMISES = {
    "fix-an-error": Reader.has_a_log_and_an_environment,
    "set-up-a-project": Reader.has_training_code,
    "check-an-image": Reader.has_an_image,
    "publish-for-a-lab": Reader.enters_a_project,
    "use-a-cluster": Reader.enters_a_project,
    "work-offline": Reader.has_a_published_image,
}
IN_PLACE_OF = {"git clone": Reader.clones, 'gpuenv certify "$image"': Reader.gets_a_certificate}


@pytest.fixture(scope="module")
def shared_cache(engine, tmp_path_factory):
    """Most pages build the same stack, so they share its downloads and layers."""
    before, folder = set(engine.images_labelled(LOCK_LABEL)), tmp_path_factory.mktemp("cache")
    yield folder
    for image in set(engine.images_labelled(LOCK_LABEL)) - before:
        engine.api.remove_image(image, force=True)
    shutil.rmtree(folder)


@pytest.mark.full
@pytest.mark.parametrize("page", GUIDES, ids=name_of)
def test_a_reader_can_follow_the_page(page, engine, shared_cache, apptainer, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GPUENV_CACHE_DIR", str(shared_cache))
    with running_registry(tmp_path / "registry") as address:
        # oras speaks plain HTTP only to this name.
        reader = Reader(tmp_path, engine, address.replace("127.0.0.1", "localhost"))
        if premise := PREMISES.get(page.stem):
            premise(reader)
        for line, shown in steps_of(page):
            if stand_in := next((step for start, step in IN_PLACE_OF.items() if line.startswith(start)), None):
                stand_in(reader)
            elif line.startswith("cat "):
                (reader.folder / line.removeprefix("cat ")).write_text(shown)
            elif not (NEEDS_GPU.match(line) or line.startswith(CANNOT_RUN)):
                printed = reader.types(line, status=int(shown.startswith("broken:")))
                assert not shown or shows(shown, printed), f"{line}\n{printed}"
    shutil.rmtree(tmp_path)
