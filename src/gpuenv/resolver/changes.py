"""The smallest change to an installed environment that ends a fault. It keeps the framework's release where it can."""

from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.matrix.addons import Addon
from gpuenv.matrix.toolchains import PackageBuild
from gpuenv.matrix.versions import maybe_within, number
from gpuenv.resolver.install_command import Change
from gpuenv.resolver.package_faults import InstalledBeside
from gpuenv.stack import Stack


@dataclass(frozen=True)
class Repair:
    """A change, with the same in words and as requirements for an image."""

    change: Change | None
    remedy: str | None
    in_image: tuple[str, ...] = ()


def to_stack(stack: Stack, beside: InstalledBeside) -> Change | None:
    """Return the change that puts a stack in the environment, or None if that takes another Python or driver."""
    facts, matrix, recipe = beside.facts, beside.matrix, stack.recipe
    keeps_python = stack.python and (not facts.python or maybe_within(facts.python, f"=={stack.python}"))
    if not keeps_python or (facts.driver and not facts.driver.reaches(stack.min_driver.partition(".")[0])):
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
    # Only a plain install of a package that brings its own CUDA may be a CPU build of the same name and version.
    is_replaced = framework.libraries == "own"
    return Change(
        requirements=(*recipe.pip, *caps, *(name + bounds for name, bounds in companions.items())),
        remove=(
            *(name for name in installed or [stack.package] * is_replaced if is_replaced or name != stack.package),
            *companions,
        ),
        backend=recipe.torch_backend,
        conda=recipe.conda,
        library_path=recipe.library_path or bool(recipe.conda),
    )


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
        if (
            (not addon.misfit
            and (missing := beside.missing_libraries(addon) if addon.has_other_cuda else ()))
            or (not addon.build.framework and (missing := _all_libraries(beside, name)))
        ):
            remedy = f"Install the libraries of NVIDIA's that {name} loads, and put them on LD_LIBRARY_PATH."
            return Repair(Change(tuple(missing), library_path=True), remedy, (name,))
    if not (pin := _framework_pin(beside)):
        return Repair(None, None, (name,))
    title = f"{beside.framework and beside.framework.title} {beside.release}"
    if bounds:
        backend = beside.backend if listed and listed.in_framework_index else None
        change = Change((pin, name + bounds), (name,), backend)
        return Repair(change, f"Install the {name} that was built for {title}.", (name,))
    if name in beside.matrix.toolchains.packages or (addon and addon.build.form == "source"):
        return _compiled_again(name, beside, title)
    if listed and listed.picks_one:
        return Repair(Change((pin, name), (name,)), f"Take the newest {name} that {title} allows.", (name,))
    return Repair(None, f"Build {name} again, with the installed {title} and a CUDA toolkit of its version.", (name,))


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
    variables = table.env | table.packages.get(name, PackageBuild()).env
    env = {key: text.format(**values) for key, text in variables.items() if capabilities or "{" not in text}
    requirement = f"{name}=={version}" if version.count(".") > 1 and not (addon and addon.misfit) else name
    return Repair(Change((requirement,), (name,), build_env=env), remedy, (requirement,))


def _framework_pin(beside: InstalledBeside) -> str | None:
    """Return the requirement that keeps the installed framework."""
    if not (beside.framework and beside.release and beside.framework.distributions):
        return None
    return f"{beside.framework.distributions[0]}=={beside.release}" + ".*" * (len(number(beside.release)) < 3)


def _holds(bounds: str, version: str) -> bool:
    return bool(version) and SpecifierSet(bounds).contains(version, prereleases=True)
