"""Compiling CUDA code: which packages do, with what, under which flags, and when a wheel is reused."""

import runpy
from types import SimpleNamespace

import pytest

from gpuenv.download.blob_store import store_blob
from gpuenv.download.downloader import Downloader
from gpuenv.errors import HostError, RefusedError
from gpuenv.image import render_dockerfile
from gpuenv.image.compile_wheel import compile_wheel
from gpuenv.image.cuda_stages import cuda_stages
from gpuenv.image.wheel_cache import CompiledWheel, cached_wheels, keep_wheel, local_sources
from gpuenv.lock import Additions, LocalBase, Lock, LockedFile, Sources, format_lock, parse_lock
from gpuenv.lock.context import Context
from gpuenv.lock.model import CudaBuild, EditablePackage, Toolchain
from gpuenv.lock.python.addons import check_addons
from gpuenv.lock.python.cuda_builds import plan_cuda_build
from gpuenv.lock.system_packages.toolchain import with_toolchain
from gpuenv.matrix import builtin
from gpuenv.progress import SILENT, NoteList
from gpuenv.resolver import Request, resolve
from gpuenv.system.paths import data_dir
from support.sources import write_sdist

WRAPPER = runpy.run_path(str(data_dir("templates") / "steps/compiler_wrapper.py"))
SCRIPT = runpy.run_path(str(data_dir("templates") / "steps/compile_cuda.py"))
EXTENSION = {"setup.py": "setup(ext_modules=[CUDAExtension('ops', ['ops.cu'])])", "ops.cu": ""}
BUILD = CudaBuild(env={"TORCH_CUDA_ARCH_LIST": "{capabilities}", "CUDAARCHS": "{architectures}"}, gigabytes_per_job=4)


def locked(name, version="1", digit="0", suffix="-py3-none-any.whl"):
    return LockedFile(index="pip", name=name, version=version, file=name + suffix, sha256=digit * 64, added=True)


def lock_of(*files, release="2.5.1", gpus=("a100",), name="ops", version="1", **additions):
    return Lock(
        format=4,
        stack=resolve(Request(framework=f"pytorch=={release}", gpus=gpus)),
        base=LocalBase(image="base", digest="sha256:" + "0" * 64),
        additions=Additions(pip=(name,), **additions),
        pip=(locked(name, version, suffix=".tar.gz"), *files),
        cuda_builds={name: BUILD},
        toolchain=Toolchain(cuda="12.4", compiler="g++-12"),
    )


def stage_of(lock):
    (stage,) = cuda_stages(lock, builtin()).values()
    return stage


@pytest.mark.parametrize(
    ("name", "version", "files", "build_env", "compiles"),
    [
        ("ops", "1", EXTENSION, {}, True),
        ("ops", "1", EXTENSION, {"CUDA_HOME": ""}, False),
        ("ops", "1", {"setup.py": "setup()", "at_run_time.cu": ""}, {}, False),
        ("ops", "1", {"setup.py": "CUDAExtension"}, {}, False),
        ("ops", "1", {"CMakeLists.txt": "project(ops\n LANGUAGES CXX CUDA)", "a.cu": ""}, {}, True),
        ("ops", "1", {"CMakeLists.txt": "project(ops)\noption(CUDA OFF)", "a.cu": ""}, {}, False),
        ("deepspeed", "1", EXTENSION, {}, False),
        ("deepspeed", "1", EXTENSION, {"DS_BUILD_FUSED_ADAM": "1"}, True),
        ("mmcv", "1.7", EXTENSION, {}, False),
        ("mmcv", "2.2", EXTENSION, {}, True),
    ],
)
def test_which_archives_compile_cuda(tmp_path, name, version, files, build_env, compiles):
    write_sdist(tmp_path, "ops", "1", files, "1.1")
    sha256, _ = Downloader(Sources()).adopt((tmp_path / "ops-1.tar.gz").as_uri())
    archive = LockedFile(index="pip", name=name, version=version, file="ops-1.tar.gz", sha256=sha256)
    plan = plan_cuda_build(archive, lock_of(build_env=build_env), builtin())
    assert (plan and (plan.env["FORCE_CUDA"], plan.cxx_standard)) == (("1", 17) if compiles else None)


