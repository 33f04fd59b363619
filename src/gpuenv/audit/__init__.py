"""The audit, which checks from an image's files whether it can run on a GPU.

It needs no GPU, and runs nothing in the image.
"""

from gpuenv._compat import keep_released_names
from gpuenv.audit.elf import read_gpu_code
from gpuenv.audit.entry_points import audit_image
from gpuenv.audit.fatbin import GpuCode
from gpuenv.audit.inspection import inspect_folder, inspect_image
from gpuenv.audit.inventory import InstalledFramework, Inventory, Package
from gpuenv.audit.report import AuditFinding, AuditReport, Coverage, GpuPackage
from gpuenv.audit.run_checks import audit

__all__ = [
    "AuditFinding",
    "AuditReport",
    "Coverage",
    "GpuCode",
    "GpuPackage",
    "InstalledFramework",
    "Inventory",
    "Package",
    "audit",
    "audit_image",
    "inspect_folder",
    "inspect_image",
    "read_gpu_code",
]


keep_released_names(__name__)
