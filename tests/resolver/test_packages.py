"""`check` and `diagnose` on the packages beside a framework: reading, judging and fixing them."""

import json
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from uv import find_uv_bin

from gpuenv.audit.environment import read_environment
from gpuenv.cli.app import run
from gpuenv.errors import InputError
from gpuenv.resolver import Request, check, diagnose, resolve
from support.libraries import MODERN, SITE, library, pytorch, wheel
from support.static_index import serving_folder
from support.toy import write_wheel

SYMBOL = "ImportError: /v/lib/python3.10/site-packages/{}: undefined symbol: _ZN3c104cuda9SetDeviceEi"
FRAME = '  File "/v/lib/python3.10/site-packages/{}/ops.py", line 3, in forward\n'
LISTINGS = {
    "pip freeze": "numpy==1.26.4\ntorch==2.3.1+cu118\ntorchvision==0.19.0+cu118\n",
    "pip list": "Package     Version\n----------- -------\ntorch       2.3.1+cu118\ntorchvision 0.19.0+cu118\n",
    "collect_env": "PyTorch version: 2.3.1+cu118\nIs debug build: False\n[pip3] torchvision==0.19.0+cu118\n",
    "conda list": "pytorch  2.3.1  py3.10_cuda11.8_cudnn8.7.0_0  pytorch\ntorchvision  0.19.0  py310_cu118  pytorch\n",
    "paths": "/site-packages/torch-2.3.1+cu118-py3.10.egg/a.py\n/site-packages/torchvision-0.19.0+cu118.dist-info\n",
}


@pytest.fixture(autouse=True)
def no_mirror(monkeypatch):
    monkeypatch.delenv("GPUENV_TORCH_INDEX", raising=False)


def having(framework, *packages, gpu="a100", **more):
    return Request(framework=framework, packages=packages, gpus=(gpu,) if gpu else (), **more)


@pytest.mark.parametrize("kind", LISTINGS)
def test_each_listing_gives_the_same_facts_and_an_option_overrides_one(kind):
    text = f"Some words before.\n{LISTINGS[kind]}And after.".replace("\n", "\r\n")
    answer = check(having(""), text=text)
    assert (answer.picked_up["framework"], answer.picked_up["torchvision"]) == ("PyTorch 2.3.1", "0.19.0+cu118")
    assert [(finding.cause, finding.package) for finding in answer.findings] == [("extension-mismatch", "torchvision")]
    assert ("conda remove" in answer.findings[0].install) == (kind == "conda list")
    assert check(having("", "torchvision==0.18.1"), text=text).verdict == "ok"


def test_a_paste_with_no_fact_says_what_was_looked_for():
    assert "`pip freeze`" in check(Request(), text="hello").notes[0]
    assert "`pip freeze`" in diagnose("hello").notes[0]


@pytest.mark.parametrize(
    ("request_", "cause", "ending", "afterwards"),
    [
        (
            having("torch==2.3.1", "xformers==0.0.27.post2"),
            "extension-mismatch",
            "xformers==0.0.27",
            "xformers==0.0.27",
        ),
        (
            having("torch==2.11.0", "torchaudio==2.11.1"),
            "extension-mismatch",
            "torchaudio==2.11.0",
            "torchaudio==2.11.0",
        ),
        (
            having("torch==2.1.2+cu121", "torchvision==0.16.2+cu118"),
            "extension-mismatch",
            "--force-reinstall --no-deps 'torchvision<=0.16.2,==0.16.*'",
            "torchvision==0.16.2",
        ),
        (
            having("torch==2.3.0", "flash-attn==2.5.7+cu122torch2.2cxx11abiFALSE"),
            "extension-mismatch",
            "flash-attn==2.5.7",
            "flash-attn==2.5.7",
        ),
        (
            having("torch==2.4.0", "torch_scatter==2.1.2+pt21cu121"),
            "extension-mismatch",
            "torch-scatter==2.1.2",
            "torch-scatter==2.1.2",
        ),
        (having("torch==2.3.1", "ctranslate2==4.5.0"), "cudnn-mismatch", "'ctranslate2>=4.9,<5'", "ctranslate2==4.9.5"),
        (having("torch==2.2.2", "numpy==2.0.0"), "python-deps", "'numpy<2'", "numpy==1.26.4"),
        (
            having("", "xgboost==3.5.0", gpu="p100", cuda="12.4"),
            "extension-mismatch",
            "'xgboost>=3.1,<3.3'",
            "xgboost==3.2.0",
        ),
    ],
)
def test_a_package_that_does_not_fit_gets_a_command_whose_result_is_ok(request_, cause, ending, afterwards):
    answer = check(request_)
    (finding,) = answer.findings
    assert (finding.cause, finding.install.endswith(ending), answer.fix) == (cause, True, None), finding
    assert finding.command.startswith("gpuenv build ")
    assert check(request_.model_copy(update={"packages": (afterwards,)})).verdict == "ok"


