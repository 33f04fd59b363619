format: 1
name: mxnet
title: MXNet
aliases: apache-mxnet gluon mx
distributions: mxnet mxnet-cu*
in_logs: 'mxnet'
package: mxnet-{variant}
libraries: set
cpu_packages: {">0": mxnet}
# From 1.8 it links NCCL, which cannot be had for CUDA 10.0.
library_sets: {">=1.8": cu118 cu117 cu112 cu110 cu102 cu101}
compiles_ptx: ">=1.6"
unlisted_variants: "<9"
ended: Apache retired it in 2023, and 1.9.1 was its last release

recipe:
  # The wheels declare none of what they link.
  - components: cudart nvrtc cublas cufft curand cusolver nvtx
    apt: libgomp1 libquadmath0 zlib1g
    library_path: true
  - when: {release: ">=1.8"}
    components: nccl

defects:
  - id: numpy-aliases
    when: {}
    severity: occasional
    cause: python-deps
    symptom: MXNet does not import with NumPy 1.24 or later, which has no numpy.bool.
    remedy: Install 'numpy<1.24'.
    mend: {constraints: [numpy<1.24]}
    log: module 'numpy' has no attribute
    source: https://github.com/apache/mxnet/issues/21165
  - id: fusion-on-ampere
    when: {release: ">=1.6", cuda: "==11.0", capability: ">=8.6,<9"}
    severity: partial
    cause: arch-too-new
    symptom: MXNet fuses hybridized graphs for the GPU's exact capability, which this NVRTC does not know.
    remedy: Set MXNET_USE_FUSION=0, or use CUDA 11.8.
    mend: {env: {MXNET_USE_FUSION: 0}}
    log: gpu-architecture
    source: https://github.com/deepinsight/insightface/issues/1476
  - id: fusion-on-ada
    when: {release: ">=1.6", cuda: ">=11.1,<11.8", capability: "==8.9"}
    severity: partial
    cause: arch-too-new
    symptom: MXNet fuses hybridized graphs for the GPU's exact capability, which this NVRTC does not know.
    remedy: Set MXNET_USE_FUSION=0, or use CUDA 11.8.
    mend: {env: {MXNET_USE_FUSION: 0}}
    log: gpu-architecture
    source: apache/mxnet 1.9.1, src/operator/fusion/fused_op.cu

audit:
  core: mxnet/libmxnet.so

sources:
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  mxnet-repo: apache/mxnet's build configuration at the release
  memory: recalled, and not checked

series:
  - {releases: "<1.2", cuda: 8.0, source: wheel}
  - {releases: ">=0.12,<1.2", cuda: 9.0 9.1, recalled: cuda, source: memory}

