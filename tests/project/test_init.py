"""What `init` takes from a repository, guesses and ignores. Each test writes a small repository."""

import json
import os
import subprocess
from datetime import date
from pathlib import Path

import pytest

from gpuenv.cli.app import run
from gpuenv.errors import InputError
from gpuenv.matrix import builtin
from gpuenv.project import Settings, find_project, init_project, write_project
from gpuenv.project.project import Project

SETUP = "from setuptools import setup\nsetup(name='ours', version='1', install_requires={})\n"
CONDA = "name: ours\ndependencies:\n  - python=3.8\n  - pytorch=1.11.0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "ours").mkdir()
    monkeypatch.chdir(tmp_path / "ours")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def init(files=None, **settings):
    """Return the settings that the written file gives, and the reason for each ignored value."""
    write(files or {})
    new = init_project(Settings(**{"gpus": ("v100",), **settings}))
    assert find_project().settings == new.project.settings
    return new.project.settings, {made.value: made.reason for made in new.decisions if made.kind == "ignored"}


def git(*arguments, day="2020-01-01"):
    when = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"{day}T12:00:00Z")
    author = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run(["git", *author, *arguments], check=True, capture_output=True, env=os.environ | when)


def commit(day, files):
    write(files)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Change"]):
        git(*arguments, day=day)


def install(*lines):
    return "# Ours\n\n## Installation\n\n```\n" + "\n".join(lines) + "\n```\n"


@pytest.mark.parametrize(
    ("files", "taken", "other"),
    [
        ({"environment.yml": CONDA, "requirements.txt": "torch"}, "environment.yml", "requirements.txt"),
        (
            {
                "environment.yml": CONDA,
                "requirements.txt": "torch",
                "README.md": install("pip install -r requirements.txt"),
            },
            "requirements.txt",
            "environment.yml",
        ),
        (
            {"env.yaml": CONDA, "environment-gpu.yml": CONDA, "environment-cpu.yml": CONDA},
            "environment-gpu.yml",
            "env.yaml",
        ),
        ({"requirements/base.txt": "torch", "requirements/docs.txt": "sphinx"}, "requirements/base.txt", None),
        (
            {"requirements.txt": "torch", "config.yaml": "dependencies: [a]", "docs/requirements.txt": "a"},
            "requirements.txt",
            None,
        ),
        (
            {
                "requirements.txt": "torch",
                "docker/requirements.txt": "a",
                "README.md": install("pip install -r docker/requirements.txt"),
            },
            "requirements.txt",
            "docker/requirements.txt",
        ),
    ],
)
def test_it_takes_the_environment_that_is_meant_and_says_how_to_take_the_other(files, taken, other):
    settings, ignored = init(files)
    assert settings.requirements == (taken,)
    assert [name for name, reason in ignored.items() if f"add -r {name}" in reason] == ([other] if other else [])


def test_a_lock_comes_first_and_a_uv_project_with_no_build_system_is_no_package():
    lock = """version = 1
[[package]]
name = "ours"
version = "1"
source = { virtual = "." }
dependencies = [{ name = "torch" }]
[[package]]
name = "torch"
version = "2.4.1"
source = { registry = "https://pypi.org/simple" }
wheels = [{ url = "https://example.org/a.whl", upload-time = "2024-09-04T19:00:00Z" }]
"""
    pyproject = '[project]\nname = "ours"\nversion = "1"\ndependencies = ["torch"]'
    settings, _ = init(
        {"uv.lock": lock, "pyproject.toml": pyproject, "requirements.txt": "jax", "ours/__init__.py": ""}
    )
    assert (settings.requirements, settings.pip) == (("uv.lock", "pyproject.toml"), ())
    assert settings.as_of == date(2024, 9, 5)


def test_a_package_is_installed_with_the_extras_of_the_readmes_first_command():
    setup = SETUP.format("['torch'], extras_require={'train': ['rich'], 'dev': ['ruff'], 'all': []}")
    readme = install('pip install -e ".[train,dev]"', "pip install -e .[all]", "pip install ours")
    assert init({"setup.py": setup, "README.md": readme})[0].pip == ("-e .[train]",)


def test_a_package_that_contradicts_the_requirements_file_is_left_out():
    settings, ignored = init({"setup.py": SETUP.format(["numpy<1.20"]), "requirements.txt": "torch\nnumpy==1.24.0"})
    assert settings.pip == ()
    assert "on numpy" in ignored["-e ."]


def test_the_other_environment_comes_with_the_package_too():
    settings, _ = init(
        {"setup.py": SETUP.format([]), "environment.yml": CONDA, "a.txt": "torch"}, requirements=("a.txt",)
    )
    assert (settings.requirements, settings.pip) == (("a.txt",), ("-e .",))


