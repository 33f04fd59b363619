"""The plan of an image: its steps in order, and its labels. Both the Dockerfile and the host's layers follow it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from gpuenv.image.layers import AddedLayers, Layer, Layers, added_layers, stack_layers
from gpuenv.image_layout import APP, CONDA_PREFIX, LABEL_PREFIX, LOCK_LABEL, LOCK_PATH, PREFIX, STACK_LABEL
from gpuenv.lock import Additions, BootstrappedBase, Lock
from gpuenv.matrix import Matrix

APP_ARCHIVE = "layers/app.tar"
LOCK_ARCHIVE = "layers/lock.tar"
MOUNT_POINTS_ARCHIVE = "layers/mount-points.tar"
STACK_SOURCES_STAGE = "built"
DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
LINKS = f"{PREFIX}/lib/cuda"
# Apart from the stack, so that the libraries which come with nvcc never win over the locked ones.
NVCC = "/opt/nvcc"
# Where Kubernetes' device plug-ins mount the driver. NVIDIA's own runtime uses the loader's cache instead.
_DRIVER = "/usr/local/nvidia"


@dataclass(frozen=True)
class AddArchive:
    """Unpack a tar file of the build folder at the root."""

    title: str
    archive: str


@dataclass(frozen=True)
class InstallDebs:
    """Install Debian packages with the image's apt."""

    layer: Layer


@dataclass(frozen=True)
class CreateVenv:
    """Make the environment on a Python of the base."""

    python: str


@dataclass(frozen=True)
class InstallConda:
    """Install conda packages with micromamba."""

    layer: Layer
    into: str
    is_first: bool = True
    """Whether it creates that environment."""


@dataclass(frozen=True)
class InstallWheels:
    """Install locked wheels, and compile their bytecode."""

    layers: tuple[Layer, ...]
    of_the_stack: bool
    """The stack's wheels lose the files that the matrices leave out. A project's may replace the stack's."""


@dataclass(frozen=True)
class InstallBuilt:
    """Install the wheels that stages of the Dockerfile build."""

    title: str
    packages: Mapping[str, tuple[str, ...]]
    """The names of the packages, by stage."""
    inputs: tuple[str, ...]
    """Fingerprints of what those stages read."""
    kind: Literal["stack", "source", "editable"]


@dataclass(frozen=True)
class LinkLibraries:
    """Make the one folder of links, for the libraries that the framework cannot find by itself."""

    patterns: tuple[str, ...]
    """The libraries that are linked under their own names."""
    renamed: Mapping[str, str]
    """Further links: the pattern of each one's target, by its name."""


@dataclass(frozen=True)
class SetVariable:
    """Set an environment variable, or add to a list of folders."""

    name: str
    value: str
    how: Literal["replace", "prepend", "append", "default"] = "replace"
    reason: str = ""

    def applied_to(self, earlier: str) -> str:
        """Return the variable's value after this step."""
        values = {"prepend": f"{self.value}:{earlier}", "append": f"{earlier}:{self.value}", "default": earlier}
        return values.get(self.how) or self.value


@dataclass(frozen=True)
class SetWorkdir:
    """Set the folder that programs start in."""

    path: str


ContainerStep = InstallDebs | CreateVenv | InstallConda
"""A step that runs the image's own programs."""
Step = ContainerStep | AddArchive | InstallWheels | InstallBuilt | LinkLibraries | SetVariable | SetWorkdir


@dataclass(frozen=True)
class ImagePlan:
    """The steps on top of the base, in four parts. Stages that build wheels start from the end of a part."""

    system: tuple[Step, ...]
    python: tuple[Step, ...]
    """The stack's source archives are built after these."""
    packages: tuple[Step, ...]
    """A project's source archives and editable packages are built after these."""
    project: tuple[Step, ...]
    labels: Mapping[str, str]

    @property
    def steps(self) -> tuple[Step, ...]:
        """All of them, in order."""
        return (*self.system, *self.python, *self.packages, *self.project)


def plan_image(lock: Lock, matrix: Matrix) -> ImagePlan:
    """Return the plan of a lock's image."""
    lock = lock.in_image()
    stack, added = stack_layers(lock, matrix.build_tools), added_layers(lock, matrix.build_tools)
    has_python = bool(lock.stack.python)
    return ImagePlan(
        system=tuple(_system(stack)) if has_python else (),
        python=tuple(_python(lock, stack)) if has_python else (),
        packages=(*(_stack(lock, stack, matrix) if has_python else ()), *_variables(lock), *_added(added)),
        project=(*_built(added), *_project(lock, matrix)),
        labels=_labels(lock),
    )


def site_packages(lock: Lock) -> str:
    """Return the folder that a lock's wheels are installed in."""
    return f"{PREFIX}/lib/python{lock.stack.python}/site-packages"


def _system(layers: Layers) -> Iterator[Step]:
    title = "Engines mount their own over these two. Were they missing, each step would change the time of /etc."
    yield AddArchive(title, MOUNT_POINTS_ARCHIVE)
    if layers.system.files:
        yield InstallDebs(layers.system)


def _python(lock: Lock, layers: Layers) -> Iterator[Step]:
    if lock.base_python:
        yield CreateVenv(lock.base_python)
    yield from (InstallConda(layer, PREFIX, is_first=not n) for n, layer in enumerate(layers.conda))


