"""What a project's requirements say of the framework, of Python and of the indexes; and what is checked early."""

import json
import re
from itertools import product
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.cli.app import run
from gpuenv.errors import InputError
from gpuenv.image.project_files import collect_project_files
from gpuenv.matrix import Matrix, find_framework
from gpuenv.matrix.loader import builtin
from gpuenv.matrix.versions import padded, within
from gpuenv.progress import Progress
from gpuenv.project import Settings, find_project, read_inputs
from gpuenv.project.frameworks import FrameworkLines
from gpuenv.resolver import Request, resolve
from gpuenv.resolver.request import read_framework
from gpuenv.system.paths import data_dir

PROJECT = "gpus: t4\nrequirements: requirements.txt\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr("gpuenv.system.host_gpus.detect_gpus", tuple)
    monkeypatch.setattr("gpuenv.pipeline.engine_if_any", lambda: pytest.fail("the slow part has begun"))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def read(files, options=None):
    write({"gpuenv.yaml": PROJECT} | files)
    notes, progress = [], Progress()
    progress.note = notes.append
    return read_inputs(find_project().overridden(options or Settings()), progress=progress), "\n".join(notes)


def pyproject(dependencies, more=""):
    text = f'[project]\nname = "mine"\ndependencies = {json.dumps(dependencies)}\n{more}'
    return {"gpuenv.yaml": "gpus: t4\nrequirements: pyproject.toml", "pyproject.toml": text}


@pytest.mark.parametrize(
    ("lines", "stack"),
    [
        ("torch<=2.5", "2.5.0"),
        ("torch==2.5", "2.5.0"),
        ("torch>=2.0\ntorch<2.4", "2.3.1"),
        ("torch\n-c bounds.txt", "2.5.1"),
        ("torchvision\n-c bounds.txt", "2.5.1"),
        ("torch>=2.1.0rc1,<2.2.0a0", "2.1.2"),
        ("torch>2.5,<2.6", "2.5.1"),
        ("torch!=2.5,~=2.5.0", "2.5.1"),
        ("torch<2.2,!=2.1.2+cpu", "2.1.2"),
        ("torch==2.1.0 ; python_full_version >= '3.11.1'", "2.1.0"),
        ("torch==2.1.0 ; python_version >= '3.9' and python_version < '3.12'", "2.1.0"),
        ("torchvision==0.16.0", "2.1.0"),
        ("torchvision==0.15.2", "2.0.1"),
        ("torchvision<0.16.2", "2.1.1"),
        ("torch>=2\ntorchaudio==2.0.1", "2.0.0"),
        ("torchvision==0.16.1+cu118", "2.1.1 cu118"),
        ("torch>=2.1\ntorch==2.1.0+cu118", "2.1.0 cu118"),
        ("jax==0.9.0", "0.9.0"),
        ("jax[cuda12]==0.9.1", "0.9.1 cuda12"),
        ("jax[cuda12]\njaxlib<=0.9", "0.9.0 cuda12"),
        ("cupy-cuda12x<14", "13.6.0 cuda12x"),
        ("mxnet-cu101", "1.9.1 cu101"),
        ("mxnet-cu101<=1.6", "1.5.1.post0 cu101"),
        ("mxnet-cu102<=1.8.0", "1.7.0.post1 cu102"),
    ],
)
def test_every_line_and_constraint_chooses_the_framework(lines, stack):
    inputs, _ = read({"requirements.txt": lines, "bounds.txt": "torch==2.5.1\ntensorflow==2.4\ntorchaudio==0.9.0"})
    chosen = resolve(inputs.request)
    assert [chosen.version, chosen.variant][: len(stack.split())] == stack.split()


