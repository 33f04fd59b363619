"""Mamba's selective scan."""

import importlib.util

from addon import AddonAdapter, recorded
from base import UnavailableError


class Adapter(AddonAdapter):
    @recorded
    def selective_scan(self, u, step, a, b, c):
        if not importlib.util.find_spec("selective_scan_cuda"):
            raise UnavailableError("this build has no CUDA extension")
        from mamba_ssm.ops.selective_scan_interface import selective_scan_fn

        return {"y": selective_scan_fn(*map(self.tensor, (u, step, a, b, c)))}