def _stack(lock: Lock, layers: Layers, matrix: Matrix) -> Iterator[Step]:
    recipe, sources = lock.stack.recipe, layers.sources
    if layers.wheels:
        yield InstallWheels(layers.wheels, of_the_stack=True)
    if sources.files:
        packages = {STACK_SOURCES_STAGE: tuple(file.name for file in sources.files)}
        yield InstallBuilt(sources.title, packages, (sources.fingerprint, layers.builders.fingerprint), "stack")
    if recipe.library_path or recipe.links:
        yield LinkLibraries(tuple(matrix.build_tools.nvidia_libraries) if recipe.library_path else (), recipe.links)
    yield SetVariable("PATH", f"{PREFIX}/bin:{_DRIVER}/bin", "prepend", "The environment's programs come first.")
    yield SetVariable("LANG", "C.UTF-8", "default", "Without a locale, Python 3.6 reads and prints only ASCII.")


def _variables(lock: Lock) -> Iterator[Step]:
    stack = lock.stack
    variables = {
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
        "NVIDIA_REQUIRE_CUDA": f"driver>={stack.min_driver.partition('.')[0]}",
    }
    if stack.python:
        # The base's own value is dropped: a system CUDA on it would win over the locked one.
        links = [LINKS] if stack.recipe.library_path or stack.recipe.links else []
        variables["LD_LIBRARY_PATH"] = ":".join([*links, f"{_DRIVER}/lib", f"{_DRIVER}/lib64"])
    for name, value in stack.recipe.env.items():
        variables[name] = value.replace("{prefix}", PREFIX).replace("{site_packages}", site_packages(lock))
    return (SetVariable(name, value) for name, value in variables.items())


def _added(layers: AddedLayers) -> Iterator[Step]:
    if layers.system.files:
        yield InstallDebs(layers.system)
    if layers.nvcc.files:
        yield InstallConda(layers.nvcc, NVCC)
        yield SetVariable("CUDA_HOME", NVCC)
        yield SetVariable("PATH", f"{NVCC}/bin", "append")
    if layers.conda.files:
        yield InstallConda(layers.conda, CONDA_PREFIX)
        yield SetVariable("PATH", f"{CONDA_PREFIX}/bin", "append")
    if layers.wheels:
        yield InstallWheels(layers.wheels, of_the_stack=False)


def _built(layers: AddedLayers) -> Iterator[Step]:
    compiler = layers.compiler.fingerprint
    if builds := layers.builds:
        packages = {build.layer.name: (build.archive.name,) for build in builds}
        inputs = (compiler, *(build.layer.fingerprint for build in builds))
        yield InstallBuilt("Your packages that were built above", packages, inputs, "source")
    for build in layers.editable:
        name, inputs = build.package.name, (compiler, build.layer.fingerprint, build.package.version)
        yield AddArchive(f"A copy of the sources of {name}, for where the project is not mounted", build.archive)
        yield InstallBuilt(f"{name}, which is editable", {build.layer.name: (name,)}, inputs, "editable")


def _project(lock: Lock, matrix: Matrix) -> Iterator[Step]:
    additions = lock.additions or Additions()
    if additions.files:
        yield AddArchive("Your files", APP_ARCHIVE)
        yield SetWorkdir(APP)
    if folders := ":".join(_addon_libraries(lock, matrix)):
        yield SetVariable("LD_LIBRARY_PATH", folders, "append", "For add-ons that do not look in NVIDIA's wheels")
    for name, value in additions.env.items():
        yield SetVariable(name, value, "append" if name in ("PATH", "LD_LIBRARY_PATH") else "replace")
    if lock.stack.python:
        yield AddArchive(f"gpuenv.lock, as {LOCK_PATH}", LOCK_ARCHIVE)


def _addon_libraries(lock: Lock, matrix: Matrix) -> list[str]:
    """Return the folders that the lock's add-ons need on the library path. Locks before format 4 get none."""
    addons = (matrix.addons.find(file.name) for file in lock.pip if file.added and lock.format >= 4)
    folders = dict.fromkeys(folder for addon in addons if addon for folder in addon.library_path)
    return [f"{site_packages(lock)}/{folder}" for folder in folders]


def _labels(lock: Lock) -> dict[str, str]:
    stack = lock.stack
    gpus = ", ".join(gpu.name for gpu in stack.gpus)
    oci_labels = {
        "title": f"{stack.package} {stack.version}",
        "description": f"{stack.package} {stack.version} with CUDA {stack.cuda}, for {gpus}",
        "version": stack.version,
        "base.name": None if isinstance(lock.base, BootstrappedBase) else lock.base.image,
        "base.digest": lock.base.digest if lock.base.kind == "registry" else None,
    }
    gpuenv_labels = {
        "framework": stack.framework,
        "python": stack.python,
        "cuda": stack.cuda,
        "cudnn": stack.cudnn,
        "min-driver": stack.min_driver,
        "targets": ",".join(dict.fromkeys(gpu.compute_capability for gpu in stack.gpus)),
    }
    return {
        **{f"org.opencontainers.image.{name}": value for name, value in oci_labels.items() if value},
        **{f"{LABEL_PREFIX}{name}": value for name, value in gpuenv_labels.items() if value},
        LOCK_LABEL: lock.digest,
        STACK_LABEL: stack.model_dump_json(exclude_defaults=True),
    }
