format: 1
name: jax
title: JAX
aliases: jaxlib flax
distributions: jax jaxlib jax-cuda*
in_logs: '\bjax(lib)?\b'
package: jax[{variant}]
libraries: set
moves_with: chex dm-haiku equinox flax optax orbax-checkpoint ml-dtypes numpy scipy
cpu_packages: {">0": jax}
library_sets: {"<0.4.36": cu126}
compiles_ptx: "<0.4.14"

recipe:
  - components: cudart nvrtc nvcc crt nvvm nvjitlink cublas cufft cusolver cusparse cupti nccl

defects:
  - id: nvcc-namespace
    when: {release: "==0.4.35", cuda: "==12"}
    severity: partial
    symptom: JAX 0.4.35 can fail at import, while it looks for the CUDA compiler's folder.
    remedy: Use 0.4.36.
    log: cuda_nvcc|_try_cuda_nvcc_import
    source: https://github.com/jax-ml/jax/pull/24684
  - id: cublas-cap
    when: {release: "==0.6.1", cuda: "==12"}
    severity: occasional
    symptom: The CUDA extra of JAX 0.6.1 holds cuBLAS below 12.9, with which a later cuSOLVER fails.
    remedy: Use 0.6.2.
    log: cusolver internal error
    source: https://github.com/jax-ml/jax/issues/29065

audit:
  core: >-
    jax_plugins/xla_cuda*/xla_cuda_plugin.so jax_cuda*_plugin/_linalg.so jax_cuda*_plugin/_prng.so
    jax_cuda*_plugin/_solver.so jaxlib/xla_extension.so jaxlib/cuda/*.so
  opens: libcudart libcublas libcudnn libcufft libcusolver libcusparse
  looks_in:
    - {releases: ">=0.7", order: first, folders: nvidia/*/lib}

sources:
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  jax-repo: jax-ml/jax at the release's tag (setup.py and .bazelrc)
  neighbours: the same in the releases before and after
  memory: recalled, and not checked
  installs: public install commands of the time, and JAX's changelog

series:
  - {releases: "<0.3", cuda: 10.1 10.2 11.0 11.1, source: installs}
  - {releases: "<0.3", cuda: 9.0 9.2 10.0, plain: false, recalled: cuda, source: memory}

