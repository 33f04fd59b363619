format: 1
name: pytorch
title: PyTorch
aliases: torch py-torch
distributions: torch
in_logs: '\btorch\b|pytorch|\baten/|\bthc|c10::|cudnn error:|^runtimeerror: cud'
package: torch
libraries: own
moves_with: triton sympy typing-extensions torchdata torchtext xformers
bundles_libraries: {usual: "<1.13", pytorch: "<2.2"}

recipe:
  # Most of the wheels use NumPy without declaring it.
  - pip: [numpy]

defects:
  - id: numpy-2
    when: {release: "<2.3"}
    severity: occasional
    cause: python-deps
    symptom: PyTorch before 2.3 cannot exchange arrays with NumPy 2.
    remedy: Install 'numpy<2'.
    mend: {constraints: [numpy<2]}
    log: _array_api not found|numpy is not available
    source: https://github.com/pytorch/pytorch/issues/132179
  - id: turing-in-1.8.0
    when: {release: "==1.8.0", cuda: "<11", capability: "==7.5"}
    severity: fatal
    symptom: On Turing, the CUDA 10 wheels of PyTorch 1.8.0 cannot start cuBLAS or cuDNN.
    remedy: Use 1.8.1, or the cu111 build.
    log: cublas_status_(internal_error|not_init)|cudnn_status_not_init|no kernel image
    source: https://github.com/pytorch/pytorch/issues/53336
  - id: cufft-on-ada
    when: {cuda: ">=11.6,<11.8", capability: "==8.9"}
    severity: partial
    symptom: On Ada, cuFFT before CUDA 11.8 fails torch.fft and torch.stft with CUFFT_INTERNAL_ERROR.
    remedy: Use a cu118 or later build.
    log: cufft_internal_error
    source: https://github.com/pytorch/pytorch/issues/88038
  - id: nvrtc-on-ada
    when: {release: "<1.13", cuda: "==11", capability: "==8.9"}
    severity: partial
    cause: arch-too-new
    symptom: On Ada, PyTorch before 1.13 fails in NVRTC whenever it compiles a kernel at run time.
    remedy: Use 2.0 or later with CUDA 11.8.
    log: gpu-architecture
    source: https://github.com/pytorch/pytorch/issues/87595
  - id: nvrtc-on-ampere
    when: {release: "==1.7.0", cuda: "==11.0", capability: "==8.6"}
    severity: partial
    cause: arch-too-new
    symptom: On capability 8.6, TorchScript fusion in PyTorch 1.7.0 fails in NVRTC.
    remedy: Use 1.8 or later with CUDA 11.1.
    log: gpu-architecture
    source: https://github.com/pytorch/pytorch/issues/47658
  - id: fp16-without-tensor-cores
    when: {release: ">=1.8,<=1.12", cuda: "==11", trait: no-tensor-cores}
    severity: partial
    symptom: On the GTX 16 series and its kin, fp16 convolutions in the CUDA 11 builds can return NaN silently.
    remedy: Compute in fp32, or use a cu102 build.
    log: \bnans?\b
    source: https://github.com/pytorch/pytorch/issues/58123
  - id: fp16-without-tensor-cores-later
    when: {release: ">=1.13", cuda: "==11", trait: no-tensor-cores}
    severity: occasional
    symptom: On the GTX 16 series and its kin, NaN from fp16 convolutions is still reported with CUDA 11.
    remedy: Test fp16 before relying on it.
    log: \bnans?\b
    source: https://github.com/pytorch/pytorch/issues/77955
  - id: cudnn-805-backward
    when: {release: ">=1.7.1,<=1.10", cuda: ">=11.0,<=11.1", capability: "==7.5"}
    severity: occasional
    symptom: With the cuDNN 8.0.5 of these builds, some backward passes fail with CUDNN_STATUS_INTERNAL_ERROR.
    remedy: Use a build with cuDNN 8.1 or later.
    log: cudnn_status_internal_error
    source: https://github.com/pytorch/pytorch/issues/52263

