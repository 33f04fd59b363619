# What binds each build of an add-on. docs/reference/matrices.md has the schema, and docs/reference/addons.md says how a
# lock uses it.
# A row's facts are from its `version`. Where two rows hold a release, the later counts.
format: 1

cxx11_abi:
  pytorch: [{release: ">=2.7"}, {release: "==2.6", cuda: ">=12.6"}]

# What each release's metadata asks for, as recalled. `check` and `diagnose` have no index to read that from.
pins:
  vllm:
    torch==2.0.1: ">=0.1.3,<0.2.2"
    torch==2.1.2: ">=0.2.2,<0.4.1"
    torch==2.2.1: "==0.4.1"
    torch==2.3.0: ">=0.4.2,<0.5.2"
    torch==2.3.1: ">=0.5.2,<0.5.4"
    torch==2.4.0: ">=0.5.4,<0.6.4"
    torch==2.5.1: ">=0.6.4,<0.8"
    torch==2.6.0: "==0.8.*"
    torch==2.7.0: "==0.9.*"
    torch==2.7.1: ">=0.10,<0.10.2"
    torch==2.8.0: ">=0.10.2,<0.11.1"
    torch==2.9.0: ">=0.11.1,<0.14"
    torch==2.9.1: ">=0.14,<0.17"
    torch==2.10.0: ">=0.17,<0.20"
    torch==2.11.0: ">=0.20,<0.27"
  xformers:
    torch==1.13.1: "==0.0.16"
    torch==2.0.0: ">=0.0.17,<0.0.20"
    torch==2.0.1: ">=0.0.20,<=0.0.22"
    torch==2.1.0: "==0.0.22.post7"
    torch==2.1.1: "==0.0.23"
    torch==2.1.2: "==0.0.23.post1"
    torch==2.2.0: "==0.0.24"
    torch==2.2.1: "==0.0.25"
    torch==2.2.2: "==0.0.25.post1"
    torch==2.3.0: "==0.0.26.post1"
    torch==2.3.1: "==0.0.27"
    torch==2.4.0: ">=0.0.27.post1,<0.0.28"
    torch==2.4.1: ">=0.0.28,<=0.0.28.post1"
    torch==2.5.0: "==0.0.28.post2"
    torch==2.5.1: ">=0.0.28.post3,<=0.0.29.post1"
    torch==2.6.0: ">=0.0.29.post2,<0.0.30"
    torch==2.7.0: "==0.0.30"
    torch==2.7.1: "==0.0.31.*"
    torch==2.8.0: "==0.0.32.*"
    torch==2.9.0: ">=0.0.33,<=0.0.33.post1"
    torch==2.9.1: "==0.0.33.post2"
    torch>=2.10: "==0.0.35"

