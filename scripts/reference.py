"""Writes the generated part of docs/reference/cli.md and api.md: all that follows MARK."""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel

from gpuenv._compat.moved import NAMES
from gpuenv.audit import AuditReport
from gpuenv.cache import Pruned
from gpuenv.certify import Outcome
from gpuenv.cli.app import create_app
from gpuenv.fleet import FleetPlan
from gpuenv.publish import Catalog, Publication, Pulled, Verification
from gpuenv.resolver import Diagnosis, Judgement, Resolution
from gpuenv.stack import Stack

FOLDER = Path(__file__).parents[1] / "docs/reference"
MARK = "<!-- `make docs` writes all that follows. -->\n"
PUBLIC_MODULES = (
    "pipeline",
    "doctor",
    "errors",
    "stack",
    "progress",
    "image_identity",
    "audit",
    "cache",
    "certify",
    "engine",
    "fleet",
    "image",
    "lock",
    "matrix",
    "oci",
    "project",
    "publish",
    "resolver",
    "upkeep",
    "use",
)


def fields_of(model: type[BaseModel]) -> list[str]:
    return [*(name for name, field in model.model_fields.items() if not field.exclude), *model.model_computed_fields]


# tests/docs holds these against what the commands print.
JSON_KEYS = {
    "resolve": [*fields_of(Stack), *(key for key in fields_of(Resolution) if key != "stack")],
    "check": fields_of(Judgement),
    "diagnose": fields_of(Diagnosis),
    "list": ["frameworks"],
    "list frameworks": ["frameworks"],
    "list gpus": ["gpus"],
    "list builds": ["builds"],
    "list stacks": ["stacks", "refused"],
    "doctor": ["observations"],
    "init": ["project", "settings", "stack", "taken", "guessed", "ignored", "moved"],
    "build": [*fields_of(Outcome), "lock", "publication", "reproduction"],
    "lock": ["lock", "digest", "files", "size", "stack"],
    "render": ["folder", "dockerfile", "lock", "stack"],
    "audit": ["image", *fields_of(AuditReport)],
    "certify": fields_of(Outcome),
    "publish": fields_of(Publication),
    "withdraw": ["reference", "status"],
    "keygen": ["private_key", "public_key", "fingerprint"],
    "plan": fields_of(FleetPlan),
    "fleet build": ["results", "plan"],
    "catalog": fields_of(Catalog),
    "verify": fields_of(Verification),
    "pull": fields_of(Pulled),
    "export": ["image", "kind", "file", "size"],
    "cache show": ["folder", "size", "parts", "data_folder"],
    "cache prune": fields_of(Pruned),
    "cache save": ["archive", "size", "lock", "digest"],
    "cache load": ["lock", "digest", "files", "base"],
    "matrix refresh": ["rows", "diff", "written"],
    "matrix verify": ["rows", "diff", "written"],
}
JSON_REMARKS = {
    "list": " With `--gpu`, those of `list stacks`.",
    "build": " With `--plan`: `results`, `plan`.",
}


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every command and group below `gpuenv`, in the order of --help."""
    for name, command in getattr(group or typer.main.get_command(create_app()), "commands", {}).items():
        yield prefix + name, command
        yield from commands(command, f"{prefix}{name} ")


def choices_of(parameter: Any) -> tuple[str, ...]:
    annotation = parameter.type_descriptor.annotation
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def cli_page() -> Iterator[str]:
    for name, command in commands():
        arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        yield f"## gpuenv {name}"
        for paragraph in inspect.cleandoc(command.help).split("\n\n"):
            example = paragraph.removeprefix("Example: ")
            yield paragraph if example == paragraph else f"```\n{example}\n```"
        options = [
            parameter for parameter in command.params if parameter not in arguments and parameter.opts != ["--json"]
        ]
        if rows := [_parameter_row(parameter) for parameter in (*arguments, *options)]:
            yield "\n".join(["| Takes | Meaning |", "|---|---|", *rows])
        if any(parameter.opts == ["--json"] for parameter in command.params):
            yield f"`--json` prints {_listed(JSON_KEYS[name])}.{JSON_REMARKS.get(name, '')}"


def _parameter_row(parameter: Any) -> str:
    value = "\\|".join(choices_of(parameter)) or parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        spelling = value if parameter.required else f"[{value.strip('[]')}]"
    else:
        spelling = ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {value}")
    required = " Required." if parameter.required and parameter.param_type_name == "option" else ""
    default = f" Default: `{parameter.default}`." if parameter.default else ""
    return f"| `{spelling}` | {parameter.help}{required}{default} |"


def api() -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each public module, with its public names."""
    for module in (import_module(f"gpuenv.{name}") for name in PUBLIC_MODULES):
        defined = (
            name
            for name, value in vars(module).items()
            if callable(value) and not name.startswith("_") and value.__module__ == module.__name__
        )
        # `__all__` also holds the old spellings of renamed names.
        names = (
            name
            for name in vars(module).get("__all__", defined)
            if f"{module.__name__.partition('.')[2]}:{name}" not in NAMES
        )
        yield module, {name: getattr(module, name) for name in names}


