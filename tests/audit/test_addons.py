"""The packages beside a framework: when a fault in one fails the image, and when it is only a warning."""

import io
import random

import pytest

from gpuenv.audit import audit
from gpuenv.audit.symbols import DefinedSymbols, read_symbols
from gpuenv.image_layout import LOCK_PATH
from gpuenv.lock import Additions
from gpuenv.matrix import builtin, find_gpu
from support.libraries import MODERN, SITE, fatbin, inventory_of, library, lock_text, pytorch, report_of, wheel

EMPTY, ADD = "_ZN2at5emptyEv", "_ZNK3c106Tensor3addEv"
TORCH = ("libc10.so", "libcudart.so.12")


def source(defines=(), takes=(), weak=()):
    declared = [f"int {name};" for name in defines] + [f"extern int {name};" for name in takes]
    declared += [f"extern int {name} __attribute__((weak));" for name in weak]
    return "\n".join([*declared, *(f"int *of_{name} = &{name};" for name in (*takes, *weak)), "int own;"])


def without_libc(content):
    return content.replace(b"libc.so.6", b"libc10.so")


def extension(code=MODERN, needs=TORCH, **symbols):
    return without_libc(library("_C.so", needs, code, source=source(**symbols)))


def image(*packages):
    """PyTorch, with a library that defines two symbols."""
    folders = ":".join(
        ("$ORIGIN", *(f"$ORIGIN/../../nvidia/{name}/lib" for name in ("cublas", "cuda_runtime", "cudnn")))
    )
    needs = ("libc10.so", "libcudart.so.12", "libcublas.so.12", "libcudnn.so.9")
    files = pytorch() | {
        f"{SITE}/torch/lib/libc10.so": without_libc(library("libc10.so", source=source(defines=(EMPTY, ADD)))),
        f"{SITE}/torch/lib/libtorch_cuda.so": library("libtorch_cuda.so", needs, MODERN, runpath=folders),
    }
    return files | {path: content for package in packages for path, content in package.items()}


def vision(content, version="0.20.1"):
    return wheel("torchvision", version, {"torchvision/_C.so": content})


def with_lock(files, gpus=("h100",), **additions):
    """Audit an image whose lock has all of its packages."""
    versions = {package.name: package.version for package in inventory_of(files).packages}
    inventory = inventory_of(files | {LOCK_PATH: lock_text(versions)})
    lock = inventory.lock.model_copy(update={"additions": Additions(**additions)})
    return audit(inventory.model_copy(update={"lock": lock}), list(map(find_gpu, gpus)))


def assert_fails(report, package, *words, cause="extension-mismatch"):
    (finding,) = report.errors
    assert (finding.package, finding.cause) == (package, cause)
    assert finding.message.startswith(f"{package} ")
    assert [word for word in words if word not in finding.message] == []


def test_a_sound_addon_is_listed_and_has_no_findings():
    others = (wheel("triton", "3.1.0"), wheel("pillow", "11", {"PIL/_imaging.so": library("_imaging.so")}))
    ours = wheel("ours", "1", {"ours/ops.so": extension(takes=(ADD,))})
    report = report_of(image(vision(extension(takes=(EMPTY, ADD), weak=("_ZN2at5laterEv",))), ours, *others))
    assert (report.errors, report.warnings) == ((), ())
    assert [package.name for package in report.gpu_packages] == ["ours", "torchvision", "triton"]


@pytest.mark.parametrize("name", ["_ZN2at5laterEv", "_ZNKR3c106Tensor5laterEv", "_ZTVN5torch4NodeE", "aoti_torch_new"])
def test_a_symbol_that_the_framework_lacks_is_an_error(name):
    report = report_of(image(vision(extension(takes=(EMPTY, name, "PyLong_FromLong")))))
    assert_fails(report, "torchvision", "1 symbol that PyTorch 2.5.1 lacks", name)


def test_a_package_may_define_such_a_symbol_for_itself():
    files = {
        "torchvision/_C.so": extension(takes=("torch_own",)),
        "torchvision/a/b.so": extension(defines=("torch_own",)),
    }
    assert report_of(image(wheel("torchvision", "0.20.1", files))).passed


def test_the_frameworks_own_optional_library_is_never_of_another_release():
    files = image() | {f"{SITE}/torch/contrib/ops.so": extension(takes=("_ZN2at5laterEv",))}
    assert "another release" in report_of(files).warnings[0].message
    files[f"{SITE}/torch-2.5.1.dist-info/RECORD"] += "torch/contrib/ops.so,sha256=x,1\n"
    assert report_of(files).warnings == ()


def test_symbols_are_not_judged_where_the_frameworks_cannot_be_read():
    files = image(vision(extension(takes=(EMPTY,))))
    core = f"{SITE}/torch/lib/libc10.so"
    files[core] = files[core][:40] + bytes(8) + files[core][48:]  # No section headers
    assert report_of(files).passed


