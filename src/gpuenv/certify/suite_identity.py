"""A digest of the code that tests a framework, which shows whether a certificate was made with today's tests."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from gpuenv.certify.certificate import Certificate
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import digest_of
from gpuenv.system.paths import data_dir

# The workloads with their tolerances, their right answers, and the rules that judge a run.
_ON_THE_HOST = ("workloads.py", "reference.py", "judge.py")


def suite_digest(frameworks: Iterable[str] | None = None, *, matrix: Matrix | None = None) -> str:
    """Return a digest of the workloads, tolerances and rules, and of these frameworks' adapters (by default, all).

    Comments, docstrings and layout do not count.
    """
    matrix = matrix or builtin()
    names = matrix.framework_names if frameworks is None else frameworks
    adapters = [data_dir("smoke") / matrix.find_framework(name).adapter for name in names]
    runners = [adapter.with_stem("runner") for adapter in adapters]
    return digest_of_code((*adapters, *runners), map(Path(__file__).with_name, _ON_THE_HOST))


def digest_of_code(in_smoke: Iterable[Path], on_host: Iterable[Path]) -> str:
    """Return a digest of some files of smoke/ with all that they import there, and of some of gpuenv's own."""
    in_image = {path for start in in_smoke for path in _with_imports(start)}
    return digest_of({path.name: _digest_of_code(path.read_bytes(), path.suffix) for path in (*on_host, *in_image)})


def has_current_suite(certificate: Certificate, *, matrix: Matrix | None = None) -> bool:
    """Return whether a certificate was made with today's workloads and adapters."""
    matrix = matrix or builtin()
    names = [run.name for run in certificate.frameworks]
    known = set(names) <= {*matrix.framework_names, matrix.no_framework.name}
    # Where no adapter has changed, neither have its own.
    return known and (
        certificate.suite == suite_digest(names, matrix=matrix) or certificate.suite == suite_digest(matrix=matrix)
    )


def _with_imports(start: Path) -> set[Path]:
    """Return a file, and all files in its folder that it imports directly or indirectly."""
    files, pending = set(), [start]
    while pending:
        if (path := pending.pop()) not in files and path.is_file():
            files.add(path)
            pending += (
                [path.with_name(f"{name}.py") for name in _imports(path.read_bytes())] if path.suffix == ".py" else []
            )
    return files


@cache
def _imports(source: bytes) -> tuple[str, ...]:
    nodes = list(ast.walk(ast.parse(source)))
    plain = (alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names)
    return (*plain, *(node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module))


@cache
def _digest_of_code(source: bytes, suffix: str) -> str:
    if suffix == ".py":
        return digest_of(_as_data(ast.parse(source)))
    lines = (line.strip() for line in source.decode().splitlines())
    return digest_of([line for line in lines if line and not line.startswith("%")])


def _as_data(node: object) -> object:
    """Turn a syntax tree into JSON data.

    `ast.dump` will not do: its text differs between Pythons, as do the empty fields and strings that they add.
    """
    if isinstance(node, list):
        return [_as_data(child) for child in node if not _is_docstring(child)]
    if isinstance(node, ast.JoinedStr):
        return ["f", [part for part in map(_as_data, node.values) if part != repr("")]]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        return [type(node).__name__, {name: _as_data(value) for name, value in ast.iter_fields(node) if value}]
    return node


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
