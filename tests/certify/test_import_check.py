"""The import check's script, in a real environment of made-up packages."""

import json
import sys
import venv
import zipfile

import pytest

from gpuenv.certify.import_judge import WantedImports
from support.import_check import check_imports
from support.toy import write_wheel

JUNK = "raise SystemExit('nobody imports this')"


class Environment:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "venv", symlinks=True)
        self.site = folder / "venv/lib/python{}.{}/site-packages".format(*sys.version_info)

    def install(self, name, files):
        files = {f"{name}.py": files} if isinstance(files, str) else files
        with zipfile.ZipFile(write_wheel(self.folder / "wheels", name, "1.0", files)) as wheel:
            wheel.extractall(self.site)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def check(self, packages=(), modules=(), skip=(), seconds=60):
        for name, files in dict(packages).items():
            self.install(name, files)
        wanted = WantedImports(tuple(packages), modules, skip)
        return check_imports(self.folder / "venv/bin/python", self.folder / "home", wanted, self.folder, seconds)


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


def outcomes(results):
    return {name: result.outcome for name, result in results.items()}


def test_only_a_packages_real_module_is_imported(environment):
    results = environment.check(
        {
            "pything": {"thing/__init__.py": "", "big/__init__.py": JUNK, "big/a.py": "", "_thing.py": JUNK},
            "vision-python": {"cv/__init__.py": "", "cv/a.py": "", "train.py": JUNK, "cv.libs/libz.so": ""},
            "tidy": {"neat.py": "", "tests/__init__.py": JUNK, "tests/a.py": "", "setup.py": JUNK},
            "buffers": {"corp/buffers/__init__.py": "", "corp/_fast/__init__.py": JUNK},
            "corp-cloud-store": {"corp/cloud/store/__init__.py": "", "corp/cloud/store_v2/__init__.py": JUNK},
            "docs": {"docs/__init__.py": ""},
            "types-thing": {"thing-stubs/__init__.pyi": "", "../../../bin/tool.py": JUNK},
            "only-libraries": {"vendor2/lib/libbig.so": ""},
            "nvidia-cublas-cu12": {"nvidia/__init__.py": JUNK},
        }
    )
    assert {name: result.modules for name, result in results.items() if result.outcome == "passed"} == {
        "pything": ("thing",),
        "vision-python": ("cv",),
        "tidy": ("neat",),
        "buffers": ("corp.buffers",),
        "corp-cloud-store": ("corp.cloud.store",),
        "docs": ("docs",),
    }
    assert list(outcomes(results).values())[-3:] == ["no-module"] * 3


def test_an_editable_package_is_found_through_its_link(environment, tmp_path):
    environment.write({"a/real/__init__.py": "", "a/tests/__init__.py": JUNK, "b/loose/model.py": JUNK})
    environment.write({"c/listed/__init__.py": "import absent", "c/other/__init__.py": "", "c/other/more.py": ""})

    def editable(name, **metadata):
        origin = json.dumps({"url": (tmp_path / name).as_uri(), "dir_info": {"editable": True}})
        files = {f"{key}.txt": text for key, text in metadata.items()} | {"direct_url.json": origin}
        return {f"{name}.pth": str(tmp_path / name)} | {f"{name}-1.0.dist-info/{key}": files[key] for key in files}

    results = environment.check(
        {"a": editable("a"), "b": editable("b", top_level="\n"), "c": editable("c", top_level="listed\n")}
    )
    assert outcomes(results) == {"a": "passed", "b": "no-module", "c": "failed"}
    assert (results["a"].modules, results["c"].modules) == (("real",), ("listed",))


def test_each_fault_is_its_own_imports_alone(environment):
    environment.install("inner", "\nraise OSError('libGL.so.1: cannot open shared object file: No such file')")
    results = environment.check(
        {
            "a": "import os; print('bad \\x1b[31mkernel', flush=True); os.abort()",
            "b": "import os; os._exit(0)",
            "c": "import sys; sys.exit('usage')",
            "d": "input('Where is the data? ')",
            "e": "import inner",
            "f": "import builtins; builtins.spoiled = True",
            "g": "import builtins; assert not hasattr(builtins, 'spoiled')",
            "h": "import atexit, os, sys; atexit.register(os.abort); assert sys.argv == ['-c']",
            "i": "raise ValueError('\\udcff')",
        }
    )
    assert [name for name, outcome in outcomes(results).items() if outcome == "passed"] == ["f", "g", "h"]
    assert results["a"].message == "it crashed (Aborted); after: bad kernel"
    assert results["b"].message == "it exited with 0"
    assert results["c"].message.startswith("SystemExit: usage")
    assert (results["d"].outcome, results["i"].outcome) == ("not-checked", "failed")
    assert results["e"].message.endswith("No such file (raised in inner: inner.py, line 2)")
    assert results["e"].fix.startswith("Add `apt: [libgl1]`")


@pytest.mark.full
def test_a_hang_ends_at_the_time_limit(environment):
    results = environment.check({"a": "import time; time.sleep(1000)", "b": "pass"}, seconds=3)
    assert (results["a"].message, results["b"].outcome) == ("it hung past the time limit", "passed")


def test_an_extension_may_need_its_framework_imported_first(environment):
    environment.install("torch", "pass")
    source = "import sys\nif 'torch' not in sys.modules: raise ImportError('libc10.so: cannot open shared object file')"
    assert outcomes(environment.check({"kernels": source})) == {"kernels": "passed"}


def test_only_a_projects_modules_see_its_folder(environment):
    environment.write({"datasets.py": JUNK, "json.py": "OWN = 1", "src/model.py": "import json; json.OWN"})
    results = environment.check({"datasets": "pass"}, ("src.model", "absent.part", "import_check"))
    assert list(outcomes(results).values()) == ["passed", "passed", "failed", "failed"]
    assert "`files`" in results["absent.part"].fix
    assert "-e ." in results["absent.part"].fix


def test_a_skip_names_a_package_or_a_module(environment):
    packages = {"by-name": {"one.py": JUNK}, "by-module": {"two.py": JUNK}, "twofold": JUNK}
    results = environment.check(packages, ("own.part",), skip=("By_Name", "two", "own"))
    assert list(outcomes(results).values()) == ["skipped", "skipped", "failed", "skipped"]
