"""The values of an add-on's row, derived from its wheel."""

import re
from collections.abc import Iterable

from packaging.requirements import Requirement

from gpuenv.matrix import Matrix
from gpuenv.matrix.addon_builds import AddonBuild
from gpuenv.upkeep.wheel import UnreadableError, WheelContents
from gpuenv.upkeep.wheel_facts import gpu_targets_of, linked_version

_NAMES_A_CUDA = re.compile(r"lib(?:cudart|cublas)(?:-[0-9a-f]+)?\.so\.(\d+)|nvidia[-_].*[-_]cu(\d+)$")
_UNBUNDLED = re.compile(r"lib([A-Za-z]+?)(?:Lt)?\.so")
# How the compiler spells std::string under each ABI, where it is an argument.
_STRINGS = {"cxx11": re.compile("__cxx11"), "pre-cxx11": re.compile(r"[EKRPO]Ss")}


def measured_values(build: AddonBuild, wheel: WheelContents, opens: Iterable[str], matrix: Matrix) -> dict[str, str]:
    """Return the values that a wheel settles. `opens` are the libraries that it is known to open by name."""
    elfs = list(wheel.libraries.values())
    sass, ptx = gpu_targets_of([elf.code for elf in elfs if elf.code])
    if not (sass or ptx):
        raise UnreadableError("Its libraries hold no GPU code: it may be a CPU build, or they have moved.")
    isa = max((elf.code.ptx_isa for elf in elfs if elf.code and elf.code.ptx_isa), default=None)
    loaded = [*(name for elf in elfs for name in elf.needed), *opens]
    cudnn = (linked_version(elfs, "libcudnn") or "").partition(".")[0]
    declared = [line.name for line in wheel.requirements if "extra" not in str(line.marker)]
    stems = {match[1].lower() for match in map(_UNBUNDLED.match, loaded) if match}
    wheels = (pair for library_set in matrix.library_sets for pair in library_set.pip.items())
    libraries = {name for name, pin in wheels if name in stems or Requirement(pin).name in declared}
    values = {
        "abi": _abi(wheel.undefined),
        "cudnn": cudnn,
        "libraries": " ".join(sorted(libraries | ({"cudnn"} if cudnn else set()))),
        "sass": " ".join(sass),
        "ptx": " ".join(ptx),
        "ptx_cuda": matrix.libraries.nvidia.cuda_of_ptx(isa) if ptx and isa else "",
    }
    if cuda := next(filter(None, map(_NAMES_A_CUDA.match, (*loaded, *declared))), None):
        values["cuda"] = cuda[1] or cuda[2]
    # A row for several releases cannot have one release's pin, and a bound may be wrong, as torchaudio 2.11.1's is.
    if build.framework and build.releases is None and (pin := _pin(Requirement(build.framework).name, wheel)):
        values["framework"] = pin
    return values


def _abi(undefined: Iterable[str]) -> str:
    of_cxx = " ".join(name for name in undefined if name.startswith("_Z"))
    if of_cxx:
        return next((abi for abi, spelling in _STRINGS.items() if spelling.search(of_cxx)), "")
    return "stable" if undefined else ""


def _pin(name: str, wheel: WheelContents) -> str | None:
    bounds = (bound for line in wheel.requirements if line.name == name for bound in line.specifier)
    return next((f"{name}{bound}" for bound in bounds if bound.operator == "=="), None)
