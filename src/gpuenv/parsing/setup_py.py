"""What a setup.py passes to `setup`, as far as that can be told without running it."""

import ast
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from gpuenv.parsing.evaluation.files import ReadFile, inner_path, parse_python
from gpuenv.parsing.evaluation.script import ScriptEvaluator
from gpuenv.parsing.evaluation.values import EVALUATION_ERRORS, UNKNOWN, Budget, TooMuchWorkError
from gpuenv.parsing.requirement_text import requirement_lines, with_marker

_PYTHON_MINORS = range(6, 16)
_USUAL_MINOR = 10
_MAX_CHARACTERS = 300_000
_MAX_INCLUDED_FILES = 50
_MAX_INDIRECTIONS = 5
_KEYS = ("name", "version", "install_requires", "setup_requires", "python_requires", "package_dir")
_EXTENSION_KEYS = {"ext_modules", "cffi_modules", "rust_extensions", "cmake_args", "cmake_install_dir"}
_VERSION_PLUGINS = {
    "use_scm_version",
    "setuptools_git_versioning",
    "version_config",
    "vcversioner",
    "versioning",
    "pbr",
}
_REQUIREMENTS_FILE = re.compile(r"[\w./-]*(req|depend)[\w./-]*\.(txt|in|pip)", re.IGNORECASE)


@dataclass
class SetupScript:
    """A setup.py's arguments to `setup`, and what it needs to get that far."""

    arguments: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(_KEYS, UNKNOWN))
    """Those that describe the package. One that is passed, or may be, but whose value is not known is UNKNOWN."""
    lines: dict[str, int] = field(default_factory=dict)
    imports: frozenset[str] = frozenset()
    """The dotted names that it imports outside any `try`, and their top-level modules."""
    has_extensions: bool = False
    read_from: tuple[str, ...] = ()
    is_inferred: bool = False


def read_setup_py(text: str, read_file: ReadFile) -> SetupScript:
    """Read a setup.py as Python 3 on Linux would. Requirements that depend on the Python release get a marker."""
    try:
        tree = parse_python(text) if len(text) <= _MAX_CHARACTERS else None
    except ValueError:
        tree = None
    if tree is None:
        return SetupScript()
    keywords = {node.arg: node for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg}
    script = SetupScript(
        lines={name: node.lineno for name, node in keywords.items()},
        imports=_required_imports(tree),
        has_extensions=bool(_EXTENSION_KEYS & keywords.keys()),
    )
    for key in keywords.keys() & {"setup_requires"}:  # A build needs these even if the evaluation stops short.
        with suppress(ValueError, TypeError):
            script.arguments[key] = requirement_lines(ast.literal_eval(keywords[key].value))
    budget = Budget()
    with suppress(TooMuchWorkError, RecursionError):
        _evaluate(script, read_file, budget, is_isolated=False)
        if script.arguments.get("install_requires") is UNKNOWN:
            # It may depend on what is installed. Then pip's isolated build is the one to follow.
            _evaluate(isolated := SetupScript(), read_file, budget, is_isolated=True)
            if (requires := isolated.arguments.get("install_requires", UNKNOWN)) is not UNKNOWN:
                script.arguments["install_requires"] = requires
                script.read_from, script.is_inferred = isolated.read_from, True
    if script.arguments.get("pbr") is True:
        _infer(script, ["requirements.txt"], read_file)
    elif script.arguments.get("install_requires") is UNKNOWN and "install_requires" in keywords:
        _infer(script, _named_files(keywords["install_requires"].value, tree), read_file)
    return script


def read_attribute(name: str, read_file: ReadFile, roots: tuple[str, ...]) -> Any:
    """Return the value of a variable in one of the package's modules, by its dotted name, or UNKNOWN."""
    budget = Budget()
    with suppress(TooMuchWorkError, RecursionError, *EVALUATION_ERRORS):
        return _known(ScriptEvaluator(read_file, budget, _USUAL_MINOR, roots).imported(name), budget)
    return UNKNOWN


