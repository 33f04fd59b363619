"""MMCV with its compiled operations."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def nms(self, boxes, scores, threshold):
        from mmcv.ops import nms

        return {"kept": nms(self.tensor(boxes), self.tensor(scores), threshold)[1]}
