"""The add-ons' workloads. No input lies near a tie, so a choice among boxes, points or codes has one right answer."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from gpuenv.certify import addon_reference, reference
from gpuenv.certify.reference import Array
from gpuenv.certify.workloads import Workload


def _between(low: float, high: float, *shape: int) -> Callable[[RandomState], Array]:
    return lambda random: random.uniform(low, high, shape).astype("f2")


def _boxes(random: RandomState) -> Array:
    corners = random.uniform(0, 40, (64, 2))
    return np.hstack([corners, corners + random.uniform(10, 30, (64, 2))])


def _near_codes(random: RandomState) -> Array:
    values = random.choice(addon_reference.NF4_CODES, (64, 64)) + random.uniform(-0.02, 0.02, (64, 64))
    values[:, 0] = 1
    return np.asarray(values.clip(-1, 1) * random.uniform(1, 2, (64, 1)))


def _large_in_two_of_four(random: RandomState) -> Array:
    """Make tiles of 4 x 4 with two large values in each row and each column."""
    pattern = np.kron(np.eye(2), np.ones((2, 2)))
    tiles = [[random.permutation(random.permutation(pattern).T) for _ in range(32)] for _ in range(32)]
    return np.asarray(2 * np.block(tiles) + random.uniform(0.1, 1, (128, 128)), "f2")


def _few_values(_: RandomState) -> Array:
    return np.arange(1024.0).reshape(-1, 1) % 8


def _steps_with_x(random: RandomState) -> Array:
    return np.asarray(4 * (_few_values(random)[:, 0] > 4) + random.uniform(0, 1, 1024))


_ALL = (
    Workload(
        "adam",
        addon_reference.adam,
        {"w": _between(-1, 1, 4096), "gradients": _between(0.1, 1, 3, 4096)},
        {"rate": 0.1},
    ),
    Workload(
        "attention", addon_reference.attention, dict.fromkeys("qkv", _between(-2, 2, 1, 128, 2, 64)), {"half": True}
    ),
    Workload("box-iou", addon_reference.box_iou, {"boxes": _boxes}),
    Workload(
        "causal-convolution",
        addon_reference.causal_convolution,
        {"x": _between(-2, 2, 2, 64, 256), "w": _between(-1, 1, 64, 4), "bias": _between(-1, 1, 64)},
    ),
    Workload("compiled-kernel", reference.compiled_kernel, {"x": _between(-2, 2, 100_000)}),
    Workload(
        "group-maximum",
        addon_reference.group_maximum,
        {"x": _between(-2, 2, 1024, 16), "groups": lambda random: random.permutation(np.arange(1024) % 50)},
    ),
    Workload(
        "iir-filter",
        addon_reference.iir_filter,
        {"x": _between(-1, 1, 4, 1024), "a": lambda _: np.array([1, -0.5, 0.25]), "b": _between(0.1, 0.5, 3)},
        multiplies=True,
    ),
    Workload(
        "nearest-points",
        addon_reference.nearest_points,
        {"queries": _between(-1, 1, 32, 3), "points": _between(-1, 1, 256, 3)},
        {"count": 4},
    ),
    Workload("nf4", addon_reference.nf4, {"x": _near_codes}),
    Workload(
        "nms",
        addon_reference.nms,
        {"boxes": _boxes, "scores": lambda random: random.permutation(64) + 1},
        {"threshold": 0.3},
    ),
    Workload("regression-stump", addon_reference.regression_stump, {"x": _few_values, "target": _steps_with_x}),
    Workload(
        "rms-norm",
        addon_reference.rms_norm,
        {"x": _between(-2, 2, 32, 1024), "scale": _between(0.5, 2, 1024)},
        {"epsilon": 1e-6},
    ),
    Workload(
        "selective-scan",
        addon_reference.selective_scan,
        {
            "u": _between(-1, 1, 2, 16, 32),
            "step": _between(0.1, 0.5, 2, 16, 32),
            "a": _between(-1, -0.1, 16, 8),
            **dict.fromkeys("bc", _between(-1, 1, 2, 8, 32)),
        },
    ),
    Workload(
        "sparse-product",
        addon_reference.sparse_product,
        {"a": lambda random: random.uniform(-9, 1, (128, 256)).clip(0), "b": _between(-1, 1, 256, 32)},
    ),
    Workload(
        "transformer-layer",
        addon_reference.transformer_layer,
        {"embeddings": _between(-1, 1, 32, 64), "weights": _between(-0.2, 0.2, 6, 64, 64)},
        multiplies=True,
    ),
    Workload("two-of-four", addon_reference.two_of_four, {"x": _large_in_two_of_four}),
)
ADDON_WORKLOADS = {workload.name: workload for workload in _ALL}
