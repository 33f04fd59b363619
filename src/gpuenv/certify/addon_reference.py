"""The right answers to the add-ons' workloads, in NumPy and float64."""

import numpy as np

from gpuenv.certify.reference import Array, Arrays

# The 16 values of the NormalFloat format, from Dettmers et al., "QLoRA" (2023), appendix E.
NF4_CODES = np.array(
    [
        *(-1, -0.6961928, -0.5250731, -0.3949175, -0.2844414, -0.1847734, -0.0910500, 0),
        *(0.0795803, 0.1609302, 0.2461123, 0.3379152, 0.4407098, 0.5626170, 0.7229568, 1),
    ]
)


def adam(w: Array, gradients: Array, rate: float) -> Arrays:
    """Take a step for each gradient, with Adam's usual constants."""
    mean, square = np.zeros_like(w), np.zeros_like(w)
    for step, gradient in enumerate(gradients, 1):
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        w = w - rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return {"w": w}


def attention(q: Array, k: Array, v: Array, half: bool) -> Arrays:
    """Causal attention. The axes are batch, position, head and feature."""
    scores = np.einsum("bihf,bjhf->bhij", q, k) / np.sqrt(q.shape[-1])
    weights = np.tril(np.exp(scores))
    return {"y": np.einsum("bhij,bjhf->bihf", weights / weights.sum(-1, keepdims=True), v)}


def box_iou(boxes: Array) -> Arrays:
    """The overlap of each of the first 32 boxes with each of the rest."""
    return {"iou": _overlaps(boxes)[:32, 32:]}


def causal_convolution(x: Array, w: Array, bias: Array) -> Arrays:
    """Filter each channel over its present and earlier values. The axes are batch, channel and time."""
    width = w.shape[1]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (width - 1, 0)]), width, axis=2)
    return {"y": np.einsum("bctw,cw->bct", windows, w) + bias[:, None]}


def group_maximum(x: Array, groups: Array) -> Arrays:
    return {"y": np.stack([x[groups == group].max(0) for group in np.unique(groups)])}


def iir_filter(x: Array, a: Array, b: Array) -> Arrays:
    """Solve a[0] y[t] + a[1] y[t-1] + ... = b[0] x[t] + b[1] x[t-1] + ... along each row."""
    y = np.zeros_like(x)
    for now in range(x.shape[1]):
        lags = np.arange(min(len(a), now + 1))
        y[:, now] = (x[:, now - lags] @ b[lags] - y[:, now - lags] @ a[lags]) / a[0]
    return {"y": y}


def nearest_points(queries: Array, points: Array, count: int) -> Arrays:
    """The indices of each query's nearest points, in ascending order."""
    distances = ((queries[:, None] - points) ** 2).sum(-1)
    return {"indices": np.sort(np.argsort(distances)[:, :count]).astype("f8")}


def nf4(x: Array) -> Arrays:
    """Round each block of 64 values to the nearest codes, scaled by its largest magnitude."""
    blocks = x.reshape(-1, 64)
    scales = np.abs(blocks).max(1, keepdims=True)
    nearest = np.abs((blocks / scales)[..., None] - NF4_CODES).argmin(-1)
    return {"y": (NF4_CODES[nearest] * scales).reshape(x.shape)}


def nms(boxes: Array, scores: Array, threshold: float) -> Arrays:
    """Keep each box, the best first, unless it overlaps one that was kept."""
    overlaps = _overlaps(boxes)
    kept: list[int] = []
    for index in np.argsort(-scores):
        if not (overlaps[index, kept] > threshold).any():
            kept.append(index)
    return {"kept": np.array(kept, "f8")}


def regression_stump(x: Array, target: Array) -> Arrays:
    """Split the rows at the value of `x` that leaves the least squared error, and predict each side's mean."""
    sides = (x[:, 0] <= value for value in np.unique(x)[:-1])
    predictions = (np.where(left, target[left].mean(), target[~left].mean()) for left in sides)
    return {"y": min(predictions, key=lambda y: float(((y - target) ** 2).sum()))}


def rms_norm(x: Array, scale: Array, epsilon: float) -> Arrays:
    return {"y": x / np.sqrt((x**2).mean(-1, keepdims=True) + epsilon) * scale}


def selective_scan(u: Array, step: Array, a: Array, b: Array, c: Array) -> Arrays:
    """Mamba's recurrence. `u` and `step` are batch, channel and time; `b` and `c` are batch, state, time."""
    state, y = np.zeros((len(u), *a.shape)), np.zeros_like(u)
    for now in range(u.shape[2]):
        length = step[:, :, now, None]
        state = np.exp(length * a) * state + length * u[:, :, now, None] * b[:, None, :, now]
        y[:, :, now] = (state * c[:, None, :, now]).sum(-1)
    return {"y": y}


def sparse_product(a: Array, b: Array) -> Arrays:
    return {"y": a @ b}


def transformer_layer(embeddings: Array, weights: Array) -> Arrays:
    """The logits of a decoder with one layer and one head, which reads each token of its vocabulary in turn."""

    def normalised(x: Array) -> Array:
        return np.asarray((x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5))

    q, k, v = ((normalised(embeddings) @ w.T)[None, :, None] for w in weights[:3])
    x = embeddings + attention(q, k, v, half=False)["y"][0, :, 0] @ weights[3].T
    x = x + (normalised(x) @ weights[4].T).clip(0) @ weights[5].T
    return {"y": normalised(x) @ embeddings.T}


def two_of_four(x: Array) -> Arrays:
    """Mark the larger two of every four values in a row."""
    fours = x.reshape(-1, 4)
    return {"mask": (fours > np.median(fours, 1, keepdims=True)).reshape(x.shape).astype("f8")}


def _overlaps(boxes: Array) -> Array:
    """Return the intersection over the union of every two boxes, which are given by opposite corners."""
    low, high = boxes[:, :2], boxes[:, 2:]
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(-1)
    areas = (high - low).prod(-1)
    return np.asarray(shared / (areas[:, None] + areas - shared))
