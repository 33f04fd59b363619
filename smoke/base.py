"""What an adapter is. docs/reference/certification.md lists the operations, with their arguments and results."""

# `compiled_kernel`, for the frameworks that take CUDA C.
KERNEL = """
extern "C" __global__ void smoke(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * x[i] + sinf(x[i]);
}
"""


class UnavailableError(Exception):
    """The framework or the image does not offer this. The workload is skipped, and says why."""


class BaseAdapter:
    """An operation is a method that takes NumPy arrays and returns the framework's own tensors, by name.

    An adapter has only the operations that its framework has. It must not warm the GPU up, and must not fall back
    to the CPU: where a result lives is asked of the framework.
    """

    has_gradients = True
    through_cudnn = ()
    """The operations that fail on a GPU unless cuDNN's log shows a computing call."""

    def __init__(self, kind, indices):
        """`kind` is cuda or cpu. There are several indices only for `data_parallel`."""
        self.on_gpu = kind == "cuda"

    def to_numpy(self, tensor):
        raise NotImplementedError

    def device_of(self, tensor):
        """cuda:N, or cpu."""
        raise NotImplementedError

    def built_in_versions(self):
        """The `cuda` and `cudnn` versions of a build that links them statically."""
        return {}
