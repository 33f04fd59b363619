"""The smallest change to an installed environment that ends a fault. It keeps the framework's release where it can."""

import re
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.matrix import Matrix
from gpuenv.matrix.addons import Addon
from gpuenv.matrix.toolchains import PackageBuild
from gpuenv.matrix.versions import agrees, maybe_within, number
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.install_command import Change
from gpuenv.resolver.package_faults import InstalledBeside
from gpuenv.stack import Stack

# The number in these libraries' names is that of their CUDA, or of cuDNN.
_SONAME = re.compile(r"lib(cudart|cublas|nvrtc|cudnn)(?:lt|_\w+)?\.so\.(\d\d?)")


@dataclass(frozen=True)
class Repair:
    """A change, with the same in words and as requirements for an image."""

    change: Change | None
    remedy: str | None
    in_image: tuple[str, ...] = ()


def to_stack(stack: Stack, beside: InstalledBeside, *, is_cpu_build: bool = False) -> Change | None:
    """Return the change that puts a stack in the environment, or None if that takes another Python or driver.

    Nor is there one for a framework of unknown release, which the stack might replace by a much later one.
    """
    facts, matrix, recipe = beside.facts, beside.matrix, stack.recipe
    keeps_python = stack.python and (not facts.python or maybe_within(facts.python, f"=={stack.python}"))
    if not (keeps_python and beside.release) or (
        facts.driver and not facts.driver.reaches(stack.min_driver.partition(".")[0])
    ):
        return None
    framework = matrix.find_framework(stack.framework)
    companions = {
        name: bounds
        for name, companion in matrix.companions.items()
        if name in facts.packages and framework.has_distribution(companion.follows)
        for releases, bounds in companion.releases.items()
        if stack.version in SpecifierSet(releases)
    }
    installed = [name for name in facts.packages if framework.has_distribution(name)]
    if not installed and beside.release and beside.install.build:
        installed = [framework.distribution(beside.install.build)]
    caps = (text for text in recipe.constraints if not matrix.build_tools.is_nvidia(Requirement(text).name))
    itself, *others = recipe.pip
    by_conda = [name for name in installed if name in facts.installer.conda_packages]
    # A CPU build on PyPI has the same name and version, and on Windows it is PyPI's only one.
    backend = recipe.torch_backend or (stack.variant if framework.has_own_index and is_cpu_build else None)
    itself += f"+{backend}" if backend and not recipe.torch_backend else ""
    return Change(
        requirements=(itself, *others, *caps),
        remove=tuple(name for name in installed if name != stack.package or name in by_conda),
        reinstall=tuple(_same_patch(name, bounds, stack.version, matrix) for name, bounds in companions.items()),
        backend=backend,
        conda=recipe.conda,
        library_path=recipe.library_path or bool(recipe.conda),
    )


def for_missing_library(finding: Finding, beside: InstalledBeside) -> Repair | None:
    """Return NVIDIA's wheel of the library that an error names, unless it would replace the framework's."""
    if not (match := _SONAME.search((finding.evidence or "").lower())):
        return None
    library, major, sets = match[1], match[2], beside.matrix.library_sets
    if library == "cudnn":
        has_another = beside.framework and not agrees(beside.install.cudnn or major, major)
        of_cuda = (one for one in sets if agrees(one.cuda, (beside.cuda or "12").partition(".")[0]))
        pins = (
            one.cudnn[version]
            for one in of_cuda
            for version in one.cudnn_within(f"=={major}")
            if not one.cudnn_from_conda
        )
        requirement = None if has_another else next(pins, None)
    else:
        pins = (one.pip[library] for one in sets if agrees(one.cuda, major) and library in one.pip)
        requirement = next((Requirement(pin).name for pin in pins), None)
    if not requirement:
        return None
    remedy = f"{match[0]} is in NVIDIA's {Requirement(requirement).name}. Install that, and put it on LD_LIBRARY_PATH."
    return Repair(Change((requirement,), library_path=True), remedy, (finding.package,) if finding.package else ())


