# What every image is made with, whatever its framework.
format: 1

# Installs conda packages during the build. uv, which installs wheels, is locked at the version that gpuenv runs.
conda_installer: {index: conda-forge, name: micromamba, version: 2.9.0, file: linux-64/micromamba-2.9.0-0.tar.bz2, sha256: 8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd, size: 6988090}

# NVIDIA's link-time stand-ins for the driver. With them, a GPU build that links the driver can be imported on a CPU.
stubs:
  - {index: conda-forge, name: cuda-driver-dev_linux-64, version: 12.9.79, file: noarch/cuda-driver-dev_linux-64-12.9.79-h3f2d84a_0.conda, sha256: a15574d966e73135a79d5e6570c87e13accdb44bd432449b5deea71644ad442c, size: 37714}
  - {index: conda-forge, name: cuda-nvml-dev, version: 12.9.79, file: linux-64/cuda-nvml-dev-12.9.79-hffce074_1.conda, sha256: 82138fc5a18e0b3204749f8690936976a822d79bac35c525b6fad3554fd19bc3, size: 143347}

# The base where no image registry answers, and the glibc of the default base.
debian:
  suite: bookworm
  glibc: "2.36"
  # Without usr-is-merged, apt takes usrmerge and all of Perl with it.
  packages: ["?essential", apt, mawk, usr-is-merged]

# Enough to build a source archive that has only a setup.py.
build_requirements: [setuptools, wheel]

# Packages that go in the CUDA layers. They are also exempt from an old framework's date bound.
nvidia_packages: [nvidia-*, cuda-*, cudatoolkit, cudnn, nccl, libcudnn*]

# Exempt from that bound too. The framework pins each to one release, and its own index dates old files anew.
pinned_by_frameworks: [triton, pytorch-triton]

# NVIDIA's libraries that some releases of a framework need without pinning, so that `pip freeze` shows any version.
left_open_by_frameworks: [nvidia-nvjitlink-cu12]

# NVIDIA's wheels for CUDA 12 that an add-on may bring beside these for CUDA 13. They share no file and no symbol
# version.
side_by_side:
  nvidia-cublas-cu12: nvidia-cublas
  nvidia-cuda-nvrtc-cu12: nvidia-cuda-nvrtc
  nvidia-cuda-runtime-cu12: nvidia-cuda-runtime

# The pages of the frameworks' own builds, as host and path. A requirements file that names one is not followed there,
# since the stack says where the framework comes from.
framework_indexes: ["*.pytorch.*/whl", "*.pytorch.*/whl/*", "*/jax-releases/jax_*releases.html"]

# A framework's extras that choose the hardware, which is the stack's part. Its other extras are installed.
hardware_extras: ["*cuda*", "cu[0-9]*", cudnn, ctk, gpu, cpu, tpu, "*rocm*", minimum-jaxlib]

# The files that are put on the library path, for a framework that cannot find them by itself.
nvidia_libraries: [libcublas*, libcudart*, libcudnn*, libcufft*, libcufile*, libcupti*, libcurand*, libcusolver*, libcusparse*, libnccl*, libnpp*, libnv*]

# What a build backend asks for only once it runs, by the backend's top-level module.
backend_requirements:
  setuptools: [wheel]
  mesonpy: [ninja, patchelf]
  scikit_build_core: [cmake, ninja]

# What a package that is built by setuptools needs without declaring it. The bounds on setuptools were checked in its
# wheels on both sides of each.
setup_needs:
  # The backend of setuptools 40 fails to build wheels. Before 66.1, it uses pkgutil.ImpImporter, which Python 3.12
  # lacks.
  constraints: [setuptools>=44, wheel>=0.34, "setuptools>=66.1; python_version >= '3.12'"]
  # Build tools are never taken as of an earlier day: `wheel` before 0.34 fails beside a later setuptools.
  oldest_tools: 2020-02-01
  # To read the [project] table of pyproject.toml.
  project_table: [setuptools>=61]
  # By the name that setup.py imports.
  imports:
    Cython: [cython]
    cffi: [cffi]
    ninja: [ninja]
    numpy: [numpy]
    packaging: [packaging]
    pip: [pip]
    pkg_resources: [setuptools<82]
    pkg_resources.packaging: [setuptools<70]
    psutil: [psutil]
    pybind11: [pybind11]
    requests: [requests]
    setuptools_scm: [setuptools-scm]
    six: [six]
    skbuild: [scikit-build, cmake, ninja]
    toml: [toml]
    yaml: [pyyaml]

# Debian's packages that compile a source archive, and that --devel keeps in the image.
compilers: [g++, make]

# conda-forge's package of nvcc that brings no compiler of its own, and the first CUDA that has one.
nvcc: {package: cuda-nvcc-impl, since: "12.0"}

# Debian's packages of the driver and of CUDA, which would hide the host's driver or the locked libraries.
nvidia_debs: [nvidia-*, cuda, cuda-*, libnvidia-*, libcuda1, libcudart*, libcudnn*, libcublas*, libnccl*]

# Files of a stack's wheels that nothing reads, as paths in site-packages, where * also matches /. A licence is never
# left out. Headers stay, and so do the archives that are linked at run time or by nvcc (libcudadevrt.a,
# libcudart_static.a, libnvshmem_device.a): Triton, CuPy, torch.compile and source builds need them.
left_out:
  every_stack:
    - "*/libcupti_static.a"
    - "*/libnvperf_host_static.a"
    # Only test_*: numpy.testing imports a helper from beside them.
    - numpy/*tests/test_*.py
    - scipy/*tests/test_*.py
    - scipy/*tests/data/*
    - sympy/*tests/test_*.py
    - mpmath/tests/test_*.py
    - networkx/*tests/test_*.py
    - pandas/tests/*test_*.py
  by_framework:
    # cuSOLVER's separate library for several GPUs, which no release of MXNet opens.
    mxnet: [nvidia/cusolver/lib/libcusolverMg.so*]
