"""FlashAttention 2."""

import torch

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def attention(self, q, k, v, half):
        from flash_attn import flash_attn_func

        return {"y": flash_attn_func(*(self.tensor(each, torch.float16) for each in (q, k, v)), causal=True)}
