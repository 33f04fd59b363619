"""Triton compiles a kernel in the image, so what it needs must not have been left out. The base must have gcc."""

import torch


def step(x):
    return (x.sin() * 2 + x).softmax(-1)


x = torch.randn(64, 256, device="cuda")
torch.testing.assert_close(torch.compile(step, fullgraph=True)(x), step(x))
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    torch.compile(step, fullgraph=True)(x)
    torch.cuda.synchronize()
assert any("triton" in event.key for event in profile.key_averages())
