import io
import tracemalloc
from types import SimpleNamespace

import pytest

from gpuenv.resolver import Request, decode_log, diagnose
from gpuenv.resolver.logs import _searchable_text

FAILED = "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"
NO_IMAGE = "CUDA error: no kernel image is available for execution on the device"
MESSAGES = {
    "arch-too-new": [
        "NVIDIA A100-PCIE-40GB with CUDA capability sm_80 is not compatible with the current PyTorch installation.",
        "ptxas fatal   : Value 'sm_120' is not defined for option 'gpu-name'",
        "The CUDA driver must recompile the GPU libraries because your device is more recent than the libraries.",
    ],
    "arch-dropped": [
        "FlashAttention only supports Turing GPUs or newer.",
        "custom call failed: sm_37 does not support this algorithm",
        "Found GPU0 GeForce GTX 760 which is of cuda capability 3.0. PyTorch no longer supports this GPU.",
        "Ignoring visible gpu device with Cuda compute capability 3.0. The minimum required Cuda capability is 3.5.",
        "NVIDIA GeForce GTX 1070 with CUDA capability sm_61 is not compatible with the current PyTorch installation.",
    ],
    "driver-too-old": [
        "cudaGetDeviceCount returned 35",
        "libfoo.so: undefined symbol: cuLaunchKernelEx",
        "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).",
        "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.4, please update your driver",
        "CUDADriverError: CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        "cudaErrorInsufficientDriver",
    ],
    "build-toolchain": [
        "OSError: CUDA_HOME environment variable is not set.",
        "The detected CUDA version (12.1) mismatches the version that was used to compile PyTorch (11.7).",
    ],
    "cuda-mismatch": [
        "Could not load dynamic library 'libcusolver.so.10'\nCould not load dynamic library 'libcudnn.so.8'",
        "Failed to load library libonnxruntime_providers_cuda.so with error: libcublasLt.so.11: cannot open shared",
        "libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12",
    ],
    "cudnn-mismatch": [
        "RET_CHECK failure (gpu_compiler.cc:1) dnn != nullptr",
        "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so}",
        "[cudnn init] libcudnn v6 with header v7 unmatched!",
        "OSError: libcudnn.so.8: cannot open shared object file: No such file or directory",
        "The third-party dynamic library (cudnn64_8.dll) that Paddle depends on is not configured correctly.",
        "Could not load library. Error: libcudnn_cnn_train.so.8: undefined symbol: _ZN5cudnn3cnn",
    ],
    "known-defect": ["libtorch_cpu.so: cannot enable executable stack as shared object requires"],
    "python-deps": [
        "flax 0.7.0 requires optax>=0.1, but you have optax 0.0.9 which is incompatible.",
        "ImportError: libcrypto.so.1.1: cannot open shared object file: No such file or directory",
        "TypeError: Descriptors cannot not be created directly.",
        "A module that was compiled using NumPy 1.x cannot be run in NumPy 2.0.1",
        "AttributeError: module 'tensorflow' has no attribute 'Session'",
    ],
    "container-runtime": [
        "pynvml.NVMLError_LibraryNotFound: NVML Shared Library Not Found",
        'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].',
        "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory",
        "Unexpected error from cudaGetDeviceCount(). Error 500: named symbol not found",
        "crun: error executing hook `/usr/bin/nvidia-cdi-hook` (exit code: 1)",
        "There is a problem with the graphics driver.\nCaused by:\nThe CUDA driver could not be loaded.",
        "UserWarning: Can't initialize NVML",
        "libcuda reported version is: NOT_FOUND",
        "Failed to initialize NVML: Driver/library version mismatch",
    ],
    "out-of-memory": [
        "(External) CUDA error(2).",
        "Unable to allocate 74.5 GiB for an array with shape (100000, 100000)",
        "MXNetError: Failed to find any backward data convolution algorithm.",
        "OSError: (External) CUBLAS error(3).",
        "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 8,000,000,000 bytes",
        "XlaRuntimeError: RESOURCE_EXHAUSTED: Failed to allocate request for 2.00GiB",
        "Could not create cudnn handle: CUDNN_STATUS_ALLOC_FAILED",
        "Out of memory on device. To view more detail about available memory on the GPU, use 'gpuDevice()'.",
    ],
    "user-code": [
        "ValueError: Shapes (8, 1) and (8, 10) are incompatible",
        "Trying to backward through the graph a second time",
        f"Loss.cu:240: Assertion `t >= 0 && t < n_classes` failed.\n{FAILED}",
        "InvalidArgumentError: indices[3,7] = 5000 is not in [0, 5000)",
        "RuntimeError: Input and parameter tensors are not at the same device",
        "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!",
        "cuDNN error: CUDNN_STATUS_NOT_SUPPORTED. This error may appear if you passed in a non-contiguous input.",
    ],
}


