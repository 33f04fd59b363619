"""Each kind of file that `requirements` can name, in a small repository."""

import json
from pathlib import Path

import pytest

from gpuenv.errors import InputError
from gpuenv.project import Project, Settings, find_project
from gpuenv.project.read_requirements import read_requirements

SETUP = "from setuptools import setup\nsetup(name='Mine', install_requires=['six'], extras_require={'fast': ['numba']})"
COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def read(files, names=None, pip=(), options=None):
    """Write the files, and read the first one, or those in `names`."""
    settings = {"requirements": list(files)[:1] if names is None else names, "pip": list(pip)}
    for name, text in {**files, "gpuenv.yaml": json.dumps(settings)}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_requirements(find_project().overridden(options or Settings()))


def texts(lines):
    return sorted({str(line) for line in lines})


def local(found):
    return [(package.path, package.extras) for package in found.local]


def said(found):
    return "\n".join(found.notes)


def environment(*lines):
    return {"environment.yml": "name: ours\ndependencies:\n" + "".join(f"  - {line}\n" for line in lines)}


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("pytorch::pytorch=1.11", "torch==1.11.*"),
        ("pytorch=1.12.*=*cuda*", "torch==1.12.*"),
        ("tensorflow-gpu==1.15", "tensorflow-gpu==1.15"),
        ("pillow=8.3.1", "pillow==8.3.1"),
        ("matplotlib=3.2=1", "matplotlib==3.2"),
        ("opencv=4.5.1", "opencv-python==4.5.1.*"),
        ("ninja=1.10.2", "ninja==1.10.2.*"),
        ("numpy >= 1.20, < 2", "numpy<2,>=1.20"),
        ("numpy>=1.20.*", "numpy>=1.20"),
        ("numpy 1.11* py36_0", "numpy==1.11.*"),
        ("numpy[version='>=1.2,<2']", "numpy<2,>=1.2"),
        ("numpy=1.1|1.2", "numpy"),
        ("certifi=2020.6.20", "certifi"),
        ("librosa", "librosa"),
        ("ray-tune=2.2.0", "ray[tune]==2.2.0"),
        ("Our_Lib=2", "our-lib==2.*"),
        ("six  # [not win]", "six"),
        ("six  # [osx or win]", None),
        ("sel(win): six", None),
        ("libpng", None),
    ],
)
def test_a_conda_package_gets_its_name_and_versions_on_pypi(line, wanted):
    assert texts(read(environment(line)).wanted) == [wanted] * bool(wanted)


@pytest.mark.parametrize(
    ("lines", "cuda"),
    [
        (["cudatoolkit=11.3.1"], "11.3"),
        (["cuda-version=12.6", "pytorch-cuda=12.1"], "12.1"),
        (["cuda100"], "10.0"),
        (["cudatoolkit=11.0", "pytorch=1.7.1=py3.8_cuda10.2.89_cudnn7.6.5_0"], "10.2"),
        (["jaxlib=0.4.4=cuda112py39_0"], "11.2"),
        (["cudatoolkit>=10"], None),
        (["pip: [-f https://builds.pytorch.example/whl/cu92/torch_stable.html]"], "9.2"),
    ],
)
def test_a_conda_file_names_cuda(lines, cuda):
    assert read(environment(*lines)).cuda == cuda


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_handwritten_environment(encoding):
    pip = "pip:\n    - -r more.txt\n    - -e .[fast]\n    - -e git+git://github.com/lab/Our_Ops.git@v1\n    - tqdm==4.1"
    lines = ("python=3.8.5", "cpuonly", "ffmpeg=4.2", "eigen", "bazel=5", "tqdm=4.0", "odd", pip)
    text = environment(*lines)["environment.yml"].replace("\n", "\r\n").encode(encoding)
    found = read({"environment.yml": text, "more.txt": "rich", "setup.py": SETUP})
    git = "our-ops @ git+https://github.com/lab/Our_Ops.git@v1"
    assert texts(found.wanted) == ["numba", "odd", git, "rich", "six", "tqdm==4.1"]
    assert (found.apt, found.conda, found.editable) == (["ffmpeg", "libeigen3-dev"], ["bazel=5"], ["our-ops"])
    assert (local(found), found.requires_python[0].minors) == ([(".", ("fast",))], ["3.8"])
    for words in ("line 4: cpuonly is ignored", "may lack: ffmpeg=4.2", "same names on PyPI: odd"):
        assert words in said(found)