def test_an_addon_with_no_kernels_for_the_gpu_gets_an_alternative_and_no_reinstall():
    (finding,) = check(having("torch==2.5.1", "flash-attn==2.7.4", gpu="t4")).findings
    assert (finding.install, finding.command, "scaled_dot_product_attention" in finding.remedy) == (None, None, True)


def test_the_framework_may_be_an_addon():
    assert check(having("ctranslate2==4.9.5")).verdict == "ok"
    assert check(having("ctranslate2==4.9.5", gpu="h100", driver="535")).findings[0].cause == "driver-too-old"
    with pytest.raises(InputError, match="No framework is known"):
        check(having("pandas==2"))


def test_another_cuda_variant_keeps_the_release_and_takes_the_companions_along(monkeypatch):
    request = having("torch==2.7.1+cu126", "torchvision==0.22.1+cu126", gpu="rtx5090")
    command = check(request).findings[0].install
    assert "uv pip install torch==2.7.1+cu128" in command
    assert command.endswith("--reinstall-package=torchvision --torch-backend cu128")
    monkeypatch.setenv("GPUENV_TORCH_INDEX", "https://user:secret@mirror.example")
    command = check(request).findings[0].install
    assert ("$GPUENV_TORCH_INDEX/cu128" in command, "secret" in command, " uv " in command) == (True, False, False)


@pytest.mark.parametrize(
    ("log", "cause", "package", "advice"),
    [
        (
            SYMBOL.format("flash_attn_2_cuda.cpython-310-x86_64-linux-gnu.so"),
            "extension-mismatch",
            "flash-attn",
            "--no-build-isolation",
        ),
        (SYMBOL.format("mine/_C.so"), "extension-mismatch", "mine", "Build mine again"),
        (SYMBOL.format("torch/lib/libtorch_cuda.so"), "python-deps", None, "LD_LIBRARY_PATH"),
        (
            FRAME.format("torch") + FRAME.format("mmcv") + "CUDA error: no kernel image is available",
            "extension-mismatch",
            "mmcv",
            "Compile mmcv again",
        ),
        (
            FRAME.format("torch_sparse") + "OSError: libcudart.so.11.0: cannot open shared object file",
            "extension-mismatch",
            "torch-sparse",
            "torch-sparse",
        ),
        (
            FRAME.format("faster_whisper") + "RuntimeError: Library libcublas.so.12 is not found",
            "cuda-mismatch",
            "ctranslate2",
            "install nvidia-cublas-cu12 && export",
        ),
        (
            "#error -- unsupported GNU version! gcc versions later than 12 are not supported!\nninja: build stopped",
            "build-toolchain",
            None,
            "g++-12",
        ),
        (
            "The detected CUDA version (11.8) mismatches the version that was used to compile\nPyTorch (12.1).",
            "build-toolchain",
            None,
            "CUDA 12.1",
        ),
    ],
)
def test_an_error_is_understood_by_its_structure(log, cause, package, advice):
    finding = diagnose(log, having("torch==2.3.0")).findings[0]
    assert (finding.cause, finding.package) == (cause, package)
    assert advice in f"{finding.remedy} {finding.install}"


def test_a_chained_traceback_is_followed_to_its_first_error():
    first, then = "torch.OutOfMemoryError: CUDA out of memory.", "ImportError: libcudnn.so.9: cannot open shared object"
    joint = "\n\nDuring handling of the above exception, another exception occurred:\n\n"
    assert diagnose(first + joint + then).findings[0].cause == "out-of-memory"
    assert diagnose(then + joint + first).findings[0].cause == "cudnn-mismatch"


@pytest.mark.parametrize("log", ["CUDA out of memory", "device-side assert triggered"])
def test_no_reinstall_is_advised_for_memory_or_the_program(log):
    finding = diagnose(log, having("torch==2.3.1", "torchvision==0.18.1")).findings[0]
    assert (finding.install, finding.command) == (None, None)


def test_with_no_release_it_asks_for_the_listing():
    answer = diagnose("RuntimeError: operator torchvision::nms does not exist")
    assert (answer.findings[0].package, answer.findings[0].install, "pip list" in answer.question) == (
        "torchvision",
        None,
        True,
    )