def likeliest_cause(log, framework="", gpu=None, **facts):
    return diagnose(log, Request(framework=framework, gpus=(gpu,) if gpu else (), **facts)).findings[0].cause


@pytest.mark.parametrize(("cause", "log"), [(cause, log) for cause, logs in MESSAGES.items() for log in logs])
def test_the_log_alone_gives_the_cause(cause, log):
    assert likeliest_cause(log) == cause


def test_the_stack_decides_between_causes():
    assert likeliest_cause(FAILED, "pytorch==1.4.0", "rtx3090") == "arch-too-new"
    assert likeliest_cause(FAILED, "pytorch==1.4.0", "v100") == "user-code"
    assert likeliest_cause(FAILED, "jax==0.6.2", "v100", cudnn="9.12") == "arch-dropped"
    assert likeliest_cause(NO_IMAGE, "pytorch", "k40") == "arch-dropped"
    assert likeliest_cause(NO_IMAGE, "pytorch", "5090") == "arch-too-new"
    assert likeliest_cause(NO_IMAGE, "jax==0.3.25", cuda="11.8", driver="510") == "driver-too-old"
    insufficient = "CUDA driver version is insufficient for CUDA runtime version"
    assert likeliest_cause(insufficient, cuda="12.1", driver="470") == "driver-too-old"
    assert likeliest_cause(insufficient, cuda="12.1", driver="550") == "container-runtime"


def test_the_age_of_the_gpu_counts_where_the_build_seems_to_fit():
    assert likeliest_cause(NO_IMAGE, "paddle==3.0.0", "p100", cuda="12.6") == "arch-dropped"
    assert likeliest_cause(NO_IMAGE, "paddle==3.0.0", "l40", cuda="12.6") == "arch-too-new"


def test_an_unknown_build_may_lack_a_gpu_that_its_cuda_serves():
    log = f"{NO_IMAGE}\nCUDNN_STATUS_NOT_INITIALIZED"
    assert likeliest_cause(log, "paddle", "p100", cuda="11.2") == "arch-dropped"
    assert likeliest_cause(log, "paddle", "p100", cuda="9.0") != "arch-dropped"


def test_a_cuda_that_the_build_cannot_have_loaded_is_set_aside_once_a_kernel_has_run():
    request = Request(framework="tensorflow==2.3.0", gpus=("gtx 1660",), cuda="11.4")
    answer = diagnose("Blas SGEMM launch failed", request)
    assert answer.findings[0].cause == "out-of-memory"
    assert "CUDA 11.4 was set aside" in answer.notes[0]
    missing = "Could not load dynamic library 'libcublas.so.10'\nBlas SGEMM launch failed"
    assert diagnose(missing, request).findings[0].cause == "cuda-mismatch"


def test_cublas_in_pytorch_points_to_the_program_unless_the_cuda_is_old():
    log = "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED"
    assert likeliest_cause(log, "pytorch") == "user-code"
    assert likeliest_cause(log, "pytorch", cuda="10.1") == "arch-too-new"


def test_a_status_is_known_by_its_number_alone():
    assert likeliest_cause("(External) CUBLAS error(13).", "paddle", "a100", cuda="10.2") == "arch-too-new"
    assert likeliest_cause("CUDNN failure 5000", "onnxruntime", "gtx 1070") == "arch-dropped"
    assert diagnose("CUDNN failure 31").findings == ()


