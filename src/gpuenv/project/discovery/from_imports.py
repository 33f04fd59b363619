"""Guessing the packages of the imports that nothing provides."""

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.project.discovery.code import Import
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.discovery.packages import AskedPackages


def add_from_imports(asked: AskedPackages, decisions: Decisions) -> None:
    """Add the known packages that the code needs and that are safe to guess, and report the others."""
    for found in asked.imports:
        bound = asked.matrix.import_names.only_in.get(".".join(found.module.split(".")[:2]))
        if bound and found.is_reached and asked.bound_framework(line := Requirement(bound)):
            decisions.guess("pip", str(line), f"{found.file} imports {found.module}")
    table, main, frameworks = asked.matrix.import_names, asked.most_imported, asked.frameworks
    installed = table.with_brought(asked.names)
    guesses: dict[str, str] = {}
    for module, found in _first_imports(asked).items():
        providers = asked.providers(module)
        package, is_used = providers[0], found.is_reached or not asked.has_files
        if module not in table.providers:
            if is_used and not installed.intersection(providers):
                decisions.ignore("imports", module, "no package is known for this import")
            continue
        framework = asked.framework_of(package)
        # The main framework is named even where a package brings it, so that it decides the stack.
        if framework in frameworks or (installed.intersection(providers) and not (framework and framework == main)):
            continue
        obstacle = table.why_never_guessed(package)
        if asked.frameworks_among(table.with_brought([package])) - {main, *frameworks} and not found.is_central:
            obstacle = "it needs a second framework, which the main code does not import"
        if not is_used and not (framework and framework == main and not frameworks):
            decisions.ignore("pip", package, "only files that no entry point reaches import it")
        elif obstacle:
            decisions.ignore("pip", package, f"{found.file} imports it, but {obstacle}. To have it: --pip {package}")
        else:
            guesses.setdefault(
                package, f"{found.file} imports {'it' if canonicalize_name(module) == package else module}"
            )
    if not asked.frameworks_among({*installed, *guesses}):
        for package in sorted(table.runs_on.keys() & {*installed, *guesses})[:1]:
            guesses[table.runs_on[package]] = f"{package} runs on it"
    for package, reason in guesses.items():
        if asked.framework_of(package) or package not in table.with_brought(guesses.keys() - {package}):
            asked.added[package] = Requirement(package)
            decisions.guess("pip", package, reason)


def _first_imports(asked: AskedPackages) -> dict[str, Import]:
    """Return the first import of each module, by the table's name for it, or else by its top-level name."""
    first: dict[str, Import] = {}
    seen = set()
    for found in asked.imports:
        if found.module in seen:
            continue
        seen.add(found.module)
        top = found.module.partition(".")[0]
        known = asked.matrix.import_names.known_module(found.module)
        first.setdefault(known or top, found)
        if top in asked.matrix.import_names.providers:  # torch.utils.tensorboard needs torch too.
            first.setdefault(top, found)
    return first
