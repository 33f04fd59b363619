"""DeepSpeed, which compiles this optimiser when it is first used."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def adam(self, w, gradients, rate):
        from deepspeed.ops.adam import FusedAdam

        w = self.tensor(w).requires_grad_()
        optimiser = FusedAdam([w], lr=rate)
        for gradient in gradients:
            w.grad = self.tensor(gradient)
            optimiser.step()
        return {"w": w}