def test_a_missing_cuda_library_is_not_taken_for_a_system_one():
    findings = diagnose("ImportError: libcublas.so.11: cannot open shared object file").findings
    assert [finding.cause for finding in findings] == ["cuda-mismatch"]


@pytest.mark.parametrize(
    "aside",
    [
        "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.",
        "UserWarning: Failed to load image Python extension: libjpeg.so.9: cannot open shared object file",
        "The NVIDIA driver's CUDA version is 12.2 which is older than the ptxas CUDA version (12.5.40).",
        "Unable to initialize backend 'tpu': Failed to open libtpu.so: libtpu.so: cannot open shared object file",
        "Unable to initialize backend 'rocm': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'",
        "UserWarning: Failed to load image Python extension: image.so: undefined symbol: _ZN3c104impl",
        "gym 0.21 requires cloudpickle>=1.2, but you have cloudpickle 1.1 which is incompatible.",
        "No GPU found for the preview, using the CPU",
        "Couldn't invoke ptxas.exe --version",
        "Could not find cuda drivers on your machine, GPU will not be used.",
        "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.1GiB. The caller indicates that this is not a",
    ],
)
def test_a_harmless_aside_does_not_hide_the_error(aside):
    assert likeliest_cause(f"{aside}\n{NO_IMAGE}", gpu="5090") == "arch-too-new"
    assert likeliest_cause(f"{aside}\nCUBLAS_STATUS_ALLOC_FAILED") == "out-of-memory"


def test_a_log_is_read_as_a_web_page_shows_it():
    assert likeliest_cause("CUDA\u00a0out\u00a0of\u00a0memory") == "out-of-memory"
    assert (
        likeliest_cause("NVIDIA-SMI has failed because it couldn\u2019t communicate with the NVIDIA driver")
        == "container-runtime"
    )


@pytest.mark.parametrize(
    ("log", "fact", "value"),
    [
        ("TensorFlow version: v1.12.1-60000-gabc1234 2.7.0-dev20210801", "framework", "TensorFlow 2.7.0"),
        ("CUDA Runtime Version : 12090 (linked to CuPy) / 12040 (locally installed)", "cuda", "12.4"),
    ],
)
def test_the_version_that_counts_is_picked_from_two(log, fact, value):
    assert diagnose(log).picked_up[fact] == value


def test_a_gpu_is_picked_up_from_a_table_that_cuts_its_name():
    answer = diagnose(f"|   0  GeForce GTX 108...  Off  | 00000000:01:00.0  On |\n{NO_IMAGE}")
    assert answer.picked_up["gpu"].endswith("(6.1)")


def test_a_finding_that_the_log_does_not_support_says_so():
    request = Request(framework="pytorch==1.4.0", gpus=("a100",))
    assert "from the stack alone" in diagnose("KeyError: 'name'", request).notes[0]
    assert "from the stack alone" not in "".join(diagnose(FAILED, request).notes)


def test_a_defect_of_some_operations_explains_only_its_own_error():
    assert likeliest_cause("cuFFT error: CUFFT_INTERNAL_ERROR", "pytorch==2.0.1", "4090") == "known-defect"
    assert likeliest_cause(FAILED, "pytorch==2.0.1", "4090") == "user-code"


def test_the_stack_is_picked_up_from_an_environment_report():
    answer = diagnose(
        "PyTorch version: 1.9.0+cu102\nPython version: 3.8.10 (default)\nGPU 0: NVIDIA GeForce RTX 3080 Ti\n"
        f"| NVIDIA-SMI 470.57.02    Driver Version: 470.57.02    CUDA Version: 11.4 |\n{NO_IMAGE}"
    )
    assert answer.picked_up == {
        "framework": "PyTorch 1.9.0",
        "gpu": "GeForce RTX 3080 Ti (8.6)",
        "driver": "470.57.02",
        "python": "3.8",
    }
    assert (answer.verdict, answer.fix.version, answer.fix.variant) == ("broken", "1.9.0", "cu111")


def test_options_override_the_log():
    answer = diagnose(f"torch==1.4.0 on a GeForce RTX 3090\n{FAILED}", Request(gpus=("v100",)))
    assert answer.verdict == "ok"