@pytest.mark.parametrize("name", ["torch", "jax"])
def test_the_newest_release_allowed_is_the_newest_that_pep_440_allows(name):
    releases = sorted({build.version for build in find_framework(name).builds}, key=padded)
    near = ["2.5", "2.5.0", "2.5.1", "2", "2.5.1rc1"] if name == "torch" else ["0.9", "0.9.0", "0.9.0.1", "0.9.0.post1"]
    bounds = [operator + version for operator, version in product(["<", "<=", ">", ">=", "!="], near)]
    for pair in product(bounds, repeat=2):
        if allowed := [*SpecifierSet(",".join(pair)).filter(releases)]:
            text = FrameworkLines([Requirement(name + bound) for bound in pair], (), None, None, builtin()).primary(
                None
            )
            asked = read_framework(text, builtin()).bounds
            assert [release for release in releases[releases.index(allowed[0]) :] if within(release, asked)] == allowed


@pytest.mark.parametrize(
    ("settings", "lines", "text"),
    [
        ("", "torch<2.4\ntorch>=2.0", "pytorch<2.4"),
        ("", "torch>=2.0,<2.4", "pytorch<2.4,>=2.0"),
        ("", "torch==2.1.0\ntorchvision==0.16.0", "pytorch==2.1.0"),
        ("", "torchvision>=0.15", "pytorch"),
        ("", "jax[cuda12]==0.6.2", "jax==0.6.2"),
        ("framework: torch<2.8", "torch>=2", "torch<2.8"),
        ("framework: pytorch==2.7", "torch==2.1.0", "pytorch==2.7"),
        ("cuda: 13", "jax[cuda12]", "jax"),
    ],
)
def test_the_text_that_a_released_lock_has_a_digest_of_stays(settings, lines, text):
    assert read({"gpuenv.yaml": PROJECT + settings, "requirements.txt": lines})[0].request.framework == text


def test_requirements_narrow_a_named_range():
    inputs, _ = read({"gpuenv.yaml": PROJECT + "framework: pytorch>=2", "requirements.txt": "torch<2.4"})
    assert resolve(inputs.request).version == "2.3.1"


@pytest.mark.parametrize(
    ("asked", "release"),
    [
        ("==0.9.0", "0.9.0"),
        ("<=0.9.0", "0.9.0"),
        (">0.9.0,<0.9.1", "0.9.0.1"),
        ("==0.9.0.*", "0.9.0.1"),
        ("==0.9", "0.9.2"),
    ],
)
def test_a_release_is_not_taken_for_a_longer_one(asked, release):
    assert resolve(Request(framework=f"jax{asked}", gpus=("t4",))).version == release


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": "jax[cuda12]"}, {"variant": "cuda12"}),
        ({"requirements.txt": "torchvision==0.16.0"}, {"version": "2.1.0"}),
        (
            {"pyproject.toml": '[project]\nrequires-python = ">=3.10,<3.12"\ndependencies = ["torch"]'},
            {"python": "3.11"},
        ),
        (
            {"pyproject.toml": '[project]\nrequires-python = "~=3.10.2"', "requirements.txt": "torch"},
            {"python": "3.10"},
        ),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.13"\ndependencies = ["torch<2.7"]'}, {"python": "3.13"}),
        (
            {"requirements.txt": "torch", ".python-version": "# Ours\n\n3.11.4  # as on the cluster\n3.12"},
            {"python": "3.11"},
        ),
        ({"requirements.txt": "torch", ".python-version": "cpython-3.11.4-linux-x86_64-gnu"}, {"python": "3.11"}),
    ],
)
def test_init_honours_the_folder_and_writes_what_gives_the_same_stack(capsys, files, expected):
    write(files)
    assert run(["init", "--gpu", "t4", "--json"]) == 0
    stack = json.loads(capsys.readouterr().out)["stack"]
    assert expected.items() <= stack.items()
    assert resolve(read_inputs(find_project()).request).model_dump(mode="json") == stack


def test_init_says_that_it_cannot_use_an_environments_name(capsys):
    write({"requirements.txt": "torch", ".python-version": "thesis"})
    assert run(["init", "--gpu", "t4"]) == 0
    assert "'thesis' names no release" in capsys.readouterr().err


