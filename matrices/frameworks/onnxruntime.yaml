format: 1
name: onnxruntime
title: ONNX Runtime
aliases: ort onnx onnx-runtime
distributions: onnxruntime onnxruntime-gpu
in_logs: 'onnxruntime'
package: onnxruntime-gpu
libraries: set
cpu_packages: {">0": onnxruntime}

recipe:
  # Without the path, the CUDA provider fails to load and the CPU takes over.
  - components: cudart nvrtc cublas cufft curand
    library_path: true
  - when: {release: "<1.19"}
    constraints: [numpy<2]

defects:
  - id: no-blackwell-in-1.23
    when: {release: "==1.23", capability: "==12"}
    severity: fatal
    cause: arch-too-new
    symptom: On capability 12, ONNX Runtime 1.23 fails with "no kernel image".
    remedy: Use 1.28 or later.
    log: no kernel image
    source: https://github.com/microsoft/onnxruntime/issues/26181
  - id: extras-in-1.27.0
    when: {release: "==1.27.0"}
    severity: occasional
    symptom: The cuda extra of ONNX Runtime 1.27.0 names empty placeholder packages, so its import fails.
    remedy: Use 1.28.
    mend: {library_path: true}
    source: https://github.com/microsoft/onnxruntime/issues/29500

audit:
  core: onnxruntime/capi/onnxruntime_pybind11_state*.so onnxruntime/capi/libonnxruntime_providers_shared.so onnxruntime/capi/libonnxruntime_providers_cuda.so
  opens: libcudnn
  may_lack: libnvinfer* libnvonnxparser*
  looks_in:
    - {releases: ">=1.21", order: last, folders: nvidia/*/lib, only_if: "the program first calls onnxruntime.preload_dlls()"}

sources:
  wheel: the wheel's metadata, name or version module
  binary: the GPU code in the wheel's libraries
  ort-docs: ONNX Runtime's page on the CUDA execution provider
  ort-repo: ONNX Runtime's Linux packaging scripts (an undated copy)
  memory: recalled, and not checked

series:
  - {releases: ">=1.0,<=1.1", cuda: 10.0, cudnn: 7.6.4, accepts_cudnn: "==7", source: ort-docs}
  - {releases: ">=1.2,<=1.4", cuda: 10.1, cudnn: 7.6.5, accepts_cudnn: "==7", source: ort-docs}
  - {releases: ">=1.5,<=1.6", cuda: 10.2, cudnn: 8.0.3, source: ort-docs}
  - {releases: "==1.7", cuda: 11.0, cudnn: 8.0.4, source: ort-docs}
  - {releases: "==1.9", cuda: 11.4, cudnn: 8.2.4, accepts_cudnn: "==8", source: ort-docs}

builds:
  - {version: 1.8.1, variant: cu11, index: old installations, released: 2021-07-07, python: 3.8, pythons: 3.6-3.9, cuda: 11.0, cudnn: 8, source: ort-docs}
  - {version: 1.10.0, variant: cu11, index: old installations, released: 2021-12-07, python: 3.8, pythons: 3.6-3.9, cuda: 11.4, cudnn: 8, source: ort-docs}
  - {version: 1.11.1, variant: cu11, first_released: 2022-03-25, released: 2022-04-27, python: 3.8, pythons: 3.7-3.9, cuda: 11.4, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 37 50 52 60 61 70 75 80, ptx: 37 50 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.12.1, variant: cu11, first_released: 2022-07-22, released: 2022-08-04, python: 3.9, pythons: 3.7-3.10, cuda: 11.4, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 37 50 52 60 61 70 75 80, ptx: 37 50 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.13.1, variant: cu11, released: 2022-10-24, python: 3.9, pythons: 3.7-3.10, cuda: 11.6, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 37 50 52 60 61 70 75 80, ptx: 37 50 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.14.1, variant: cu11, first_released: 2023-02-10, released: 2023-02-27, python: 3.9, pythons: 3.7-3.10, cuda: 11.6, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 37 50 52 60 61 70 75 80, ptx: 37 50 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.15.1, variant: cu11, first_released: 2023-05-24, released: 2023-06-16, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 52 60 61 70 75 80, ptx: 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.16.3, variant: cu11, first_released: 2023-09-19, released: 2023-11-20, python: 3.10, pythons: 3.8-3.11, cuda: 11.8, cudnn: 8.2.4, accepts_cudnn: "==8", sass: 52 60 61 70 75 80, ptx: 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.17.1, variant: cu11, first_released: 2024-01-31, released: 2024-02-25, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8, sass: 52 60 61 70 75 80, ptx: 52 60 61 70 75 80, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.18.1, variant: cu11, first_released: 2024-05-20, released: 2024-06-27, python: 3.11, pythons: 3.8-3.12, cuda: 11.8, cudnn: 8, sass: 52 60 61 70 75 80, ptx: 52 60 61 70 75 80, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 1.19.2, variant: cu12, first_released: 2024-08-16, released: 2024-09-04, python: 3.11, pythons: 3.8-3.12, cuda: 12.0, cudnn: 9, sass: 52 60 61 70 75 80, ptx: 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.20.2, variant: cu12, first_released: 2024-11-01, released: 2025-03-07, python: 3.12, pythons: 3.10-3.13, cuda: 12.0, cudnn: 9, sass: 52 60 61 70 75 80, ptx: 52 60 61 70 75 80, evidence: measured, source: ort-docs binary}
  - {version: 1.21.1, variant: cu12, first_released: 2025-03-07, released: 2025-04-18, python: 3.12, pythons: 3.10-3.13, cuda: 12.2, cudnn: 9, sass: 60 70 75 80 86 90, ptx: 90, evidence: measured, source: wheel binary}
  - {version: 1.22.0, variant: cu12, released: 2025-05-09, python: 3.12, pythons: 3.10-3.13, cuda: 12.2, cudnn: 9, sass: 60 70 75 80 86 90, ptx: 90, evidence: measured, source: wheel binary}
  - {version: 1.23.2, variant: cu12, first_released: 2025-09-25, released: 2025-10-22, python: 3.12, pythons: 3.10-3.13, cuda: 12.2, cudnn: 9, sass: 60 70 75 80 86 90a, ptx: 90, evidence: measured, source: wheel binary}
  - {version: 1.24.4, variant: cu12, first_released: 2026-02-05, released: 2026-03-17, python: 3.12, pythons: 3.11-3.14, cuda: 12.8, cudnn: 9, sass: 60 70 75 80 86 90a, ptx: 90, evidence: measured, source: wheel binary}
  - {version: 1.25.1, variant: cu12, released: 2026-04-27, python: 3.12, pythons: 3.11-3.14, cuda: 12.8, cudnn: 9, sass: 60 70 75 80 86 90a, ptx: 90, evidence: measured, source: wheel binary}
  - {version: 1.26.0, variant: cu12, released: 2026-05-08, python: 3.12, pythons: 3.11-3.14, cuda: 12.8, cudnn: 9, sass: 60 70 75 80 86 90a, ptx: 90, evidence: measured, source: wheel binary}
  - {version: 1.27.0, variant: cu13, released: 2026-06-18, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9, sass: 75 80 86 89 90a 100a 120a, ptx: 120, evidence: measured, source: wheel ort-repo binary}
  - {version: 1.28.0, variant: cu13, released: 2026-07-25, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9, sass: 75 80 86 89 90a 100a 120a, ptx: 120, evidence: measured, source: wheel binary}
  - {version: 1.29.0, variant: cu13, released: 2026-08-17, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9, sass: 75 80 86 89 90a 120a, evidence: measured, source: wheel binary}
  - {version: 1.30.0, variant: cu13, released: 2026-09-10, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9, sass: 75 80 86 89 90a 120a, evidence: measured, source: wheel binary}
  - {version: 1.31.1, variant: cu13, first_released: 2026-10-09, released: 2026-10-26, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9, sass: 75 80 86 89 90a 120a, evidence: measured, source: wheel binary}
  - {version: 1.32.0, variant: cu13, released: 2026-11-13, python: 3.12, pythons: 3.11-3.14, cuda: 13.0, cudnn: 9, sass: 75 80 86 89 90a 120a, evidence: measured, source: wheel binary}
