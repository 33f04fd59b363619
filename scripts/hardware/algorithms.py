"""Forces each of cuDNN's convolution algorithms on gpuenv's workloads, and prints its error.

See docs/reference/certification.md.
A framework may choose any of them, so a tolerance must pass them all. Run it with gpuenv and PyTorch on a GPU.
"""

import ctypes
import itertools
import sys

import numpy
import torch

from gpuenv.certify.workloads import WORKLOADS

# The values of cuDNN's enumerations, in order. Each pass is named by the array that it computes.
PASSES = {
    "y": ("Forward", "IMPLICIT_GEMM IMPLICIT_PRECOMP_GEMM GEMM DIRECT FFT FFT_TILING WINOGRAD WINOGRAD_NONFUSED"),
    "dx": ("BackwardData", "0 1 FFT FFT_TILING WINOGRAD WINOGRAD_NONFUSED"),
    "dw": ("BackwardFilter", "0 1 FFT 3 WINOGRAD WINOGRAD_NONFUSED FFT_TILING"),
}
DATA_TYPES = {torch.float32: 0, torch.float16: 2}
LAYOUTS = {"NCHW": torch.contiguous_format, "NHWC": torch.channels_last}
# With FMA, float32 is computed as on GPUs that have no TF32.
MATH_TYPES = {"default": 0, "tensor cores": 1, "FMA": 3}
CROSS_CORRELATION = 1
WORKSPACE_BYTES = 8 << 30


class Cudnn:
    def __init__(self):
        torch.backends.cudnn.version()  # That loads the library.
        self.library = ctypes.CDLL(f"libcudnn.so.{torch.backends.cudnn.version() // 10000}")
        self.workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device="cuda")
        self.handle = self.create("")

    def create(self, kind):
        made = ctypes.c_void_p()
        self.call(f"Create{kind}", ctypes.byref(made))
        return made

    def call(self, name, *arguments):
        if status := getattr(self.library, f"cudnn{name}")(*arguments):
            raise RuntimeError(f"cudnn{name} returned {status}")

    def describe(self, tensor, kind, layout):
        descriptor, data_type, order = self.create(f"{kind}Descriptor"), DATA_TYPES[tensor.dtype], int(layout == "NHWC")
        first = (data_type, order) if kind == "Filter" else (order, data_type)
        self.call(f"Set{kind}4dDescriptor", descriptor, *first, *tensor.shape)
        return descriptor, ctypes.c_void_p(tensor.data_ptr())

    def convolve(self, result, tensors, algorithm, layout, math, sums_in):
        """None where cuDNN does not offer the algorithm for this case."""
        convolution = self.create("ConvolutionDescriptor")
        self.call("SetConvolution2dDescriptor", convolution, 1, 1, 1, 1, 1, 1, CROSS_CORRELATION, DATA_TYPES[sums_in])
        self.call("SetConvolutionMathType", convolution, MATH_TYPES[math])
        first, second, shaped_as = {"y": ("x", "w", "dy"), "dx": ("w", "dy", "x"), "dw": ("x", "dy", "w")}[result]
        laid_out = {name: tensor.clone(memory_format=LAYOUTS[layout]) for name, tensor in tensors.items()}
        laid_out[shaped_as].zero_()
        given = {name: self.describe(laid_out[name], "Filter" if name == "w" else "Tensor", layout) for name in tensors}
        one, zero = ctypes.byref(ctypes.c_float(1)), ctypes.byref(ctypes.c_float(0))
        workspace = ctypes.c_void_p(self.workspace.data_ptr()), ctypes.c_size_t(WORKSPACE_BYTES)
        arguments = (one, *given[first], *given[second], convolution, algorithm, *workspace, zero, *given[shaped_as])
        if getattr(self.library, f"cudnnConvolution{PASSES[result][0]}")(self.handle, *arguments):
            return None
        torch.cuda.synchronize()
        return laid_out[shaped_as].double().cpu().numpy()


def errors_of(workload, cudnn):
    """The worst error of each algorithm, over both layouts."""
    dtype = torch.float16 if workload.settings["half"] else torch.float32
    tensors = {name: torch.from_numpy(array).to("cuda", dtype) for name, array in workload.inputs().items()}
    expected, errors = workload.expected(), {}
    for result, layout, math, sums_in in itertools.product(PASSES, LAYOUTS, MATH_TYPES, {dtype, torch.float32}):
        for number, name in enumerate(PASSES[result][1].split()):
            if (got := cudnn.convolve(result, tensors, number, layout, math, sums_in)) is not None:
                error = numpy.abs(got - expected[result]).max() / numpy.abs(expected[result]).max()
                case = result, name, math, str(sums_in).removeprefix("torch.")
                errors[case] = max(error, errors.get(case, 0))
    return errors


def main():
    cudnn, capability = Cudnn(), "{}.{}".format(*torch.cuda.get_device_capability())
    print(torch.cuda.get_device_name(), "with cuDNN", torch.backends.cudnn.version())
    too_large = 0
    for workload in (workload for workload in WORKLOADS if workload.operation == "convolution"):
        for (result, name, math, sums_in), error in sorted(errors_of(workload, cudnn).items()):
            tolerance = workload.tolerance(None if math == "FMA" else capability)
            too_large += not error <= tolerance
            verdict = "" if error <= tolerance else f"over {tolerance:.0e}"
            print(f"{workload.name:24}{result:4}{name:23}{math:14}sums in {sums_in:9}{error:.1e}  {verdict}")
    sys.exit(too_large > 0)


if __name__ == "__main__":
    main()
