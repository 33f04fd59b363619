"""vLLM 0.5 and later."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def rms_norm(self, x, scale, epsilon):
        from vllm import _custom_ops

        y = self.tensor(x * 0)
        _custom_ops.rms_norm(y, self.tensor(x), self.tensor(scale), epsilon)
        return {"y": y}