builds:
  - {version: 1.2.1.post1, variant: cu90, first_released: 2018-05-21, released: 2018-07-31, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: measured, source: wheel binary}
  - {version: 1.2.1.post1, variant: cu91, first_released: 2018-05-21, released: 2018-07-31, python: 3.7, pythons: 2.7-3.7, cuda: 9.1, static_cudnn: true, source: wheel}
  - {version: 1.2.1.post1, variant: cu92, first_released: 2018-05-25, released: 2018-08-01, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, static_cudnn: true, source: wheel}
  - {version: 1.3.0, variant: cu90, released: 2018-09-12, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: measured, source: wheel binary}
  - {version: 1.3.1, variant: cu90, first_released: 2018-09-14, released: 2018-11-27, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.3.1, variant: cu92, first_released: 2018-09-14, released: 2018-11-27, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.3.1, variant: cu100, first_released: 2018-12-17, released: 2019-01-13, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: measured, source: wheel mxnet-repo binary}
  - {version: 1.4.1, variant: cu90, first_released: 2019-02-28, released: 2019-05-16, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.4.1, variant: cu92, first_released: 2019-02-28, released: 2019-05-16, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.4.1, variant: cu100, first_released: 2019-02-28, released: 2019-05-15, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, static_cudnn: true, sass: 30 35 50 52 60 61 70 75, ptx: 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.4.1, variant: cu101, released: 2019-05-17, python: 3.7, pythons: 2.7-3.7, cuda: 10.1, static_cudnn: true, sass: 30 35 50 52 60 61 70 75, ptx: 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.5.1.post0, variant: cu90, first_released: 2019-07-19, released: 2019-10-01, python: 3.7, pythons: 2.7-3.7, cuda: 9.0, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.5.1.post0, variant: cu92, first_released: 2019-07-19, released: 2019-10-01, python: 3.7, pythons: 2.7-3.7, cuda: 9.2, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.5.1.post0, variant: cu100, first_released: 2019-07-19, released: 2019-10-01, python: 3.7, pythons: 2.7-3.7, cuda: 10.0, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70 75, ptx: 75, evidence: measured, source: wheel mxnet-repo binary}
  - {version: 1.5.1.post0, variant: cu101, first_released: 2019-07-19, released: 2019-10-01, python: 3.7, pythons: 2.7-3.7, cuda: 10.1, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70 75, ptx: 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.6.0.post0, variant: cu90, released: 2020-08-10, python: 3.8, pythons: 2.7-3.8, cuda: 9.0, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.6.0.post0, variant: cu92, released: 2020-08-10, python: 3.8, pythons: 2.7-3.8, cuda: 9.2, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70, ptx: 70, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.6.0.post0, variant: cu101, released: 2020-08-10, python: 3.8, pythons: 2.7-3.8, cuda: 10.1, cudnn: 7.6.0, static_cudnn: true, sass: 30 35 50 52 60 61 70 75, ptx: 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.6.0.post0, variant: cu102, released: 2020-08-10, python: 3.8, pythons: 2.7-3.8, cuda: 10.2, static_cudnn: true, sass: 30 35 50 52 60 61 70 75, ptx: 75, evidence: measured, source: wheel binary}
  - {version: 1.7.0, variant: cu92, released: 2020-08-28, python: 3.8, pythons: 3.5-3.9, cuda: 9.2, cudnn: 7.6.5, static_cudnn: true, source: wheel mxnet-repo}
  - {version: 1.7.0, variant: cu100, released: 2020-08-29, python: 3.8, pythons: 3.5-3.9, cuda: 10.0, cudnn: 7.6.5, static_cudnn: true, sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.7.0.post1, variant: cu101, released: 2021-02-05, python: 3.8, pythons: 3.5-3.9, cuda: 10.1, cudnn: 7.6.5, static_cudnn: true, sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.7.0.post1, variant: cu102, released: 2021-02-05, python: 3.8, pythons: 3.5-3.9, cuda: 10.2, cudnn: 7.6.5, static_cudnn: true, sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.8.0.post0, variant: cu100, first_released: 2021-03-21, released: 2021-03-30, python: 3.8, pythons: 3.5-3.9, cuda: 10.0, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.8.0.post0, variant: cu101, first_released: 2021-03-21, released: 2021-03-30, python: 3.8, pythons: 3.5-3.9, cuda: 10.1, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.8.0.post0, variant: cu102, first_released: 2021-03-21, released: 2021-03-30, python: 3.8, pythons: 3.5-3.9, cuda: 10.2, cudnn: 8, accepts_cudnn: "==8", sass: 30 50 60 70 75, evidence: documented, recalled: cudnn, source: wheel mxnet-repo memory}
  - {version: 1.8.0.post0, variant: cu110, first_released: 2021-03-21, released: 2021-03-30, python: 3.8, pythons: 3.5-3.9, cuda: 11.0, cudnn: 8.0.4, accepts_cudnn: "==8", accepts_cuda: "==11.0", sass: 50 60 70 80, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.8.0.post0, variant: cu112, released: 2021-03-30, python: 3.8, pythons: 3.5-3.9, cuda: 11.2, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", sass: 50 60 70 80 86, evidence: measured, recalled: cudnn, source: wheel binary memory}
  - {version: 1.9.0, variant: cu100, released: 2021-12-18, python: 3.10, pythons: 3.6-3.11, cuda: 10.0, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.9.1, variant: cu101, released: 2022-05-17, python: 3.10, pythons: 3.6-3.11, cuda: 10.1, cudnn: 7.6.5, accepts_cudnn: "==7", sass: 30 50 60 70 75, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.9.1, variant: cu102, released: 2022-05-17, python: 3.10, pythons: 3.6-3.11, cuda: 10.2, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 30 50 60 70 75, evidence: measured, source: wheel binary mxnet-repo}
  - {version: 1.9.1, variant: cu110, released: 2022-05-17, python: 3.10, pythons: 3.6-3.11, cuda: 11.0, cudnn: 8.0.4, accepts_cudnn: "==8", accepts_cuda: "==11.0", sass: 50 60 70 80, evidence: documented, source: wheel mxnet-repo}
  - {version: 1.9.1, variant: cu111, released: 2022-08-26, python: 3.10, pythons: 3.6-3.11, cuda: 11.1, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: "==11.1", recalled: cudnn, unverified: true, source: wheel memory}
  - {version: 1.9.1, variant: cu112, released: 2022-05-17, python: 3.10, pythons: 3.6-3.11, cuda: 11.2, cudnn: 8.1.1, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", sass: 50 60 70 80 86, evidence: measured, source: wheel binary mxnet-repo}
  - {version: 1.9.1, variant: cu113, released: 2022-08-29, python: 3.10, pythons: 3.6-3.11, cuda: 11.3, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", recalled: cudnn, unverified: true, source: wheel memory}
  - {version: 1.9.1, variant: cu114, released: 2022-08-29, python: 3.10, pythons: 3.6-3.11, cuda: 11.4, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", recalled: cudnn, unverified: true, source: wheel memory}
  - {version: 1.9.1, variant: cu115, released: 2022-08-29, python: 3.10, pythons: 3.6-3.11, cuda: 11.5, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", recalled: cudnn, unverified: true, source: wheel memory}
  - {version: 1.9.1, variant: cu116, released: 2022-08-29, python: 3.10, pythons: 3.6-3.11, cuda: 11.6, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", recalled: cudnn, unverified: true, source: wheel memory}
  - {version: 1.9.1, variant: cu117, released: 2022-08-29, python: 3.10, pythons: 3.6-3.11, cuda: 11.7, cudnn: 8, accepts_cudnn: "==8", accepts_cuda: ">=11.2,<12", sass: 50 60 70 80 86, evidence: measured, recalled: cudnn, unverified: true, source: wheel binary memory}
