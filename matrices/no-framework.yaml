# The stack for add-ons that need no framework: CUDA's runtime, its profiling interface, and NumPy.
# It is written like a framework. A row's `sass` names the oldest GPU of each generation that its CUDA supports.
format: 1
name: none
title: CUDA
package: nvidia-cuda-runtime-cu12
libraries: set
is_cuda_alone: true

recipe:
  # The workloads learn from CUPTI which kernels ran.
  - components: cupti
    pip: [numpy]
    library_path: true

audit:
  core: nvidia/*/lib/libcudart.so.*

sources:
  toolkit: the architectures in cuda.yaml

builds:
  - {version: 11.8.89, variant: cu118, package: nvidia-cuda-runtime-cu11, first_released: 2022-10-03, python: 3.10, pythons: 3.8-3.14, cuda: 11.8, accepts_cuda: "==11.8", sass: 35 50 60 70 80 90, evidence: documented, source: toolkit}
  - {version: 12.6.77, variant: cu126, first_released: 2024-10-01, python: 3.12, pythons: 3.8-3.14, cuda: 12.6, accepts_cuda: "==12.6", sass: 50 60 70 80 90, evidence: documented, source: toolkit}
  - {version: 12.8.90, variant: cu128, first_released: 2025-03-07, python: 3.12, pythons: 3.8-3.14, cuda: 12.8, accepts_cuda: "==12.8", sass: 50 60 70 80 90 100 120, evidence: documented, source: toolkit}
  - {version: 12.9.79, variant: cu129, first_released: 2025-06-05, python: 3.12, pythons: 3.8-3.14, cuda: 12.9, accepts_cuda: "==12.9", sass: 50 60 70 80 90 100 120, evidence: documented, source: toolkit}
  - {version: 13.0.96, variant: cu130, package: nvidia-cuda-runtime, first_released: 2025-10-09, python: 3.12, pythons: 3.8-3.14, cuda: 13.0, accepts_cuda: "==13.0", sass: 75 80 90 100 110 120, evidence: documented, source: toolkit}
