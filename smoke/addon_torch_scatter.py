"""torch-scatter 2. Its `scatter_sum` would not do, since that is plain PyTorch."""

import torch

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def group_maximum(self, x, groups):
        from torch_scatter import scatter_max

        return {"y": scatter_max(self.tensor(x), self.tensor(groups, torch.int64), dim=0)[0]}