@pytest.mark.parametrize(("cuda", "nvcc"), [("10.2", None), ("11.3", "11.8"), ("12.3", "12.2"), ("12.8", "12.8")])
def test_nvcc_is_of_the_stacks_major(cuda, nvcc):
    release = builtin().toolchains.nvcc_for(cuda)
    assert (release and release.cuda) == nvcc


def test_with_no_nvcc_a_listed_addon_is_refused_and_another_package_is_built_without():
    def solve(name, has_nvcc=False):
        lock = lock_of(release="1.4.0", gpus=("v100",), name=name).model_copy(update={"toolchain": None})
        return with_toolchain(lock, SimpleNamespace(has_nvcc=has_nvcc), Context.of(Sources(), None, notes))

    notes = NoteList()
    assert (solve("ops").cuda_builds, "will not be compiled" in notes.notes[0]) == ({}, True)
    with pytest.raises(RefusedError, match=r"torch-scatter 1 has no wheel.* no nvcc for CUDA 10\.1"):
        solve("torch-scatter")
    assert solve("torch-scatter", has_nvcc=True).toolchain == Toolchain()


def test_an_addon_that_needs_a_newer_gpu_is_refused_with_an_alternative():
    lock = lock_of(gpus=("a100", "t4"), name="flash-attn", version="2.8")
    with pytest.raises(RefusedError, match=r"needs compute capability 8\.0, and the Tesla T4 has 7\.5") as refusal:
        check_addons(lock, Additions(), builtin())
    assert "scaled_dot_product_attention" in refusal.value.hint
    check_addons(lock, Additions(skip_imports=("flash_attn",)), builtin())
    check_addons(lock_of(gpus=("t4",), name="flash-attn", version="1.0.9"), Additions(), builtin())


def test_a_gpu_that_the_framework_predates_gets_the_code_that_it_borrows():
    assert stage_of(lock_of(gpus=("rtx4090", "t4"))).env == {"CUDAARCHS": "75;89", "TORCH_CUDA_ARCH_LIST": "7.5;8.9"}
    assert stage_of(lock_of(release="1.13.1", gpus=("rtx4090",))).capabilities == ("8.0",)


def test_a_wheel_is_bound_to_what_it_was_compiled_against_and_to_nothing_else():
    torch = locked("torch")
    inputs = stage_of(lock_of(torch)).inputs
    same = [lock_of(torch, locked("rich")), lock_of(torch, gpus=("a30",)), lock_of(torch, build_env={"MAX_JOBS": "1"})]
    other = [
        lock_of(locked("torch", digit="1")),
        lock_of(torch, locked("numpy")),
        lock_of(torch, gpus=("h100",)),
        lock_of(torch, build_env={"DEBUG": "1"}),
        lock_of(torch).model_copy(update={"toolchain": Toolchain(cuda="12.2", compiler="g++-11")}),
    ]
    assert [stage_of(lock).inputs == inputs for lock in (*same, *other)] == [True] * 3 + [False] * 5
    assert stage_of(parse_lock(format_lock(lock_of(torch)), "lock").in_image()).inputs == inputs