def test_a_project_that_is_no_package_gets_its_extras():
    pyproject = '[project]\nname = "a"\ndependencies = []\noptional-dependencies = {gpu = ["torch"], cpu = []}'
    settings, _ = init(
        {"pyproject.toml": pyproject, "README.md": install("uv sync --extra gpu", "uv sync --extra cpu")}
    )
    assert (settings.requirements, settings.framework) == (("pyproject.toml[gpu]",), "pytorch")


def test_a_list_of_versions_pins_what_the_code_imports():
    readme = "## Requirements\n- `timm==0.3.2`\n- rich >= 10.0\n"
    assert init({"README.md": readme, "train.py": "import torch, timm"})[0].pip == ("timm==0.3.2", "torch")


def test_a_malformed_file_gets_its_line_and_nothing_is_written():
    with pytest.raises(InputError, match=r"requirements\.txt, line 2"):
        init({"requirements.txt": "torch\nnot a requirement"})
    assert not Path("gpuenv.yaml").exists()


README = """# Ours
## Requirements
* 64-bit Python 3.7 and [PyTorch](https://example.org) 1.7.1.
* Libraries: `pip install click imageio-ffmpeg==0.4.3 jupyter ours`.

```bash
$ sudo apt-get install -y vim ffmpeg \\
\tlibcudnn8
conda install -c pytorch scipy=1.5 cudatoolkit=11.0
```
The following is optional:
```
pip install gradio
```
## Usage
    pip install modelscope
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_readme_gives_the_environment_where_no_file_does(encoding, newline):
    Path("README.md").write_text(README, encoding=encoding, newline=newline)
    settings, ignored = init({"train.py": "import torch\nimport click"})
    assert settings.pip == ("torch==1.7.1", "click", "imageio-ffmpeg==0.4.3", "scipy==1.5.*")
    assert (settings.framework, settings.python, settings.cuda, settings.apt) == ("pytorch", "3.7", None, ("ffmpeg",))
    assert {"gradio", "modelscope"} <= ignored.keys()


@pytest.mark.parametrize(
    ("text", "module", "expected"),
    [
        ("This was tested with TensorFlow 1.15.", "tensorflow", "tensorflow<2,>=1.15"),
        ("## Setup\nIt needs `pytorch>=1.7`.", "torch", "torch>=1.7"),
        ("## Setup\nInstall PyTorch 1.7.1 (or later):\n\n    conda install pytorch=1.7.1", "torch", "torch>=1.7.1"),
        ("## Setup\nPyTorch 1.8 does not work.", "torch", "torch"),
        ("## Results\nIt is twice as fast as PyTorch 1.8.", "torch", "torch"),
        ("## Setup\nThe original used TensorFlow 1.15.", "torch", "torch"),
        (install("pip install torch==1.12.1+cpu", "pip install torch==1.13.1+cu117 -f URL"), "torch", "torch==1.13.1"),
    ],
)
def test_a_version_in_a_readme_bounds_the_framework(text, module, expected):
    assert init({"README.md": text, "main.py": f"import {module}"})[0].pip == (expected,)


def test_a_dockerfile_gives_its_tag_and_its_packages():
    dockerfile = """ARG TAG=1.9.0-cuda10.2
FROM pytorch/pytorch:${TAG}
RUN apt-get update && apt-get -y install wget python3.8 \\
    # for audio
    libsndfile1 && pip --no-cache-dir install -U pip einops