def members_of(kind: type) -> dict[str, Any]:
    """The public methods and properties that gpuenv gave a class."""
    ours = (base for base in reversed(kind.__mro__) if base.__module__.startswith("gpuenv."))
    return {
        name: value
        for base in ours
        for name, value in vars(base).items()
        if not name.startswith(("_", "model_")) and hasattr(value, "__get__")
    }


def api_page() -> Iterator[str]:
    described: dict[int, str] = {}
    for module, names in api():
        yield f"## {module.__name__}"
        yield _summary(ast.parse(inspect.getsource(module)))
        for name, value in names.items():
            yield f"### {name}"
            if not callable(value):
                yield _constant(module, name)
            elif (home := described.setdefault(id(value), module.__name__)) != module.__name__:
                yield f"The same as in [{home}](#{home.replace('.', '')})."
            else:
                yield from _class(name, value) if inspect.isclass(value) else _function(name, value)


def _node_of(value: Any) -> Any:
    """From the source, since Python spells out aliases in annotations, and makes up docstrings for dataclasses."""
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _summary(node: Any) -> str:
    return " ".join((ast.get_docstring(node) or "").split())


def _constant(module: Any, name: str) -> str:
    """A package only imports it, so this looks for the assignment in the modules that it imports from."""
    imports = (node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.ImportFrom))
    home = next((import_module(node.module) for node in imports if name in [it.name for it in node.names]), module)
    body = ast.parse(inspect.getsource(home)).body
    return dict(_documented(body)).get(name, ("", ""))[1] or "A constant."


def _documented(body: list[ast.stmt]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each name that a block assigns, with its type and the docstring below it."""
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.AnnAssign | ast.Assign):
            has_docstring = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            meaning = " ".join(following.value.value.split()) if has_docstring else ""
            if isinstance(node, ast.Assign):
                yield ast.unparse(node.targets[0]), ("", meaning)
            else:
                yield ast.unparse(node.target), (_plain_type(node.annotation), meaning)


def _plain_type(annotation: ast.expr) -> str:
    if isinstance(annotation, ast.Constant):
        return str(annotation.value)
    if isinstance(annotation, ast.Subscript) and ast.unparse(annotation.value) == "Annotated":
        return _plain_type(annotation.slice.elts[0])
    if isinstance(annotation, ast.BinOp):
        return f"{_plain_type(annotation.left)} | {_plain_type(annotation.right)}"
    return ast.unparse(annotation)


def _signature(name: str, node: Any) -> str:
    returns = _plain_type(node.returns)
    if any(ast.unparse(decorator) == "contextmanager" for decorator in node.decorator_list):
        returns = returns.replace("Iterator", "ContextManager", 1)
    return f"{name}({re.sub(r'^(self|cls)(, |$)', '', ast.unparse(node.args))}) -> {returns}"


def _function(name: str, function: Any) -> Iterator[str]:
    yield f"`{_signature(name, node := _node_of(function))}`"
    yield _summary(node)


def _class(name: str, kind: type) -> Iterator[str]:
    if issubclass(kind, Exception):
        yield f"`class {name}({kind.__base__.__name__})`"
    yield _summary(_node_of(kind))
    if rows := [] if issubclass(kind, Exception) else list(members_described(kind)):
        cells = ((f"`{member}`", f"`{type_name}`", meaning) for member, type_name, meaning in rows)
        lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells)
        yield "\n".join(["| Member | Type | Meaning |", "|---|---|---|", *lines])


def members_described(kind: type) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the type and the meaning of each public field, property and method."""
    ours = (base for base in reversed(kind.__mro__) if base.__module__.startswith("gpuenv."))
    body = [node for base in ours for node in _node_of(base).body]
    fields, functions = dict(_documented(body)), {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    yield from ((name, *fields[name]) for name in _stored_fields(kind))
    for name, member in members_of(kind).items():
        if node := functions.get(name):
            is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
            yield name, _signature("", node) if is_method else _plain_type(node.returns), _summary(node)


def _stored_fields(kind: type) -> list[str]:
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return [field.name for field in fields if not field.name.startswith("_")]


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


PAGES = {"cli.md": cli_page, "api.md": api_page}


def written(name: str) -> str:
    """What the page should hold."""
    by_hand = (FOLDER / name).read_text().partition(MARK)[0]
    return f"{by_hand}{MARK}\n" + "\n\n".join(PAGES[name]()) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (FOLDER / page).write_text(written(page))
