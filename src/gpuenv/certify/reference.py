"""Each operation in float64 NumPy. `y` is the result, and `dNAME` the gradient of sum(y * dy) by an input."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

_EPSILON = 1e-5


def convolution(x: Array, w: Array, dy: Array, half: bool) -> Arrays:
    """Convolve 3x3 with zero padding, in NCHW. `half` is the framework's precision, and changes nothing here."""
    y, dx, dw = np.empty(dy.shape), np.empty(x.shape), np.zeros(w.shape)
    mirrored = w[:, :, ::-1, ::-1].swapaxes(0, 1)
    for n, rows in _strips(x):
        patches = _patches(x[n], rows)
        y[n, :, rows] = np.tensordot(w, patches, 3)
        dw += np.tensordot(dy[n, :, rows], patches, ((1, 2), (3, 4)))
        dx[n, :, rows] = np.tensordot(mirrored, _patches(dy[n], rows), 3)
    return {"y": y, "dx": dx, "dw": dw}


def _strips(x: Array) -> Iterator[tuple[int, slice]]:
    """Yield a few rows at a time, since the patches of a whole batch would take gigabytes."""
    height = x.shape[2]
    return ((n, slice(top, min(top + 8, height))) for n in range(len(x)) for top in range(0, height, 8))


def _patches(image: Array, rows: slice) -> Array:
    """Return a view with the axes (channel, 3, 3, row, column)."""
    border = (int(rows.start == 0), int(rows.stop == image.shape[1]))
    padded = np.pad(image[:, max(rows.start - 1, 0) : rows.stop + 1], [(0, 0), border, (1, 1)])
    return np.lib.stride_tricks.sliding_window_view(padded, (rows.stop - rows.start, image.shape[2]), axis=(1, 2))


def activation(x: Array, dy: Array) -> Arrays:
    y = np.tanh(x)
    return {"y": y, "dx": dy * (1 - y * y)}


def pooling(x: Array, dy: Array) -> Arrays:
    batch, channels, height, width = dy.shape
    windows = x.reshape(batch, channels, height, 2, width, 2)
    y = windows.max(axis=(3, 5), keepdims=True)
    return {"y": y.reshape(dy.shape), "dx": ((windows == y) * dy.reshape(y.shape)).reshape(x.shape)}


def batch_norm(x: Array, scale: Array, shift: Array, dy: Array) -> Arrays:
    normal = _normalise(x)
    dx = _through_normalisation(x, dy * scale)
    return {"y": normal * scale + shift, "dx": dx, "dscale": (dy * normal).sum(axis=0), "dshift": dy.sum(axis=0)}


def _normalise(x: Array) -> Array:
    normal: Array = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + _EPSILON)
    return normal


def _through_normalisation(x: Array, dy: Array) -> Array:
    normal = _normalise(x)
    dx: Array = (dy - dy.mean(axis=0) - normal * (dy * normal).mean(axis=0)) / np.sqrt(x.var(axis=0) + _EPSILON)
    return dx


def lstm(x: Array, w: Array, r: Array, bias: Array, dy: Array) -> Arrays:
    """Run one LSTM layer from a zero state. `x` is (step, batch, input); the gates are input, forget, cell, output."""
    hidden, cell, gates = [np.zeros(dy.shape[1:])], [np.zeros(dy.shape[1:])], []
    for given in x @ w.T + bias:
        entry, forget, candidate, leave = np.split(given + hidden[-1] @ r.T, 4, axis=1)
        gates.append((_sigmoid(entry), _sigmoid(forget), np.tanh(candidate), _sigmoid(leave)))
        entry, forget, candidate, leave = gates[-1]
        cell.append(forget * cell[-1] + entry * candidate)
        hidden.append(leave * np.tanh(cell[-1]))

    dgates = np.empty((*x.shape[:2], len(w)))
    dhidden, dcell = np.zeros(dy.shape[1:]), np.zeros(dy.shape[1:])
    for step in reversed(range(len(x))):
        entry, forget, candidate, leave = gates[step]
        squashed = np.tanh(cell[step + 1])
        dhidden = dhidden + dy[step]
        dcell = dcell + dhidden * leave * (1 - squashed**2)
        by_gate = [
            dcell * candidate * entry * (1 - entry),
            dcell * cell[step] * forget * (1 - forget),
            dcell * entry * (1 - candidate**2),
            dhidden * squashed * leave * (1 - leave),
        ]
        dgates[step] = np.concatenate(by_gate, axis=1)
        dhidden, dcell = dgates[step] @ r, dcell * forget
    over_steps_and_batch = ((0, 1), (0, 1))
    return {
        "y": np.stack(hidden[1:]),
        "dx": dgates @ w,
        "dw": np.tensordot(dgates, x, over_steps_and_batch),
        "dr": np.tensordot(dgates, np.stack(hidden[:-1]), over_steps_and_batch),
    }


def _sigmoid(x: Array) -> Array:
    y: Array = 1 / (1 + np.exp(-x))
    return y


def matmul(a: Array, b: Array, dy: Array) -> Arrays:
    """Multiply batches of matrices."""
    return {"y": a @ b, "da": dy @ b.swapaxes(1, 2), "db": a.swapaxes(1, 2) @ dy}


def fft(x: Array) -> Arrays:
    spectrum = np.fft.fft(x)
    return {"real": spectrum.real, "imaginary": spectrum.imag}


def solve(a: Array, b: Array) -> Arrays:
    """Solve `a @ x = b`, where `a` is symmetric and positive definite."""
    return {"x": np.linalg.solve(a, b)}


def compiled_kernel(x: Array) -> Arrays:
    return {"y": x * x + np.sin(x)}


def training(x: Array, target: Array, w1: Array, w2: Array, w3: Array, steps: int, rate: float) -> Arrays:
    """Run plain gradient descent on the mean squared error. Each hidden layer is a product, batch norm and tanh."""
    losses = []
    for _ in range(steps):
        before1 = x @ w1
        hidden1 = np.tanh(_normalise(before1))
        before2 = hidden1 @ w2
        hidden2 = np.tanh(_normalise(before2))
        miss = hidden2 @ w3 - target
        losses.append(np.mean(miss**2))
        slope3 = 2 * miss / miss.size
        slope2 = _through_normalisation(before2, slope3 @ w3.T * (1 - hidden2**2))
        slope1 = _through_normalisation(before1, slope2 @ w2.T * (1 - hidden1**2))
        w1, w2, w3 = w1 - rate * x.T @ slope1, w2 - rate * hidden1.T @ slope2, w3 - rate * hidden2.T @ slope3
    return {"losses": np.array(losses)}


def data_parallel(x: Array, w: Array, dy: Array) -> Arrays:
    """Compute a linear layer. Each device takes an equal part of the batch, and the first sums the gradients."""
    return {"y": x @ w, "dw": x.T @ dy}