EXPORT = [
    *("ca-certificates=2021.7.5=haa95532_1", "openssl=1.1.1k=h2bbff1b_0", "vc=14.2=h21ff451_1", "hdf5=1.10.4=h7ebc9_0"),
    *("mkl_fft=1.3.0=py38h277e83a_2", "pywin32=228=py38_0", "tzdata=2021a=h5d7bf9c_0", "odd-c=1.0=h1234567_0"),
    *("odd-py=1.0=pyhd3eb1b0_0", "ffmpeg=4.3=hf484d3e_0", "bazel=5.1=h0_0", "numpy-base=1.20.3=py38_0"),
    "libclang=15.0.7=default_h77d9078_3",
]


def test_an_export_loses_what_conda_alone_needs():
    pip = "pip: [nvidia-cuda-runtime-cu12==12.1.105, nvidia-ml-py==12.5, mine==0.1, setuptools==50.3.0.post20201006]"
    found = read(environment(*EXPORT, pip) | {"setup.py": SETUP})
    assert texts(found.wanted) == ["numpy==1.20.3", "nvidia-ml-py==12.5", "odd-py==1.0", "setuptools==50.3.0", "six"]
    assert (found.apt, found.conda, found.cuda, found.local[0].path) == (["ffmpeg"], ["bazel"], "12.1", ".")


def test_an_export_leaves_a_frameworks_dependencies_to_its_wheel():
    found = read(environment(*EXPORT, "tensorflow-base=2.12.0=mkl_py311_0", "wrapt=1.17.0=py311_0"))
    assert texts(found.wanted) == ["numpy", "odd-py==1.0", "tensorflow==2.12.0", "wrapt"]


def test_condas_own_lists_are_read_under_any_name():
    found = read({"requirements.txt": "\n".join([*EXPORT, "rich=13.0=pypi_0", "mine=0.1=dev_0"])})
    assert texts(found.wanted) == ["numpy==1.20.3", "odd-py==1.0", "rich==13.0"]
    found = read({"spec.txt": "@EXPLICIT\nhttps://conda.example/main/noarch/dask-core-2.1.0-py_0.tar.bz2#abc"})
    assert texts(found.wanted) == ["dask==2.1.0"]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("six @ file:///opt/conda/conda-bld/six_1/work", "six"),
        ("six @ file:///C:/b/six-1.16.0-py3-none-any.whl", "six==1.16.0"),
        ("sklearn==0.0", "scikit-learn"),
        ("pytorch>=1.4", "torch>=1.4"),
        ("numpy==1.21.0+computecanada", "numpy==1.21.0"),
        ("torch==2.1.0+cpu", "torch==2.1.0"),
        ("pkg_resources==0.0.0", None),
        ("pywin32==300", None),
        ("os", None),
    ],
)
def test_what_pip_could_not_install_is_corrected_with_a_note(line, wanted):
    found = read({"requirements.txt": line})
    assert (texts(found.wanted), len(found.notes)) == ([wanted] * bool(wanted), 1)


@pytest.mark.parametrize("line", ['pywin32; os_name == "nt"', "torch-scatter==2.1.2+pt21cu118", "argparse"])
def test_what_pip_can_install_stays(line):
    found = read({"requirements.txt": line})
    assert (texts(found.wanted), found.notes) == ([line], [])


