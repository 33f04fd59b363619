"""Finding the frameworks in an image, and the interpreter or program that starts each."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from gpuenv.audit.inventory import InstalledFramework, Package
from gpuenv.audit.tree import Tree
from gpuenv.matrix import Framework, Matrix
from gpuenv.matrix.versions import number

SYSTEM_PREFIXES = ("/usr", "/usr/local")

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SITE = re.compile(r"(?P<prefix>.*)/lib(?:64)?/python(?P<version>\d(?:\.\d+t?)?)/(?P<kind>site|dist)-packages")


def is_site_packages(folder: str, tree: Tree, env: Mapping[str, str]) -> bool:
    """Return whether the packages in a folder are installed, as opposed to vendored or in a download cache."""
    if match := _SITE.fullmatch(folder):
        return not tree.file(f"{match['prefix']}/info/index.json")
    return folder in map(tree.folder, _python_path(env))


def prefix_of(site: str) -> str:
    """Return the environment that a site-packages belongs to."""
    match = _SITE.fullmatch(site)
    return match["prefix"] if match else site


def interpreter_of(site: str, tree: Tree, env: Mapping[str, str]) -> str | None:
    """Return the Python that imports from a folder.

    Links are not resolved, since a virtual environment is identified by its link.
    """
    match = _SITE.fullmatch(site)
    if not match:
        return _first_file(tree, _path(env), ("python3", "python"))
    prefix, exact = match["prefix"], f"python{match['version']}"
    if match["kind"] == "dist":
        python = _first_file(tree, ["/usr/bin"], [exact])
    elif prefix.endswith("/.local"):
        python = _first_file(tree, _path(env), [exact])
    elif prefix in SYSTEM_PREFIXES:
        python = _first_file(tree, [f"{prefix}/bin", "/usr/bin"], [exact])
    else:
        python = _first_file(tree, [f"{prefix}/bin"], [exact, exact.partition(".")[0], "python"])
    if not python and site in map(tree.folder, _python_path(env)):
        return _first_file(tree, _path(env), (exact, "python3", "python"))
    return python


def installed_frameworks(
    packages: Sequence[Package],
    texts: Mapping[str, str],
    tree: Tree,
    env: Mapping[str, str],
    locked: str | None,
    matrix: Matrix,
) -> tuple[InstalledFramework, ...]:
    """Return an image's frameworks: first the one named `locked`, then by their interpreter's place on PATH.

    `texts` holds the files in which programs state their version.
    """
    folders = _path(env)

    def rank(framework: InstalledFramework) -> tuple[bool, int, str, str]:
        folder = posixpath.dirname(framework.python or "")
        return (
            framework.name != locked,
            folders.index(folder) if folder in folders else len(folders),
            framework.name,
            framework.location,
        )

    found = [*_python_frameworks(packages, tree, env, matrix), *_programs(texts, tree, matrix)]
    if locked == matrix.no_framework.name:
        found += _cuda_alone(packages, tree, env, matrix.no_framework)
    return tuple(sorted(found, key=rank))


def detection_rules(matrix: Matrix) -> list[object]:
    """Return all that an inventory takes from the matrices, as JSON data for a cache key."""
    read = {
        name: known.model_dump(include={"program", "symbols"}) for name, known in matrix.libraries.frameworks.items()
    }
    return [{framework.name: framework.distributions for framework in matrix.frameworks()}, read]


def _python_frameworks(
    packages: Sequence[Package], tree: Tree, env: Mapping[str, str], matrix: Matrix
) -> Iterator[InstalledFramework]:
    wheels = [package for package in packages if package.kind == "wheel"]
    for framework in matrix.frameworks():
        framework_wheels = [
            wheel for pattern in framework.distributions for wheel in wheels if fnmatchcase(wheel.name, pattern)
        ]
        for site in dict.fromkeys(wheel.location for wheel in framework_wheels):
            if python := interpreter_of(site, tree, env):
                in_site = [wheel for wheel in framework_wheels if wheel.location == site]
                yield InstalledFramework(
                    name=framework.name,
                    version=in_site[0].version,
                    location=site,
                    python=python,
                    distributions=tuple(dict.fromkeys(wheel.name for wheel in in_site)),
                )


def _cuda_alone(
    packages: Sequence[Package], tree: Tree, env: Mapping[str, str], stand_in: Framework
) -> list[InstalledFramework]:
    """Return the newest CUDA runtime among the wheels, in a framework's place. An add-on may bring an older one."""
    names = set(map(stand_in.distribution, stand_in.builds))
    runtimes = (package for package in packages if package.kind == "wheel" and package.name in names)
    return [
        InstalledFramework(
            name=stand_in.name,
            version=runtime.version,
            location=runtime.location,
            python=interpreter_of(runtime.location, tree, env),
            distributions=(runtime.name,),
        )
        for runtime in sorted(runtimes, key=lambda runtime: number(runtime.version))[-1:]
    ]


def _programs(texts: Mapping[str, str], tree: Tree, matrix: Matrix) -> Iterator[InstalledFramework]:
    for name, known in matrix.libraries.frameworks.items():
        for path, text in texts.items():
            root, file = posixpath.split(path)
            if not known.program or file != known.program.version_file:
                continue
            command = posixpath.join(root, known.program.command)
            if (version := re.search(known.program.version_pattern, text)) and tree.file(command):
                yield InstalledFramework(name=name, version=version[1], location=root, program=command)


def _first_file(tree: Tree, folders: Sequence[str], names: Sequence[str]) -> str | None:
    return next((f"{folder}/{name}" for folder in folders for name in names if tree.file(f"{folder}/{name}")), None)


def _path(env: Mapping[str, str]) -> list[str]:
    return [folder.rstrip("/") for folder in env.get("PATH", _DEFAULT_PATH).split(":") if folder.startswith("/")]


def _python_path(env: Mapping[str, str]) -> list[str]:
    return [folder for folder in env.get("PYTHONPATH", "").split(":") if folder.startswith("/")]
