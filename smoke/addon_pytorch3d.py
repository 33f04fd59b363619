"""PyTorch3D 0.2 and later."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def nearest_points(self, queries, points, count):
        from pytorch3d.ops import knn_points

        nearest = knn_points(self.tensor(queries)[None], self.tensor(points)[None], K=count).idx[0]
        return {"indices": nearest.sort()[0]}