"""
    settings, _ = init({"docker/Dockerfile": dockerfile, "Dockerfile.cpu": "RUN pip install a", "a.py": "import torch"})
    assert (settings.pip, settings.apt, settings.python) == (("torch==1.9.0", "einops"), ("libsndfile1",), "3.8")


def test_a_readme_adds_to_the_files_only_what_the_code_imports():
    readme = install(
        "pip install torch==1.9.0 tqdm==4.1 einops==0.3 rich", "pip install git+https://example.org/a/Lab.git"
    )
    code = "import torch, tqdm, einops, lab"
    settings, _ = init({"README.md": readme, "requirements.txt": "torch==1.11.0\ntqdm", "train.py": code})
    assert settings.pip == ("einops==0.3", "lab @ git+https://example.org/a/Lab.git")


@pytest.mark.parametrize(("python", "reason"), [("2.7", "does not build on it"), ("3.6", "no build of")])
def test_a_python_that_does_not_fit_is_left_out(python, reason):
    settings, ignored = init(
        {"README.md": install(f"conda create -n a python={python}"), "requirements.txt": "torch==2.4.1"}
    )
    assert settings.python is None
    assert reason in ignored[python]


@pytest.mark.parametrize(
    ("line", "python"), [("* Python 2.7 or 3.6", "2.7"), ("* Python >= 3.8", "3.8"), ("Tested on Python 3.9.", "3.9")]
)
def test_a_python_that_is_not_required_is_reported(line, python):
    settings, ignored = init({"README.md": f"# Ours\n\n## Requirements\n\n{line}\n", "requirements.txt": "torch"})
    assert settings.python is None
    assert ignored[python] == "README.md, line 5 names it, but does not require exactly that"


CODE = '''"""Usage:
import seaborn
"""
import os, yaml as settings
import numpy, torch
from . import nothing
from sklearn.metrics import (
    f1_score,
)
import cv2
import datasets
import unheard_of
from lib.deep import model
import flash_attn
try:
    import wandb
except ImportError:
    pass
print "Python 2"
def plot():
    import matplotlib
'''


def test_every_module_of_the_package_counts():
    files = {"requirements.txt": "torch", "pkg/__init__.py": "", "pkg/models/download.py": "import yaml"}
    assert init(files)[0].pip == ("pyyaml",)


def test_imports_give_only_what_is_missing_and_safe():
    settings, ignored = init(
        {
            "requirements.txt": "torch\nopencv-python-headless",
            "train.py": CODE,
            "datasets/coco.py": "import pycocotools",
            "lib/deep/model.py": "from ..layers import Norm",
            "lib/layers.py": "import einops",
            "convert.py": "import tensorflow",
            "tests/test_a.py": "import rich",
            "third_party/a/b.py": "import timm",
        }
    )
    assert settings.pip == ("pyyaml", "scikit-learn", "einops")
    assert ignored.keys() == {"unheard_of", "flash-attn", "tensorflow", "pycocotools", "a date"}
    assert "- einops  # guess: lib/layers.py imports it\n" in Path("gpuenv.yaml").read_text()


@pytest.mark.parametrize(
    ("requirements", "expected"),
    [("tensorflow\ntorch", "pytorch"), ("jax\ntensorflow-cpu", "jax"), ("torch==2.4.1", "pytorch")],
)
def test_the_framework_is_the_one_that_the_code_imports_most(requirements, expected):
    code = {"a.py": "import torch", "b.py": "import torchvision", "c.py": "import tensorflow"}
    files = code if "torch" in requirements else {"a.py": "import tensorflow", "b.py": "import tensorflow"}
    assert init({"requirements.txt": requirements, **files})[0].framework == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": "import tensorflow as tf\nfrom tensorflow.contrib import slim"}, ("tensorflow<2",)),
        ({"a.py": "import keras"}, ("keras", "tensorflow")),
        ({"a.py": "sys.path.append('core')\nimport datasets", "core/datasets.py": "import torch"}, ("torch",)),
        ({"a.py": "from torch.utils.tensorboard import SummaryWriter"}, ("tensorboard", "torch")),
    ],
)
def test_imports_alone_give_the_framework(files, expected):
    assert init(files)[0].pip == expected


def test_options_win():
    files = {"README.md": README, "train.py": "import torch, yaml", "environment.yml": CONDA, "mine.txt": "tqdm"}
    given = {"framework": "pytorch==2.4.1", "python": "3.11", "as_of": date(2025, 1, 1), "requirements": ("mine.txt",)}
    settings, _ = init(files, pip=("pyyaml<6",), **given)
    assert settings.model_dump(include=set(given)) == given
    assert [line for line in settings.pip if "yaml" in line] == ["pyyaml<6"]


def test_with_no_framework_the_lock_chooses_the_stack(capsys):
    assert run(["init", "--gpu", "h100"]) == 2
    assert run(["init", "--gpu", "no such card", "--pip", "vllm"]) == 2
    capsys.readouterr()
    write({"a.py": "import yaml, unheard_of"})
    assert run(["init", "--gpu", "h100", "--pip", "vllm", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["stack"], result["taken"], result["ignored"][0]["value"]) == (None, [], "unheard_of")
    assert result["guessed"] == [{"kind": "guessed", "key": "pip", "value": "pyyaml", "reason": "a.py imports yaml"}]


def test_a_comment_stays_a_comment():
    settings = Settings(pip=("tqdm",), overrides={"torch": "==2.1.*", "a": "drop"})
    write_project(Project(settings=settings), {("pip", "tqdm"): "a\u2028b\napt: [git]", ("overrides", "torch"): "why"})
    assert find_project().settings == settings
    assert "  torch: ==2.1.*  # why\n" in Path("gpuenv.yaml").read_text()


def test_links_lead_nowhere_outside(tmp_path):
    (tmp_path / "theirs").write_text("import yaml\n" + install("pip install rich"))
    for name in ("README.md", "train.py", "requirements.txt"):
        Path(name).symlink_to(tmp_path / "theirs")
    Path("up").symlink_to(tmp_path)
    os.mkfifo("pipe.py")
    assert init({"a.py": "import torch"})[0].pip == ("torch",)


def a_history():
    commit("2020-03-01", {"requirements.txt": "-r base.txt", "base.txt": "torch"})
    commit("2021-04-01", {"base.txt": "torch\ntqdm"})
    commit("2022-05-01", {"train.py": ""})
    commit("2023-06-01", {"README.md": ""})


def test_the_date_is_the_last_commit_to_the_files_and_git_runs_nothing_of_the_repository(tmp_path):
    a_history()
    write({".git/info/attributes": "* filter=a diff=a"})
    for key in ("core.fsmonitor", "core.pager", "filter.a.clean", "diff.a.textconv", "diff.external"):
        git("config", key, f"touch {tmp_path}/ran; cat")
    os.utime("base.txt", (0, 0))
    assert init()[0].as_of == date(2021, 4, 1)
    assert not (tmp_path / "ran").exists()


def test_the_date_of_a_readme_is_that_of_its_install_commands(tmp_path):
    commit("2021-04-01", {"README.md": install("pip install torch tqdm")})
    commit("2024-01-01", {"README.md": install("pip install torch tqdm") + "News"})
    write({".git/info/attributes": "* diff=a"})
    git("config", "diff.a.textconv", f"touch {tmp_path}/ran; cat")
    assert init()[0].as_of == date(2021, 4, 1)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("release", "day"), [("1.9", date(2021, 8, 1)), ("1.4", date(2020, 6, 1))])
def test_beside_files_a_readme_moves_the_date_only_for_a_later_release(release, day):
    commit("2020-06-01", {"requirements.txt": "torch"})
    commit("2021-08-01", {"README.md": f"# Ours\n\n## Requirements\n\n* PyTorch {release} or later\n"})
    assert init()[0].as_of == day


def test_a_package_in_a_submodule_leaves_the_date(tmp_path, monkeypatch):
    (tmp_path / "theirs").mkdir()
    with monkeypatch.context() as inside:
        inside.chdir(tmp_path / "theirs")
        commit("2019-01-01", {"setup.py": SETUP.format([])})
    a_history()
    git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "theirs")
    commit("2024-02-01", {"base.txt": "torch\n./theirs"})
    assert init()[0].as_of == date(2024, 2, 1)


def test_an_edited_file_has_no_date():
    a_history()
    settings, ignored = init({"base.txt": "torch==1.9.0"})
    assert settings.as_of is None
    assert "base.txt is not committed" in ignored["the history"]


def test_a_shallow_clone_with_no_pins_has_the_date_of_its_code(tmp_path, monkeypatch):
    a_history()
    git("clone", "--depth=3", Path.cwd().as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    assert init()[0].as_of == date(2022, 5, 1)


@pytest.mark.parametrize("history", ["none", "one commit", "a parent's", "copied into a parent's"])
def test_pins_give_the_date_where_the_history_does_not(history, monkeypatch):
    files = {"requirements.txt": "torch==1.9.0\ntransformers==4.19.2\nnumpy>=1.10"}
    if history == "one commit":
        commit("2025-01-01", files)
    elif history != "none":
        a_history()
        write({"inner/a.txt": ""})
        if "copied" in history:
            commit("2025-01-01", {f"inner/{name}": text for name, text in files.items()})
        monkeypatch.chdir("inner")
    assert date(2022, 5, 16) < init(files)[0].as_of < date(2022, 8, 1)


def test_the_table_of_imports_is_consistent():
    names = builtin().import_names
    assert len(names.packages) >= 400
    assert {name for listed in names.never_guessed.values() for name in listed} <= names.packages
    assert not {name.replace("-", "_") for name in names.same_name} & names.modules.keys()


@pytest.mark.parametrize(
    ("folders", "table", "is_installed"),
    [
        (["ours", "tests"], "", True),
        (["src/ours", "data"], "", True),
        (["models", "data"], "[tool.setuptools]\npackages = ['models']", True),
        (["models", "data"], "build-backend = 'hatchling.build'", True),
        (["models", "data"], "", False),
    ],
)
def test_a_project_is_installed_only_if_its_backend_can_find_the_package(folders, table, is_installed):
    project = (
        f"[project]\nname = 'ours'\nversion = '1'\ndependencies = ['torch']\n[build-system]\nrequires = []\n{table}"
    )
    settings, _ = init({"pyproject.toml": project} | {f"{folder}/net.py": "" for folder in folders})
    assert (settings.pip, settings.requirements) == ((("-e .",), ()) if is_installed else ((), ("pyproject.toml",)))


def test_a_second_framework_that_is_asked_for_in_both_builds_gets_the_cpu_build():
    files = {"requirements.txt": "jax[cuda12]==0.4.26\ntensorflow-cpu>=2.4", "setup.py": SETUP.format(["tensorflow"])}
    settings, _ = init(files | {"train.py": "import jax"}, as_of=date(2024, 4, 20))
    assert settings.overrides == {"tensorflow": "tensorflow-cpu"}
