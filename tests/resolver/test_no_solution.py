import pytest

from gpuenv.errors import RefusedError
from gpuenv.resolver import Request, resolve


def test_for_a_gpu_that_is_too_new_the_newest_cuda_comes_closest():
    with pytest.raises(RefusedError, match=r"1\.9\.1 \(cu112\) comes closest"):
        resolve(Request(framework="mxnet", gpus=("rtx5090",)))
