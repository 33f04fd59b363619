"""torch-cluster."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def nearest_points(self, queries, points, count):
        from torch_cluster import knn

        nearest = knn(self.tensor(points), self.tensor(queries), count)[1]
        return {"indices": nearest.view(-1, count).sort()[0]}
