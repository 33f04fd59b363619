"""bitsandbytes 0.39 and later."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def nf4(self, x):
        from bitsandbytes import functional

        packed, state = functional.quantize_4bit(self.tensor(x), blocksize=64, quant_type="nf4")
        return {"y": functional.dequantize_4bit(packed, state, blocksize=64, quant_type="nf4")}
