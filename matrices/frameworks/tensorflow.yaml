format: 1
name: tensorflow
title: TensorFlow
aliases: tf tf-gpu tf-nightly tf-nightly-gpu tensor-flow keras
distributions: tensorflow tensorflow-gpu
in_logs: 'tensorflow'
package: tensorflow
libraries: set
cpu_packages: {"<2.1": tensorflow, ">=2.1": tensorflow-cpu}
moves_with: >-
  keras tf-keras keras-preprocessing tensorboard tensorboard-data-server tensorflow-estimator tensorflow-io-gcs-filesystem
  tensorflow-addons tensorflow-probability tensorflow-text absl-py flatbuffers gast grpcio h5py ml-dtypes numpy protobuf
  scipy six typing-extensions wrapt
workloads_need: ">=1.14"
rewritten_in: "2.0"

recipe:
  - library_path: true
  - components: cudart nvrtc cublas cufft curand cusolver cusparse cupti
  # XLA needs ptxas and libdevice, and Keras trains through it.
  - when: {cuda: ">=11"}
    components: nvcc nvjitlink
    env: {XLA_FLAGS: "--xla_gpu_cuda_data_dir={site_packages}/nvidia/cuda_nvcc"}
  - when: {cuda: ">=12"}
    components: nccl
  - when: {release: ">=2.22"}
    components: nvshmem
  - when: {release: "<2.18"}
    constraints: [numpy<2]
  - when: {release: ">=2.18,<=2.22"}
    constraints: [numpy<2.6]
  - when: {release: "<=2.9"}
    constraints: [protobuf<3.21]

defects:
  - id: preallocation-on-turing
    when: {capability: "==7.5"}
    severity: occasional
    cause: out-of-memory
    symptom: TensorFlow reserves nearly all the GPU's memory, which on Turing can leave cuDNN too little.
    remedy: Set TF_FORCE_GPU_ALLOW_GROWTH=true.
    mend: {env: {TF_FORCE_GPU_ALLOW_GROWTH: "true"}}
    log: (could not|failed to) create cudnn handle|failed to get convolution algorithm|blas \w+ launch failed
    source: https://github.com/tensorflow/tensorflow/issues/24496
  - id: lstm-in-1.15
    when: {release: "==1.15"}
    severity: occasional
    symptom: In TensorFlow 1.15, CudnnLSTM sometimes fails on sequences of varying length.
    remedy: Pad them to one length, or use 1.14.
    log: cudnnrnn|thenrnn
    source: https://github.com/tensorflow/tensorflow/issues/41630
  - id: ptx-on-blackwell
    when: {release: ">=2.16,<=2.20", capability: "==12"}
    severity: fatal
    cause: arch-too-new
    symptom: On the RTX 50 series, TensorFlow 2.16 to 2.20 fail in simple operations with CUDA_ERROR_INVALID_PTX.
    remedy: No release has machine code for these GPUs.
    log: cuda_error_invalid_(ptx|handle)
    source: https://github.com/tensorflow/tensorflow/issues/99592
  - id: unfound-wheels
    when: {release: "==2.16.1"}
    severity: partial
    symptom: TensorFlow 2.16.1 does not find the NVIDIA wheels that its and-cuda extra installs, and uses the CPU.
    remedy: Put site-packages/nvidia/*/lib on LD_LIBRARY_PATH.
    mend: {library_path: true}
    log: cannot dlopen some gpu libraries|could not find cuda drivers
    source: https://github.com/tensorflow/tensorflow/issues/63362

audit:
  core: tensorflow*/python/_pywrap_tensorflow_internal.so tensorflow*/libtensorflow_framework.so* tensorflow*/libtensorflow_cc.so*
  opens: libcudart libcublas libcudnn libcufft libcusolver libcusparse
  opens_releases: ">=1.14"
  may_lack: libnvinfer*
  symbols: {libraries: libtensorflow_framework.so* libtensorflow_cc.so*, namespaces: tensorflow tsl}

sources:
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  tf-docs: tensorflow/docs, install/source.md
  build-info: platform/build_info.py in the wheel
  report: the cuDNN that the wheel itself names in tensorflow/tensorflow issue 35376, where the docs say 7.4
  memory: recalled, and not checked
  reports: the cuDNN that the wheel names in public logs, where the docs say 7.4