builds:
  - {version: 0.3.25, variant: cuda11.cudnn805, index: JAX's own index, cuda: 11.0, cudnn: 8.0.5, sass: 35 52 60 70 80, ptx: 80, evidence: documented, source: jax-repo}
  - {version: 0.3.25, variant: cuda11.cudnn82, index: JAX's own index, cuda: 11.0, cudnn: 8.2, sass: 35 52 60 70 80, ptx: 80, evidence: documented, source: jax-repo}
  - {version: 0.4.7, variant: cuda11.cudnn82, index: JAX's own index, cuda: 11.4, cudnn: 8.2, accepts_cuda: ">=11.4,<12", recalled: cuda cudnn, source: memory}
  - {version: 0.4.13, variant: cuda11.cudnn86, index: JAX's own index, released: 2023-06-22, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.8, accepts_cudnn: ">=8.6,<9", accepts_cuda: ">=11.8,<12", sass: 52 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.13, variant: cuda12.cudnn89, index: JAX's own index, released: 2023-06-22, python: 3.10, pythons: 3.8-3.11, cuda: 12.0, cudnn: 8.9, accepts_cudnn: ">=8.9,<9", sass: 52 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.25, variant: cuda11.cudnn86, index: JAX's own index, released: 2024-02-26, python: 3.11, pythons: 3.9-3.12, cuda: 11.8, cudnn: 8.8, accepts_cudnn: ">=8.6,<9", accepts_cuda: ">=11.8,<12", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.25, variant: cuda12.cudnn89, index: JAX's own index, released: 2024-02-26, python: 3.11, pythons: 3.9-3.12, cuda: 12.3, cudnn: 8.9.7.29, accepts_cudnn: ">=8.9,<9", accepts_cuda: ">=12.3,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.26, variant: cuda12, released: 2024-04-03, python: 3.11, pythons: 3.9-3.12, cuda: 12.1, cudnn: 8.9.2.26, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.27, variant: cuda12, released: 2024-05-07, python: 3.11, pythons: 3.9-3.12, cuda: 12.1, cudnn: 8.9.2.26, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.28, variant: cuda12, released: 2024-05-09, python: 3.11, pythons: 3.9-3.12, cuda: 12.1, cudnn: 8.9.2.26, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.29, variant: cuda12, released: 2024-06-10, python: 3.11, pythons: 3.9-3.12, cuda: 12.1, cudnn: 9.0, accepts_cudnn: ">=9.0,<10", accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.30, variant: cuda12, released: 2024-06-18, python: 3.11, pythons: 3.9-3.12, cuda: 12.1, cudnn: 9.0, accepts_cudnn: ">=9.0,<10", accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.31, variant: cuda12, released: 2024-07-30, python: 3.11, pythons: 3.10-3.12, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.33, variant: cuda12, released: 2024-09-16, python: 3.11, pythons: 3.10-3.12, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.34, variant: cuda12, released: 2024-10-04, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.35, variant: cuda12, released: 2024-10-22, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.36, variant: cuda12, released: 2024-12-05, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.4.38, variant: cuda12, released: 2024-12-17, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.5.0, variant: cuda12, released: 2025-01-17, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.5.1, variant: cuda12, released: 2025-02-24, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.5.3, variant: cuda12, first_released: 2025-03-05, released: 2025-03-19, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.1, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90, ptx: 90, evidence: documented, source: jax-repo}
  - {version: 0.6.0, variant: cuda12, released: 2025-04-17, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: jax-repo}
  - {version: 0.6.1, variant: cuda12, released: 2025-05-21, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: jax-repo}
  - {version: 0.6.2, variant: cuda12, released: 2025-06-17, python: 3.12, pythons: 3.10-3.13, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: jax-repo}
  - {version: 0.7.0, variant: cuda12, released: 2025-07-22, python: 3.12, pythons: 3.11-3.13, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: jax-repo}
  - {version: 0.7.1, variant: cuda12, released: 2025-08-20, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo}
  - {version: 0.7.2, variant: cuda12, released: 2025-09-16, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.7.2, variant: cuda13, released: 2025-09-16, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo}
  - {version: 0.8.0, variant: cuda12, released: 2025-10-15, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.0, variant: cuda13, released: 2025-10-15, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.1, variant: cuda12, released: 2025-11-18, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.1, variant: cuda13, released: 2025-11-18, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.2, variant: cuda12, released: 2025-12-18, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.2, variant: cuda13, released: 2025-12-18, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.3, variant: cuda12, released: 2026-01-29, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.8.3, variant: cuda13, released: 2026-01-29, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.0, variant: cuda12, released: 2026-01-20, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.0, variant: cuda13, released: 2026-01-20, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.0.1, variant: cuda12, released: 2026-02-05, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.0.1, variant: cuda13, released: 2026-02-05, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.1, variant: cuda12, released: 2026-03-02, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.1, variant: cuda13, released: 2026-03-02, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.9.2, variant: cuda12, released: 2026-03-18, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo}
  - {version: 0.9.2, variant: cuda13, released: 2026-03-18, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo}
  - {version: 0.10.0, variant: cuda12, released: 2026-04-16, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo}
  - {version: 0.10.0, variant: cuda13, released: 2026-04-16, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.10.1, variant: cuda12, released: 2026-05-20, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.10.1, variant: cuda13, released: 2026-05-20, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.10.2, variant: cuda12, released: 2026-06-17, python: 3.12, pythons: 3.11-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: documented, source: wheel jax-repo}
  - {version: 0.10.2, variant: cuda13, released: 2026-06-17, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: documented, source: wheel jax-repo neighbours}
  - {version: 0.11.0, variant: cuda12, released: 2026-07-16, python: 3.12, pythons: 3.12-3.14, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: measured, source: wheel binary}
  - {version: 0.11.0, variant: cuda13, released: 2026-07-16, python: 3.12, pythons: 3.12-3.14, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: measured, source: wheel binary neighbours}
  - {version: 0.11.1, variant: cuda12, released: 2026-08-17, python: 3.12, pythons: 3.12-3.15, cuda: 12.1, cudnn: 9.8, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: documented, recalled: cudnn, source: wheel neighbours memory}
  - {version: 0.11.1, variant: cuda13, released: 2026-08-17, python: 3.12, pythons: 3.12-3.15, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: documented, source: wheel neighbours}
  - {version: 0.11.2, variant: cuda12, released: 2026-09-17, python: 3.12, pythons: 3.12-3.15, cuda: 12.1, cudnn: 9.10.2.21, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: measured, source: wheel binary}
  - {version: 0.11.2, variant: cuda13, released: 2026-09-17, python: 3.12, pythons: 3.12-3.15, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: measured, certified: {9.0: examples/certificates/jax.json}, certified_with: cu130, source: wheel binary neighbours}
  - {version: 0.12.0, variant: cuda12, released: 2026-10-19, python: 3.12, pythons: 3.12-3.15, cuda: 12.1, cudnn: 9.10.2.21, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: documented, source: wheel neighbours}
  - {version: 0.12.0, variant: cuda13, released: 2026-10-19, python: 3.12, pythons: 3.12-3.15, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: documented, source: wheel neighbours}
  - {version: 0.12.0.1, variant: cuda12, released: 2026-10-21, python: 3.12, pythons: 3.12-3.15, cuda: 12.1, cudnn: 9.10.2.21, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: documented, source: wheel neighbours}
  - {version: 0.12.0.1, variant: cuda13, released: 2026-10-21, python: 3.12, pythons: 3.12-3.15, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: documented, source: wheel neighbours}
  - {version: 0.12.1, variant: cuda12, released: 2026-11-18, python: 3.12, pythons: 3.12-3.15, cuda: 12.1, cudnn: 9.10.2.21, accepts_cuda: ">=12.1,<13", sass: 50 60 70 80 90 100 101 120, ptx: 120, evidence: measured, source: wheel binary}
  - {version: 0.12.1, variant: cuda13, released: 2026-11-18, python: 3.12, pythons: 3.12-3.15, cuda: 13.0, cudnn: 9.12.0.46, sass: 75 80 90 100 110 120, ptx: 120, evidence: measured, source: wheel binary}