def test_requires_python_binds_a_lock_too_but_names_no_python_needlessly():
    assert read(pyproject(["torch"], 'requires-python = ">=3.9"'))[0].request.python is None
    inputs, _ = read(pyproject(["torch"], 'requires-python = "<3.12"'))
    assert resolve(inputs.request.model_copy(update={"gpus": ("h100",)})).python == "3.11"
    with pytest.raises(InputError, match=r"line 4: requires-python is <3\.12, and you ask for Python 3\.12"):
        read(pyproject(["torch"], 'requires-python = "<3.12"'), Settings(python="3.12"))


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (pyproject(["toml"], '[tool.uv.sources]\nTOML = {path = "../toml"}'), "line 3: .* outside the project"),
        (pyproject(["toml=1"]), "line 3: 'toml=1' is not"),
        (pyproject([], 'requires-python = "^3.10"'), "line 4: .* is not a range"),
        ({"requirements.txt": "toml\n-f gone"}, "line 2: there is no folder gone"),
        ({"requirements.txt": "toml\n--extra-index-url"}, "line 2: --extra-index-url takes one value"),
        ({"requirements.txt": "--pre torch"}, "line 1: --pre takes no value"),
        ({"requirements.txt": "-i https://example.com/simple toml"}, "line 1: --index-url takes one value"),
        ({"requirements.txt": "--only-binary :all: toml"}, "line 1: --only-binary takes one value"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_line(files, said):
    with pytest.raises(InputError, match=said):
        read(files)


def test_a_source_of_the_framework_or_of_what_is_not_asked_for_does_no_harm():
    inputs, said = read(pyproject(["torch"], '[tool.uv.sources]\ntorch = {index = "a"}\nruff = {path = "b"}'))
    assert (inputs.additions.pip, "the source of torch is skipped" in said) == (("torch",), True)


@pytest.mark.parametrize(
    ("url", "is_used"),
    [
        ("https://example.org/other/whl/cu100", True),
        ("https://example.org/whl/cu121", True),
        ("https://example.org/whl/cpu/torch_stable.html", True),
        ("https://builds.pytorch.example/whl/nightly/cu126", False),
        ("https://example.org/jax-releases/jax_cuda_releases.html", False),
        ("https://me:secret@example.org/mirror/cu126", False),
    ],
)
def test_only_a_frameworks_own_index_is_skipped(monkeypatch, url, is_used):
    monkeypatch.setenv("GPUENV_TORCH_INDEX", "https://example.org/mirror")
    inputs, said = read({"requirements.txt": f"--extra-index-url {url}"})
    assert inputs.sources.pip_options == (("extra-index-url", url),) * is_used
    assert ("skipped" in said) != is_used


def test_options_variables_and_nested_files_mean_what_they_mean_to_pip(monkeypatch):
    monkeypatch.setenv("RELEASE", "2")
    lines = [
        "--extra-index https://a.test/simple --trusted-host a.test",
        "tq\\\ndm==${RELEASE}",
        "rich -f https://b.test/links",
        "-c bounds.txt",
    ]
    inputs, said = read({"requirements.txt": "\n".join(lines), "bounds.txt": "six<2\n-r more.txt", "more.txt": "toml"})
    assert (inputs.additions.pip, inputs.additions.constraints) == (("rich", "toml", "tqdm==2"), ("six<2",))
    assert inputs.sources.pip_options == (("extra-index-url", "https://a.test/simple"), ("trusted-host", "a.test"))
    assert "line 4: as for pip, --find-links has no effect" in said


def test_a_requirement_that_another_replaces_is_named():
    files = {"gpuenv.yaml": PROJECT + "pip: [rich<13]", "requirements.txt": "tqdm==1\nsix"}
    inputs, said = read(files, Settings(pip=("tqdm>4", "rich", "six")))
    assert inputs.additions.pip == ("rich", "six", "tqdm>4")
    assert re.findall(r"takes the place of (\S+)", said) == ["rich<13", "tqdm==1"]
    assert "takes the place" not in read(files | {"gpuenv.yaml": PROJECT}, Settings(pip=("six>1",)))[1]


@pytest.mark.parametrize("command", ["lock", "render", "build"])
@pytest.mark.parametrize(
    "setting",
    [
        "apt: git;id",
        "env: {PATH: /x:$PATH}",
        'env: {A: "x\\nRUN id"}',
        "files: [gpuenv.yaml, gone.py]",
        "image: My Image",
        f"image: a@sha256:{'0' * 64}",
        "repository: https://example.com/lab",
        'base_image: "debian\\nRUN id"',
        "python: three",
        "scripts: gone.py",
        "scripts: gpuenv.yaml",
    ],
)
def test_a_bad_setting_is_named_with_its_line_before_the_slow_part(capsys, command, setting):
    write({"gpuenv.yaml": f"framework: mxnet\ngpus: t4\n{setting}"})
    assert run([command]) == 2
    assert "gpuenv.yaml, line 3: " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        (["--apt", "git\nRUN id"], 2, "'git\\nrun' is not a Debian package's name"),
        (["--apt", "git\n"], 2, "not a Debian package's name"),
        (["--apt", "nvidia-cuda-toolkit"], 1, "would hide"),
        (["--base-image", "debian\n"], 2, "line break"),
        (["--base-image", "Debian"], 2, "not a valid image name"),
    ],
)
def test_so_is_a_bad_option(capsys, options, status, said):
    assert run(["lock", "--framework", "mxnet", "--gpu", "t4", *options]) == status
    assert said in capsys.readouterr().err


