# Defects of NVIDIA's libraries, which strike every framework. docs/reference/matrices.md has the schema.
format: 1
defects:
  - id: cudnn-890-fused-convolution
    when: {cudnn: ">=8.9.0,<=8.9.1", capability: ">=5.0,<7.0"}
    severity: partial
    symptom: On Maxwell and Pascal, cuDNN 8.9.0 and 8.9.1 can miscompute a convolution fused with bias and ReLU.
    remedy: Use cuDNN 8.9.3 or later.
    source: https://gitlab.com/nvidia/container-images/cuda/-/issues/217
