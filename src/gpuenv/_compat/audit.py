"""Released functions of the audit that read the built-in matrices."""

from collections.abc import Iterable, Mapping, Sequence

from gpuenv.audit.checks.gpu_code import Kernels, extension_kernels
from gpuenv.audit.checks.linking import failure_cause
from gpuenv.audit.find_frameworks import installed_frameworks
from gpuenv.audit.inventory import InstalledFramework, Inventory, Package
from gpuenv.audit.load_simulation import Startup, simulate_startup
from gpuenv.audit.tree import Tree
from gpuenv.audit.versions import nvidia_versions
from gpuenv.matrix import builtin
from gpuenv.stack import Cause


def cause_of(library: str) -> Cause:
    return failure_cause(library, builtin())


def find_frameworks(
    packages: Sequence[Package], texts: Mapping[str, str], tree: Tree, env: Mapping[str, str], locked: str | None
) -> tuple[InstalledFramework, ...]:
    return installed_frameworks(packages, texts, tree, env, locked, builtin())


def library_versions(inventory: Inventory) -> dict[str, str]:
    return nvidia_versions(inventory, builtin())


def other_kernels(paths: Iterable[str], inventory: Inventory) -> list[Kernels]:
    return extension_kernels(paths, inventory, builtin())


def start(installed: InstalledFramework, inventory: Inventory, versions: Mapping[str, str]) -> Startup:
    return simulate_startup(installed, inventory, versions, builtin())
