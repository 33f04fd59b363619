"""The smallest change to an installed environment that ends a fault. It keeps the framework's release where it can."""

import re
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import agrees, maybe_within, number
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.install_command import Change
from gpuenv.resolver.package_faults import InstalledBeside
from gpuenv.resolver.request import FrameworkSpec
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
    moved = replace(beside, facts=replace(facts, wanted=FrameworkSpec(framework, release=stack.version)))
    pinning = (name for name in matrix.addon_builds.pins if name in facts.packages)
    pinned = [name + bounds for name in pinning if (bounds := moved.fitting_releases(name))]
    by_conda = [name for name in installed if name in facts.installer.conda_packages]
    # A CPU build on PyPI has the same name and version, and on Windows it is PyPI's only one.
    backend = recipe.torch_backend or (stack.variant if framework.has_own_index and is_cpu_build else None)
    itself += f"+{backend}" if backend and not recipe.torch_backend else ""
    return Change(
        requirements=(itself, *others, *caps, *pinned),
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
    ways = (_other_build, _its_libraries, _release_for_the_framework, _compiled_again)
    if repair := next(filter(None, (way(name, beside) for way in ways)), None):
        return repair
    if beside.matrix.addons.find(name):
        return Repair(None, None, (name,))
    # It may be a project's own extension, whose name a stranger could have on PyPI.
    return Repair(None, f"Build {name} again from its source, with the installed framework and an nvcc of its CUDA.")


def _other_build(name: str, beside: InstalledBeside) -> Repair | None:
    """Where its own row does not fit: the newest release whose row does, unless that pins another framework."""
    addon = beside.addon(name)
    if not (addon and addon.misfit and addon.is_decisive and beside.facts.packages.get(name)):
        return None
    rows = (
        beside.matrix.addon_builds.of(name) if addon.build.form == "wheel" and not beside.fitting_releases(name) else ()
    )
    for row in reversed(rows):
        other = replace(beside, facts=replace(beside.facts, packages={name: row.version})).addon(name)
        if other and not other.misfit:
            return Repair(Change((name + row.bounds,)), f"Take {name}{row.bounds}.", (name + row.bounds,))
    if not addon.lacks_a_gpu:
        return None
    listed = beside.matrix.addons.find(name)
    return Repair(None, (listed and listed.instead) or f"Use a GPU that {name} has code for, or do without it.")


def _its_libraries(name: str, beside: InstalledBeside) -> Repair | None:
    """Where the release is right: NVIDIA's libraries, unless they are the framework's own."""
    addon = beside.addon(name)
    if not addon or addon.misfit or addon.build.form != "wheel":
        return None
    is_right = not addon.build.framework or (addon.has_other_cuda and _is_the_fitting_release(name, beside))
    if not (is_right and (libraries := tuple(addon.requirements().values()))):
        return None
    remedy = f"Install the libraries of NVIDIA's that {name} loads, and put them on LD_LIBRARY_PATH."
    return Repair(Change(libraries, library_path=True), remedy, (name,))


def _release_for_the_framework(name: str, beside: InstalledBeside) -> Repair | None:
    if not (pin := _framework_pin(beside)):
        return None
    version, listed = beside.facts.packages.get(name, ""), beside.matrix.addons.find(name)
    if bounds := beside.fitting_releases(name):
        backend = beside.backend if listed and listed.in_framework_index else None
        if version and not _is_the_fitting_release(name, beside) and name not in beside.facts.installer.conda_packages:
            change = Change((pin, name + bounds), backend=backend)
        else:
            change = Change(
                reinstall=(_same_patch(name, bounds, beside.release or "", beside.matrix),), backend=backend
            )
        return Repair(change, f"Install the {name} that was built for {beside.title}.", (name,))
    if (its_own := beside.framework_for(name)) and its_own.startswith("=="):
        theirs = pin.partition("==")[0] + its_own
        remedy = f"No {name} is known for {beside.title}, so take the {theirs} that yours is for."
        return Repair(Change((theirs, f"{name}=={version.partition('+')[0]}")), remedy)
    return None


def _is_the_fitting_release(name: str, beside: InstalledBeside) -> bool:
    bounds, version = beside.fitting_releases(name), beside.facts.packages.get(name)
    return bool(bounds and version and SpecifierSet(bounds).contains(version, prereleases=True))


def _same_patch(name: str, bounds: str, release: str, matrix: Matrix) -> str:
    """Return a requirement for an installer that is not to look at dependencies, and so at the framework's patch."""
    companion = matrix.companions.get(name)
    if not (companion and bounds.endswith("*") and len(number(release)) > 2):
        return name + bounds
    listed = [own for own, leader in companion.built_for.items() if leader == release]
    return f"{name}<={listed[-1] if listed else bounds[2:].replace('*', str(number(release)[2]))},{bounds}"


def _compiled_again(name: str, beside: InstalledBeside) -> Repair | None:
    table, addons = beside.matrix.toolchains, beside.matrix.addons
    if name not in table.packages or not beside.release:
        return None
    addon, version = beside.addon(name), beside.facts.packages.get(name, "").partition("+")[0]
    remedy = f"Compile {name} again for {beside.title}. That takes an nvcc of CUDA {beside.cuda or 'the same version'}."
    # mmcv must not be installed over mmcv-full. Either may be meant, unless the release is one that holds the kernels.
    listed = addons.find(name)
    is_certain = bool(version and listed and listed.must_hold_kernels(version))
    is_ambiguous = not is_certain and any(other.startswith(f"{name}-") for other in addons.addons)
    if is_ambiguous or table.packages[name].only_if or (addon and addon.build.form == "git"):
        return Repair(None, remedy)
    capabilities = sorted({matches[0].compute_capability for matches in beside.facts.gpus}, key=number)
    values = {"capabilities": ";".join(capabilities), "architectures": ";".join(capabilities).replace(".", "")}
    # Unless it is forced to compile, such a package's setup.py downloads its makers' wheel for the installed framework.
    package = table.packages[name]
    own = {key: text for key, text in package.env.items() if not (package.prebuilt and key.endswith("FORCE_BUILD"))}
    env = {key: text.format(**values) for key, text in (table.env | own).items() if capabilities or "{" not in text}
    requirement = f"{name}=={version}" if version.count(".") > 1 and not (addon and addon.misfit) else name
    return Repair(Change(reinstall=(requirement,), build_env=env), remedy, (requirement,))


def _framework_pin(beside: InstalledBeside) -> str | None:
    """Return the requirement that keeps the installed framework."""
    if not (beside.framework and beside.release and beside.framework.distributions):
        return None
    return f"{beside.framework.distributions[0]}=={beside.release}" + ".*" * (len(number(beside.release)) < 3)