audit:
  core: torch/lib/libtorch_global_deps.so torch/_C.*so torch/lib/libtorch_cuda.so torch/lib/libtorch_cuda_c*.so torch/lib/libtorch.so torch/lib/libcaffe2_gpu.so
  optional: torch/lib/libtorch_cuda_linalg.so torch/lib/libcaffe2_nvrtc.so
  may_lack: libnccl_ep*
  looks_in:
    - {releases: ">=1.13.1", order: last, folders: nvidia/*/lib cusparselt/lib}
  symbols: {libraries: libc10*.so libtorch.so libtorch_c*.so libtorch_python.so libcaffe2*.so, namespaces: at c10 torch caffe2, prefixes: aoti_torch_ torch_}

sources:
  copies: third parties' copies of .ci/manywheel/build_cuda.sh in PyTorch 2.6 and 2.7
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  builder: pytorch/builder's manywheel scripts, at the release
  cog: replicate/cog's table of PyTorch variants
  conda: the conda build of the same release, for cuDNN
  release-notes: PyTorch's RELEASE.md, or the same build on PyPI, for cuDNN
  torch-ci: pytorch/pytorch's wheel scripts, pull requests 175253 and 188925, and the table in torch/cuda/__init__.py
  test-infra: pytorch/test-infra's build matrix
  report: a public report of the build in use
  memory: recalled, and not checked
  installs: public install commands of the time

series:
  - {releases: "<=0.3.0", cuda: 7.5, plain: false, source: installs}
  - {releases: "<=0.4.0", cuda: 8.0, recalled: cuda, source: installs memory}
  - {releases: ">=0.3,<=0.4.0", cuda: 9.0 9.1, plain: false, source: installs}
  - {releases: "==0.4.1", cuda: 9.0, recalled: cuda, source: memory}
  - {releases: ">=0.4.1,<=1.0", cuda: 8.0, plain: false, source: installs}
  - {releases: "==0.4.1", cuda: 9.2, plain: false, recalled: cuda, source: memory}

builds:
  - {version: 0.4.1, variant: cu90, index: old installations, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, cudnn: 7.1, recalled: cuda cudnn, source: memory}
  - {version: 1.0.0, variant: cu90, released: 2018-12-07, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, cudnn: 7.4, sass: 35 50 60 70, ptx: 50, evidence: documented, source: wheel builder conda}
  - {version: 1.0.0, variant: cu100, index: pytorch, untagged: true, released: 2018-12-07, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.4, sass: 35 50 60 61 70 75, ptx: 50, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.0.1, variant: cu90, released: 2019-02-05, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, cudnn: 7.4, sass: 35 50 60 70, ptx: 50, evidence: documented, source: wheel builder conda}
  - {version: 1.0.1, variant: cu100, index: pytorch, untagged: true, released: 2019-02-05, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.4, sass: 35 50 60 61 70 75, ptx: 50, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.1.0, variant: cu90, released: 2019-04-30, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, cudnn: 7.5, sass: 35 50 60 70, ptx: 50, evidence: documented, source: wheel builder conda}
  - {version: 1.1.0, variant: cu100, index: pytorch, untagged: true, released: 2019-04-30, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.5, sass: 35 50 60 61 70 75, ptx: 50, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.2.0, variant: cu92, index: pytorch, released: 2019-08-08, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, cudnn: 7.6, sass: 35 50 60 61 70, ptx: 50, evidence: documented, source: builder cog conda}
  - {version: 1.2.0, variant: cu100, released: 2019-08-08, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.6, sass: 35 50 60 61 70 75, ptx: 50, evidence: documented, source: wheel builder conda}
  - {version: 1.3.0, variant: cu92, index: pytorch, released: 2019-10-10, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, cudnn: 7.6, sass: 35 50 60 61 70, ptx: 50, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.3.0, variant: cu100, index: pytorch, released: 2019-10-10, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.6, sass: 35 50 60 61 70 75, ptx: 50, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.3.0, variant: cu101, released: 2019-10-10, python: 3.7, pythons: 2.7-3.7, cuda: 10.1, cudnn: 7.6, sass: 35 50 60 61 70 75, ptx: 50, evidence: measured, source: wheel builder conda binary}
  - {version: 1.3.1, variant: cu92, index: pytorch, released: 2019-11-07, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 61 70, ptx: 37, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.3.1, variant: cu100, index: pytorch, released: 2019-11-07, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.3.1, variant: cu101, released: 2019-11-07, python: 3.7, pythons: 2.7-3.7, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, source: wheel builder conda}
  - {version: 1.4.0, variant: cu92, index: pytorch, released: 2020-01-15, python: 3.7, pythons: 2.7-3.8, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 61 70, ptx: 37, evidence: documented, source: builder cog conda}
  - {version: 1.4.0, variant: cu100, index: pytorch, released: 2020-01-15, python: 3.7, pythons: 2.7-3.8, cuda: 10.0, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.4.0, variant: cu101, released: 2020-01-15, python: 3.7, pythons: 2.7-3.8, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, source: wheel builder conda}
  - {version: 1.5.0, variant: cu92, index: pytorch, released: 2020-04-21, python: 3.8, pythons: 3.5-3.8, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 61 70, ptx: 37, evidence: documented, source: builder cog conda}
  - {version: 1.5.0, variant: cu101, index: pytorch, released: 2020-04-21, python: 3.8, pythons: 3.5-3.8, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, source: builder cog conda}
  - {version: 1.5.0, variant: cu102, released: 2020-04-21, python: 3.8, pythons: 3.5-3.8, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, source: wheel builder conda}
  - {version: 1.5.1, variant: cu92, index: pytorch, released: 2020-06-18, python: 3.8, pythons: 3.5-3.8, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 61 70, ptx: 37, evidence: documented, source: builder cog conda}
  - {version: 1.5.1, variant: cu101, index: pytorch, released: 2020-06-18, python: 3.8, pythons: 3.5-3.8, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, source: builder cog conda}
  - {version: 1.5.1, variant: cu102, released: 2020-06-18, python: 3.8, pythons: 3.5-3.8, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 61 70 75, ptx: 37, evidence: documented, source: wheel builder conda}
  - {version: 1.6.0, variant: cu92, index: pytorch, released: 2020-07-28, python: 3.8, pythons: 3.6-3.8, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, source: builder cog conda}
  - {version: 1.6.0, variant: cu101, index: pytorch, released: 2020-07-28, python: 3.8, pythons: 3.6-3.8, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 70 75, evidence: documented, source: builder cog conda}
  - {version: 1.6.0, variant: cu102, released: 2020-07-28, python: 3.8, pythons: 3.6-3.8, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70 75, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.7.0, variant: cu92, index: pytorch, released: 2020-10-27, python: 3.8, pythons: 3.6-3.8, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, source: builder cog conda}
  - {version: 1.7.0, variant: cu101, index: pytorch, released: 2020-10-27, python: 3.8, pythons: 3.6-3.8, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 70 75, evidence: documented, source: builder cog conda}
  - {version: 1.7.0, variant: cu102, released: 2020-10-27, python: 3.8, pythons: 3.6-3.8, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70 75, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.7.0, variant: cu110, index: pytorch, released: 2020-10-27, python: 3.8, pythons: 3.6-3.8, cuda: 11.0, cudnn: 8.0, sass: 37 50 60 70 75 80, evidence: documented, source: builder cog conda}
  - {version: 1.7.1, variant: cu92, index: pytorch, released: 2020-12-10, python: 3.8, pythons: 3.6-3.9, cuda: 9.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, source: builder cog conda}
  - {version: 1.7.1, variant: cu101, index: pytorch, released: 2020-12-10, python: 3.8, pythons: 3.6-3.9, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 70 75, evidence: documented, source: builder cog conda}
  - {version: 1.7.1, variant: cu102, released: 2020-12-10, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70 75, evidence: measured, recalled: cuda, source: builder conda binary memory}
  - {version: 1.7.1, variant: cu110, index: pytorch, released: 2020-12-10, python: 3.8, pythons: 3.6-3.9, cuda: 11.0, cudnn: 8.0, sass: 37 50 60 70 75 80, evidence: documented, source: builder cog conda}
  - {version: 1.8.0, variant: cu101, index: pytorch, released: 2021-03-04, python: 3.8, pythons: 3.6-3.9, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.8.0, variant: cu102, released: 2021-03-04, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.8.0, variant: cu111, index: pytorch, released: 2021-03-04, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.8.1, variant: cu101, index: pytorch, released: 2021-03-25, python: 3.8, pythons: 3.6-3.9, cuda: 10.1, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, source: builder cog conda}
  - {version: 1.8.1, variant: cu102, released: 2021-03-25, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.8.1, variant: cu111, index: pytorch, released: 2021-03-25, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.9.0, variant: cu102, released: 2021-06-15, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.9.0, variant: cu111, index: pytorch, released: 2021-06-15, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.9.1, variant: cu102, released: 2021-09-20, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.9.1, variant: cu111, index: pytorch, released: 2021-09-20, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.10.0, variant: cu102, released: 2021-10-21, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.10.0, variant: cu111, index: pytorch, released: 2021-10-21, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.10.0, variant: cu113, index: pytorch, released: 2021-10-21, python: 3.8, pythons: 3.6-3.9, cuda: 11.3, cudnn: 8.2, sass: 37 50 60 70 75 80 86, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.10.1, variant: cu102, released: 2021-12-15, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.10.1, variant: cu111, index: pytorch, released: 2021-12-15, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.10.1, variant: cu113, index: pytorch, released: 2021-12-15, python: 3.8, pythons: 3.6-3.9, cuda: 11.3, cudnn: 8.2, sass: 37 50 60 70 75 80 86, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.10.2, variant: cu102, released: 2022-01-27, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.10.2, variant: cu111, index: pytorch, released: 2022-01-27, python: 3.8, pythons: 3.6-3.9, cuda: 11.1, cudnn: 8.0, sass: 37 50 60 70 75 80 86, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.10.2, variant: cu113, index: pytorch, released: 2022-01-27, python: 3.8, pythons: 3.6-3.9, cuda: 11.3, cudnn: 8.2, sass: 37 50 60 70 75 80 86, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.11.0, variant: cu102, released: 2022-03-10, python: 3.9, pythons: 3.7-3.10, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, recalled: cuda, source: builder conda memory}
  - {version: 1.11.0, variant: cu113, index: pytorch, released: 2022-03-10, python: 3.9, pythons: 3.7-3.10, cuda: 11.3, cudnn: 8.2, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog conda}
  - {version: 1.11.0, variant: cu115, index: pytorch, released: 2022-03-10, python: 3.9, pythons: 3.7-3.10, cuda: 11.5, cudnn: 8.3, sass: 37 50 60 70 75 80 86, evidence: documented, recalled: variant, source: builder conda memory}
  - {version: 1.12.0, variant: cu102, released: 2022-06-28, python: 3.9, pythons: 3.7-3.10, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, source: wheel builder conda}
  - {version: 1.12.0, variant: cu113, index: pytorch, released: 2022-06-28, python: 3.9, pythons: 3.7-3.10, cuda: 11.3, cudnn: 8.3.2.44, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog release-notes}
  - {version: 1.12.0, variant: cu116, index: pytorch, released: 2022-06-28, python: 3.9, pythons: 3.7-3.10, cuda: 11.6, cudnn: 8.3.2.44, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog release-notes}
  - {version: 1.12.1, variant: cu102, released: 2022-08-05, python: 3.9, pythons: 3.7-3.10, cuda: 10.2, cudnn: 7.6, sass: 37 50 60 70, evidence: documented, source: wheel builder conda}
  - {version: 1.12.1, variant: cu113, index: pytorch, released: 2022-08-05, python: 3.9, pythons: 3.7-3.10, cuda: 11.3, cudnn: 8.3.2.44, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog release-notes}
  - {version: 1.12.1, variant: cu116, index: pytorch, released: 2022-08-05, python: 3.9, pythons: 3.7-3.10, cuda: 11.6, cudnn: 8.3.2.44, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog release-notes}
  - {version: 1.13.0, variant: cu116, index: pytorch, released: 2022-10-28, python: 3.10, pythons: 3.7-3.11, cuda: 11.6, cudnn: 8.3.2.44, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog release-notes}
  - {version: 1.13.0, variant: cu117, released: 2022-10-28, python: 3.10, pythons: 3.7-3.11, cuda: 11.7, cudnn: 8.5.0.96, sass: 37 50 60 70 75 80 86, evidence: documented, source: wheel builder}
  - {version: 1.13.1, variant: cu116, index: pytorch, released: 2022-12-15, python: 3.10, pythons: 3.7-3.11, cuda: 11.6, cudnn: 8.3.2.44, sass: 37 50 60 70 75 80 86, evidence: documented, source: builder cog release-notes}
  - {version: 1.13.1, variant: cu117, released: 2022-12-15, python: 3.10, pythons: 3.7-3.11, cuda: 11.7, cudnn: 8.5.0.96, sass: 37 50 60 70 75 80 86, evidence: documented, source: wheel builder}
  - {version: 2.0.0, variant: cu117, released: 2023-03-15, python: 3.10, pythons: 3.8-3.11, cuda: 11.7, cudnn: 8.5.0.96, sass: 37 50 60 70 75 80 86, evidence: documented, source: wheel builder}
  - {version: 2.0.0, variant: cu118, index: pytorch, released: 2023-03-15, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.0.1, variant: cu117, released: 2023-05-08, python: 3.10, pythons: 3.8-3.11, cuda: 11.7, cudnn: 8.5.0.96, sass: 37 50 60 70 75 80 86, evidence: measured, source: wheel builder binary}
  - {version: 2.0.1, variant: cu118, index: pytorch, released: 2023-05-08, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.1.0, variant: cu118, index: pytorch, released: 2023-10-04, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.1.0, variant: cu121, released: 2023-10-04, python: 3.10, pythons: 3.8-3.11, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.1.1, variant: cu118, index: pytorch, released: 2023-11-15, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.1.1, variant: cu121, released: 2023-11-15, python: 3.10, pythons: 3.8-3.11, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.1.2, variant: cu118, index: pytorch, released: 2023-12-14, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.1.2, variant: cu121, released: 2023-12-14, python: 3.10, pythons: 3.8-3.11, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.2.0, variant: cu118, index: pytorch, released: 2024-01-30, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.2.0, variant: cu121, released: 2024-01-30, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.2.1, variant: cu118, index: pytorch, released: 2024-02-22, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.2.1, variant: cu121, released: 2024-02-22, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.2.2, variant: cu118, index: pytorch, released: 2024-03-27, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.2.2, variant: cu121, released: 2024-03-27, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.3.0, variant: cu118, index: pytorch, released: 2024-04-24, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.3.0, variant: cu121, released: 2024-04-24, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.3.1, variant: cu118, index: pytorch, released: 2024-06-05, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8.7.0.84, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.3.1, variant: cu121, released: 2024-06-05, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 8.9.2.26, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.4.0, variant: cu118, index: pytorch, released: 2024-07-24, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.4.0, variant: cu121, released: 2024-07-24, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.4.0, variant: cu124, index: pytorch, released: 2024-07-24, python: 3.11, pythons: 3.8-3.12, cuda: 12.4, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.4.1, variant: cu118, index: pytorch, released: 2024-09-04, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.4.1, variant: cu121, released: 2024-09-04, python: 3.11, pythons: 3.8-3.12, cuda: 12.1, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.4.1, variant: cu124, index: pytorch, released: 2024-09-04, python: 3.11, pythons: 3.8-3.12, cuda: 12.4, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.5.0, variant: cu118, index: pytorch, released: 2024-10-17, python: 3.12, pythons: 3.9-3.13, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.5.0, variant: cu121, index: pytorch, released: 2024-10-17, python: 3.12, pythons: 3.9-3.13, cuda: 12.1, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.5.0, variant: cu124, released: 2024-10-17, python: 3.12, pythons: 3.9-3.13, cuda: 12.4, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.5.1, variant: cu118, index: pytorch, released: 2024-10-29, python: 3.12, pythons: 3.9-3.13, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.5.1, variant: cu121, index: pytorch, released: 2024-10-29, python: 3.12, pythons: 3.9-3.13, cuda: 12.1, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: builder cog release-notes}
  - {version: 2.5.1, variant: cu124, released: 2024-10-29, python: 3.12, pythons: 3.9-3.13, cuda: 12.4, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel builder}
  - {version: 2.6.0, variant: cu118, index: pytorch, released: 2025-01-29, python: 3.12, pythons: 3.9-3.13, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes copies}
  - {version: 2.6.0, variant: cu124, released: 2025-01-29, python: 3.12, pythons: 3.9-3.13, cuda: 12.4, cudnn: 9.1.0.70, sass: 50 60 70 75 80 86 90, evidence: measured, source: wheel binary}
  - {version: 2.6.0, variant: cu126, index: pytorch, released: 2025-01-29, python: 3.12, pythons: 3.9-3.13, cuda: 12.6, cudnn: 9.5.1.17, sass: 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes copies}
  - {version: 2.7.0, variant: cu118, index: pytorch, released: 2025-04-23, python: 3.12, pythons: 3.9-3.13, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: recalled, source: cog release-notes memory}
  - {version: 2.7.0, variant: cu126, released: 2025-04-23, python: 3.12, pythons: 3.9-3.13, cuda: 12.6, cudnn: 9.5.1.17, sass: 50 60 70 75 80 86 90, evidence: documented, source: wheel copies}
  - {version: 2.7.0, variant: cu128, index: pytorch, released: 2025-04-23, python: 3.12, pythons: 3.9-3.13, cuda: 12.8, cudnn: 9.7.1.26, sass: 75 80 86 90 100 120, ptx: 120, evidence: documented, source: cog release-notes copies}
  - {version: 2.7.1, variant: cu118, index: pytorch, released: 2025-06-04, python: 3.12, pythons: 3.9-3.13, cuda: 11.8, cudnn: 9.1.0.70, sass: 37 50 60 70 75 80 86 90, evidence: recalled, source: cog release-notes memory}
  - {version: 2.7.1, variant: cu126, released: 2025-06-04, python: 3.12, pythons: 3.9-3.13, cuda: 12.6, cudnn: 9.5.1.17, sass: 50 60 70 75 80 86 90, evidence: measured, source: wheel binary}
  - {version: 2.7.1, variant: cu128, index: pytorch, released: 2025-06-04, python: 3.12, pythons: 3.9-3.13, cuda: 12.8, cudnn: 9.7.1.26, sass: 75 80 86 90 100 120, ptx: 120, evidence: documented, source: cog release-notes copies}
  - {version: 2.8.0, variant: cu126, index: pytorch, released: 2025-08-06, python: 3.12, pythons: 3.9-3.13, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes report}
  - {version: 2.8.0, variant: cu128, released: 2025-08-06, python: 3.12, pythons: 3.9-3.13, cuda: 12.8, cudnn: 9.10.2.21, sass: 70 75 80 86 90 100 120, evidence: documented, source: wheel report}
  - {version: 2.8.0, variant: cu129, index: pytorch, released: 2025-08-06, python: 3.12, pythons: 3.9-3.13, cuda: 12.9, cudnn: 9.10.2.21, sass: 70 75 80 86 90 100 120, ptx: 120, evidence: recalled, source: cog release-notes memory}
  - {version: 2.9.0, variant: cu126, index: pytorch, released: 2025-10-15, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.9.0, variant: cu128, released: 2025-10-15, python: 3.12, pythons: 3.10-3.14, cuda: 12.8, cudnn: 9.10.2.21, sass: 70 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.9.0, variant: cu130, index: pytorch, released: 2025-10-15, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.13.0.50, sass: 75 80 86 90 100 120, ptx: 120, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.9.1, variant: cu126, index: pytorch, released: 2025-11-12, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.9.1, variant: cu128, released: 2025-11-12, python: 3.12, pythons: 3.10-3.14, cuda: 12.8, cudnn: 9.10.2.21, sass: 70 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.9.1, variant: cu130, index: pytorch, released: 2025-11-12, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.13.0.50, sass: 75 80 86 90 100 120, ptx: 120, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.10.0, variant: cu126, index: pytorch, released: 2026-01-21, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.10.0, variant: cu128, released: 2026-01-21, python: 3.12, pythons: 3.10-3.14, cuda: 12.8, cudnn: 9.10.2.21, sass: 70 75 80 86 90 100 120, evidence: measured, source: wheel torch-ci binary}
  - {version: 2.10.0, variant: cu130, index: pytorch, released: 2026-01-21, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.15.1.9, sass: 75 80 86 90 100 120, ptx: 120, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.11.0, variant: cu126, index: pytorch, released: 2026-03-23, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: cog release-notes torch-ci}
  - {version: 2.11.0, variant: cu128, index: pytorch, released: 2026-03-23, python: 3.12, pythons: 3.10-3.14, cuda: 12.8, sass: 75 80 86 90 100 120, evidence: documented, source: cog torch-ci}
  - {version: 2.11.0, variant: cu129, index: pytorch, released: 2026-03-23, python: 3.12, pythons: 3.10-3.14, cuda: 12.9, source: cog}
  - {version: 2.11.0, variant: cu130, released: 2026-03-23, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.19.0.56, sass: 75 80 86 90 100 120, evidence: measured, certified: {9.0: examples/certificates/pytorch.json}, source: wheel torch-ci binary}
  - {version: 2.12.0, variant: cu126, index: pytorch, released: 2026-05-13, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.12.0, variant: cu130, released: 2026-05-13, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.20.0.48, sass: 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.12.0, variant: cu132, index: pytorch, released: 2026-05-13, python: 3.12, pythons: 3.10-3.14, cuda: 13.2, cudnn: 9.20.0.48, sass: 75 80 86 90 100 120, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.12.1, variant: cu126, index: pytorch, released: 2026-06-17, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.12.1, variant: cu130, released: 2026-06-17, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.20.0.48, sass: 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.12.1, variant: cu132, index: pytorch, released: 2026-06-17, python: 3.12, pythons: 3.10-3.14, cuda: 13.2, cudnn: 9.20.0.48, sass: 75 80 86 90 100 120, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.13.0, variant: cu126, index: pytorch, released: 2026-07-08, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.13.0, variant: cu130, released: 2026-07-08, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.20.0.48, sass: 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.13.0, variant: cu132, index: pytorch, released: 2026-07-08, python: 3.12, pythons: 3.10-3.14, cuda: 13.2, cudnn: 9.20.0.48, sass: 75 80 86 90 100 120, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.14.0, variant: cu126, index: pytorch, released: 2026-09-02, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.14.0, variant: cu130, released: 2026-09-02, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.24.0.43, sass: 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.14.0, variant: cu132, index: pytorch, released: 2026-09-02, python: 3.12, pythons: 3.10-3.14, cuda: 13.2, cudnn: 9.24.0.43, sass: 75 80 86 90 100 120, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.14.1, variant: cu126, index: pytorch, released: 2026-09-30, python: 3.12, pythons: 3.10-3.14, cuda: 12.6, cudnn: 9.10.2.21, sass: 50 60 70 75 80 86 90, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.14.1, variant: cu130, released: 2026-09-30, python: 3.12, pythons: 3.10-3.14, cuda: 13.0, cudnn: 9.24.0.43, sass: 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.14.1, variant: cu132, index: pytorch, released: 2026-09-30, python: 3.12, pythons: 3.10-3.14, cuda: 13.2, cudnn: 9.24.0.43, sass: 75 80 86 90 100 120, evidence: documented, source: release-notes torch-ci test-infra}
  - {version: 2.15.0, variant: cu132, released: 2026-10-28, python: 3.12, pythons: 3.11-3.15, cuda: 13.2, cudnn: 9.26.0.51, sass: 75 80 86 90 100 120, evidence: documented, source: wheel torch-ci}
  - {version: 2.16.0, variant: cu132, released: 2026-12-17, python: 3.12, pythons: 3.11-3.15, cuda: 13.2, cudnn: 9.28.1.4, sass: 75 80 86 90 100 120, evidence: measured, source: wheel torch-ci binary}
