"""What an import's error means, and which line fixes it."""

import re

import pytest
import yaml

from gpuenv.certify import ImportResult
from gpuenv.certify.facts import merged_imports
from gpuenv.certify.import_judge import ImportFailure, ImportReport, WantedImports, judge_import
from gpuenv.matrix import builtin
from gpuenv.project.settings import Settings

NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU"


def judged(*errors, on_gpu=False, strict=True, **failure):
    report = ImportReport(name="thing", module="thing", failure=ImportFailure(errors=errors, **failure))
    return judge_import(report, WantedImports(("thing",), strict=strict), on_gpu, builtin())


@pytest.mark.parametrize(
    ("error", "line"),
    [
        ("ImportError: libgthread-2.0.so.0: cannot open shared object file: No such file", "apt: [libglib2.0-0]"),
        ("ImportError: libodd.so.3: cannot open shared object file", "apt"),
        ("ModuleNotFoundError: No module named 'cv2'", "pip: [opencv-python"),
        ("ModuleNotFoundError: No module named 'unheard_of'", "pip: [unheard_of]"),
        ("ModuleNotFoundError: No module named 'pkg_resources'", 'pip: ["setuptools<81"]'),
        ("ModuleNotFoundError: No module named 'torch._six'", "as_of"),
        ("ModuleNotFoundError: No module named 'torchvision.transforms.functional_tensor'", "overrides: {torchvision"),
        ("AttributeError: module 'numpy' has no attribute 'float'.\n`np.float` was", 'overrides: {numpy: "<1.24"}'),
        ("ValueError: numpy.dtype size changed, may indicate binary incompatibility.", 'overrides: {numpy: "<2"}'),
        ("TypeError: Descriptors cannot be created directly.\nIf this call", 'overrides: {protobuf: "<3.21"}'),
        ("ImportError: cannot import name 'Mapping' from 'collections' (/lib/collections)", 'python: "3.9"'),
        ("KeyError: 'weights'", "as_of"),
    ],
)
def test_a_failure_names_the_line_to_add_and_last_the_skip(error, line):
    result = judged(error)
    lines = re.findall("`(.*?)`", result.fix)
    assert (result.outcome, lines[-1]) == ("failed", "skip_imports: [thing]")
    assert lines[0].startswith(line)


def test_every_fix_is_a_valid_line_of_the_project_file():
    for fix in builtin().import_checks.fixes:
        Settings.model_validate(yaml.safe_load(fix.add))


def test_the_cause_behind_a_wrapper_is_shown_and_fixed():
    result = judged("RuntimeError: it is not installed", "ImportError: libGL.so.1: cannot open shared object file")
    assert "; after: ImportError: libGL.so.1" in result.message
    assert "apt: [libgl1]" in result.fix


def test_a_missing_gpu_excuses_an_import_only_where_there_is_none():
    assert (judged(NO_DRIVER).outcome, judged(NO_DRIVER, on_gpu=True).outcome) == ("not-checked", "failed")
    assert judged(status=-6, output="F0101 cuInit failed").outcome == "not-checked"
    assert judged("KeyError: 'weights'", output=f"Warning: {NO_DRIVER}").outcome == "failed"


def test_the_network_is_missing_on_a_gpu_too():
    error = "URLError: <urlopen error [Errno -3] Temporary failure in name resolution>"
    assert judged(error, on_gpu=True).outcome == "not-checked"


def test_an_older_lock_only_warns():
    assert judged("KeyError: 'weights'", strict=False).outcome == "warning"


@pytest.mark.parametrize(("first", "second"), [("not-checked", "passed"), ("passed", "failed")])
def test_of_two_runs_the_more_telling_result_counts(first, second):
    results = [ImportResult(name="thing", outcome=outcome) for outcome in (first, second)]
    assert merged_imports(results) == merged_imports(results[::-1]) == (results[1],)
