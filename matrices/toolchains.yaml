# What compiles a package's CUDA code on a machine with no GPU. docs/reference/compiling.md says how it is used.
format: 1

# Before 12.4, nvcc with g++ 12 is reported to reject pybind11's headers. conda-forge has no nvcc for CUDA 11.
nvcc:
  - cuda: 11.8
    compiler: g++-11
    debs:
      - {index: apt, name: nvidia-cuda-toolkit, version: 11.8.89~11.8.0-5~deb12u1, file: pool/non-free/n/nvidia-cuda-toolkit/nvidia-cuda-toolkit_11.8.89~11.8.0-5~deb12u1_amd64.deb, size: 83993576, sha256: d1156026e704fe0368b6295db06224ed00a727966fb13454f34e3f3102db0457}
      - {index: apt, name: nvidia-cuda-dev, version: 11.8.89~11.8.0-5~deb12u1, file: pool/non-free/n/nvidia-cuda-toolkit/nvidia-cuda-dev_11.8.89~11.8.0-5~deb12u1_amd64.deb, size: 774230656, sha256: dc63bf2fb94aaaf903e9bad0c35f631266077d016b34329ec7af456bd7fed5ec}
      - {index: apt, name: libthrust-dev, version: 1.17.2-2, file: pool/main/libt/libthrust/libthrust-dev_1.17.2-2_all.deb, size: 445120, sha256: 6dfec6791b9e7de6fa556555c9295ccab79efbf02793f78330c818cd84c260ff}
      - {index: apt, name: libcub-dev, version: 1.17.2-2, file: pool/main/c/cub/libcub-dev_1.17.2-2_all.deb, size: 244768, sha256: 4a45bb1201d1cb96606574a3175d7bbed8a18f502e5ec679a0684835b74239a0}
      - {index: apt, name: libcu++-dev, version: 1.8.1-2, file: pool/main/libc/libcudacxx/libcu++-dev_1.8.1-2_all.deb, size: 553648, sha256: 76b27664a8b8c67b660c23056fe838080a8c6bf8725154805676f12d672b31c0}
  - {cuda: 12.0, compiler: g++-11}
  - {cuda: 12.1, compiler: g++-11}
  - {cuda: 12.2, compiler: g++-11}
  - {cuda: 12.4, compiler: g++-12}
  - {cuda: 12.6, compiler: g++-12}
  - {cuda: 12.8, compiler: g++-12}
  - {cuda: 12.9, compiler: g++-12}
  - {cuda: 13.0, compiler: g++-12}
  - {cuda: 13.1, compiler: g++-12}
  - {cuda: 13.2, compiler: g++-12}
  - {cuda: 13.3, compiler: g++-12}

headers: libcublas-dev libcusolver-dev libcusparse-dev libcurand-dev
headers_wheel: nvidia-cusolver*

# For every package. {capabilities} stands for 8.6;9.0, and {architectures} for 86;90.
env:
  FORCE_CUDA: "1"
  TORCH_CUDA_ARCH_LIST: "{capabilities}"
  CUDAARCHS: "{architectures}"
builders: [ninja]
gigabytes_per_job: 4
compiled_against: numpy pybind11 cython

frameworks:
  pytorch:
    - {releases: ">=1.5", cxx_standard: 14}
    - {releases: ">=2.1", cxx_standard: 17}
    - {releases: ">=2.14", cxx_standard: 20}
    # Its extension builder imports `packaging` from pkg_resources.
    - {releases: "<2.3", builders: [setuptools<70]}

# From each package's setup.py. One that is listed here is compiled with CUDA, whatever its setup.py looks like.
packages:
  basicsr: {only_if: BASICSR_EXT}
  causal-conv1d: {env: {CAUSAL_CONV1D_FORCE_BUILD: "TRUE"}, prebuilt: release-page}
  deepspeed: {only_if: DS_BUILD_*}
  fairscale: {only_if: BUILD_CUDA_EXTENSIONS}
  flash-attn: {env: {FLASH_ATTENTION_FORCE_BUILD: "TRUE", NVCC_THREADS: "1"}, gigabytes_per_job: 9, prebuilt: release-page}
  llama-cpp-python: {env: {CMAKE_ARGS: -DGGML_CUDA=on}, prebuilt: llama-cpp}
  mamba-ssm: {env: {MAMBA_FORCE_BUILD: "TRUE"}, prebuilt: release-page}
  mmcv: {}
  mmcv-full: {env: {MMCV_WITH_OPS: "1"}}
  pyg-lib: {}
  torch-cluster: {env: {FORCE_ONLY_CUDA: "1"}, prebuilt: pyg}
  torch-scatter: {env: {FORCE_ONLY_CUDA: "1"}, prebuilt: pyg}
  torch-sparse: {env: {FORCE_ONLY_CUDA: "1"}, prebuilt: pyg}
  transformer-engine-torch: {env: {NVTE_PYTORCH_FORCE_BUILD: "TRUE", NVTE_CUDA_ARCHS: "{architectures}"}}

# Wheels that the makers publish themselves. The names and CUDAs are from each package's setup.py or description.
prebuilt:
  llama-cpp:
    address: https?://\S+/llama-cpp-python/whl(?=/<cuda)
    path: /cu{cuda}/{name}/
    cudas: {"==11.8": 118, "==12.1": 121, "==12.2": 122, "==12.3": 123, "==12.4": 124, ">=12.5,<13": 125, ">=13,<13.2": 130, ">=13.2,<14": 132}
    sass: {"==11": 60 70 80, "==12": 60 70 80 90, "==13": 75 80 90 100 120}
  pyg:
    address: https?://\S+/whl(?=/torch-)
    path: /torch-{framework}.0%2Bcu{cuda}.html
  release-page:
    address: https?://[^\s"']+/releases/download(?=/\{tag_name\})
    path: /v{version}/{module}-{version}+cu{cuda}torch{framework}cxx11abi{cxx11_abi}-{python}-{python}-linux_x86_64.whl
    # Their earlier releases name the minor version of the CUDA that built them.
    cudas: {"==11": 11 118, "==12": 12 123 122, "==13": 13}
    sass: {"<12.8": 80 90, ">=12.8": 80 90 100 120}

# The first row that matches the first error counts.
failures:
  - match: Killed|signal 9|out of memory|virtual memory exhausted|bad_alloc
    cause: out-of-memory
    fix: "Give the engine more memory, or run fewer compilers at once: `build_env: {MAX_JOBS: 1}`."
  - match: '(THC|TH|ATen|c10|torch|caffe2)/\S+: No such file|AT_CHECK|THC\w+|(at|c10|torch)::'
    cause: extension-mismatch
    fix: Its code was probably written for another release of the framework. Take a release of each from the same time.
  - match: No module named
    cause: python-deps
    fix: Its build imports a package that it does not declare. Add that one under `pip`.
  - match: '\.h(pp)?: No such file|cannot find -l'
    cause: build-toolchain
    fix: A header or a library is missing. Add Debian's -dev package under `apt`, or NVIDIA's wheel under `pip`.
  - match: "[Uu]nsupported (gpu|CUDA|GNU|compiler)|Unknown CUDA arch|CUDA version|supported on CUDA"
    cause: build-toolchain
    fix: It does not suit this nvcc or GPU. Take another release of the package, or set `cuda`.
  - match: URLError|name resolution|Could not resolve host|Network is unreachable
    cause: build-toolchain
    fix: Its build downloads something, and has no network. See whether a variable under `build_env` turns that off.
