import subprocess
import sys

import pytest
from packaging.requirements import Requirement

from gpuenv.certify import read_certificate
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin, find_framework, frameworks
from gpuenv.matrix.versions import number, padded
from gpuenv.resolver import Request, check, resolve
from gpuenv.system.paths import data_dir


def with_site(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    return Matrix([data_dir("matrices"), tmp_path])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Torch", "pytorch"),
        ("tf", "tensorflow"),
        ("mxnet_cu112", "mxnet"),
        ("onnxruntime-training", "onnxruntime-training"),
    ],
)
def test_a_framework_is_found_by_alias_or_distribution(text, name):
    assert find_framework(text).name == name


def test_an_unknown_framework_gets_the_nearest_name():
    with pytest.raises(InputError) as raised:
        find_framework("tensorflw")
    assert "nearest is tensorflow" in raised.value.hint


def test_builds_are_unique_and_in_order():
    assert tuple(framework.name for framework in frameworks()) == builtin().framework_names
    for framework in frameworks():
        keys = [(padded(build.version), build.variant) for build in framework.builds]
        assert len(set(keys)) == len(keys), framework.name
        assert [key[0] for key in keys] == sorted(key[0] for key in keys), framework.name


def test_every_cited_certificate_is_a_pass_of_that_build():
    assert any(build.certified for framework in frameworks() for build in framework.builds)
    builds = [(framework, build) for framework in frameworks() for build in framework.builds]
    for framework, build in builds:
        for capability, name in build.certified.items():
            run = read_certificate(data_dir("matrices").parent / name)
            assert (run.result, run.compute_capability) == ("passed", capability), name
            loaded = [(installed.name, installed.version, number(installed.cuda)[0]) for installed in run.frameworks]
            assert (framework.name, build.version, number(build.cuda)[0]) in loaded, name
            assert not run.stack or run.stack.variant == build.variant, name


def test_recipes_name_only_sets_and_components_that_exist():
    sets = builtin().library_sets
    components = {name for library_set in sets for name in (*library_set.pip, *library_set.conda)}
    for framework in frameworks():
        assert {name for names in framework.library_sets.values() for name in names} <= {
            library_set.name for library_set in sets
        }
        assert {name for part in framework.recipe for name in part.components} <= components
    assert all(
        str(Requirement(pin).specifier).startswith("==") for library_set in sets for pin in library_set.pip.values()
    )


def test_a_site_adds_a_gpu(tmp_path):
    text = "format: 1\ngenerations: [{capability: 8.6, source: ours, cards: {Lab Z9000: 24}}]"
    stack = resolve(Request(framework="mxnet", gpus=("z9000",)), with_site(tmp_path, "gpus.yaml", text))
    assert stack.gpus[0].name == "Lab Z9000"


def test_a_site_adds_a_defect_that_steers_the_choice(tmp_path):
    text = (
        "format: 1\ndefects:\n"
        "  - {id: ours, when: {release: '>=1.9'}, severity: fatal, symptom: It hangs., remedy: Wait., source: us}"
    )
    matrix = with_site(tmp_path, "frameworks/mxnet.yaml", text)
    assert resolve(Request(framework="mxnet", gpus=("t4",)), matrix).version == "1.8.0.post0"
    assert check(Request(framework="mxnet==1.9.1", gpus=("t4",), cuda="11.2"), matrix).verdict == "broken"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("format: 2", "has format 2"),
        ("", "is empty"),
        ("name: cntk", "does not say which format"),
        ("format:", "does not say which format"),
        ("format: 1\ntitel: x", "titel"),
        ("format: 1\nbuilds: [", "line 2: not valid YAML"),
        ("format: 1\nseries: [{releases: '<1', cuda: 9.0, source: nowhere}]", "unlisted source"),
        ("format: 1\nseries: [{releases: '<1', cuda: nine, source: wheel}]", "series"),
        ("format: 1\nbuilds: [{version: 9, variant: a, cuda: 9.0, source: nowhere}]", "unlisted source"),
        ("format: 1\nbuilds: [{version: 9, variant: a, cuda: 9.0, sass: 70, source: wheel}]", "go together"),
        ("format: 1\ncompiles_ptx: soon", "not a version"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint) as raised:
        with_site(tmp_path, "frameworks/cntk.yaml", text).find_framework("cntk")
    assert str(tmp_path) in raised.value.message


def test_the_support_page_is_current():
    root = data_dir("matrices").parent
    page = subprocess.run(
        [sys.executable, root / "scripts/support_table.py"], capture_output=True, text=True, check=True
    )
    assert page.stdout == (root / "docs/reference/support.md").read_text(), (
        "run scripts/support_table.py > docs/reference/support.md"
    )