builds:
  - {package: bitsandbytes, version: 0.43.3, variant: cuda118, releases: ">=0.43,<0.45", framework: torch, cuda: 11, accepts_cuda: "==11", libraries: cublas cudart cusparse, sass: 50 52 60 61 70 75 80 86 89, evidence: measured}
  - {package: bitsandbytes, version: 0.43.3, variant: cuda121, releases: ">=0.43,<0.45", framework: torch, cuda: 12, accepts_cuda: ">=12,<12.6", libraries: cublas cudart cusparse, sass: 50 52 60 61 70 75 80 86 89 90, evidence: measured}
  - {package: bitsandbytes, version: 0.47.0, variant: cuda118, releases: ">=0.46,<0.48", framework: torch, cuda: 11, accepts_cuda: "==11", libraries: cublas cudart cusparse, sass: 50 60 70 75 80 86 89 90, evidence: measured}
  - {package: bitsandbytes, version: 0.47.0, variant: cuda126, releases: ">=0.46,<0.48", framework: torch, cuda: 12, accepts_cuda: ">=12,<12.8", libraries: cublas cudart cusparse nvjitlink, sass: 50 60 70 75 80 86 89 90, evidence: measured}
  - {package: bitsandbytes, version: 0.47.0, variant: cuda128, releases: ">=0.46,<0.48", framework: torch, cuda: 12, accepts_cuda: ">=12.8,<13", libraries: cublas cudart cusparse nvjitlink, sass: 70 75 80 86 89 90 100 120, evidence: measured}
  - {package: bitsandbytes, version: 0.51.0, variant: cuda118, framework: "torch>=2.6", cuda: 11, accepts_cuda: "==11", libraries: cublas cudart, sass: 60 70 75 80 86 89 90, evidence: measured}
  - {package: bitsandbytes, version: 0.51.0, variant: cuda126, framework: "torch>=2.6", cuda: 12, accepts_cuda: ">=12,<12.8", libraries: cublas cudart, sass: 60 70 75 80 86 89 90, evidence: measured}
  - {package: bitsandbytes, version: 0.51.0, variant: cuda128, framework: "torch>=2.6", cuda: 12, accepts_cuda: ">=12.8,<13", libraries: cublas cudart, sass: 70 75 80 86 89 90 100 120, evidence: measured}
  - {package: bitsandbytes, version: 0.51.0, variant: cuda130, framework: "torch>=2.6", cuda: 13, accepts_cuda: "==13", libraries: cublas cudart, sass: 75 80 86 89 90 100 120, evidence: measured}
  - {package: causal-conv1d, version: 1.7.0, releases: ">=1", form: source, framework: torch, accepts_cuda: ">=11.6", evidence: documented}
  - {package: ctranslate2, version: 3.24.0, releases: "==3.*", cuda: 11, cudnn: 8, libraries: cublas cudnn, sass: 35 50 53 60 61 70 75 80 86, ptx: 86, ptx_cuda: 11.2, evidence: measured}
  - {package: ctranslate2, version: 4.4.0, releases: ">=4,<4.5", cuda: 12, cudnn: 8, libraries: cublas cudnn, sass: 53 60 61 70 75 80 86, ptx: 86, ptx_cuda: 12.2, evidence: measured}
  - {package: ctranslate2, version: 4.6.2, releases: ">=4.5,<4.6.3", cuda: 12, cudnn: 9, libraries: cublas cudnn, sass: 53 60 61 70 75 80 86, ptx: 86, ptx_cuda: 12.4, evidence: measured}
  - {package: ctranslate2, version: 4.6.3, releases: ">=4.6.3,<4.9", cuda: 12, libraries: cublas, sass: 53 60 61 70 75 80 86, ptx: 86, ptx_cuda: 12.8, evidence: measured}
  - {package: ctranslate2, version: 4.9.5, releases: ">=4.9,<5", cuda: 12, libraries: cublas, sass: 53 60 61 70 75 80 86 100 120, ptx: 86, ptx_cuda: 12.8, evidence: measured}
  - {package: cudf-cu13, version: 26.10.0, releases: ">=25.10", form: python, accepts_cuda: "==13", evidence: documented}
  - {package: cuml-cu13, version: 26.10.0, form: python, accepts_cuda: ">=13.3,<14", evidence: documented}
  - {package: deepspeed, version: 0.20.3, releases: ">=0.20", form: source, framework: "torch>=2", evidence: documented}
  - {package: detectron2, version: 0.6, releases: ">=0.1", form: git, framework: torch, evidence: documented}
  - {package: faiss-gpu, version: 1.15.1, cuda: 12, libraries: cublas cudart curand, sass: 70 75 80 86 89 90, ptx: 90, ptx_cuda: 12.5, evidence: measured}
  - {package: faiss-gpu-cu12, version: 1.14.1.post1, releases: "==1.14.*", cuda: 12, libraries: cublas cudart, sass: 70 80, evidence: measured}
  - {package: flash-attn, version: 1.0.9, releases: "<2", form: source, framework: "torch>=1.12", accepts_cuda: ">=11", min_capability: 7.5, evidence: documented}
  - {package: flash-attn, version: 2.0.4, releases: ">=2,<2.8", form: source, framework: torch, accepts_cuda: ">=11", min_capability: 8.0, evidence: documented}
  - {package: flash-attn, version: 2.8.3.post2, releases: ">=2.8", form: source, framework: "torch>=2.2", accepts_cuda: ">=11.7", min_capability: 8.0, evidence: documented}
  - {package: flash-attn-4, version: 4.0.0b43, releases: ">=4.0.0b1", form: python, framework: torch, min_capability: 9.0, evidence: recalled}
  - {package: flashinfer-python, version: 0.7.8, releases: ">=0.2", form: python, framework: torch, min_capability: 7.5, evidence: documented}
  - {package: llama-cpp-python, version: 0.3.38, releases: ">=0.2", form: source, libraries: cublas cudart, evidence: documented}
  - {package: mamba-ssm, version: 2.3.2.post1, releases: ">=1", form: source, framework: "torch>=1.12", accepts_cuda: ">=11.6", evidence: documented}
  - {package: mmcv, version: 2.2.0, releases: ">=2", form: source, framework: torch, evidence: documented}
  - {package: numba-cuda, version: 0.30.4, releases: ">=0.30", form: python, accepts_cuda: ">=12", extra: "cu{cuda}", evidence: documented}
  - {package: pyg-lib, version: 0.5.0, releases: ">=0.1", form: git, framework: torch, evidence: documented}
  - {package: pytorch3d, version: 0.7.8, releases: ">=0.2", form: git, framework: torch, evidence: documented}
  - {package: sglang, version: 1.0.1, form: python, framework: torch==2.15.0, accepts_cuda: "==13", evidence: documented}
  - {package: tensorflow-addons, version: 0.23.0, framework: "tensorflow==2.15.*", abi: cxx11, sass: 52, ptx: 52, ptx_cuda: 12.2, evidence: measured}
  - {package: tensorrt-cu13, version: 11.4.0.106, releases: ">=10.13", form: source, accepts_cuda: "==13", evidence: documented}
  - {package: torch-cluster, version: 1.6.3, releases: ">=1.5", form: source, framework: torch, evidence: documented}
  - {package: torch-scatter, version: 2.1.2, releases: ">=2", form: source, framework: torch, evidence: documented}
  - {package: torch-sparse, version: 0.6.18, releases: ">=0.6", form: source, framework: torch, evidence: documented}
  - {package: torchaudio, version: 2.11.0, framework: "torch>=2.10", abi: stable, cuda: 13, libraries: cudart, sass: 75 80 86 90 100 120, ptx: 120, ptx_cuda: 13.0, evidence: measured}
  - {package: torchaudio, version: 2.11.1, framework: "torch>=2.12", abi: stable, cuda: 13, libraries: cudart, sass: 75 80 86 90 100 120, ptx: 120, ptx_cuda: 13.2, evidence: measured}
  - {package: torchvision, version: 0.26.0, framework: "torch==2.11.0", abi: cxx11, cuda: 13, libraries: cudart, sass: 75 80 86 90 100 120, ptx: 120, ptx_cuda: 13.0, evidence: measured}
  - {package: transformer-engine-torch, version: 2.21.0, releases: ">=2.21", form: source, framework: torch, accepts_cuda: ">=12", cudnn: 9, min_capability: 8.0, evidence: documented}
  - {package: triton, version: 3.6.0, releases: ">=3", form: python, framework: torch, min_capability: 8.0, evidence: recalled}
  - {package: vllm, version: 0.8.5.post1, releases: "==0.8.*", framework: "torch==2.6.0", abi: pre-cxx11, cuda: 12, libraries: cudart, sass: 70 75 80 86 89 90, evidence: measured}
  - {package: vllm, version: 0.19.1, releases: ">=0.17,<0.20", framework: "torch==2.10.0", abi: cxx11, cuda: 12, libraries: cudart, sass: 70 75 80 89 90 100 120, ptx: 80, ptx_cuda: 12.9, evidence: measured}
  - {package: vllm, version: 0.20.0, releases: ">=0.20", framework: torch, abi: cxx11, cuda: 13, libraries: cudart, sass: 75 80 86 89 90 100 120, ptx: 80, ptx_cuda: 13.0, evidence: measured}
  - {package: vllm, version: 0.36.0, framework: "torch==2.14.0", abi: stable, cuda: 13, libraries: cudart, sass: 75 80 86 89 90 100 120, ptx: 80, ptx_cuda: 13.2, evidence: measured}
  - {package: xformers, version: 0.0.29.post3, releases: ">=0.0.29.post2,<0.0.30", framework: "torch==2.6.0", abi: pre-cxx11, cuda: 12, libraries: cudart, sass: 60 70 75 80 90a, ptx: 60 80, ptx_cuda: 12.4, evidence: measured}
  - {package: xformers, version: 0.0.33.post2, releases: ">=0.0.33,<0.0.35", framework: torch, abi: cxx11, cuda: 12, libraries: cudart, sass: 75 80 90a, ptx: 80, ptx_cuda: 12.8, evidence: measured}
  - {package: xformers, version: 0.0.35, framework: "torch>=2.10", abi: stable, cuda: 12, libraries: cudart, sass: 75 80 90a, ptx: 80, ptx_cuda: 12.8, evidence: measured}
  - {package: xgboost, version: 3.0.5, releases: ">=2.1,<3.1", cuda: 12, libraries: nccl, sass: 50 60 70 80 90 100 120, ptx: 120, ptx_cuda: 12.8, evidence: measured}
  - {package: xgboost, version: 3.2.0, releases: ">=3.1,<3.3", cuda: 12, libraries: nccl, sass: 50 60 70 80 90 100 120, ptx: 120, ptx_cuda: 12.9, evidence: measured}
  - {package: xgboost, version: 3.3.0, cuda: 12, libraries: nccl, sass: 75 80 90 100 120, ptx: 120, ptx_cuda: 12.9, evidence: measured}
  - {package: xgboost, version: 3.4.0, releases: "==3.4.*", cuda: 13, libraries: nccl, sass: 75 80 90 100 120, ptx: 120, ptx_cuda: 13.3, evidence: measured}
  - {package: xgboost, version: 3.5.0, releases: ">=3.5", cuda: 13, libraries: nccl, sass: 75 80 86 90 100 120, ptx: 120, ptx_cuda: 13.3, evidence: measured}
