"""Evaluating a setup.py with the package's own modules that it imports."""

import ast
from collections import ChainMap
from contextlib import suppress
from typing import Any

from gpuenv.parsing.evaluation.files import ROOT, PackageFolder, ReadFile, parse_python
from gpuenv.parsing.evaluation.library import KnownLibrary
from gpuenv.parsing.evaluation.statements import ALWAYS_INSTALLED, StatementEvaluator
from gpuenv.parsing.evaluation.values import UNKNOWN, Budget, Closure, Scope, Unknown, spoil, truth

# After `import *`, a name looks like a built-in one.
_SETUP_FUNCTIONS = {
    "builtins.setup",
    "setuptools.setup",
    "distutils.core.setup",
    "numpy.distutils.core.setup",
    "skbuild.setup",
}
_FILE_LOADERS = {"imp.load_source", "importlib.util.spec_from_file_location", "importlib.machinery.SourceFileLoader"}
_CHARACTERS_PER_PARSING_STEP = 10


class ScriptEvaluator(StatementEvaluator):
    """Evaluates a package's code for one Python 3 release, and records its calls of `setup`."""

    def __init__(self, read_file: ReadFile, budget: Budget, python_minor: int, roots: tuple[str, ...]) -> None:
        self.folder = PackageFolder(read_file, budget)
        super().__init__(KnownLibrary(self.folder, budget, python_minor), budget)
        self.setup_calls: list[dict[Any, Any]] = []
        self.asked_python_version = False
        self._roots = roots
        self._modules: dict[str, dict[str, Any] | None] = {}

    def run_file(self, path: str, name: str, variables: dict[str, Any]) -> dict[str, Any]:
        """Evaluate a module into `variables`. Raises ValueError or FileNotFoundError."""
        package = name if path.endswith("__init__.py") else name.rpartition(".")[0]
        variables.update(__name__=name, __file__=f"{ROOT}/{path}", __package__=package)
        self._run_text(self.folder.read(path), ChainMap(variables))
        return variables

    def is_own_module(self, name: str) -> bool:
        return self._module(name) is not None

    def imported(self, name: str) -> Any:
        self.budget.spend(name.count("."))
        if name in self.library.by_python:
            self.asked_python_version = True
            return self.library.by_python[name]
        if name in self.library.names:
            return self.library.names[name]
        module, _, attribute = name.rpartition(".")
        if not module or name.partition(".")[0] in ALWAYS_INSTALLED:
            return Unknown(name)
        found = (self._module(module) or {}).get(attribute, Unknown(name))
        return self.imported(found.name) if isinstance(found, Unknown) and found.name not in ("", name) else found

    def call(self, function: Any, arguments: list[Any], keywords: dict[Any, Any], node: ast.Call, scope: Scope) -> Any:
        if isinstance(function, Closure):
            return self.call_closure(function, arguments, keywords)
        if not isinstance(function, Unknown):
            return function(*arguments, **keywords)
        match function.name, arguments:
            case name, _ if name in _SETUP_FUNCTIONS:
                self.setup_calls.append(keywords)
                return UNKNOWN
            case "builtins.compile", [text, *_]:
                return text
            case "builtins.exec", [str() as text, *tables] if all(isinstance(table, dict) for table in tables):
                return self._run_text(text, ChainMap(*reversed(tables)) if tables else scope)
            case "builtins.locals" | "builtins.globals", []:
                return scope.maps[0 if function.name == "builtins.locals" else -1]
            case "runpy.run_path", [path]:
                return self.run_file(str(self.library.key(path)), "<run_path>", {})
            case name, [_, path] if name in _FILE_LOADERS:
                # The module, its loader and its spec are one value here.
                module = f"<module {len(self._modules)}>"
                self._modules[module] = None
                self._modules[module] = self.run_file(str(self.library.key(path)), module, {})
                return Unknown(module)
            case "importlib.util.module_from_spec", [spec]:
                return spec
            case name, _ if name.startswith("<") and name.endswith((">.load_module", ">.loader.exec_module")):
                return Unknown(name.partition(".")[0])
            case "builtins.__import__" | "importlib.import_module", [str() as name]:
                return self.imported(name)
            case "builtins.isinstance", [str() | list() | tuple() | dict() as value, _] if isinstance(
                kind := node.args[-1], ast.Name
            ) and kind.id in ("str", "list", "tuple", "dict"):
                return type(value).__name__ == kind.id
            case "builtins.map", [each, items]:
                return [self.call(each, [item], {}, node, scope) for item in self.library.key(self.items(items))]
            case "builtins.filter", [test, items]:
                items = self.library.key(self.items(items))
                kept = [truth(item if test is None else self.call(test, [item], {}, node, scope)) for item in items]
                return UNKNOWN if None in kept else [item for item, keep in zip(items, kept, strict=True) if keep]
        if function.name.partition(".")[0] not in ("logging", "warnings", "pprint", "builtins", "copy", "json"):
            for argument in (*arguments, *keywords.values()):
                self.budget.spend(len(argument) if isinstance(argument, dict) else 0)
                spoil(argument)
        raise ValueError("an unknown function")

    def _run_text(self, text: str, scope: Scope) -> None:
        self.budget.spend(len(text) // _CHARACTERS_PER_PARSING_STEP)
        with self.uncertain(False):
            self.run(parse_python(text).body, scope)

    def _module(self, name: str) -> dict[str, Any] | None:
        """Return the variables of one of the package's own modules, which is evaluated when first used."""
        if name not in self._modules:
            self._modules[name] = None
            added = [root for root in self.library.names["sys.path"][:5] if isinstance(root, str)]
            stems = (f"{root}/{name.replace('.', '/')}" for root in (*added, *self._roots))
            paths = (f"{stem}{end}" for stem in stems for end in ("/__init__.py", ".py"))
            if path := next((path for path in paths if self.folder.find(path) is not None), None):
                variables: dict[str, Any] = {}
                self._modules[name] = variables
                with suppress(ValueError):
                    self.run_file(path, name, variables)
        return self._modules[name]
