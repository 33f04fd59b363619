"""torchvision."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def nms(self, boxes, scores, threshold):
        from torchvision.ops import nms

        return {"kept": nms(self.tensor(boxes), self.tensor(scores), threshold)}
