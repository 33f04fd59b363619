format: 1
name: cntk
title: CNTK
aliases: cognitive-toolkit microsoft-cognitive-toolkit
distributions: cntk cntk-gpu
in_logs: 'cntk|cudnn failure \d+:.*expr=cudnnconvolution'
package: cntk-gpu
libraries: own
bundles_libraries: {usual: ">0"}
cpu_packages: {">0": cntk}
ended: 2.7, of 2019, was its last release
successor: ONNX Runtime (--framework onnxruntime), which runs the models that CNTK exports

recipe:
  # Its extension links Python's shared library, which is not on the loader's path.
  - links: {libpython3.6m.so.1.0: libpython3.6m.so.1.0}

defects:
  - id: open-mpi-1.10
    when: {}
    severity: occasional
    cause: python-deps
    symptom: CNTK links Open MPI 1.10, which no distribution after Ubuntu 16.04 has.
    remedy: Link libmpi.so.12 and libmpi_cxx.so.1 to a later Open MPI.
    mend:
      apt: libopenmpi3 libgomp1 libnuma1 zlib1g
      links: {libmpi.so.12: libmpi.so.40, libmpi_cxx.so.1: libmpi_cxx.so.40}
      library_path: true
    log: libmpi(_cxx)?\.so
    source: https://github.com/microsoft/CNTK/issues/3197
  - id: refuses-fermi
    when: {capability: "<3"}
    severity: fatal
    cause: arch-dropped
    symptom: CNTK needs compute capability 3.0 or later.
    remedy: Use a later GPU, or the CPU.
    source: https://github.com/microsoft/CNTK/issues/411

audit:
  core: _cntk_py*.so cntk/libs/libCntk.Math-*.so
  # Its image reader and its Halide sample want libraries of Ubuntu 16.04.
  may_lack: libjpeg.so.8 libpng12.so.0 libtiff.so.5 libjasper.so.1 libHalide.so

sources:
  binary: the GPU code in the wheel's libraries
  memory: recalled, and not checked
  reports: microsoft/CNTK issues 411 and 971
  images: the tags of Microsoft's images, which name their CUDA and cuDNN

series:
  - {releases: ">=1.1,<2", cuda: 7.5, source: reports}
  - {releases: "==2.0", cuda: 8.0, cudnn: 5.1, source: images}
  - {releases: ">=2.1,<=2.3", cuda: 8.0, cudnn: 6.0, source: images}
  - {releases: "==2.4", cuda: 9.0, cudnn: 7.0, source: images}

builds:
  - {version: 2.5.1, variant: cu90, first_released: 2018-03-17, released: 2018-04-17, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7, sass: 30 35 50 60 61 70, ptx: 30 35 50 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 2.6, variant: cu90, released: 2018-09-16, python: 3.6, pythons: 2.7-3.6, cuda: 9.0, cudnn: 7, sass: 30 35 50 60 61 70, ptx: 30 35 50 60 61 70, evidence: measured, recalled: cuda cudnn, source: binary memory}
  - {version: 2.7.post2, variant: cu100, first_released: 2019-04-19, released: 2020-12-09, python: 3.6, pythons: 2.7-3.6, cuda: 10.0, cudnn: 7.3.1, sass: 30 35 50 60 61 70, ptx: 30 35 50 60 61 70, evidence: measured, source: binary}