def for_package(name: str, beside: InstalledBeside) -> Repair:
    """Return what makes a package fit the installed framework and the GPUs."""
    addon, listed = beside.addon(name), beside.matrix.addons.find(name)
    bounds = beside.fitting_releases(name)
    is_its_release = bounds and _holds(bounds, beside.facts.packages.get(name, ""))
    if addon and addon.lacks_a_gpu and addon.is_decisive and beside.facts.packages.get(name):
        older = [bound for bound in addon.older_releases() if not addon.build.framework]
        instead = (listed and listed.instead) or f"Use a GPU that {name} has code for, or do without it."
        return Repair(Change((older[0],)), f"Take {older[0]}.", (older[0],)) if older else Repair(None, instead)
    if (
        addon
        and addon.build.libraries
        and addon.build.form == "wheel"
        and (is_its_release or not addon.build.framework)
    ):
        if addon.misfit and (older := addon.older_releases()):
            return Repair(Change((older[0],)), f"Take {older[0]}.", (older[0],))
        if (not addon.misfit and (missing := beside.missing_libraries(addon) if addon.has_other_cuda else ())) or (
            not addon.build.framework and (missing := _all_libraries(beside, name))
        ):
            remedy = f"Install the libraries of NVIDIA's that {name} loads, and put them on LD_LIBRARY_PATH."
            return Repair(Change(tuple(missing), library_path=True), remedy, (name,))
    if not (pin := _framework_pin(beside)):
        return Repair(None, None, (name,))
    title = f"{beside.framework and beside.framework.title} {beside.release}"
    if bounds:
        backend = beside.backend if listed and listed.in_framework_index else None
        is_replaced = (
            beside.facts.packages.get(name) and not is_its_release and name not in beside.facts.installer.conda_packages
        )
        change = (
            Change((pin, name + bounds), backend=backend)
            if is_replaced
            else Change(reinstall=(_same_patch(name, bounds, beside.release or "", beside.matrix),), backend=backend)
        )
        return Repair(change, f"Install the {name} that was built for {title}.", (name,))
    if (its_own := beside.framework_for(name)) and its_own.startswith("=="):
        theirs, kept = pin.partition("==")[0] + its_own, f"{name}=={beside.facts.packages[name].partition('+')[0]}"
        return Repair(
            Change((theirs, kept)), f"No {name} is known for {title}, so take the {theirs} that yours is for."
        )
    if name in beside.matrix.toolchains.packages or (addon and addon.build.form == "source"):
        return _compiled_again(name, beside, title)
    if listed and listed.picks_one and (newest := _newest_that_fits(name, beside)):
        return Repair(
            Change((pin, f"{name}=={newest}")), f"Take a release of {name} that has a library for this CUDA.", (name,)
        )
    return Repair(None, f"Build {name} again, with the installed {title} and a CUDA toolkit of its version.", (name,))


def _same_patch(name: str, bounds: str, release: str, matrix: Matrix) -> str:
    """Return a requirement for an installer that is not to look at dependencies, and so at the framework's patch."""
    companion = matrix.companions.get(name)
    if not (companion and bounds.endswith("*") and len(number(release)) > 2):
        return name + bounds
    listed = [own for own, leader in companion.built_for.items() if leader == release]
    return f"{name}<={listed[-1] if listed else bounds[2:].replace('*', str(number(release)[2]))},{bounds}"


def _newest_that_fits(name: str, beside: InstalledBeside) -> str | None:
    for row in reversed(beside.matrix.addon_builds.of(name)):
        addon = replace(beside, facts=replace(beside.facts, packages={name: row.version})).addon(name)
        if addon and not addon.misfit:
            return row.version
    return None


def _all_libraries(beside: InstalledBeside, name: str) -> list[str]:
    addon = beside.addon(name)
    alone = addon and replace(addon, stack=addon.stack.model_copy(update={"cudnn": None}))
    is_clash = addon and addon.misfit and beside.framework
    return list(alone.requirements().values()) if alone and not is_clash else []


def _compiled_again(name: str, beside: InstalledBeside, title: str) -> Repair:
    table, listed = beside.matrix.toolchains, beside.matrix.addons.find(name) or Addon()
    addon, version = beside.addon(name), beside.facts.packages.get(name, "").partition("+")[0]
    remedy = f"Compile {name} again for {title}. That takes an nvcc of CUDA {beside.cuda or 'the same version'}."
    if (addon and addon.build.form == "git") or listed.kernels == "at-run-time":
        return Repair(None, remedy, () if addon and addon.build.form == "git" else (name,))
    capabilities = sorted({matches[0].compute_capability for matches in beside.facts.gpus}, key=number)
    values = {"capabilities": ";".join(capabilities), "architectures": ";".join(capabilities).replace(".", "")}
    # Unless it is forced to compile, such a package's setup.py downloads its makers' wheel for the installed framework.
    package = table.packages.get(name, PackageBuild())
    variables = table.env | {
        key: text for key, text in package.env.items() if not (package.prebuilt and key.endswith("FORCE_BUILD"))
    }
    env = {key: text.format(**values) for key, text in variables.items() if capabilities or "{" not in text}
    requirement = f"{name}=={version}" if version.count(".") > 1 and not (addon and addon.misfit) else name
    return Repair(Change(reinstall=(requirement,), build_env=env), remedy, (requirement,))


def _framework_pin(beside: InstalledBeside) -> str | None:
    """Return the requirement that keeps the installed framework."""
    if not (beside.framework and beside.release and beside.framework.distributions):
        return None
    return f"{beside.framework.distributions[0]}=={beside.release}" + ".*" * (len(number(beside.release)) < 3)


def _holds(bounds: str, version: str) -> bool:
    return bool(version) and SpecifierSet(bounds).contains(version, prereleases=True)
