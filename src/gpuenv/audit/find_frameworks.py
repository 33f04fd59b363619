"""Which frameworks an image has, and what starts each."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from gpuenv.audit.inventory import InstalledFramework, Package
from gpuenv.audit.tree import Tree
from gpuenv.matrix import Matrix

SYSTEM_PREFIXES = ("/usr", "/usr/local")

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SITE = re.compile(r"(?P<prefix>.*)/lib(?:64)?/python(?P<version>\d(?:\.\d+t?)?)/(?P<kind>site|dist)-packages")


def is_site_packages(folder: str, tree: Tree, env: Mapping[str, str]) -> bool:
    """Whether packages here are installed, as opposed to vendored or kept in a download cache."""
    if found := _SITE.fullmatch(folder):
        return not tree.file(f"{found['prefix']}/info/index.json")
    return folder in map(tree.folder, _python_path(env))


def prefix_of(site: str) -> str:
    """The environment that a site-packages belongs to."""
    found = _SITE.fullmatch(site)
    return found["prefix"] if found else site


def interpreter_of(site: str, tree: Tree, env: Mapping[str, str]) -> str | None:
    """The Python that imports from a folder. Links are kept, since a virtual environment is known by its link."""
    found = _SITE.fullmatch(site)
    if not found:
        return _first(tree, _path(env), ("python3", "python"))
    prefix, exact = found["prefix"], f"python{found['version']}"
    if found["kind"] == "dist":
        own = _first(tree, ["/usr/bin"], [exact])
    elif prefix.endswith("/.local"):
        own = _first(tree, _path(env), [exact])
    elif prefix in SYSTEM_PREFIXES:
        own = _first(tree, [f"{prefix}/bin", "/usr/bin"], [exact])
    else:
        own = _first(tree, [f"{prefix}/bin"], [exact, exact.partition(".")[0], "python"])
    if not own and site in map(tree.folder, _python_path(env)):
        return _first(tree, _path(env), (exact, "python3", "python"))
    return own


def installed_frameworks(
    packages: Sequence[Package],
    texts: Mapping[str, str],
    tree: Tree,
    env: Mapping[str, str],
    locked: str | None,
    matrix: Matrix,
) -> tuple[InstalledFramework, ...]:
    """`texts` holds the files by which programs state their version."""
    folders = _path(env)

    def rank(framework: InstalledFramework) -> tuple[bool, int, str, str]:
        folder = posixpath.dirname(framework.python or "")
        return (
            framework.name != locked,
            folders.index(folder) if folder in folders else len(folders),
            framework.name,
            framework.location,
        )

    return tuple(sorted([*_python_frameworks(packages, tree, env, matrix), *_programs(texts, tree, matrix)], key=rank))


def detection_rules(matrix: Matrix) -> list[object]:
    """Return all that an inventory takes from the matrices, as JSON data for a cache key."""
    programs = {
        name: known.program.model_dump() for name, known in matrix.libraries.frameworks.items() if known.program
    }
    return [{framework.name: framework.distributions for framework in matrix.frameworks()}, programs]


def _python_frameworks(
    packages: Sequence[Package], tree: Tree, env: Mapping[str, str], matrix: Matrix
) -> Iterator[InstalledFramework]:
    wheels = [package for package in packages if package.kind == "wheel"]
    for framework in matrix.frameworks():
        own = [wheel for pattern in framework.distributions for wheel in wheels if fnmatchcase(wheel.name, pattern)]
        for site in dict.fromkeys(wheel.location for wheel in own):
            if python := interpreter_of(site, tree, env):
                here = [wheel for wheel in own if wheel.location == site]
                yield InstalledFramework(
                    name=framework.name,
                    version=here[0].version,
                    location=site,
                    python=python,
                    distributions=tuple(dict.fromkeys(wheel.name for wheel in here)),
                )


def _programs(texts: Mapping[str, str], tree: Tree, matrix: Matrix) -> Iterator[InstalledFramework]:
    for name, known in matrix.libraries.frameworks.items():
        for path, text in texts.items():
            root, file = posixpath.split(path)
            if not known.program or file != known.program.version_file:
                continue
            command = posixpath.join(root, known.program.command)
            if (version := re.search(known.program.version_pattern, text)) and tree.file(command):
                yield InstalledFramework(name=name, version=version[1], location=root, program=command)


def _first(tree: Tree, folders: Sequence[str], names: Sequence[str]) -> str | None:
    return next((f"{folder}/{name}" for folder in folders for name in names if tree.file(f"{folder}/{name}")), None)


def _path(env: Mapping[str, str]) -> list[str]:
    return [folder.rstrip("/") for folder in env.get("PATH", _DEFAULT_PATH).split(":") if folder.startswith("/")]


def _python_path(env: Mapping[str, str]) -> list[str]:
    return [folder for folder in env.get("PYTHONPATH", "").split(":") if folder.startswith("/")]