@pytest.mark.parametrize("entry", ["./sub[fast]", "-e sub[fast]", "-e file:sub[fast]", r"mine[fast] @ .\sub"])
def test_a_path_means_the_same_in_a_file_in_the_key_and_in_the_option(entry):
    files = {"requirements.txt": entry, "sub/setup.py": SETUP}
    for found in (read(files), read(files, [], [entry]), read(files, [], options=Settings(pip=(entry,)))):
        assert (texts(found.wanted), local(found)) == (["numba", "six"], [("sub", ("fast",))])


def test_an_editable_git_requirement_stays_so_in_the_key_until_an_option_replaces_it():
    pip = ["-e git+https://example.com/lab/ops.git"]
    assert read({}, pip=pip).editable == ["ops"]
    assert read({}, pip=pip, options=Settings(pip=("ops==1",))).editable == []


def test_a_local_packages_name_is_never_sent_to_an_index():
    found = read({"requirements.txt": "mine[fast]==1\n-e .", "setup.py": SETUP})
    assert (texts(found.wanted), local(found)) == (["numba", "six"], [(".", ("fast",))])


def test_a_package_whose_needs_are_unknown_gets_a_digest_of_its_files():
    files = {"setup.py": "import helper, setuptools\nsetuptools.setup(name='a', install_requires=helper.needs())"}
    first, same, other = (read(files | {"requirements/a.txt": text}, [], ["."]).local[0] for text in "aab")
    assert first == same != other
    with pytest.raises(InputError, match="without running it"):
        read(files)


def test_a_local_wheel_is_found_through_its_folder():
    found = read({"requirements.txt": "wheels/Our_Lib-1.2-py3-none-any.whl", "wheels/Our_Lib-1.2-py3-none-any.whl": ""})
    assert (texts(found.wanted), found.link_folders) == (["our-lib==1.2"], [Path("wheels")])


@pytest.mark.parametrize("line", ["-e ../other", "./link", "~/other", "/other"])
def test_a_repositorys_file_reaches_no_package_outside(line):
    Path("link").symlink_to("../other")
    with pytest.raises(InputError, match=r"line 1: .* outside the project"):
        read({"requirements.txt": line, "../other/setup.py": SETUP})


@pytest.mark.parametrize("line", ["-r ../other/r.txt", "-r link/r.txt"])
def test_a_file_outside_is_refused_before_there_is_a_project_file_and_noted_after(line):
    Path("link").symlink_to("../other")
    found = read({"requirements.txt": line, "../other/r.txt": "six"})
    assert texts(found.wanted) == ["six"]
    assert "r.txt leads outside the project" in said(found)
    settings = find_project().settings
    Path("gpuenv.yaml").unlink()
    with pytest.raises(InputError, match=r"line 1: .* outside the project"):
        read_requirements(Project(settings=settings, path=Path("gpuenv.yaml")))


def test_a_file_that_an_option_names_may_be_anywhere_but_a_package_may_not():
    files = {"../other/r.txt": "-r ../base.txt", "../base.txt": "six", "../other/setup.py": SETUP}
    assert texts(read(files, [], options=Settings(requirements=("../other/r.txt",))).wanted) == ["six"]
    with pytest.raises(InputError, match="which an image cannot hold"):
        read(files, [], options=Settings(pip=("-e ../other",)))
    Path("linked.txt").symlink_to("../base.txt")
    assert "linked.txt leads outside the project" in said(read({}, ["linked.txt"]))


