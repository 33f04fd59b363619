format: 1
gpus: [h100]
requirements: [environment.yml]
pip: ["-e ."]
as_of: 2022-08-22
overrides:
  torch: 2.1.0
  flash-attn: drop
conda: [ffmpeg=6]
compiler: true
build_env: {MAX_JOBS: 2}
imports: [ldm.util]
skip_imports: [streamlit]
