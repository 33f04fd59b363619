format: 1
name: paddle
title: PaddlePaddle
aliases: paddlepaddle paddle-paddle
distributions: paddlepaddle paddlepaddle-gpu
in_logs: 'paddle'
package: paddlepaddle-gpu
unlisted_variants: ">=9"
libraries: set
cpu_packages: {">0": paddlepaddle}

recipe:
  - components: cudart nvrtc cublas cufft curand cusolver cusparse cupti nvtx nccl
    pip: [setuptools]
    apt: libgomp1
    library_path: true
  # It opens the names without versions, which only development packages have.
  - when: {cuda: "==11"}
    links:
      libcudart.so: libcudart.so.11.0
      libcublas.so: libcublas.so.11
      libcublasLt.so: libcublasLt.so.11
      libcufft.so: libcufft.so.10
      libcurand.so: libcurand.so.10
      libcusolver.so: libcusolver.so.11
      libcusparse.so: libcusparse.so.11
      libcudnn.so: libcudnn.so.8
      libnccl.so: libnccl.so.2

defects:
  - id: silent-on-pascal
    when: {release: "==2.5", cuda: ">=11.7,<12", capability: "==6"}
    severity: fatal
    symptom: On a Pascal GPU that its wheel lacks, Paddle only warns, and then computes zeros or garbage.
    remedy: Use a wheel that lists the GPU's architecture.
    source: https://github.com/PaddlePaddle/Paddle/issues/55715
  - id: cu129-before-volta
    when: {release: "==3.2", cuda: "==12.9", capability: "<7"}
    severity: fatal
    cause: arch-dropped
    symptom: The cu129 build of Paddle 3.2 has no code for Pascal or earlier GPUs.
    remedy: Use its cu118 build.
    log: no kernel image
    source: https://github.com/PaddlePaddle/PaddleX/issues/4682
  - id: no-blackwell-in-3.1
    when: {release: "==3.1", capability: "==12"}
    severity: partial
    cause: arch-too-new
    symptom: On Windows, even the cu129 build of Paddle 3.1 has no code for the RTX 50 series.
    remedy: Use the cu129 build of 3.2 or later.
    log: (mismatched|unsupported) gpu architecture
    source: https://github.com/PaddlePaddle/Paddle/issues/73687
  - id: private-glibc-symbol
    when: {release: ">=2.2,<=2.3"}
    severity: occasional
    cause: python-deps
    symptom: Paddle 2.2 and 2.3 link to _dl_sym, which glibc 2.34 removed, so they do not import on Debian 12.
    remedy: Use 2.5 or later, or a base with an older glibc, such as Ubuntu 20.04.
    log: undefined symbol. _dl_sym
    source: importing the wheels of 2.2.2 and 2.3.2 with glibc 2.36
  - id: cudnn-before-7.6
    when: {release: ">=1.7", cudnn: "<7.6"}
    severity: partial
    cause: cudnn-mismatch
    symptom: Paddle is compiled with cuDNN 7.6 or later. It only warns of an earlier one, and some layers then fail.
    remedy: Install the cuDNN that its warning names.
    log: compiled with cudnn|cudnn_status_bad_param
    source: https://github.com/PaddlePaddle/Paddle/issues/23922

