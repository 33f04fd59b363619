#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <cusparse.h>
#include <torch/library.h>

__global__ void twice_kernel(float *x) { x[blockIdx.x] *= 2; }

at::Tensor twice(const at::Tensor &x) {
    at::Tensor y = x.clone();
    twice_kernel<<<y.numel(), 1, 0, c10::cuda::getCurrentCUDAStream()>>>(y.data_ptr<float>());
    return y;
}

TORCH_LIBRARY(ours, library) { library.def("twice", twice); }
