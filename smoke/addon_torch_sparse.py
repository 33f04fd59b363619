"""torch-sparse 0.6."""

from addon import AddonAdapter, recorded


class Adapter(AddonAdapter):
    @recorded
    def sparse_product(self, a, b):
        from torch_sparse import SparseTensor

        return {"y": SparseTensor.from_dense(self.tensor(a)) @ self.tensor(b)}
