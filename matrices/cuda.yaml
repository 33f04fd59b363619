# NVIDIA's platform. docs/reference/matrices.md has the schema.
format: 1

base_image: debian:bookworm-slim
# A framework's dependencies are taken as they were this long after its release.
dependency_window_days: 180

sources:
  cuda: https://docs.nvidia.com/datacenter/tesla/drivers/cuda-toolkit-driver-and-architecture-matrix.html
  cudnn: the kernels in NVIDIA's wheels from 8.5 on; the floors for Volta and Turing are recalled and not checked
  toolkits: https://docs.nvidia.com/cuda/cuda-toolkit-release-notes/index.html; the drivers of 7.5 and 11.0 are recalled
  minor_compatibility: https://docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html
  images: a listing of NVIDIA's tags in May 2026, and https://github.com/NVIDIA/cudf-spark-examples/pull/311

architectures:
  - {name: Fermi, capabilities: 2.0 2.1, min_cuda: 3.0, max_cuda: 8.0, max_driver: 390}
  - {name: Kepler, capabilities: 3.0 3.2, min_cuda: 6.0, max_cuda: 10.2, max_driver: 470}
  - {name: Kepler, capabilities: 3.5 3.7, min_cuda: 6.0, max_cuda: 11.8, max_cudnn: 8.7, max_driver: 470}
  - {name: Maxwell, capabilities: 5.0 5.2 5.3, min_cuda: 6.5, max_cuda: 12.9, max_cudnn: 9.10, max_driver: 580}
  - {name: Pascal, capabilities: 6.0 6.1 6.2, min_cuda: 8.0, max_cuda: 12.9, max_cudnn: 9.10, max_driver: 580}
  - {name: Volta, capabilities: 7.0 7.2, min_cuda: 9.0, max_cuda: 12.9, min_cudnn: 7.0, max_cudnn: 9.10, min_driver: 384, max_driver: 580}
  - {name: Turing, capabilities: 7.5, min_cuda: 10.0, min_cudnn: 7.3, min_driver: 410}
  - {name: Ampere, capabilities: 8.0, min_cuda: 11.0, min_cudnn: 8.0, min_driver: 450}
  - {name: Ampere, capabilities: 8.6, min_cuda: 11.1, min_cudnn: 8.0.4, min_driver: 455, borrows_from: 8.0}
  - {name: Ampere, capabilities: 8.7, min_cuda: 11.4, min_cudnn: 8.0.4}
  - {name: Ada, capabilities: 8.9, min_cuda: 11.8, min_cudnn: 8.6, min_driver: 520, borrows_from: 8.0}
  - {name: Hopper, capabilities: 9.0, min_cuda: 11.8, min_cudnn: 8.6, min_driver: 520}
  - {name: Blackwell, capabilities: 10.0 12.0, min_cuda: 12.8, min_cudnn: 9.7, min_driver: 570}
  - {name: Blackwell, capabilities: 10.3 12.1, min_cuda: 12.9, min_cudnn: 9.7, min_driver: 575}
  - {name: Blackwell, capabilities: 11.0, min_cuda: 13.0, min_cudnn: 9.12, min_driver: 580}
  - {name: Rubin, capabilities: 10.7, min_cuda: 13.4, min_driver: 615}

# The driver of the first release of each version, which also compiles its PTX.
toolkits:
  7.5: {linux: 352.31, windows: 353.66}
  8.0: {linux: 367.48, windows: 369.30, image: deleted}
  9.0: {linux: 384.81, windows: 385.54, image: deleted}
  9.1: {linux: 390.46, windows: 391.29, image: deleted}
  9.2: {linux: 396.26, windows: 397.44, image: deleted}
  10.0: {linux: 410.48, windows: 411.31, image: deleted}
  10.1: {linux: 418.39, windows: 418.96, image: deleted}
  10.2: {linux: 440.33, windows: 441.22, image: deleted}
  11.0: {linux: 450.36.06, windows: 451.22, image: 11.0.3-cudnn8-runtime-ubuntu20.04}
  11.1: {linux: 455.23, windows: 456.38, image: 11.1.1-cudnn8-runtime-ubuntu20.04}
  11.2: {linux: 460.27.03, windows: 460.82, image: 11.2.2-cudnn8-runtime-ubuntu20.04}
  11.3: {linux: 465.19.01, windows: 465.89, image: 11.3.1-cudnn8-runtime-ubuntu20.04}
  11.4: {linux: 470.42.01, windows: 471.11, image: 11.4.3-cudnn8-runtime-ubuntu20.04}
  11.5: {linux: 495.29.05, windows: 496.04, image: 11.5.2-cudnn8-runtime-ubuntu20.04}
  11.6: {linux: 510.39.01, windows: 511.23, image: 11.6.2-cudnn8-runtime-ubuntu20.04}
  11.7: {linux: 515.43.04, windows: 516.01, image: 11.7.1-cudnn8-runtime-ubuntu22.04}
  11.8: {linux: 520.61.05, windows: 520.06, image: 11.8.0-cudnn8-runtime-ubuntu22.04}
  12.0: {linux: 525.60.13, windows: 527.41, image: 12.0.1-cudnn8-runtime-ubuntu22.04}
  12.1: {linux: 530.30.02, windows: 531.14, image: 12.1.1-cudnn8-runtime-ubuntu22.04}
  12.2: {linux: 535.54.03, windows: 536.25, image: 12.2.2-cudnn8-runtime-ubuntu22.04}
  12.3: {linux: 545.23.06, windows: 545.84, image: 12.3.2-cudnn9-runtime-ubuntu22.04}
  12.4: {linux: 550.54.14, windows: 551.61, image: 12.4.1-cudnn-runtime-ubuntu22.04}
  12.5: {linux: 555.42.02, windows: 555.85, image: 12.5.1-cudnn-runtime-ubuntu22.04}
  12.6: {linux: 560.28.03, windows: 560.76, image: 12.6.3-cudnn-runtime-ubuntu24.04}
  12.8: {linux: 570.26, windows: 570.65, image: 12.8.1-cudnn-runtime-ubuntu24.04}
  12.9: {linux: 575.51.03, windows: 576.02, image: 12.9.1-cudnn-runtime-ubuntu24.04}
  13.0: {linux: 580.65.06, image: 13.0.3-cudnn-runtime-ubuntu24.04}
  13.1: {linux: 590.44.01, image: 13.1.2-cudnn-runtime-ubuntu24.04}
  13.2: {linux: 595.45.04, image: 13.2.1-cudnn-runtime-ubuntu24.04}
  13.3: {linux: 610.43.02, image: 13.3.1-cudnn-runtime-ubuntu24.04}
  13.4: {linux: 615, image: 13.4.1-cudnn-runtime-ubuntu22.04}
  13.5: {linux: 620}

# From these drivers on, the machine code of a whole major version runs.
minor_compatibility:
  11: {linux: 450.80.02, windows: 452.39}
  12: {linux: 525.60.13, windows: 527.41}
  13: {linux: 580}

# Those before 367, and 370, 378, 381, 387 and 415, are recalled.
linux_branches: 346 352 361 367 370 375 378 381 384 387 390 396 410 415 418 430 435 440 450 455 460 465 470 495 510 515
  520 525 530 535 545 550 555 560 565 570 575 580 590 595 610 615 620
