"""The keys of gpuenv.yaml. Their docstrings become the JSON Schema, which editors show."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import WithJsonSchema

from gpuenv.lock.model import CondaSpec, DebianName, ModuleName
from gpuenv.model import Model
from gpuenv.parsing.editor_schema import OptionalText, editor_schema
from gpuenv.stack import VariableName

FORMAT = 1

_ONE_OR_MANY = WithJsonSchema({"type": ["array", "string", "null"], "items": {"type": "string"}})
_Texts = Annotated[tuple[str, ...], _ONE_OR_MANY]
_VARIABLES = WithJsonSchema(
    {
        "type": ["object", "null"],
        "propertyNames": {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
        "additionalProperties": {"type": ["string", "number", "boolean"]},
    }
)
_DATE = WithJsonSchema({"type": ["string", "null"], "format": "date"})
_OVERRIDES = WithJsonSchema({"type": ["object", "null"], "additionalProperties": {"type": ["string", "number"]}})


class Settings(Model):
    """A gpuenv project: a stack, and what goes on top of it."""

    format: Literal[1] = 1
    """The version of this file's format."""
    framework: str | None = None
    """The framework, with optional versions: mxnet, pytorch<2, tensorflow==2.4. By default, the requirements say."""
    gpus: _Texts = ()
    """The GPUs that the image is for: rtx2080ti, sm_86, a cloud instance, or auto."""
    driver: OptionalText = None
    """The oldest NVIDIA driver that the image must run on."""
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
    pip: _Texts = ()
    """Python requirements: pandas<2, NAME @ git+URL@REF, or -e . for a folder of the project."""
    requirements: _Texts = ()
    """Files that say what to install: requirements.txt, pyproject.toml, environment.yml, setup.py, uv.lock."""
    as_of: Annotated[date | None, _DATE] = None
    """Take packages and Git branches as they were on this day, such as 2022-08-22."""
    overrides: Annotated[dict[str, str], _OVERRIDES] = {}
    """By package: what replaces every requirement on it. Give versions, `any`, `drop`, or another requirement."""
    apt: Annotated[tuple[DebianName, ...], _ONE_OR_MANY] = ()
    """Debian packages."""
    conda: Annotated[tuple[CondaSpec, ...], _ONE_OR_MANY] = ()
    """Programs and libraries from conda-forge: ffmpeg, openmpi=4."""
    compiler: bool | None = None
    """Keep a C and C++ compiler in the image. By default it is kept where something compiles at run time."""
    devel: bool = False
    """Keep a C and C++ compiler in the image, and nvcc from CUDA 12 on."""
    env: Annotated[dict[VariableName, str], _VARIABLES] = {}
    """Environment variables, taken literally. They are stored in the lock and the image, so name no secret."""
    build_env: Annotated[dict[VariableName, str], _VARIABLES] = {}
    """Environment variables for building the packages that have no wheel. They are stored in the lock too."""
    files: _Texts = ()
    """Files and folders of the project to copy into /app."""
    scripts: _Texts = ()
    """Your own Python scripts, which run as workloads. Each passes if it exits with 0."""
    imports: Annotated[tuple[ModuleName, ...], _ONE_OR_MANY] = ()
    """Modules that must import in the image, besides those of the packages that you ask for."""
    skip_imports: _Texts = ()
    """Packages and modules that need not import. The result lists them as skipped."""
    image: str | None = None
    """The image's name. By default it is made from the folder's name and the stack."""
    repository: str | None = None
    """Where `gpuenv build --publish` publishes the image."""


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of gpuenv.yaml."""
    return editor_schema(Settings, "gpuenv.yaml")
