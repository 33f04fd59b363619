# GPU add-ons: packages beside a framework that have GPU code of their own. docs/addons.md says how they are used.
# The libraries' names are from the wheels, or else from each package's setup.py.
format: 1

addons:
  bitsandbytes:
    picks_one: true
  causal-conv1d:
    loads: causal_conv1d_cuda*.so
  ctranslate2:
    loads: ctranslate2/_ext*.so
    opens: {">=3,<4": libcublas.so.11, "==4": libcublas.so.12}
  deepspeed:
    kernels: at-run-time
  detectron2:
    loads: detectron2/_C*.so
  faiss-gpu:
    other_names: faiss-gpu-cu11 faiss-gpu-cu12
    loads: faiss/_swigfaiss.*so
  flash-attn:
    loads: flash_attn_cuda*.so flash_attn_2_cuda*.so
  flashinfer-python:
    kernels: at-run-time
  llama-cpp-python:
    loads: llama_cpp/lib/libllama.so llama_cpp/libllama.so
  mamba-ssm:
    kernels: optional  # Its later models run on Triton alone.
    loads: selective_scan_cuda*.so
  mmcv:
    compiled_in: ">=2"
    loads: mmcv/_ext*.so
  mmcv-full:
    loads: mmcv/_ext*.so
  numba-cuda:
    kernels: at-run-time
  pyg-lib:
    loads: libpyg.so pyg_lib/libpyg.so
  pytorch3d:
    loads: pytorch3d/_C*.so
  sglang-kernel:
    other_names: sgl-kernel
  tensorflow-addons:
    kernels: optional
  torch-cluster:
    loads: torch_cluster/_*_cuda.so
    checks_cuda: true
  torch-scatter:
    loads: torch_scatter/_*_cuda.so
    checks_cuda: true
  torch-sparse:
    loads: torch_sparse/_*_cuda.so
    checks_cuda: true
  torchaudio:
    compiled_in: ">=0.10"
    loads: torchaudio/lib/libtorchaudio.*so
    checks_cuda: true
  torchvision:
    compiled_in: ">=0.5"
    loads: torchvision/_C*.so
    checks_cuda: true
  triton:
    other_names: pytorch-triton
    kernels: at-run-time
  vllm:
    loads: vllm/_C.*so vllm/_C_stable_libtorch.*so
  xformers:
    compiled_in: "<0.0.36"
    loads: xformers/_C.so
  xgboost:
    kernels: optional