def link(name, target):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).symlink_to(target)


def test_what_a_link_leads_to_is_copied_with_it():
    write({"shared/util.py": "", "shared/unused.py": "", "data/a.csv": "", "data/.env": "", "deep/b.py": ""})
    links = {"src/util.py": "../shared/util.py", "src/data": Path("data").absolute(), "src/again": "util.py"}
    for name, target in (links | {"data/b.py": "../deep/b.py", "data/loop": "../src"}).items():
        link(name, target)
    assert {entry.name: entry.link for entry in collect_project_files(Path(), ["src"])} == {
        "src/util.py": "../shared/util.py",
        "src/again": "../shared/util.py",
        "src/data": "../data",
        "data/b.py": "../deep/b.py",
        "data/loop": "../src",
        **dict.fromkeys(["shared/util.py", "data/a.csv", "deep/b.py"]),
    }


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("../../outside.py", "is outside"),
        ("gone.py", "does not exist"),
        ("link", "does not exist"),
        ("../.env", "unless it is named"),
    ],
)
def test_a_link_that_cannot_be_followed_is_refused(target, said):
    write({"../outside.py": "", ".env": "", "a.py": ""})
    link("src/link", target)
    with pytest.raises(InputError, match=f"line 4: .*src/link, a symbolic link to {target}, .*{said}"):
        read({"gpuenv.yaml": "gpus: t4\nfiles:\n- a.py\n- src"})


def test_a_project_is_read_against_a_custom_matrix():
    write(
        {
            "site/companions.yaml": "format: 1\ncompanions: {lab-ops: {follows: jax, releases: {}}}",
            "site/gpus.yaml": "format: 1\ngenerations: [{capability: 8.6, source: ours, cards: {Lab Z9000: 24}}]",
            "gpuenv.yaml": "gpus: z9000",
        }
    )
    matrix, requirements = Matrix([data_dir("matrices"), Path("site")]), [Requirement("lab-ops")]
    assert FrameworkLines(requirements, (), None, None, builtin()).primary(None) == ""
    assert FrameworkLines(requirements, (), None, None, matrix).primary(None) == "jax"
    assert find_project(matrix=matrix).settings.gpus == ("z9000",)