UV_PROJECT = """
[project]
name = "mine"
dependencies = ["torch", "ops[a]>=1", "member", "private", "numpy<2"]
optional-dependencies = {all = ["mine[train]"], train = ["rich"], cpu = [], gpu = []}
[tool.uv]
constraint-dependencies = ["six<2"]
override-dependencies = ["protobuf==3.20", "decord; sys_platform == 'never'"]
workspace.members = ["libs/*"]
index = [
  {name = "cpu", url = "https://builds.pytorch.example/whl/cpu", explicit = true},
  {name = "gpu", url = "https://builds.pytorch.example/whl/cu128", explicit = true},
  {name = "lab", url = "https://lab.example/simple", explicit = true},
  {name = "unused", url = "https://unused.example/simple", explicit = true},
  {url = "https://all.example/simple"},
]
[tool.uv.sources]
torch = [{index = "cpu", extra = "cpu"}, {index = "gpu", extra = "gpu"}]
ops = {git = "https://example.com/ops", tag = "v1", subdirectory = "py"}
member = {workspace = true}
private = {index = "lab"}
"""
MEMBER = {"libs/one/pyproject.toml": '[project]\nname = "member"\ndependencies = ["toml"]'}


def test_uvs_tables_and_extras():
    found = read({"pyproject.toml": UV_PROJECT} | MEMBER, ["pyproject.toml[all, cpu]"])
    git = "ops[a] @ git+https://example.com/ops@v1#subdirectory=py"
    assert texts(found.wanted) == ["numpy<2", git, "private", "rich", "toml", "torch"]
    assert (found.cuda, local(found), texts(found.constraints)) == ("12.8", [("libs/one", ())], ["six<2"])
    assert found.overrides == {"protobuf": "protobuf==3.20", "decord": "drop"}
    assert found.pip_options == [
        ("extra-index-url", "https://all.example/simple"),
        ("find-links", "https://lab.example/simple/private/"),
    ]


UV_LOCK = f"""
requires-python = ">=3.10"
conflicts = [[{{package = "mine", extra = "cpu"}}, {{package = "mine", extra = "gpu"}}]]
[[package]]
name = "mine"
source = {{virtual = "."}}
dependencies = [
  {{name = "ops"}},
  {{name = "numpy", version = "2.2", marker = "python_full_version < '3.11'"}},
  {{name = "numpy", version = "2.3", marker = "python_full_version >= '3.11'"}},
  {{name = "colorama", marker = "sys_platform == 'win32'"}},
]
optional-dependencies.cpu = [{{name = "torch", version = "2.8.0+cpu"}}]
optional-dependencies.gpu = [{{name = "torch", version = "2.7.1+cu126"}}]
[[package]]
name = "torch"
version = "2.7.1+cu126"
source = {{}}
dependencies = [
  {{name = "sympy", marker = "extra == 'extra-4-mine-gpu' and extra != 'extra-4-mine-cpu'"}},
  {{name = "nvidia-cublas"}},
  {{name = "triton"}},
]
[[package]]
name = "ops"
source = {{git = "https://example.com/ops?subdirectory=py&tag=v1#{COMMIT}"}}
""" + "".join(
    '[[package]]\nname = "{}"\nversion = "{}"\nsource = {{}}\n'.format(*pin.split("="))
    for pin in (
        "torch=2.8.0+cpu",
        "numpy=2.2",
        "numpy=2.3",
        "colorama=1",
        "sympy=1",
        "triton=3",
        "nvidia-cublas=1",
    )
)
PINS = ['numpy==2.2; python_version <= "3.10"', 'numpy==2.3; python_version >= "3.11"', "sympy==1", "torch==2.7.1"]


def test_a_uv_lock_pins_the_gpus_side_and_wins_over_the_pyproject():
    found = read({"uv.lock": UV_LOCK, "pyproject.toml": UV_PROJECT} | MEMBER, ["uv.lock", "pyproject.toml[cpu]"])
    git = f"ops[a] @ git+https://example.com/ops@{COMMIT}#subdirectory=py"
    assert texts(found.wanted) == ["numpy", git, "private", "toml", "torch"]
    assert (texts(found.constraints), found.cuda) == (sorted([*PINS, "six<2"]), "12.6")
    assert "asks for numpy<2. The lock is followed" in said(found)


def test_a_uv_lock_alone_and_a_pin_of_the_users_over_it():
    found = read({"uv.lock": UV_LOCK}, pip=["sympy==2"])
    assert {line.name for line in found.wanted} == {"numpy", "ops", "torch", "sympy"}
    assert texts(found.constraints) == [pin for pin in PINS if pin != "sympy==1"]


