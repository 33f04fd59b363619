"""xFormers 0.0.24 to 0.0.35."""

import importlib

import torch

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def two_of_four(self, x):
        importlib.import_module("xformers.ops")
        return {"mask": torch.ops.xformers.sparse24_largest_mask_2d(self.tensor(x, torch.float16))}
