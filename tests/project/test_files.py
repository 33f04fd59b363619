"""gpuenv.yaml and requirements files, as people save and mistype them."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from gpuenv.errors import InputError
from gpuenv.project import Settings, find_project, read_inputs
from gpuenv.project.settings import json_schema

ROOT = Path(__file__).parents[2]
CLEAN = "framework: pytorch\ngpus: [a100, rtx 3090]\npython: 3.10\ndevel: true\napt: [git, curl]\nenv:\n  A: 1.10\n"


def inputs_of(folder, project, **files):
    (folder / "gpuenv.yaml").write_text(project)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return read_inputs(find_project(folder))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        ("---\n# Ours\n" + CLEAN.replace("\n", "  # why\n") + "driver:\n---\n").encode(),
        CLEAN.replace("framework", "Framework").replace("gpus", "GPUs").replace("true", "Yes").encode(),
        CLEAN.replace("[a100, rtx 3090]", "a100, rtx 3090").replace("[git, curl]", "Git curl").encode(),
        CLEAN.replace("  A: ", "\u00a0\u00a0A:\u00a0").replace("3.10", "\u201c3.10\u201d").encode(),
    ],
)
def test_every_way_of_saving_gives_the_same_settings(tmp_path, saved):
    (tmp_path / "GPUenv.yml").write_bytes(saved)
    assert find_project(tmp_path).settings == Settings(
        framework="pytorch",
        gpus=("a100", "rtx 3090"),
        python="3.10",
        devel=True,
        apt=("git", "curl"),
        env={"A": "1.10"},
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gpus: a100\nframwork: jax", "line 2: there is no key `framwork`. The nearest is `framework`"),
        ("copy: [a]", "The nearest is `files`"),
        ("pip: [a]\nPIP: [b]", "line 2: `PIP` is already on line 1"),
        ("pip:\n\t- a", "line 2: not valid YAML.*tabs"),
        ("pip: [numpy>=1,<2]", "'<2' is not a Python requirement.*quotes"),
        ("pip:\n- a\n- numpy=1.2", "line 3.*Write numpy==1.2"),
        ("pip:\n- numpy: 1.2", "line 2: one plain value"),
        ("pip: [a @ git+https://s3cret@example.com/a]", "'a @ git.https://example.com/a' has credentials"),
        ("apt:\n- git\n- $(id)", "line 3: .* is not a Debian package's name"),
        ("devel: perhaps", "line 1: 'perhaps' is not true or false"),
        ("env:\n  MY NAME: x", "line 2: 'MY NAME' is not a variable's name"),
        ("env:\n  PATH: /x:$PATH", "taken literally"),
        ('env:\n  A: "x\\nRUN id"', "line break"),
        ("files: [gone.py]", "names gone.py, which .* lacks"),
        ("format: 2\nnew: key", "format 2 is newer"),
        ("pip: " + "[" * 5000, "nested more than 20 deep"),
        ("# nothing", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, expected):
    with pytest.raises(InputError) as raised:
        inputs_of(tmp_path, text)
    assert re.search(expected, f"{raised.value.message} {raised.value.hint}")


def test_a_requirements_file_is_read_as_pip_reads_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    (tmp_path / "more files").mkdir()
    (tmp_path / "more files/base.txt").write_text("Scikit_Learn\n-c bounds.txt\n-r ../requirements.txt")
    (tmp_path / "more files/bounds.txt").write_text("scipy<2")
    lines = [
        "# Ours",
        "--extra-index-url https://${TOKEN}@example.com/simple",
        "--index-url=https://builds.pytorch.example/whl/cpu",
        r"-r more files\base.txt",
        "pandas == 2.0 \\",
        "    --hash=sha256:00  # via us",
        "-e git+https://example.com/a.git@v1#egg=A&subdirectory=in/side",
        "tqdm==1",
    ]
    (tmp_path / "requirements.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    inputs = inputs_of(tmp_path, "requirements: requirements.txt\npip: [tqdm>4]")
    git = "a @ git+https://example.com/a.git@v1#subdirectory=in/side"
    assert inputs.additions.pip == (git, "pandas==2.0", "scikit-learn", "tqdm>4")
    assert inputs.additions.constraints == ("scipy<2",)
    assert inputs.sources.pip_options == (("extra-index-url", "https://s3cret@example.com/simple"),)


@pytest.mark.parametrize("line", ["-e .", "/tmp/build/numpy", "-r gone.txt", "numpy=1.2", "--x"])
def test_what_cannot_be_locked_is_refused_with_its_line(tmp_path, line):
    with pytest.raises(InputError, match=r"wanted\.txt, line 3"):
        inputs_of(tmp_path, "requirements: wanted.txt", wanted_txt=f"pandas\n\n{line}")


@pytest.mark.parametrize(
    ("project", "framework"),
    [
        ("pip: [Torch==2.1.0+cu118]", "pytorch==2.1.0+cu118"),
        ("pip: [torchvision]", "pytorch"),
        ("pip: [tensorflow-gpu==2.4.1]", "tensorflow==2.4"),
        ("framework: pytorch\npip: [torch<2, onnxruntime]", "pytorch<2"),
        ("framework: pytorch==2.1\npip: [torch>1]", "pytorch==2.1"),
        ("pip: [jax, \"torch; sys_platform == 'darwin'\"]", "jax"),
    ],
)
def test_the_requirements_say_what_the_file_leaves_open(tmp_path, project, framework):
    assert inputs_of(tmp_path, project).request.framework == framework


def test_the_schema_is_current_and_judges_as_gpuenv_does():
    schema = json.loads((ROOT / "schemas/gpuenv.schema.json").read_text())
    assert schema == json_schema(), "run `make docs`"
    examples = sorted(ROOT.glob("examples/*/gpuenv.yaml"))
    for text in (CLEAN, *(path.read_text() for path in examples)):
        jsonschema.validate(yaml.safe_load(text), schema)
    assert {read_inputs(find_project(path)).request.framework for path in examples} >= {"tensorflow==2.4.*", "mxnet"}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"framwork": "jax"}, schema)


def test_build_variables_are_read_as_text(tmp_path):
    (tmp_path / "gpuenv.yaml").write_text('build_env:\n  MAX_JOBS: 2\n  CUDA_HOME: ""\n')
    assert read_inputs(find_project(tmp_path)).additions.build_env == {"CUDA_HOME": "", "MAX_JOBS": "2"}
