format: 1
name: onnxruntime-training
title: ONNX Runtime Training
aliases: ort-training onnx-runtime-training
distributions: onnxruntime-training
package: onnxruntime-training
libraries: set
# It imports torch, whose wheel pins NVIDIA's libraries.
library_sets: {">=1": cu117}
ended: 1.19.2, of 2024, is its last release on PyPI
successor: PyTorch (--framework pytorch)

recipe:
  # Without the path, the CUDA provider fails to load and the CPU takes over.
  - components: cudart nvrtc cublas cufft curand
    library_path: true
  - when: {release: "<1.19"}
    constraints: [numpy<2]
  - pip: [torch==2.0.1, onnx<1.18]
    constraints: [numpy<2]

audit:
  core: onnxruntime/capi/onnxruntime_pybind11_state*.so onnxruntime/capi/libonnxruntime_providers_shared.so onnxruntime/capi/libonnxruntime_providers_cuda.so
  opens: libcudnn
  may_lack: libnvinfer* libnvonnxparser*
  looks_in:
    - {releases: ">=1.21", order: last, folders: nvidia/*/lib, only_if: "the program first calls onnxruntime.preload_dlls()"}

sources:
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  memory: recalled, and not checked

builds:
  - {version: 1.15.1, variant: cu11, first_released: 2023-05-24, released: 2023-06-16, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8, recalled: cudnn, source: wheel memory}
  - {version: 1.16.3, variant: cu11, first_released: 2023-09-19, released: 2023-11-20, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8, recalled: cudnn, source: wheel memory}
  - {version: 1.18.0, variant: cu11, released: 2024-05-22, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8, recalled: cudnn, source: wheel memory}
  - {version: 1.19.2, variant: cu11, first_released: 2024-08-22, released: 2024-09-03, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8, sass: 60 61 70 75 80 86, ptx: 60 61 70 75 80 86, evidence: measured, source: wheel binary}