def test_a_missing_cuda_runtime_is_an_error():
    xformers = wheel("xformers", "0.0.35", {"xformers/_C.so": extension(needs=("libc10.so", "libcudart.so.13"))})
    assert_fails(report_of(image(xformers)), "xformers", "libcudart.so.13 is not found", "only")
    elsewhere = {"/cuda/libcudart.so.13": library("libcudart.so.13")}
    assert_fails(report_of(image(xformers, elsewhere)), "xformers", "/cuda: add that to LD_LIBRARY_PATH")
    assert report_of(image(xformers, elsewhere), LD_LIBRARY_PATH="/cuda").passed


def test_another_major_cuda_is_an_error_for_a_package_that_checks_it():
    files = image(vision(extension(needs=("libc10.so", "libcudart.so.13"))))
    report = report_of(files | {"/cuda/libcudart.so.13": library("libcudart.so.13")}, LD_LIBRARY_PATH="/cuda")
    assert_fails(report, "torchvision", "built for CUDA 13", "for CUDA 12")


def test_a_missing_system_library_keeps_its_own_cause():
    report = report_of(image(vision(extension(needs=(*TORCH, "libGL.so.1")))))
    assert_fails(report, "torchvision", "libGL.so.1", cause="python-deps")


@pytest.mark.parametrize("files", [{}, {"torch_scatter/_scatter_cpu.so": b""}, {"torch_scatter/_scatter_cuda.so": b""}])
def test_an_addon_with_no_gpu_code_is_an_error(files):
    scatter = wheel("torch-scatter", "2.1.2", {path: extension(code) for path, code in files.items()})
    assert_fails(report_of(image(scatter)), "torch-scatter", "no GPU code")


@pytest.mark.parametrize(("name", "version"), [("torchvision", "0.2.2"), ("xgboost", "3.0"), ("deepspeed", "0.20")])
def test_some_need_none(name, version):
    assert report_of(image(wheel(name, version))).passed


def test_no_code_for_the_gpu_is_an_error_and_only_ptx_a_warning():
    assert_fails(report_of(image(vision(extension("sm_80")))), "torchvision", "no code for the H100", "sm_80")
    with_ptx = image(vision(extension(fatbin("sm_80 compute_80"))))
    report = report_of(with_ptx)
    assert (report.passed, [(finding.package, "PTX" in finding.message) for finding in report.warnings]) == (
        True,
        [("torchvision", True)],
    )
    assert_fails(report_of(with_ptx, driver="535"), "torchvision", "only PTX", cause="driver-too-old")


@pytest.mark.parametrize(
    ("version", "missing"), [("4.5.0", ""), ("4.4.0", "libcudnn_ops_infer.so.8"), ("3.24.0", "libcublas.so.11")]
)
def test_what_it_opens_by_name_must_be_found(version, missing):
    files = {
        "ctranslate2/_ext.so": library("_ext.so", ("libct2.so",), runpath="$ORIGIN/../ctranslate2.libs"),
        "ctranslate2.libs/libct2.so": library("libct2.so", (), MODERN),
    }
    report = report_of(image(wheel("ctranslate2", version, files)))
    assert [(missing in finding.message) for finding in report.errors[:1]] == [True] * bool(missing)


def test_of_one_library_for_each_cuda_only_one_must_fit():
    def bits(code):
        majors = {11: MODERN, 12: code, 13: MODERN}
        files = {f"bnb/cuda{n}.so": library("bnb.so", (f"libcudart.so.{n}",), held) for n, held in majors.items()}
        return report_of(image(wheel("bitsandbytes", "0.45", files)))

    assert (bits(MODERN).errors, bits(MODERN).warnings) == ((), ())
    assert_fails(bits("sm_80"), "bitsandbytes", "cuda12.so has no code for the H100")


def test_a_fault_in_a_library_that_nothing_is_known_to_load_is_a_warning():
    stale = extension(takes=("_ZN2at5laterEv",))
    optional = wheel("torchvision", "0.20.1", {"torchvision/_C.so": extension(), "torchvision/video.so": stale})
    for package in (optional, wheel("ours", "1", {"ours/ops.so": stale}), {"/app/ops.so": stale}):
        report = report_of(image(package))
        assert (report.passed, [finding.cause for finding in report.warnings]) == (True, ["extension-mismatch"])


def test_a_package_that_the_project_names_needs_one_sound_library_for_each_gpu():
    files = {"ours/old.so": extension("sm_75"), "ours/new.so": extension("sm_90")}
    ours = image(wheel("ours", "1", files))
    assert with_lock(ours, ("t4", "h100"), pip=("Ours",)).passed
    assert_fails(with_lock(ours, ("a100", "h100"), pip=("Ours",)), "ours", "no code for the A100")
    assert with_lock(ours, ("a100",)).passed


def test_skip_imports_excuses_a_package_and_says_so():
    report = with_lock(image(wheel("torch-scatter", "2.1.2")), skip_imports=("torch_scatter",))
    assert (report.passed, ["skip_imports" in finding.message for finding in report.warnings]) == (True, [True])


