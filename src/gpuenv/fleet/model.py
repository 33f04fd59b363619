"""The keys of a fleet file. Their docstrings become the JSON Schema, which editors show."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import PrivateAttr, WithJsonSchema

from gpuenv.matrix import Gpu, Matrix, builtin
from gpuenv.matrix.versions import within
from gpuenv.model import Model
from gpuenv.parsing.editor_schema import TEXT_OR_NUMBER, OptionalText, editor_schema
from gpuenv.resolver import Request
from gpuenv.resolver.request import FrameworkSpec, read_framework
from gpuenv.stack import Stack

FORMAT = 1


class _FleetItem(Model):
    """An item of a fleet file. Its names are looked up in the matrix that it was read with."""

    _read_with: Matrix | None = PrivateAttr(None)

    def model_post_init(self, context: Matrix | None) -> None:
        self._read_with = context

    @property
    def _matrix(self) -> Matrix:
        return self._read_with or builtin()


class FleetFramework(_FleetItem):
    """A framework, with the constraints on its stack."""

    framework: str
    """The framework, with optional versions: mxnet, pytorch<2, tensorflow==2.4."""
    cuda: OptionalText = None
    """The CUDA version. By default, the newest that fits."""
    cudnn: OptionalText = None
    """The cuDNN version. By default, the newest that fits."""
    python: OptionalText = None
    """The Python version. By default, one that suits the framework's release."""
    allow_ptx: bool = False
    """Accept a stack that the driver must compile for the GPU, which is risky."""
    base_image: str | None = None
    """Another base image, with glibc."""
    pip: Annotated[
        tuple[str, ...], WithJsonSchema({"type": ["array", "string", "null"], "items": {"type": "string"}})
    ] = ()
    """Python packages to add, as pip takes them: flash-attn, xformers==0.0.35."""

    def request(self, gpus: Iterable[str], driver: str | None = None) -> Request:
        """Return the resolver's request for this framework on these GPUs."""
        return Request(**self.model_dump(exclude={"base_image", "pip"}), gpus=tuple(gpus), driver=driver)

    @cached_property
    def wanted(self) -> FrameworkSpec:
        """Return `framework`, parsed."""
        return read_framework(self.framework, self._matrix)


class FleetGpu(_FleetItem):
    """A kind of GPU host."""

    gpu: Annotated[str, WithJsonSchema(TEXT_OR_NUMBER)]
    """A GPU's name (rtx2080ti), a compute capability (sm_86), or a cloud instance."""
    driver: OptionalText = None
    """Its NVIDIA driver: a branch such as 535, or a release such as 535.104.05. By default, any that is new enough."""
    runner: Annotated[
        tuple[str, ...], WithJsonSchema({"type": ["array", "string", "null"], "items": TEXT_OR_NUMBER})
    ] = ()
    """The labels of the CI runners that have it. Without any, GitHub Actions does not certify on it."""

    @cached_property
    def card(self) -> Gpu:
        """Return the GPU that `gpu` names."""
        return self._matrix.gpus.find(self.gpu)

    @property
    def capability(self) -> str:
        """Return the GPU's compute capability."""
        return self.card.compute_capability

    @property
    def label(self) -> str:
        """Return the GPU and its driver, for a message."""
        return f"{self.gpu} with driver {self.driver}" if self.driver else self.gpu


class Exclusion(_FleetItem):
    """Pairs that need no image. A key that is left out matches everything."""

    framework: str | None = None
    """With versions or a variant (mxnet-cu102), only the pairs that would get one of those."""
    gpu: OptionalText = None
    """A GPU's name, or a compute capability such as sm_86 for all GPUs that have it."""
    reason: str = "The fleet excludes it."
    """What the plan says of these pairs."""

    @cached_property
    def wanted(self) -> FrameworkSpec | None:
        """Return `framework`, parsed, if there is one."""
        return read_framework(self.framework, self._matrix) if self.framework else None

    @cached_property
    def card(self) -> Gpu | None:
        """Return the GPU that `gpu` names, if there is one."""
        return self._matrix.gpus.find(self.gpu) if self.gpu else None

    def covers(self, framework: FleetFramework, gpu: FleetGpu, stack: Stack | None) -> bool:
        """Return whether this excludes a pair. `stack` is what the pair would get, if any stack fits it."""
        return self._covers_gpu(gpu.card) and self._covers_framework(framework.wanted, stack)

    def _covers_gpu(self, gpu: Gpu) -> bool:
        if not self.card or self.card.name in self._matrix.gpus.by_name:
            return self.card in (None, gpu)
        return self.card.compute_capability == gpu.compute_capability

    def _covers_framework(self, spec: FrameworkSpec, stack: Stack | None) -> bool:
        if not self.wanted:
            return True
        bounds, variant = self.wanted.bounds, self.wanted.cuda
        in_range = within(stack.version, bounds) if stack else bounds in ("", spec.bounds)
        built_for = stack.built_for_cuda if stack else spec.cuda
        of_variant = not variant or bool(built_for and within(built_for, f"=={variant}"))
        return self.wanted.framework.name == spec.framework.name and in_range and of_variant


class Fleet(Model):
    """A gpuenv fleet: each of these frameworks on each of these GPUs."""

    format: Literal[1] = 1
    """The version of this file's format."""
    frameworks: tuple[FleetFramework, ...]
    """Each is a name, with versions if you like, or a map with more keys."""
    gpus: tuple[FleetGpu, ...]
    """Each is a GPU's name, or a map with its driver and runner."""
    exclude: tuple[Exclusion, ...] = ()
    """Pairs that need no image."""


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of a fleet file."""
    schema = editor_schema(Fleet, "gpuenv fleet")
    for name in ("frameworks", "gpus"):
        field = schema["properties"][name]
        field |= {"items": {"anyOf": [TEXT_OR_NUMBER, field["items"]]}, "minItems": 1}
    return schema