def test_editing_a_module_of_a_local_package_keeps_its_wheel(tmp_path):
    lock = lock_of().model_copy(update={"pip": (), "editable": (EditablePackage(name="ops", version="1", path="."),)})
    stages = cuda_stages(lock, builtin())

    def wheels_after(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return cached_wheels(stages, local_sources(lock, tmp_path, builtin()))

    assert wheels_after(EXTENSION) == {}
    (sources,) = local_sources(lock, tmp_path, builtin()).values()
    keep_wheel(stages["editable-1"], wheel := CompiledWheel(file="a.whl", sha256=store_blob([b"a"]), sources=sources))
    assert wheels_after({"train.py": "x = 1", "losses.txt": "1"}) == {"editable-1": wheel}
    assert wheels_after({"ops.cu": "int x;"}) == wheels_after(EXTENSION | {"setup.py": "setup()"}) == {}


def test_a_cached_wheel_takes_the_place_of_the_toolchain():
    lock = lock_of(build_env={"NOTE": '$(reboot) "x"'})
    plain = render_dockerfile(lock)
    assert ("--capabilities 8.0" in plain, r'ENV NOTE="\$(reboot) \"x\""' in plain) == (True, True)
    texts = [render_dockerfile(lock, wheels={"build-1": CompiledWheel(file="a.whl", sha256=n * 64)}) for n in "01"]
    assert ("toolchain" in texts[0], "COPY layers/build-1-wheel" in texts[0], texts[0] == texts[1]) == (
        False,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("given", "targets"),
    [
        ("", "80 90"),
        ("-gencode arch=compute_35,code=sm_35 -arch=sm_60 --generate-code=arch=compute_90,code=compute_90", "80 90"),
        ("-gencode=arch=compute_90a,code=sm_90a --gpu-architecture sm_100a", "80 90a"),
        ("-arch=native", "80 90"),
    ],
)
def test_nvcc_compiles_for_the_named_gpus_alone(given, targets):
    flags = [f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets.split()]
    assert WRAPPER["for_targets"](["-O3", *given.split(), "a.cu"], ["8.0", "9.0"]) == ["-O3", "a.cu", *flags]


def test_an_older_cxx_standard_is_raised():
    given = ["-std=c++14", "--std=c++20", "-std=gnu++11", "-std=c11"]
    assert [WRAPPER["with_standard"](flag, 17) for flag in given] == [
        "-std=c++17",
        "--std=c++20",
        "-std=gnu++17",
        "-std=c11",
    ]


def test_jobs_are_limited_by_memory_and_there_is_always_one():
    assert SCRIPT["number_of_jobs"](10**6) == 1


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("a.cu:3:10: fatal error: THC/THC.h: No such file or directory", "extension-mismatch"),
        ('a.cu(9): error: no suitable conversion from "at::DeprecatedTypeProperties" exists', "extension-mismatch"),
        ("a.cpp:1:10: fatal error: glm/glm.hpp: No such file or directory", "build-toolchain"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_120'", "build-toolchain"),
        ("g++: fatal error: Killed signal terminated program cc1plus", "out-of-memory"),
        ("ModuleNotFoundError: No module named 'einops'", "python-deps"),
    ],
)
def test_a_failure_shows_the_first_error_and_its_cause(tmp_path, error, cause):
    log = ["a.h:1: warning: -Werror=x", "FAILED: a.o", error, "", "", "RuntimeError: Error compiling objects"]

    def build(folder, name, progress, **options):
        for line in SCRIPT["first_error"](log):
            progress.detail(f"#9 1.5 gpuenv error: {line}")
        raise HostError("could not build", "")

    engine = SimpleNamespace(build=build, remove_image=lambda name: None)
    with pytest.raises(RefusedError) as refusal:
        compile_wheel(stage_of(lock_of()), None, tmp_path, engine, SILENT, builtin())
    lines = refusal.value.message.splitlines()
    assert (lines[1].strip(), lines[-1]) == (error, f"Likeliest cause: {cause}")


def test_an_addon_that_does_not_look_in_nvidias_wheels_gets_their_folder_on_the_path():
    lock = lock_of(locked("ctranslate2"))
    assert "site-packages/nvidia/cublas/lib:" in render_dockerfile(lock)
    assert "nvidia/cublas" not in render_dockerfile(lock.model_copy(update={"format": 2}))
