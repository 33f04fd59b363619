"""Detectron2."""

import numpy

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def box_iou(self, boxes):
        from detectron2.layers.rotated_boxes import pairwise_iou_rotated

        low, high = boxes[:, :2], boxes[:, 2:]
        angles = numpy.zeros_like(boxes[:, :1])
        rotated = self.tensor(numpy.hstack([(low + high) / 2, high - low, angles]))
        return {"iou": pairwise_iou_rotated(rotated[:32], rotated[32:])}