def _required_imports(tree: ast.Module) -> frozenset[str]:
    names: list[str] = []
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        match node:
            case ast.Import(aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(str() as module, aliases, 0):
                names += [f"{module}.{alias.name}" for alias in aliases]
            case ast.Module() | ast.stmt() if not isinstance(node, ast.Try):
                nodes += ast.iter_child_nodes(node)
    return frozenset({*names, *(name.partition(".")[0] for name in names)})


def _evaluate(script: SetupScript, read_file: ReadFile, budget: Budget, *, is_isolated: bool) -> None:
    by_minor: dict[int, dict[str, Any]] = {}
    for minor in (_USUAL_MINOR, *(minor for minor in _PYTHON_MINORS if minor != _USUAL_MINOR)):
        evaluator = ScriptEvaluator(read_file, budget, minor, (".", "src"))
        evaluator.is_isolated = is_isolated
        with suppress(*EVALUATION_ERRORS):
            evaluator.run_file("setup.py", "__main__", {})
        if calls := [_arguments(keywords, budget) for keywords in evaluator.setup_calls]:
            by_minor[minor] = _common(calls)
        if not evaluator.asked_python_version:
            break
    if not by_minor:
        return
    by_minor = dict(sorted(by_minor.items()))
    arguments = _common(list(by_minor.values()))
    for key in {"install_requires", "setup_requires", *(key for key in arguments if key.startswith("extra "))}:
        if key in arguments:
            arguments[key] = _with_markers({minor: each.get(key, []) for minor, each in by_minor.items()})
    script.arguments = arguments
    script.has_extensions = arguments.get("has_extensions") is not False
    requires = arguments.get("install_requires")
    names = {_name(line) for line in requires} if isinstance(requires, list) else set()
    # Of the files that it opens, those for its extras have other requirements.
    listed = {
        path: {_name(line) for line in requirement_lines(text)} - {""}
        for path, text in evaluator.folder.opened.items()
        if path.endswith((".txt", ".in", ".pip"))
    }
    script.read_from = tuple(path for path, found in listed.items() if 2 * len(found & names) > len(found))


def _name(requirement: str) -> str:
    return re.split(r"[^\w.]", requirement, maxsplit=1)[0]


def _arguments(keywords: dict[Any, Any], budget: Budget) -> dict[str, Any]:
    """Return the arguments of one call that matter. Each extra is one of them, named `extra NAME`."""
    passed = {key: keywords.get(key, keywords.get(UNKNOWN)) for key in (*_KEYS, "pbr")}
    if passed["version"] is None and _VERSION_PLUGINS & keywords.keys():
        passed["version"] = UNKNOWN
    if isinstance(extras := keywords.get("extras_require"), dict):
        passed |= {f"extra {name}": value for name, value in extras.items() if isinstance(name, str)}
    passed["has_extensions"] = any(keywords.get(key) not in (None, [], ()) for key in _EXTENSION_KEYS)
    return {key: _known(value, budget) for key, value in passed.items() if value is not None}


def _known(value: Any, budget: Budget) -> Any:
    try:
        budget.size(value)
    except ValueError:
        return UNKNOWN
    return UNKNOWN if callable(value) else value


def _common(calls: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the arguments of several calls, UNKNOWN where they differ."""
    return {
        key: value if all(other.get(key) == value for other in calls) else UNKNOWN
        for call in calls
        for key, value in call.items()
    }


def _with_markers(by_minor: dict[int, Any]) -> Any:
    """Join the requirements of several Python releases into one list."""
    if not all(isinstance(value, str | list | tuple | set | dict) for value in by_minor.values()):
        return UNKNOWN
    lines = {minor: dict.fromkeys(requirement_lines(value)) for minor, value in by_minor.items()}
    joined = []
    for line in dict.fromkeys(line for each in lines.values() for line in each):
        for is_needed, group in groupby(lines, key=lambda minor: line in lines[minor]):
            minors = list(group)
            lower = f'python_version >= "3.{minors[0]}"' * (minors[0] > min(lines))
            upper = f'python_version < "3.{minors[-1] + 1}"' * (minors[-1] < max(lines))
            if is_needed:
                joined.append(with_marker(line, " and ".join(filter(None, (lower, upper)))))
    return joined


def _named_files(expression: ast.expr, tree: ast.Module) -> list[str]:
    """Return the requirements files that an expression names, itself or else through its variables and functions."""
    definitions: dict[str, list[ast.AST]] = {}
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
                definitions.setdefault(name, []).append(node)
    for node in tree.body:
        if isinstance(node, ast.With):
            for inner in node.body:
                if isinstance(inner, ast.Assign) and isinstance(inner.targets[0], ast.Name):
                    definitions[inner.targets[0].id] += node.items[:1]
    level: list[ast.AST] = [expression]
    for _ in range(_MAX_INDIRECTIONS):
        nodes = list({id(inner): inner for node in level[:100] for inner in ast.walk(node)}.values())
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
        if files := sorted({text for text in texts if len(text) < 100 and _REQUIREMENTS_FILE.fullmatch(text)}):
            return files
        level = [each for node in nodes if isinstance(node, ast.Name) for each in definitions.pop(node.id, ())]
    return []


def _infer(script: SetupScript, files: list[str], read_file: ReadFile) -> None:
    """Take the requirements from a file and those that it includes, if there is just one to choose."""
    if len(files) != 1:
        return
    lines = []
    for path in files:
        text = read_file(inner) if (inner := inner_path(path)) else None
        if text is None or len(files) > _MAX_INCLUDED_FILES:
            return
        for line in requirement_lines(text):
            if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(\S+)", line):
                other = posixpath.normpath(posixpath.join(posixpath.dirname(path), included[1]))
                files += [] if other in files else [other]
            elif not line.startswith("-"):
                lines.append(line.partition(" --")[0])
    script.arguments["install_requires"], script.read_from, script.is_inferred = lines, tuple(files), True
