"""What the adapters of add-ons share: PyTorch's tensors, and a record of the kernels that the GPU ran.

An adapter imports its package inside the operation, so that a failed import is that workload's failure.
"""

import functools
import json
import os

import torch

import pytorch_adapter

KERNELS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "out", "kernels.json")


class AddonAdapter(pytorch_adapter.Adapter):
    def __init__(self, kind, indices):
        super().__init__(kind, indices)
        if self.on_gpu:
            torch.cuda.set_device(self.devices[0])  # Many extensions use the current device, not their tensors'.


def recorded(operation):
    """Run an operation under PyTorch's profiler, which learns the name of every kernel from the driver."""

    @functools.wraps(operation)
    def run(self, **inputs):
        profiler = getattr(torch, "profiler", None)
        if not (self.on_gpu and profiler and torch.autograd.kineto_available()):
            return operation(self, **inputs)
        with profiler.profile(activities=[profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.CUDA]) as profile:
            # If this kernel is missing too, the profiler cannot see this GPU, and the package is not at fault.
            torch.ones(1, device=self.devices[0]).cos()
            results = operation(self, **inputs)
            torch.cuda.synchronize()
        on_gpu = (event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA)
        with open(KERNELS, "w") as file:
            json.dump(sorted({event.name[:1000] for event in on_gpu if not event.name.startswith("Mem")}), file)
        return results

    return run
