"""The workloads: an operation, its seeded inputs and its tolerance.

docs/reference/certification.md gives the measured errors.
"""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from gpuenv.certify import reference
from gpuenv.certify.reference import Array, Arrays
from gpuenv.certify.suite_identity import suite_digest as suite_digest

FLOAT32_TOLERANCE = 1e-4
TF32_TOLERANCE = 5e-3
FLOAT16_TOLERANCE = 5e-2
_FIRST_CAPABILITY_WITH_TF32 = 8.0

_Maker = Callable[[np.random.RandomState], Array]


@dataclass(frozen=True)
class Workload:
    """One operation to test, with the makers of its inputs and its NumPy reference."""

    name: str
    reference: Callable[..., Arrays]
    """The NumPy implementation. The adapters have a method of the same name."""
    makers: Mapping[str, _Maker]
    settings: Mapping[str, bool | int | float] = field(default_factory=dict)
    multiplies: bool = False
    """Whether it has matrix products, which frameworks may round to TF32."""
    needs_gpu: bool = False
    too_large_to_widen: tuple[str, ...] = ()
    """Inputs that the reference gets in float32. It only multiplies them by float64, so no digit is lost."""

    @property
    def operation(self) -> str:
        return self.reference.__name__

    def inputs(self) -> Arrays:
        # RandomState, unlike NumPy's newer generators, gives the same numbers in every release.
        random = np.random.RandomState(zlib.crc32(self.name.encode()))
        return {name: make(random).astype("<f4") for name, make in self.makers.items()}

    def expected(self) -> Arrays:
        narrow = self.too_large_to_widen
        inputs = {name: each if name in narrow else each.astype("f8") for name, each in self.inputs().items()}
        return self.reference(**inputs, **self.settings)

    def tolerance(self, compute_capability: str | None) -> float:
        if self.settings.get("half"):
            return FLOAT16_TOLERANCE
        may_use_tf32 = self.multiplies and float(compute_capability or 0) >= _FIRST_CAPABILITY_WITH_TF32
        return TF32_TOLERANCE if may_use_tf32 else FLOAT32_TOLERANCE


def _noise(*shape: int, scale: float = 1.0) -> _Maker:
    """Make values that float16 and TF32 hold exactly, so that rounding the inputs adds no error of its own."""
    return lambda random: (random.randint(-1024, 1025, shape, "i2") * np.float32(scale / 512)).astype("f2")


def _all_different(*shape: int) -> _Maker:
    """Make values with no ties, so that a maximum's gradient has one right answer."""
    return lambda random: random.permutation(np.linspace(-2, 2, int(np.prod(shape)))).reshape(shape)


def _positive_definite(size: int) -> _Maker:
    def make(random: np.random.RandomState) -> Array:
        root = random.standard_normal((size, size))
        return root @ root.T / size + np.eye(size)

    return make


def _convolution(name: str, batch: int, channels: int, height: int, width: int, half: bool = False) -> Workload:
    makers = {
        "x": _noise(batch, channels, height, width),
        "w": _noise(64, channels, 3, 3, scale=1 / 8),
        "dy": _noise(batch, 64, height, width),
    }
    return Workload(
        name, reference.convolution, makers, {"half": half}, multiplies=True, needs_gpu=half, too_large_to_widen=("dy",)
    )


def _batch_norm(batch: int) -> Workload:
    makers = {"x": _noise(batch, 128), "scale": _noise(128), "shift": _noise(128), "dy": _noise(batch, 128)}
    return Workload(f"batch-norm-{batch}", reference.batch_norm, makers)


def _matmul(name: str, batch: int, size: int) -> Workload:
    makers = dict.fromkeys(("a", "b", "dy"), _noise(batch, size, size))
    return Workload(name, reference.matmul, makers, multiplies=True)


WORKLOADS = (
    # First, so that it is the process's first call to cuDNN: a warm-up once hid a fault in this very layer.
    _convolution("convolution-segnet", batch=1, channels=3, height=360, width=480),
    _convolution("convolution-ferplus-32", batch=32, channels=1, height=64, width=64),
    _convolution("convolution-ferplus-1", batch=1, channels=1, height=64, width=64),
    # Enough channels for the tensor cores.
    _convolution("convolution-deep", batch=8, channels=64, height=32, width=32),
    _convolution("convolution-fp16", batch=8, channels=64, height=32, width=32, half=True),
    Workload("activation", reference.activation, dict.fromkeys(("x", "dy"), _noise(100, 20, 24, 24))),
    Workload("pooling", reference.pooling, {"x": _all_different(16, 20, 24, 24), "dy": _noise(16, 20, 12, 12)}),
    _batch_norm(8),
    _batch_norm(64),
    Workload(
        "lstm",
        reference.lstm,
        {
            "x": _noise(8, 128, 1536),
            "w": _noise(4 * 128, 1536, scale=1 / 64),
            "r": _noise(4 * 128, 128, scale=1 / 16),
            "bias": _noise(4 * 128, scale=1 / 4),
            "dy": _noise(8, 128, 128),
        },
        multiplies=True,
    ),
    _matmul("matmul", batch=1, size=1024),
    # CUDA 9 on Turing fails from this many matrices on.
    _matmul("matmul-batched", batch=15 * 11520, size=2),
    Workload("fft", reference.fft, {"x": _noise(64, 1024)}),
    Workload("solve", reference.solve, {"a": _positive_definite(256), "b": _noise(256, 16)}, multiplies=True),
    Workload("compiled-kernel", reference.compiled_kernel, {"x": _noise(100_000)}, needs_gpu=True),
    Workload(
        "training",
        reference.training,
        {
            "x": _noise(64, 100),
            "target": _noise(64, 1),
            "w1": _noise(100, 128, scale=1 / 8),
            "w2": _noise(128, 128, scale=1 / 8),
            "w3": _noise(128, 1, scale=1 / 8),
        },
        {"steps": 30, "rate": 0.02},
        multiplies=True,
    ),
)


def data_parallel(devices: int) -> Workload:
    batch = 32 * devices
    makers = {"x": _noise(batch, 784), "w": _noise(784, 128, scale=1 / 16), "dy": _noise(batch, 128)}
    return Workload("data-parallel", reference.data_parallel, makers, multiplies=True)
