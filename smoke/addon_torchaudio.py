"""torchaudio 2."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def iir_filter(self, x, a, b):
        from torchaudio.functional import lfilter

        return {"y": lfilter(self.tensor(x), self.tensor(a), self.tensor(b), clamp=False)}
