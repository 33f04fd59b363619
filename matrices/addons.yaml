# GPU add-ons: packages beside a framework that have GPU code of their own. docs/reference/addons.md says how they are
# used.
# The libraries' names are from the wheels, or else from each package's setup.py.
format: 1

addons:
  bitsandbytes:
    in_logs: bnb|csrc/(ops|pythoninterface)
    picks_one: true
    kernels_in: bitsandbytes/libbitsandbytes_{variant}.so
    workload: {name: nf4, adapter: addon_bitsandbytes.py, kernel: kQuantizeBlockwise, releases: ">=0.39"}
  causal-conv1d:
    loads: causal_conv1d_cuda*.so
    workload: {name: causal-convolution, adapter: addon_causal_conv1d.py, kernel: causal_conv1d_fwd_kernel}
  ctranslate2:
    in_logs: faster.whisper
    loads: ctranslate2/_ext*.so
    kernels_in: ctranslate2.libs/libctranslate2*
    opens:
      "==3": libcublas.so.11
      "==4": libcublas.so.12
      ">=3,<4.5": libcudnn_ops_infer.so.8 libcudnn_cnn_infer.so.8
      ">=4.5,<4.6.3": libcudnn_ops.so.9 libcudnn_cnn.so.9
    library_path: nvidia/cublas/lib nvidia/cudnn/lib
    workload: {name: transformer-layer, adapter: addon_ctranslate2.py, kernel: ctranslate2, framework: any, releases: ">=4.4"}
  deepspeed:
    in_logs: op.builder|fused_adam|cpu_adam
    kernels: at-run-time
    workload: {name: adam, adapter: addon_deepspeed.py, kernel: AdamFunctor, needs: compiler nvcc}
  detectron2:
    loads: detectron2/_C*.so
    workload: {name: box-iou, adapter: addon_detectron2.py, kernel: box_iou_rotated_cuda_kernel}
  faiss-gpu:
    in_logs: faiss
    other_names: faiss-gpu-cu11 faiss-gpu-cu12
    loads: faiss/_swigfaiss.*so
    kernels_in: faiss/*.so faiss_gpu*.libs/libfaiss*
    preloads: nvidia/cuda_runtime/lib/libcudart.so.* nvidia/cublas/lib/libcublas*.so.* nvidia/curand/lib/libcurand.so.*
    workload: {name: nearest-points, adapter: addon_faiss.py, kernel: faiss, framework: any, releases: ">=1.7"}
  flash-attn:
    in_logs: flash.?att|flash_fwd
    loads: flash_attn_cuda*.so flash_attn_2_cuda*.so
    instead: PyTorch's own scaled_dot_product_attention runs on older GPUs, and most code falls back on it.
    workload: {name: attention, adapter: addon_flash_attn.py, kernel: flash_fwd, releases: "==2", min_capability: 8.0}
  flashinfer-python:
    in_logs: flashinfer
    kernels: at-run-time
    instead: PyTorch's own scaled_dot_product_attention runs on older GPUs.
  llama-cpp-python:
    in_logs: llama.cpp|ggml
    loads: llama_cpp/lib/libllama.so llama_cpp/libllama.so
    library_path: nvidia/cublas/lib nvidia/cuda_runtime/lib nvidia/cu13/lib
  mamba-ssm:
    in_logs: selective_scan
    kernels: optional  # Its later models run on Triton alone.
    loads: selective_scan_cuda*.so
    workload: {name: selective-scan, adapter: addon_mamba.py, kernel: selective_scan_fwd_kernel}
  mmcv:
    in_logs: ms_deform|deformable_(im2col|col2im)
    compiled_in: ">=2"
    loads: mmcv/_ext*.so
    workload: {name: nms, adapter: addon_mmcv.py, kernel: nms_cuda, releases: ">=2"}
  mmcv-full:
    loads: mmcv/_ext*.so
    workload: {name: nms, adapter: addon_mmcv.py, kernel: nms_cuda}
  numba-cuda:
    kernels: at-run-time
  pyg-lib:
    loads: libpyg.so pyg_lib/libpyg.so
  pytorch3d:
    loads: pytorch3d/_C*.so
    workload: {name: nearest-points, adapter: addon_pytorch3d.py, kernel: KNearestNeighborKernel, releases: ">=0.2"}
  sglang-kernel:
    other_names: sgl-kernel
  tensorflow-addons:
    kernels: optional
    kernels_in: tensorflow_addons/custom_ops/*.so
  torch-cluster:
    loads: torch_cluster/_*_cuda.so
    checks_cuda: true
    workload: {name: nearest-points, adapter: addon_torch_cluster.py, kernel: knn_kernel}
  torch-scatter:
    loads: torch_scatter/_*_cuda.so
    checks_cuda: true
    workload: {name: group-maximum, adapter: addon_torch_scatter.py, kernel: scatter_arg_kernel, releases: ">=2"}
  torch-sparse:
    loads: torch_sparse/_*_cuda.so
    checks_cuda: true
    workload: {name: sparse-product, adapter: addon_torch_sparse.py, kernel: spmm_kernel, releases: ">=0.6"}
  torchaudio:
    compiled_in: ">=0.10"
    in_framework_index: true
    loads: torchaudio/lib/libtorchaudio.*so
    checks_cuda: true
    workload: {name: iir-filter, adapter: addon_torchaudio.py, kernel: iir_cu_kernel, releases: ">=2"}
  torchvision:
    compiled_in: ">=0.5"
    in_framework_index: true
    loads: torchvision/_C*.so
    checks_cuda: true
    workload: {name: nms, adapter: addon_torchvision.py, kernel: nms_kernel, releases: ">=0.5"}
  triton:
    other_names: pytorch-triton
    kernels: at-run-time
    workload: {name: compiled-kernel, adapter: addon_triton.py, kernel: square_plus_sine, releases: ">=2.2", min_capability: 8.0, needs: compiler}
  vllm:
    loads: vllm/_C.*so vllm/_C_stable_libtorch.*so
    workload: {name: rms-norm, adapter: addon_vllm.py, kernel: rms_norm_kernel, releases: ">=0.5"}
  xformers:
    in_logs: memory_efficient_attention|xfrm|third_party/flash-attention
    compiled_in: "<0.0.36"
    in_framework_index: true
    loads: xformers/_C.so
    library_path: nvidia/cuda_runtime/lib
    # Its attention uses PyTorch's kernels.
    workload: {name: two-of-four, adapter: addon_xformers.py, kernel: Sp24MaskKernel, releases: ">=0.0.24,<0.0.36", min_capability: 8.0}
  xgboost:
    kernels: optional
    loads: xgboost/lib/libxgboost.so
    workload: {name: regression-stump, adapter: addon_xgboost.py, kernel: xgboost, framework: any, releases: ">=2"}

framework_workloads:
  # Before 2.2, its Triton finds the driver only through NVIDIA's Container Toolkit.
  torch.compile: {name: compiled-kernel, adapter: addon_torch_compile.py, kernel: ^triton_, releases: ">=2.2", min_capability: 8.0, needs: compiler}

users: {faster-whisper: ctranslate2}

libraries:
  cuda: pytorch-cuda cudatoolkit nvidia-cuda-runtime nvidia-cuda-runtime-cu12 nvidia-cuda-runtime-cu11 cuda-version
  cudnn: nvidia-cudnn-cu13 nvidia-cudnn-cu12 nvidia-cudnn-cu11 cudnn

tools:
  compiler:
    files: ["*/bin/gcc */bin/clang", "*/Python.h"]
    missing: "the image has no C compiler with Python's headers, so it cannot compile; `compiler: true` adds one"
  nvcc:
    files: ["*/bin/nvcc"]
    missing: "the image has no nvcc, so it cannot compile CUDA code; `devel: true` adds it"
