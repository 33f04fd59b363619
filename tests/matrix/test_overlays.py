import json
import shutil

import pytest
import yaml

from gpuenv.cli.app import run
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.resolver import Request, check, resolve
from gpuenv.system.paths import data_dir
from support.libraries import PYTHON, library, pytorch, report_of, wheel

GPU = "generations: [{capability: 8.6, source: ours, cards: {Lab Z9000: 24}}]"
BUILD = (
    "builds:\n  - {version: 99.0.0, variant: cuda13x, python: 3.10, pythons: 3.9-3.12, cuda: 13.0, sass: 80 90,"
    " evidence: measured, source: binary%s}"
)
CERTIFIED = ", certified: {9.0: h100.json}, certified_with: cu130"
DEFECT = "defects: [{id: ours, when: {}, severity: %s, symptom: It hangs here., remedy: Wait., source: us}]"

OPTIONAL_FILES = {"build_tools": "tools.yaml", "companions": "companions.yaml", "licences": "licences.yaml"}


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"format: 1\n{text}\n")


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.setenv("GPUENV_MATRICES", str(tmp_path / "site"))
    return tmp_path / "site"


@pytest.mark.parametrize(
    "command",
    [
        "resolve --framework cupy --gpu z9000",
        "list stacks --gpu z9000",
        "list builds --framework cupy",
        "list frameworks",
        "check --framework cupy==99.0.0 --cuda 13.0 --gpu z9000 --gpu t4",
    ],
)
def test_commands_know_the_sites_gpu_and_build(site, capsys, command):
    write(site, "gpus.yaml", GPU)
    write(site, "frameworks/cupy.yaml", BUILD % "")
    run([*command.split(), "--json"])
    answer = json.loads(capsys.readouterr().out)
    assert "error" not in answer
    assert "99.0.0" in json.dumps(answer)


def test_the_audit_knows_the_sites_gpu_defect_and_libraries(site):
    write(site, "gpus.yaml", GPU)
    write(site, "frameworks/pytorch.yaml", DEFECT % "fatal" + "\naudit: {opens: libours.so}")
    report = report_of(pytorch(), gpu="z9000").model_dump_json()
    assert [text for text in ("Lab Z9000", "It hangs here.", "libours.so") if text not in report] == []


def test_a_new_framework_is_one_file(site):
    text = "name: ours\ntitle: Ours\ndistributions: ours\npackage: ours\nlibraries: set\n" + BUILD % ""
    write(site, "frameworks/ours.yaml", text)
    assert resolve(Request(framework="ours", gpus=("h100",)), Matrix([data_dir("matrices"), site])).package == "ours"
    with pytest.raises(InputError, match=r"ours\.yaml: audit\.core"):
        _ = Matrix([data_dir("matrices"), site]).libraries
    write(site, "frameworks/ours.yaml", text + "\naudit: {core: ours/libours.so}")
    files = {PYTHON: library("python")} | wheel("ours", "99.0.0", {"ours/libours.so": library("ours", (), "sm_80")})
    assert "libours.so has no code for the" in report_of(files, gpu="h100").model_dump_json()


def test_a_sites_row_takes_its_place_in_order_and_replaces_its_twin(site):
    rows = (f"{{version: {version}, variant: cu90, cuda: 9.1, source: wheel}}" for version in ("2.6.0", "1.0"))
    write(site, "frameworks/cntk.yaml", f"builds: [{', '.join(rows)}]")
    builds = [(build.version, build.cuda) for build in builtin().find_framework("cntk").builds]
    assert builds == [("1.0", "9.1"), ("2.5.1", "9.0"), ("2.6.0", "9.1"), ("2.7.post2", "10.0")]


def test_a_sites_row_cannot_be_certified(site):
    write(site, "frameworks/cupy.yaml", BUILD % CERTIFIED)
    with pytest.raises(InputError, match="cannot be marked `certified`"):
        resolve(Request(framework="cupy", gpus=("h100",)))


@pytest.fixture(scope="module")
def certified_base(tmp_path_factory):
    base = shutil.copytree(data_dir("matrices"), tmp_path_factory.mktemp("base") / "matrices")
    file = base / "frameworks/cupy.yaml"
    file.write_text(file.read_text().partition("\nbuilds:")[0] + "\n" + BUILD % CERTIFIED)
    return base


@pytest.mark.parametrize(
    ("gpus", "evidence"), [(("h100",), "certified"), (("h100", "a100"), "measured"), (("a100",), "measured")]
)
def test_a_certificate_counts_only_for_its_capability(certified_base, gpus, evidence):
    assert resolve(Request(framework="cupy", gpus=gpus), Matrix([certified_base])).evidence == evidence