audit:
  core: paddle/base/libpaddle.so paddle/fluid/libpaddle.so paddle/fluid/core_avx.so paddle/libs/libphi.so paddle/libs/libphi_gpu.so paddle/libs/libphi_kernel_gpu.so
  opens: libcublas.so libcurand.so libcudnn.so
  opens_releases: "<3"
  looks_in:
    - {order: last, folders: paddle/libs /usr/local/cuda/lib64}
    - {releases: ">=3", order: first, folders: nvidia/*/lib}

sources:
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  report: a public report of the build in use
  memory: recalled, and not checked
  installs: Paddle's installation guides, and public install commands of the time

series:
  - {releases: "<1.6", cuda: 8.0, plain: false, source: report}
  - {releases: "<2", cuda: 9.0, cudnn: 7, accepts_cuda: "==9", source: wheel}
  - {releases: ">=1.5,<2", cuda: 10.0, cudnn: 7, accepts_cuda: "==10", source: wheel}
  - {releases: ">=2.0,<=2.1", cuda: 10.2, cudnn: 7, accepts_cuda: "==10", recalled: cuda cudnn, source: memory}
  - {releases: ">=2.0,<=2.2", cuda: 10.1, plain: false, cudnn: 7, accepts_cuda: "==10", recalled: cudnn, source: installs memory}
  - {releases: ">=2.0,<=2.2", cuda: 11.0, plain: false, cudnn: 8, source: installs}
  - {releases: ">=2.2,<=2.3", cuda: 11.1, plain: false, cudnn: 8, source: installs}
  - {releases: ">=2.1,<=2.6", cuda: 11.2, plain: false, cudnn: 8, source: installs}
  - {releases: ">=2.3,<=2.6", cuda: 11.6, plain: false, cudnn: 8, source: installs}
  - {releases: ">=2.4,<=2.6", cuda: 11.7, plain: false, cudnn: 8, source: installs}
  - {releases: "==2.5", cuda: 10.2, plain: false, cudnn: 7, source: installs}
  - {releases: ">=2.5,<=2.6", cuda: 12.0, plain: false, cudnn: 8, source: installs}
  - {releases: "==3.1", cuda: 11.8 12.6 12.9, libraries: own, recalled: cuda, source: report memory}

builds:
  - {version: 2.2.2, variant: cu102, first_released: 2021-11-03, released: 2022-01-20, python: 3.8, pythons: 3.6-3.9, cuda: 10.2, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 35 50 52 60 61 70 75, evidence: measured, source: wheel binary}
  - {version: 2.3.2, variant: cu102, first_released: 2022-05-09, released: 2022-08-17, python: 3.9, pythons: 3.6-3.10, cuda: 10.2, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 35 50 52 60 61 70 75, evidence: measured, source: wheel binary}
  - {version: 2.4.2, variant: cu102, first_released: 2022-11-17, released: 2023-02-17, python: 3.9, pythons: 3.6-3.10, cuda: 10.2, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 35 50 52 60 61 70 75, evidence: measured, source: wheel binary}
  - {version: 2.5.2, variant: cu118, first_released: 2023-06-21, released: 2023-10-25, python: 3.10, pythons: 3.7-3.11, cuda: 11.8, cudnn: 8.6.0, accepts_cudnn: "==8", accepts_cuda: "==11.8", sass: 70 75 80 86, evidence: measured, source: wheel binary}
  - {version: 2.6.2, variant: cu118, first_released: 2023-12-26, released: 2024-09-13, python: 3.10, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8.6.0, accepts_cudnn: "==8", accepts_cuda: "==11.8", sass: 61 70 75 80 86, evidence: measured, source: wheel binary}
  - {version: 3.0.0, variant: cu118, index: Paddle's own index, cuda: 11.8, libraries: own, recalled: variant, source: memory}
  - {version: 3.0.0, variant: cu126, index: Paddle's own index, cuda: 12.6, libraries: own, recalled: variant, source: memory}
  - {version: 3.2.0, variant: cu118, index: Paddle's own index, cuda: 11.8, libraries: own, source: report}
  - {version: 3.2.0, variant: cu126, index: Paddle's own index, cuda: 12.6, libraries: own, source: report}
  - {version: 3.2.0, variant: cu129, index: Paddle's own index, cuda: 12.9, libraries: own, source: report}
  - {version: 3.3.0, variant: cu126, index: Paddle's own index, cuda: 12.6, libraries: own, source: report}
  - {version: 3.3.0, variant: cu130, index: Paddle's own index, cuda: 13.0, libraries: own, source: report}
  - {version: 3.4.0, variant: cu130, index: Paddle's own index, cuda: 13.0, libraries: own, source: report}