def test_the_hash_table_tells_what_a_library_defines():
    names = [f"name_{number}" for number in random.Random(1).sample(range(10**9), 600)]
    symbols = read_symbols(io.BytesIO(library("a.so", source=source(names[:300], names[300:]))), "name_")
    defined = DefinedSymbols([symbols])
    assert ([name for name in names if name in defined], set(symbols.needed)) == (names[:300], set(names[300:]))


def test_a_library_that_defines_nothing_still_shows_what_it_needs():
    hidden = f'extern int {EMPTY}; __attribute__((visibility("hidden"))) int *taken = &{EMPTY};'
    pattern = builtin().libraries.frameworks["pytorch"].symbols.pattern
    assert read_symbols(io.BytesIO(library("a.so", source=hidden)), pattern).needed == (EMPTY,)


def test_damaged_tables_raise_nothing():
    sound, choose = extension(takes=(EMPTY,), defines=(ADD,)), random.Random(2)
    results = []
    for _ in range(500):
        damaged = bytearray(sound)
        for _ in range(20):
            damaged[choose.choice((1, -1)) * choose.randrange(2000)] = choose.randrange(256)
        results.append(read_symbols(io.BytesIO(damaged), "_Z"))
    assert {result is None for result in results} == {True, False}


def test_the_frameworks_own_search_does_not_serve_a_package_that_is_no_extension_of_it():
    ct2 = wheel("ctranslate2", "3.24.0", {"ctranslate2/_ext.so": library("_ext.so", (), MODERN)})
    opened = builtin().addons.find("ctranslate2").opened_by("3.24.0")
    files = image(ct2, {f"{SITE}/nvidia/old/lib/{name}": library(name) for name in opened})
    assert ["add that to LD_LIBRARY_PATH" in finding.message for finding in report_of(files).errors] == [True] * 3
    assert report_of(files, LD_LIBRARY_PATH=f"{SITE}/nvidia/old/lib").passed


def test_a_sound_sibling_does_not_stand_in_for_the_library_that_is_always_loaded():
    files = {"torchvision/_C.so": extension(code=b""), "torchvision/image.so": extension()}
    spoiled = image(wheel("torchvision", "0.20.1", files))
    assert_fails(report_of(spoiled), "torchvision", "no GPU code")
    del spoiled[f"{SITE}/torchvision/_C.so"]
    assert_fails(report_of(spoiled), "torchvision", "_C.so is missing")


def test_a_module_for_another_python_is_an_error():
    module = wheel("causal-conv1d", "1.7", {"causal_conv1d_cuda.cpython-37m-x86_64-linux-gnu.so": extension()})
    assert_fails(report_of(image(module)), "causal-conv1d", "built for Python 3.7")


def test_a_package_with_a_library_for_each_cuda_must_have_the_frameworks():
    old = {"bitsandbytes/cuda118.so": library("cuda118.so", ("libcudart.so.11.0",), MODERN)}
    runtime = {"/usr/lib/libcudart.so.11.0": library("libcudart.so.11.0")}
    assert_fails(report_of(image(wheel("bitsandbytes", "0.50", old), runtime)), "bitsandbytes", "framework's CUDA")


def test_a_bundled_library_does_not_hide_a_named_packages_fault():
    files = {"ours/ops.so": extension(code="sm_70"), "ours.libs/libgomp.so.1": library("libgomp.so.1")}
    assert_fails(with_lock(image(wheel("ours", "1", files)), pip=("ours",)), "ours", "no code for")


def test_an_addons_ptx_raises_the_images_driver():
    files = image(vision(extension(code=fatbin("sm_80 compute_80", isa=(8, 7)))))
    on_h100, on_a100 = report_of(files), report_of(files, gpu="a100")
    assert (on_h100.min_driver, on_h100.needs_ptx) == ("570.26", True)
    assert (on_a100.min_driver, on_a100.needs_ptx) == ("525.60.13", False)


def test_a_package_with_optional_kernels_may_lack_them_but_not_its_library():
    def xgboost(content):
        return image(wheel("xgboost", "3.5", {"xgboost/lib/libxgboost.so": content}))

    for code in (b"", "sm_70"):
        report = report_of(xgboost(library("libxgboost.so", (), code)))
        assert (report.errors, [finding.package for finding in report.warnings]) == ((), ["xgboost"])
    assert_fails(report_of(xgboost(library("libxgboost.so", (), MODERN)[:500])), "xgboost", cause="python-deps")


def test_what_a_package_loads_by_path_needs_no_library_path():
    faiss = wheel("faiss-gpu-cu12", "1.14", {"faiss/_swigfaiss.abi3.so": library("f.so", ("libcurand.so.10",), MODERN)})
    assert report_of(image(faiss, {f"{SITE}/nvidia/curand/lib/libcurand.so.10": library("libcurand.so.10")})).passed
    assert_fails(report_of(image(faiss)), "faiss-gpu-cu12", "libcurand.so.10")