@pytest.mark.parametrize(
    ("name", "text", "evidence"),
    [
        ("gpus.yaml", GPU, "certified"),
        ("frameworks/cupy.yaml", DEFECT % "occasional", "certified"),
        ("frameworks/cupy.yaml", BUILD % "", "measured"),
        ("frameworks/cupy.yaml", "package: ours-{variant}", "measured"),
        ("frameworks/cupy.yaml", "recipe: [{pip: [ours]}]", "measured"),
        ("frameworks/cupy.yaml", DEFECT % "partial, mend: {env: {A: b}}", "measured"),
        ("defects.yaml", DEFECT % "partial, mend: {env: {A: b}}", "measured"),
        ("cuda.yaml", "dependency_window_days: 1", "measured"),
        ("cuda.yaml", "base_image: ours", "measured"),
        (
            "library-sets.yaml",
            "sets: [{name: cu130, cuda: 13.1, pip: {cudart: ours==1}, cudnn: {}, source: us}]",
            "measured",
        ),
        (
            "library-sets.yaml",
            "sets: [{name: ours, cuda: 13.1, pip: {cudart: ours==1}, cudnn: {}, source: us}]",
            "measured",
        ),
    ],
)
def test_a_certificate_does_not_cover_what_a_site_changed(certified_base, site, name, text, evidence):
    write(site, name, text)
    assert resolve(Request(framework="cupy", gpus=("h100",)), Matrix([certified_base, site])).evidence == evidence


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("gpus.yml", "The nearest is gpus.yaml"),
        ("pytorch.yaml", "frameworks/NAME.yaml"),
        ("frameworks/pytorch.yml", "frameworks/NAME.yaml"),
        ("frameworks/torch.yaml", "Name it after one of"),
        ("tools.yaml", "frameworks/NAME.yaml"),
    ],
)
def test_a_misnamed_file_is_not_skipped(site, name, complaint):
    write(site, name, "")
    with pytest.raises(InputError) as raised:
        builtin().frameworks()
    assert str(site / name) in raised.value.message
    assert complaint in raised.value.hint


def test_the_folder_may_be_a_repository_but_must_exist(site, monkeypatch):
    for name in (".github/ci.yml", ".gitlab-ci.yml", "frameworks/._cupy.yaml", "README.md"):
        write(site, name, "")
    assert builtin().frameworks()
    monkeypatch.setenv("GPUENV_MATRICES", str(site / "none"))
    with pytest.raises(InputError, match="not a folder"):
        builtin()


def read_everything():
    matrix = builtin()
    return (
        matrix.frameworks(),
        matrix.gpus,
        matrix.shared_defects,
        matrix.signatures,
        matrix.libraries,
        builtin().companions,
    )


def test_gpuenvs_own_files_pass_the_checks_of_a_sites(tmp_path):
    copy = Matrix([shutil.copytree(data_dir("matrices"), tmp_path / "matrices")])
    for table in ("platform", "library_sets", "shared_defects", "signatures", "libraries", *OPTIONAL_FILES):
        assert getattr(copy, table) == getattr(builtin(), table)
    assert (copy.frameworks(), copy.gpus.by_name) == (builtin().frameworks(), builtin().gpus.by_name)


