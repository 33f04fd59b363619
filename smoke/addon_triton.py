"""Triton 2.2 and later."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def compiled_kernel(self, x):
        from triton_kernel import square_plus_sine

        y, block = self.tensor(x * 0), 1024
        square_plus_sine[(x.size // block + 1,)](self.tensor(x), y, x.size, block)
        return {"y": y}
