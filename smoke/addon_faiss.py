"""Faiss."""

import numpy

from standalone_addon import StandaloneAdapter


class Adapter(StandaloneAdapter):
    def nearest_points(self, queries, points, count):
        import faiss

        index = faiss.IndexFlatL2(points.shape[1])
        if self.on_gpu:
            resources = faiss.StandardGpuResources()
            resources.noTempMemory()
            index = faiss.index_cpu_to_gpu(resources, self.index, index)
        with self.recording():
            index.add(points)
            nearest = numpy.sort(index.search(queries, count)[1])
        is_on_gpu = hasattr(index, "getDevice")
        return {"indices": self.placed(nearest, is_on_gpu, is_on_gpu and index.getDevice())}