POETRY = """
build-system.build-backend = "poetry.core.masonry.api"
[tool.poetry]
source = [{name = "pt", url = "https://builds.pytorch.example/whl/cu118", priority = "explicit"}]
[tool.poetry.dependencies]
python = "~3.10"
torch = {version = "^2.1", source = "pt"}
ops = {git = "https://example.com/ops.git", branch = "main"}
"""
POETRY_LOCK = f"""
metadata.python-versions = "~3.10"
package = [
  {{name = "Torch", version = "2.1.0+cu118", groups = ["main"]}},
  {{name = "pytest", version = "8.0", groups = ["dev"]}},
  {{name = "colorama", version = "1", markers = "os_name == 'nt'"}},
  {{name = "ops", version = "1", source = {{type = "git", url = "https://e.com/o", resolved_reference = "{COMMIT}"}}}},
]
"""
PYLOCK = f"""
packages = [
  {{name = "torch", version = "2.1.0+cu118"}},
  {{name = "rich", version = "1", marker = "'dev' in extras"}},
  {{name = "ops", vcs = {{url = "https://e.com/o", commit-id = "{COMMIT}"}}}},
]
"""
PIPFILE_LOCK = {"default": {"torch": {"version": "==2.1.0+cu118"}, "ops": {"git": "https://e.com/o", "ref": COMMIT}}}


def test_poetrys_table_and_a_pipfile():
    found = read({"pyproject.toml": POETRY})
    assert texts(found.wanted) == ["ops @ git+https://example.com/ops.git@main", "torch<3,>=2.1"]
    assert (found.cuda, found.requires_python[0].minors) == ("11.8", ["3.10"])
    found = read({"Pipfile": '[packages]\nsix = "*"\nrich = {version = ">=2", os_name = "== \'posix\'"}'})
    assert texts(found.wanted) == ['rich>=2; os_name == "posix"', "six"]


@pytest.mark.parametrize(
    "files", [{"poetry.lock": POETRY_LOCK}, {"pylock.toml": PYLOCK}, {"Pipfile.lock": json.dumps(PIPFILE_LOCK)}]
)
def test_other_locks_alone(files):
    found = read(files)
    assert texts(found.wanted) == [f"ops @ git+https://e.com/o@{COMMIT}", "torch"]
    assert ("torch==2.1.0" in texts(found.constraints), found.cuda) == (True, "11.8")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (environment("six", "git+https://example.com/a"), "line 4: .* is not a conda package"),
        (environment("conda:\n    - six"), "line 3: only `pip:`"),
        (environment("python=3.8\n    - six"), "line 4: this item is indented too far"),
        (environment("pip:\n    - six=1"), "line 4: 'six=1' is not a Python requirement"),
        ({"config.yaml": "lr: 1"}, "line 1: this is not a conda environment"),
        ({"uv.lock": "[[package]]\nname = 'a'"}, "uv.lock is not a lock .* lacks 'source'"),
        ({"poetry.lock": "<<<<<<< HEAD"}, "poetry.lock is not valid TOML: .*line 1"),
        ({"pylock.toml": "packages = [{name = 'a', version = 'x'}]"}, "wrong form"),
        ({"Pipfile.lock": "[]"}, "wrong form"),
        ({"pyproject.toml": "[project]\n[tool.uv]\nindex = 1"}, "line 3: `tool.uv.index` is not valid"),
        ({"pyproject.toml": UV_PROJECT}, "no member of the workspace is named member"),
        ({"pyproject.toml[gone]": "", "pyproject.toml": UV_PROJECT}, "no extra gone"),
        ({"requirements.txt": "./empty", "empty/.git": ""}, "line 1: there is no setup.py"),
    ],
)
def test_a_malformed_file_is_named(files, message):
    with pytest.raises(InputError, match=message):
        read(files)