def test_an_unknown_gpu_does_not_stop_the_reading():
    answer = diagnose("CUDA out of memory", Request(gpus=("Voodoo 2",)))
    assert answer.findings[0].cause == "out-of-memory"
    assert "Voodoo 2" in answer.notes[0]


@pytest.mark.parametrize(
    "log",
    ["", "epoch 3: loss 0.2\nKeyError: 'name'", "Successfully opened dynamic library libcudnn.so.8", "\0\xff" * 9],
)
def test_no_cause_is_invented(log):
    assert diagnose(log).findings == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_log_is_read_as_people_save_it(encoding):
    log = "époque 1\r\n\x1b[31mCUDA \x1b[1mout of\x1b[0m memory\r\n".encode(encoding)
    (finding,) = diagnose(decode_log(io.BytesIO(log))).findings
    assert finding.evidence == "CUDA out of memory"


@pytest.mark.parametrize("zeros", [1, 2, 3, 4096, (1 << 20) + 1])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_log_is_read_after_the_zeros_that_rotation_leaves(zeros, encoding):
    log = bytes(zeros) + "step 9\nCUDA out of memory\n".encode(encoding)
    (finding,) = diagnose(decode_log(io.BytesIO(log))).findings
    assert finding.evidence == "CUDA out of memory"


@pytest.mark.parametrize(("start", "appended"), [("utf-8", "utf-16"), ("utf-8-sig", "utf-16-le")])
def test_a_log_that_powershell_appended_to_is_read_to_its_end(start, appended):
    log = "step 9\n".encode(start) + "CUDA out of memory\n".encode(appended)
    assert diagnose(decode_log(io.BytesIO(log))).findings[0].cause == "out-of-memory"


def test_the_patterns_run_on_no_more_of_one_long_line_than_of_short_ones():
    steps = [f"step {step} train error {1 / step:.{step % 7}f} loss {step * step}" for step in range(1, 200_000)]
    steps[150_000] += " CUDA out of memory"

    def examined(separator):
        log = decode_log(io.BytesIO(separator.join(steps).encode()))
        return "".join(_searchable_text(log, ["err"]))

    short, long = examined("\n"), examined(" ")
    assert "CUDA out of memory" in long
    assert len(long) < 4 * len(short) < len("".join(steps))


@pytest.mark.parametrize(("log", "noted"), [(b"", True), (b"\r\n", True), (b"\nstep 1", False)])
def test_an_empty_log_is_said_to_be_empty(log, noted):
    assert any("log is empty" in note for note in diagnose(decode_log(io.BytesIO(log))).notes) == noted


def test_an_error_is_found_across_pieces_and_within_an_endless_line():
    assert diagnose(["CUDA out o", "f memory"]).findings[0].cause == "out-of-memory"
    assert diagnose("." * 3990 + "CUDA out of memory" + "." * 9000).findings[0].cause == "out-of-memory"


def test_a_long_log_takes_no_more_memory_than_a_short_one():
    def peak(pieces):
        def log():
            for piece in range(pieces):
                yield f"{piece}\n" * 10_000 if not piece else f"step {piece} on cuda:0, loss 0.25 {'.' * 200}\n" * 4000
                yield "CUDA out of memory\n" * (piece == pieces // 2)

        tracemalloc.start()
        try:
            assert diagnose(log()).findings[0].cause == "out-of-memory"
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    diagnose("")
    assert peak(40) < 1.5 * peak(4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("padding", range(4))
def test_a_log_is_decoded_wherever_its_sample_ends_and_despite_a_stray_byte(encoding, padding):
    text = " " * padding + "\u2588\u00e9" * 10_000 + "\nCUDA out of memory\n"
    assert "".join(decode_log(io.BytesIO(text.encode(encoding) + b"\xff"))) == text


def test_decoding_a_log_leaves_its_stream_open():
    stream = io.BytesIO(b"step \x81\xff1")
    assert list(decode_log(stream)) == ["step 1"]
    assert not stream.closed


def test_a_log_needs_only_a_read_method():
    assert "".join(decode_log(SimpleNamespace(read=io.BytesIO(b"out of memory").read))) == "out of memory"
