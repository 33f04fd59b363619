"""Working out what a project's packages and code need of the system, by the rules of system-needs.yaml."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from packaging.utils import canonicalize_name

from gpuenv.lock.model import DROP, Additions, Lock
from gpuenv.lock.system_packages.conda import conda_name
from gpuenv.lock.system_packages.scan import CodeScan
from gpuenv.matrix.system_needs import CodeRule, PackageRule, SystemNeeds


@dataclass
class Needs:
    """What a project needs and did not ask for, each with its reason. The base may have some of it."""

    in_image: dict[str, str] = field(default_factory=dict)
    """By Debian package."""
    to_build: dict[str, str] = field(default_factory=dict)
    compiler: str | None = None
    nvcc: str | None = None


def patterns_to_scan(lock: Lock, table: SystemNeeds) -> dict[str, str]:
    """Return the patterns that matter in the project's code, each with a word that its matches hold."""
    compiling = {rule.pattern: rule.word for rule in _code_rules(lock, table)}
    return compiling | {_command_pattern(program): program for program in table.programs}


def find_needs(lock: Lock, additions: Additions, scan: CodeScan, table: SystemNeeds) -> Needs:
    """Return the needs of the lock's added packages and of the scanned code. The first reason for each is kept."""
    needs = Needs(to_build=build_needs(lock, table))
    compiling: list[tuple[PackageRule | CodeRule, str]] = [
        (rule, f"{scan.files[rule.pattern]} uses {rule.uses}")
        for rule in _code_rules(lock, table)
        if rule.pattern in scan.files
    ]
    direct = additions.package_names | {canonicalize_name(package.name) for package in lock.editable}
    for name, version in _project_packages(lock, direct).items():
        for rule in table.packages:
            if rule.covers(name, version) and (name in direct or not rule.direct_only):
                _add(needs.in_image, rule.loads, f"loaded by {name}")
                _add(needs.in_image, rule.runs, f"run by {name}")
                if rule.compiler and name in direct:
                    compiling.append((rule, f"{name} compiles at run time"))
    for program, package in table.programs.items():
        if file := scan.files.get(_command_pattern(program)):
            _add(needs.in_image, [package], f"run by {file}")

    for way, reason in compiling if additions.compiler is not False else ():
        needs.compiler = needs.compiler or reason
        if way.ninja and not any(file.name == "ninja" for file in lock.pip):
            _add(needs.in_image, [table.ninja], reason)
        if way.nvcc == "always" or (way.nvcc == "with-cuda-files" and scan.has_cuda_files):
            needs.nvcc = needs.nvcc or reason
    if additions.compiler:
        needs.compiler = "the compiler setting is on"
    return needs


def build_needs(lock: Lock, table: SystemNeeds) -> dict[str, str]:
    """Return the Debian packages that the added source archives need only to be built, each with its reason."""
    return {
        package: f"to build {file.name}"
        for file in lock.pip
        if file.added and file.is_source_archive
        for rule in table.packages
        if rule.covers(file.name, file.version)
        for package in rule.build
    }


def undecided(needs: Mapping[str, str], additions: Additions) -> dict[str, str]:
    """Return the needs that the user has neither dropped, nor asked for from Debian or conda-forge."""
    dropped = [name for name, requirement in additions.overrides.items() if requirement == DROP]
    asked_for = [*(name.partition("=")[0] for name in additions.apt), *map(conda_name, additions.conda)]
    decided = set(map(canonicalize_name, [*dropped, *asked_for]))
    return {package: reason for package, reason in needs.items() if canonicalize_name(package) not in decided}


def describe_needs(needs: Mapping[str, str]) -> str:
    """List packages with their reasons: `libgl1, libsm6 (loaded by opencv-python); git (run by gitpython)`."""
    by_reason: dict[str, list[str]] = {}
    for package, reason in needs.items():
        by_reason.setdefault(reason, []).append(package)
    return "; ".join(f"{', '.join(packages)} ({reason})" for reason, packages in by_reason.items())


def _project_packages(lock: Lock, direct: set[str]) -> dict[str, str]:
    """Return the version of each package, except those that only the stack asks for."""
    of_the_stack = {file.name for file in lock.stack_alone().pip} - direct
    locked = {file.name: file.version for file in lock.pip if file.name not in of_the_stack}
    return locked | {canonicalize_name(package.name): package.version for package in lock.editable}


def _code_rules(lock: Lock, table: SystemNeeds) -> Iterator[CodeRule]:
    return (rule for rule in table.code if any(rule.covers(file.name, file.version) for file in lock.pip))


def _command_pattern(program: str) -> str:
    """Match the start of a command with an option: `"ffmpeg -i` or `"ffmpeg", "-i`."""
    return rf"""["']{re.escape(program)}(?: +|["']\s*,\s*f?["'])--?[a-zA-Z]"""


def _add(needs: dict[str, str], packages: Sequence[str], reason: str) -> None:
    for package in packages:
        needs.setdefault(package, reason)
