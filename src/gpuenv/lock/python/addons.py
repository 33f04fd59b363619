"""The add-ons among some locked files, and refusing one that does not fit before hours go into compiling it."""

from collections.abc import Iterable

from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.model import Additions, Lock
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver.addon_rules import AddonOnStack, addons_on
from gpuenv.stack import Stack


def addons_in(files: Iterable[LockedFile], stack: Stack, additions: Additions, matrix: Matrix) -> list[AddonOnStack]:
    """Return those of the files that have a row, except the ones that the project excuses."""
    on_pypi, others = dict[str, str](), dict[str, str]()
    for file in (file for file in files if not additions.excuses(file.name)):
        is_from_pypi = file.index == "pip" and not file.is_source_archive and "+" not in file.version
        (on_pypi if is_from_pypi else others)[file.name] = file.version
    return addons_on(stack, on_pypi, others, matrix)


def check_addons(lock: Lock, additions: Additions, matrix: Matrix, progress: Progress = SILENT) -> None:
    """Raise RefusedError if an added package does not fit the stack. One that may still be of use gets a note."""
    has_cuda_alone = matrix.find_framework(lock.stack.framework).is_cuda_alone
    for addon in addons_in((file for file in lock.pip if file.added), lock.stack, additions, matrix):
        if not addon.misfit:
            if addon.ptx_warning:
                progress.note(addon.ptx_warning)
        elif not addon.is_decisive:
            progress.note(f"{addon.misfit} That is recalled and not checked, so it is locked all the same.")
        elif addon.build.form == "python" and addon.build.package not in additions.package_names:
            progress.note(f"{addon.misfit} It came as a dependency, and fails only if that part is used.")
        elif addon.is_of_no_use_on_cpu or (has_cuda_alone and addon.build.package in additions.package_names):
            raise addon.refusal()
        else:
            progress.note(f"{addon.misfit} So it may work on the CPU alone.")
