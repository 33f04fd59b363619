"""PyTorch's own compiler."""

import torch

from addon import AddonAdapter, recorded
from base import UnavailableError


class Adapter(AddonAdapter):
    @recorded
    def compiled_kernel(self, x):
        try:
            compiled = torch.compile(lambda x: x * x + torch.sin(x), fullgraph=True)
        except RuntimeError as error:
            if "supported" not in str(error):
                raise
            raise UnavailableError(str(error)) from None  # It runs on fewer Pythons than the rest of PyTorch.
        return {"y": compiled(self.tensor(x))}
