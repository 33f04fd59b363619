"""causal-conv1d."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def causal_convolution(self, x, w, bias):
        from causal_conv1d import causal_conv1d_fn

        return {"y": causal_conv1d_fn(self.tensor(x), self.tensor(w), self.tensor(bias))}