PYTORCH, FATAL = "frameworks/pytorch.yaml", DEFECT % "fatal"


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        (PYTORCH, f"{FATAL}\n{DEFECT % 'occasional'}", "line 3: `defects` is already on line 2"),
        (PYTORCH, DEFECT % "fatal, severity: occasional", "line 2: `severity` is already on line 2"),
        (PYTORCH, f"title: Ours\n---\n{FATAL}", "line 4: a second YAML document"),
        (PYTORCH, "remarks:\n- One.\n  - Two.", "line 4: this item is indented too far"),
        (PYTORCH, "\n" + DEFECT % "deadly", "line 3: .*severity"),
        (PYTORCH, "\n\ndefcts: []", "line 4: defcts"),
        (PYTORCH, FATAL.replace("{}", "{trait: no-tensorcores}"), "line 2: 'no-tensorcores' is not a trait"),
        (PYTORCH, FATAL.replace("{}", "{release: '2.16, 2.15'}"), "line 2: .*no version is in '2.16, 2.15'"),
        (PYTORCH, FATAL.replace("{}", "{cuda: '>=12,<11.8'}"), "line 2: .*no version is in"),
        ("defects.yaml", FATAL.replace("{}", "{trait: ours}"), "line 2: 'ours' is not a trait"),
        (PYTORCH, DEFECT % "fatal, mend: {when: {cuda: 12}}", "line 2: 'cuda' is not a condition that applies here"),
        (PYTORCH, "recipe: [{when: {trait: arm}, pip: [a]}]", "line 2: 'trait' is not a condition that applies here"),
        (PYTORCH, "recipe: [{components: cublass}]", "line 2: 'cublass' is not a component"),
        (PYTORCH, "library_sets: {'>=2': cu999}", "line 2: 'cu999' is not a library set"),
        (PYTORCH, "adapter_file: ours.py", "line 2: 'ours.py' is not a known adapter"),
        (PYTORCH, "package: torch-{cuda}", "line 2: 'cuda' is not a placeholder"),
        (PYTORCH, BUILD % "" + (BUILD % "").removeprefix("builds:"), "line 4: this build is already in .*line 3"),
        ("gpus.yaml", GPU.replace("8.6", "8.5"), "line 2: '8.5' is not a compute capability"),
        ("gpus.yaml", GPU.replace("24", "24GB"), "line 2: .*Lab Z9000"),
        ("gpus.yaml", "traits: {arm: [Tesla T44]}", "line 2: 'Tesla T44' is not a GPU"),
        ("gpus.yaml", "aliases: {ours: Tesla T44}", "line 2: 'Tesla T44' is not a GPU"),
        (
            "signatures.yaml",
            "signatures: [{id: a, match: [a], frameworks: torch, causes: {}, means: A.}]",
            "line 2: 'torch' is not a framework",
        ),
        ("companions.yaml", "companions: {ours: {follows: pytorch, releases: {}}}", "line 2: .*follows pytorch"),
        (
            "companions.yaml",
            "companions: {ours: {follows: torch, releases: {2.5: ==1}}}",
            "line 2: .*Invalid specifier",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_what_would_be_lost_or_never_apply_is_refused_with_its_line(site, name, text, words):
    write(site, name, text)
    with pytest.raises(InputError, match=f"^{site / name}, {words}"):
        read_everything()


def test_a_defect_may_use_the_sites_own_trait(site):
    write(site, "gpus.yaml", "traits: {ours: [Tesla T4]}")
    write(site, PYTORCH, FATAL.replace("{}", "{trait: ours}"))
    verdicts = [check(Request(framework="pytorch==2.16.0", gpus=(gpu,))).verdict for gpu in ("t4", "a100")]
    assert verdicts == ["broken", "ok"]


def test_a_stack_from_a_sites_row_can_be_stored(site):
    write(site, "frameworks/cupy.yaml", BUILD % "" + "\nrecipe: [{pip: [ours], env: {A: b}}]")
    stack = resolve(Request(framework="cupy", gpus=("h100",)))
    assert yaml.safe_load(yaml.safe_dump(stack.model_dump(mode="json")))["version"] == "99.0.0"
    assert {type(stack.version), type(stack.recipe.env["A"])} == {str}


def test_a_sites_architecture_takes_the_place_of_gpuenvs(site):
    write(site, "cuda.yaml", "architectures: [{name: Turing, capabilities: 7.5, min_cuda: 11.0}]")
    assert builtin().platform.architecture("7.5").min_cuda == "11.0"


def test_a_sites_companions_are_added(site):
    write(site, "companions.yaml", "companions:\n  Lab_Ops: {follows: torch, releases: {'==2.5.*': ==1.2.*}}")
    assert builtin().companions["lab-ops"].releases == {"==2.5.*": "==1.2.*"}
    assert builtin().companions["torchvision"].follows == "torch"


@pytest.fixture
def copy_folder(tmp_path):
    return shutil.copytree(data_dir("matrices"), tmp_path / "copy")


def test_an_edited_copy_gives_its_own_tools_and_licences(copy_folder):
    tools = copy_folder / "tools.yaml"
    tools.write_text(tools.read_text().replace(f"suite: {builtin().build_tools.debian.suite}", "suite: ours"))
    write(copy_folder, "licences.yaml", "restricted: [{name: Ours, files: [a], concern: None., source: us}]")
    matrix = Matrix([copy_folder])
    assert matrix.build_tools.debian.suite == "ours"
    assert [note.name for note in matrix.licences] == ["Ours"]


@pytest.mark.parametrize(("table", "name"), OPTIONAL_FILES.items())
def test_a_copy_that_lacks_an_optional_file_gets_the_packaged_one(copy_folder, table, name):
    (copy_folder / name).unlink()
    (copy_folder / "frameworks/pytorch.yaml").unlink()
    assert getattr(Matrix([copy_folder]), table) == getattr(builtin(), table)


@pytest.mark.parametrize("table", ["build_tools", "licences"])
def test_a_site_folder_given_to_matrix_may_not_hold_tools_or_licences(tmp_path, table):
    write(tmp_path, OPTIONAL_FILES[table], "")
    with pytest.raises(InputError, match="not a file that a site can add"):
        getattr(Matrix([data_dir("matrices"), tmp_path]), table)