@pytest.mark.parametrize("evil", ["2.1.2;touch${IFS}x", "2.1.2`id`", "2.1.2+pt21$(id)", "2.1.2'\"&&id"])
def test_a_logs_text_never_enters_a_command(evil):
    log = f"torch==2.3.0\ntorch-scatter=={evil}\n" + SYMBOL.format(f"torch_scatter{evil}/_version_cuda.so")
    finding = diagnose(log).findings[0]
    words = shlex.split(f"{finding.install} {finding.command}")
    assert "torch-scatter" in words
    assert [word for word in words if set(word) & set("`$;'\"")] == []


def venv_with(tmp_path, *packages):
    """Its Python would leave a trace if it ran."""
    files = pytorch() | {path: content for package in packages for path, content in package.items()}
    for path, content in files.items():
        target = tmp_path / "my env" / path.removeprefix("/opt/gpuenv/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "my env"


def test_an_environment_is_audited_and_its_command_names_its_own_python(tmp_path, capsys):
    folder = venv_with(tmp_path, wheel("torchvision", "0.20.1", {"torchvision/_C.so": library("_C.so")}))
    assert run(["check", "--venv", str(folder), "--gpu", "h100", "--json"]) == 1
    answer = json.loads(capsys.readouterr().out)
    (finding,) = answer["findings"]
    assert (answer["picked_up"]["framework"], finding["package"], "no GPU code" in finding["message"]) == (
        "PyTorch 2.5.1",
        "torchvision",
        True,
    )
    assert shlex.split(finding["install"])[:4] == [f"{folder}/bin/python", "-m", "pip", "install"]

    (folder / SITE.removeprefix("/opt/gpuenv/") / "torchvision/_C.so").write_bytes(library("_C.so", (), MODERN))
    assert check(having("", gpu="h100"), environment=read_environment(folder)).verdict == "ok"
    with pytest.raises(InputError, match="not a virtual or conda environment"):
        read_environment(tmp_path)


def test_check_takes_a_requirements_file_and_reads_standard_input_only_when_asked(tmp_path, capsys):
    (tmp_path / "pins.txt").write_text("torch==2.3.1  # ours\ntorchvision==0.19.0\npandas>=2\n")
    assert run(["check", "-r", str(tmp_path / "pins.txt"), "--gpu", "t4"]) == 1
    assert "Run: python -m pip install torch==2.3.1 'torchvision==0.18.*'" in capsys.readouterr().out


def test_the_printed_command_really_swaps_the_variant_from_a_mirror_of_pytorchs_index(tmp_path, monkeypatch):
    for variant in ("cu126", "cu128"):
        write_wheel(tmp_path / variant / "torch", "torch", f"2.7.1+{variant}")
        write_wheel(tmp_path / variant / "torchvision", "torchvision", f"0.22.1+{variant}", requires=["torch==2.7.1"])
    write_wheel(tmp_path / "main/numpy", "numpy", "2.0")
    write_wheel(tmp_path / "main/torchvision", "torchvision", "0.22.1", requires=["torch==2.7.1"])
    with serving_folder(tmp_path) as address:
        monkeypatch.setenv("GPUENV_TORCH_INDEX", address)
        env = {"PATH": str(Path(find_uv_bin()).parent), "VIRTUAL_ENV": str(tmp_path / "venv"), "UV_NO_CONFIG": "1"}
        env |= {"UV_DEFAULT_INDEX": f"{address}/main", "UV_NO_CACHE": "1", "GPUENV_TORCH_INDEX": address}
        shell = partial(subprocess.check_output, shell=True, env=env, text=True, cwd=tmp_path)
        shell(f"uv venv -q --python {shlex.quote(sys.executable)} venv && uv pip install -q cu126/*/*.whl")
        before = check(having("", gpu="rtx5090"), text=f"$ uv pip freeze\n{shell('uv pip list')}")
        shell(before.findings[0].install)
        after = check(having("", gpu="rtx5090"), text=shell("uv pip list"))
    assert (before.verdict, after.verdict, after.picked_up["torchvision"]) == ("broken", "ok", "0.22.1+cu128")


def test_a_log_is_read_whatever_package_it_is_said_to_be_from():
    answer = diagnose("nvcc fatal   : Cannot find compiler 'cl.exe' in PATH", having("pycuda==2019.1"))
    assert (answer.findings[0].cause, "counts as any package" in answer.notes[0]) == ("build-toolchain", True)
    with pytest.raises(InputError, match="No framework is known"):
        diagnose("x", having("pytroch"))


def test_the_framework_moves_only_where_no_release_of_the_addon_is_for_it():
    (finding,) = check(having("torch==2.2.2", "vllm==0.3.2")).findings
    assert finding.install == "python -m pip install torch==2.1.2 vllm==0.3.2"


@pytest.mark.parametrize(
    "listing",
    [
        "torch==2.7.0a0+ecf3bae40a.nv25.2\ntorchvision==0.22.0a0",
        "torch==2.7.0.dev20250310+cu128\ntorchaudio==2.6.0.dev20250310+cu128",
        "Requirement already satisfied: torch in /v (2.1.0)\nSuccessfully installed torch-2.8.0 torchvision-0.23.0",
        " - torch==2.1.0\n + torch==2.8.0\n + torchvision==0.23.0",
        "cupy-cuda11x 13.3.0\nnvidia-cuda-runtime-cu11 11.8.89\nnvidia-cuda-runtime-cu12 12.8.90\ntorch 2.8.0",
    ],
)
def test_no_fault_is_found_in_a_sound_environment(listing):
    assert check(having("", "numpy==1.*", gpu="rtx5090"), text=listing).findings == ()


def test_one_command_moves_the_framework_with_all_that_pins_it():
    first, *others = check(having("torch==2.4.0", "torchvision==0.19.0+cu118", "vllm==0.6.1", gpu="rtx5090")).findings
    assert {"torch==2.7.0+cu128", "vllm==0.9.*", "torchvision<=0.22.0,==0.22.*"} <= set(shlex.split(first.install))
    assert [finding.install for finding in others if finding.package] == [None]


@pytest.mark.parametrize(
    ("log", "installed", "package", "in_commands"),
    [
        (SYMBOL.format("mmcv/_ext.so"), "mmcv-full==1.7.0", "mmcv-full", "mmcv-full==1.7.0"),
        (SYMBOL.format("mmcv/_ext.so"), "mmcv==2.1.0", "mmcv", "mmcv==2.1.0"),
        (SYMBOL.format("mmcv/_ext.so"), "mmcv==1.5.3", "mmcv", None),
        (SYMBOL.format("our_ops/_C.so"), "xformers==0.0.26.post1", "our-ops", None),
        ("ModuleNotFoundError: No module named 'our_ops_cuda'", "xformers==0.0.26.post1", None, None),
    ],
)
def test_only_the_package_that_failed_is_installed_again(log, installed, package, in_commands):
    finding = diagnose(log, having("torch==2.3.0", installed)).findings[0]
    assert (finding.package, finding.command and finding.command.split()[-1]) == (package, in_commands)
    assert bool(finding.install) == bool(in_commands)


@pytest.mark.parametrize(("numpy", "is_noted"), [("numpy==1.26.4", False), ("numpy==2.1.0", True), ("numpy", True)])
def test_a_defect_that_the_installed_packages_avoid_is_not_mentioned(numpy, is_noted):
    notes = check(having("torch==2.1.2", numpy)).notes
    assert any("NumPy 2" in note for note in notes) == is_noted


def test_an_ok_says_if_the_driver_was_not_checked():
    def unchecked(**more):
        answer = check(having("torch==2.3.1", **more))
        assert answer.verdict == "ok"
        return any("driver was not checked" in note for note in answer.notes)

    assert unchecked()
    assert not unchecked(driver="550")


def test_two_faults_are_not_offered_as_alternatives():
    log = "A module that was compiled using NumPy 1.x cannot be run in\n" + SYMBOL.format("torchaudio/lib/x.so")
    both = diagnose(log, having("torch==2.1.2", "numpy==2.1.0", "torchaudio==2.4.1"))
    assert any(note.startswith("1 and 2 are separate faults") for note in both.notes)
    one = diagnose(log, having("torch==2.1.2", "numpy==1.26.4", "torchaudio==2.4.1"))
    assert not any("separate faults" in note for note in one.notes)


def test_tensorflow_is_kept_from_a_numpy_that_it_cannot_import():
    log = "AttributeError: 'builtin_function_or_method' object has no attribute '_tf_api_names'"
    assert diagnose(log).findings[0].install.endswith("'numpy<2.6'")
    assert check(having("tensorflow==2.22.0", "numpy==2.6.0")).findings[0].install.endswith("'numpy<2.6'")
    assert "numpy<2.6" in resolve(having("tensorflow==2.22.0")).recipe.constraints