series:
  - {releases: ">=1.0,<=1.1", cuda: 8.0, cudnn: 5.1, source: tf-docs}

builds:
  - {version: 1.2.1, variant: cu80, package: tensorflow-gpu, first_released: 2017-06-15, python: 3.6, pythons: 2.7-3.6, cuda: 8.0, cudnn: 5.1, sass: 30 35 52, ptx: 30 35 52, evidence: measured, source: binary tf-docs}
  - {version: 1.3.0, variant: cu80, package: tensorflow-gpu, first_released: 2017-08-16, python: 3.6, pythons: 2.7-3.6, cuda: 8.0, cudnn: 6, sass: 30 35 37 52 60 61, ptx: 30 35 37 52 60 61, evidence: measured, source: binary tf-docs}
  - {version: 1.4.1, variant: cu80, package: tensorflow-gpu, first_released: 2017-11-01, python: 3.6, pythons: 2.7-3.6, cuda: 8.0, cudnn: 6, sass: 30 35 37 52 60 61, ptx: 30 35 37 52 60 61, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.5.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-01-27, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.0, accepts_cudnn: "==7.0", sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.6.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-03-01, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.0, accepts_cudnn: "==7.0", sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.7.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-03-29, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.0, accepts_cudnn: "==7.0", sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.8.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-04-28, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.0, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.9.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-07-10, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.0, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.10.1, variant: cu90, package: tensorflow-gpu, first_released: 2018-08-08, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.1, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.11.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-09-27, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.2, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.12.0, variant: cu90, package: tensorflow-gpu, first_released: 2018-11-06, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7.1, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.12.3, variant: cu90, package: tensorflow-gpu, first_released: 2019-04-18, released: 2019-06-21, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7, sass: 37, ptx: 37, evidence: measured, source: tf-docs binary}
  - {version: 1.13.2, variant: cu100, package: tensorflow-gpu, first_released: 2019-02-26, released: 2019-07-16, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.4, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, source: tf-docs binary}
  - {version: 1.14.0, variant: cu100, package: tensorflow-gpu, released: 2019-06-19, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.4, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, source: tf-docs binary}
  - {version: 1.15.5, variant: cu100, package: tensorflow-gpu, first_released: 2019-10-16, released: 2021-01-06, python: 3.7, pythons: 3.6-3.7, cuda: 10.0, cudnn: 7.6, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, source: binary tf-docs report}
  - {version: 2.0.4, variant: cu100, package: tensorflow-gpu, first_released: 2019-09-30, released: 2021-01-06, python: 3.7, pythons: 3.6-3.7, cuda: 10.0, cudnn: 7.6, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, source: binary tf-docs reports}
  - {version: 2.1.4, variant: cu101, first_released: 2020-01-08, released: 2021-06-15, python: 3.7, pythons: 3.6-3.7, cuda: 10.1, cudnn: 7.6, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, source: tf-docs binary}
  - {version: 2.2.3, variant: cu101, first_released: 2020-05-07, released: 2021-06-15, python: 3.8, pythons: 3.6-3.8, cuda: 10.1, cudnn: 7.6, sass: 35 37 52 60 61 70, ptx: 35 37 52 60 61 70, evidence: measured, source: tf-docs binary}
  - {version: 2.3.4, variant: cu101, first_released: 2020-07-27, released: 2021-08-10, python: 3.8, pythons: 3.6-3.8, cuda: 10.1, cudnn: 7.6, sass: 35 37 52 60 61 70, ptx: 70, evidence: documented, source: tf-docs build-info}
  - {version: 2.4.4, variant: cu110, first_released: 2020-12-14, released: 2021-11-01, python: 3.8, pythons: 3.6-3.8, cuda: 11.0, cudnn: 8.0, accepts_cuda: "==11.0", sass: 35 50 60 70 75 80, ptx: 80, evidence: measured, source: binary tf-docs}
  - {version: 2.5.3, variant: cu112, first_released: 2021-05-13, released: 2022-02-02, python: 3.8, pythons: 3.7-3.9, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.6.5, variant: cu112, first_released: 2021-08-11, released: 2022-05-23, python: 3.8, pythons: 3.7-3.9, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.7.4, variant: cu112, first_released: 2021-11-04, released: 2022-09-02, python: 3.8, pythons: 3.7-3.9, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.8.4, variant: cu112, first_released: 2022-02-02, released: 2022-11-16, python: 3.9, pythons: 3.7-3.10, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.9.3, variant: cu112, first_released: 2022-05-16, released: 2022-11-16, python: 3.9, pythons: 3.7-3.10, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.10.1, variant: cu112, first_released: 2022-09-06, released: 2022-11-16, python: 3.9, pythons: 3.7-3.10, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.11.1, variant: cu112, first_released: 2022-11-18, released: 2023-03-20, python: 3.9, pythons: 3.8-3.10, cuda: 11.2, cudnn: 8.1, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.12.1, variant: cu118, first_released: 2023-03-22, released: 2023-07-05, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.6, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.13.1, variant: cu118, first_released: 2023-07-05, released: 2023-09-26, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.6, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: documented, source: tf-docs build-info}
  - {version: 2.14.1, variant: cu11, first_released: 2023-09-26, released: 2023-11-14, python: 3.10, pythons: 3.9-3.11, cuda: 11.8, cudnn: 8.7.0.84, accepts_cuda: ">=11.1,<12", sass: 35 50 60 70 75 80, ptx: 80, evidence: measured, source: wheel build-info binary}
  - {version: 2.15.1, variant: cu12, first_released: 2023-11-14, released: 2024-03-08, python: 3.10, pythons: 3.9-3.11, cuda: 12.2, cudnn: 8.9.4.25, package: "tensorflow[and-cuda]", libraries: extra, sass: 50 60 70 75 80, ptx: 80, evidence: documented, source: wheel build-info}
  - {version: 2.16.2, variant: cu12, first_released: 2024-03-09, released: 2024-06-28, python: 3.11, pythons: 3.9-3.12, cuda: 12.3, cudnn: 8.9.7.29, package: "tensorflow[and-cuda]", libraries: extra, sass: 50 60 70 80 90, ptx: 90, evidence: measured, source: wheel build-info binary}
  - {version: 2.17.1, variant: cu12, first_released: 2024-07-11, released: 2024-10-24, python: 3.11, pythons: 3.9-3.12, cuda: 12.3, cudnn: 8.9.7.29, package: "tensorflow[and-cuda]", libraries: extra, sass: 60 70 80 89 90, ptx: 90, evidence: documented, source: wheel build-info}
  - {version: 2.18.1, variant: cu12, first_released: 2024-10-25, released: 2025-03-12, python: 3.11, pythons: 3.9-3.12, cuda: 12.5, cudnn: 9.3.0.75, package: "tensorflow[and-cuda]", libraries: extra, sass: 60 70 80 89 90, ptx: 90, evidence: documented, source: wheel build-info}
  - {version: 2.19.1, variant: cu12, first_released: 2025-03-12, released: 2025-08-13, python: 3.11, pythons: 3.9-3.12, cuda: 12.5, cudnn: 9.3.0.75, package: "tensorflow[and-cuda]", libraries: extra, sass: 60 70 80 89 90, ptx: 90, evidence: documented, source: wheel build-info}
  - {version: 2.20.0, variant: cu12, released: 2025-08-13, python: 3.12, pythons: 3.9-3.13, cuda: 12.5, cudnn: 9.3.0.75, sass: 60 70 80 89 90, ptx: 90, evidence: documented, source: wheel build-info}
  - {version: 2.21.0, variant: cu12, released: 2026-03-06, python: 3.12, pythons: 3.10-3.13, cuda: 12.5, cudnn: 9.3.0.75, sass: 60 70 80 89 90, ptx: 90, evidence: documented, source: wheel build-info}
  - {version: 2.22.0, variant: cu12, released: 2026-11-30, python: 3.12, pythons: 3.10-3.14, cuda: 12.5, cudnn: 9.10.2.21, accepts_cudnn: ">=9.10,<10", sass: 60 70 80 89 90, ptx: 90, evidence: measured, source: wheel binary}
