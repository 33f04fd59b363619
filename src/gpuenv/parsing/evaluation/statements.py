"""Evaluating statements, and so function bodies and modules."""

import ast
import sys
from abc import abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from gpuenv.parsing.evaluation.expressions import ExpressionEvaluator
from gpuenv.parsing.evaluation.values import UNKNOWN, Closure, Scope, Unknown, truth

ALWAYS_INSTALLED = {*sys.stdlib_module_names, "setuptools", "distutils", "pkg_resources", "wheel"}
# No variable can have these names.
_RESULT, _YIELDED = "return", "yield"


class Ending(Enum):
    """How a block ends."""

    NORMAL = auto()
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()
    RAISE = auto()


class StatementEvaluator(ExpressionEvaluator):
    """Follows statements. Where a condition is unknown it follows both ways, and keeps what they agree on."""

    is_isolated = False
    """Whether to assume that no other package is installed, as in pip's build environment."""
    _skips = 0

    @abstractmethod
    def is_own_module(self, name: str) -> bool:
        """Return whether the package has a top-level module of this name."""

    def run(self, body: Sequence[ast.stmt], scope: Scope) -> Ending:
        for statement in body:
            self.budget.spend(1 + len(getattr(statement, "names", ())))
            if (ending := self._statement(statement, scope)) is not Ending.NORMAL:
                return ending
        return Ending.NORMAL

    def call_closure(self, function: Closure, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        signature, scope = function.arguments, function.scope.new_child()
        positional = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
        named = [argument.arg for argument in signature.kwonlyargs]
        self.budget.spend(len(positional) + len(named) + len(function.nodes) // 20)
        defaults = [
            *zip(reversed(positional), reversed(signature.defaults), strict=False),
            *zip(named, signature.kw_defaults, strict=True),
        ]
        scope.update(dict.fromkeys(positional + named, UNKNOWN))
        if UNKNOWN not in keywords:
            scope.update({name: self.value(default, function.scope) for name, default in defaults if default})
        scope.update(zip(positional, arguments, strict=False))
        scope.update({name: keywords.pop(name) for name in positional + named if name in keywords})
        if signature.vararg:
            scope[signature.vararg.arg] = tuple(arguments[len(positional) :])
        if signature.kwarg:
            scope[signature.kwarg.arg] = keywords
        yielded: list[Any] = []
        scope[_YIELDED] = yielded
        with self.uncertain(False):
            skips, ending = self._skips, self.run(function.body, scope)
        self._skips = skips
        if ending is Ending.RAISE:
            raise ValueError("the function raises")
        if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in function.nodes):
            return yielded
        return scope.maps[0].get(_RESULT) if ending is Ending.RETURN or _RESULT not in scope.maps[0] else UNKNOWN

    def _statement(self, node: ast.stmt, scope: Scope) -> Ending:
        match node:
            case ast.Expr(ast.Yield(ast.expr() as item)):
                self.change(scope.get(_YIELDED, []), "append", self.value(item, scope))
            case ast.Expr(ast.YieldFrom(items)):
                self.change(scope.get(_YIELDED, []), "extend", self.value(items, scope))
            case ast.Expr(ast.Call(ast.Name("exit" | "quit") | ast.Attribute(ast.Name("sys"), "exit")) as call):
                self.value(call, scope)
                return Ending.RAISE
            case ast.Expr(value):
                self.value(value, scope)
            case ast.Assign(targets, value):
                result = self.value(value, scope)
                for target in targets:
                    self.assign(target, result, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value, scope), scope)
            case ast.AugAssign(target, operator, value):
                if isinstance(current := self.value(target, scope), list) and isinstance(operator, ast.Add):
                    self.change(current, "extend", self.value(value, scope))
                else:
                    self.assign(target, self.value(ast.BinOp(target, operator, value), scope), scope)
            case ast.Delete(targets):
                for target in targets:
                    if isinstance(target, ast.Subscript):
                        self.value(ast.Call(ast.Attribute(target.value, "pop"), [target.slice], []), scope)
            case ast.Global(names):
                scope.update({f"global {name}": True for name in names})
            case ast.Import(aliases):
                for alias in aliases:
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    scope[alias.asname or name] = Unknown(name)
            case ast.ImportFrom(module, aliases, level):
                package = str(scope.get("__package__", "")).split(".")
                parts = [*(package[: len(package) - level + 1] if level else ()), module]
                for alias in aliases:
                    scope[alias.asname or alias.name] = Unknown(".".join(filter(None, [*parts, alias.name])))
            case ast.FunctionDef(name, arguments, body):
                scope[name] = UNKNOWN if node.decorator_list else Closure(arguments, body, scope)
            case ast.ClassDef(name):
                scope[name] = UNKNOWN
            case ast.If(test, body, otherwise):
                if (is_true := truth(self.value(test, scope))) is None:
                    return self._either([body, otherwise], scope)
                return self.run(body if is_true else otherwise, scope)
            case ast.With(items, body):
                for entered in items:
                    result = self.value(entered.context_expr, scope)
                    if entered.optional_vars:
                        self.assign(entered.optional_vars, result, scope)
                return self.run(body, scope)
            case ast.For():
                return self._for(node, scope)
            case ast.While(_, body):
                return self._either([[*body, *body], []], scope, is_loop=True)
            case ast.Match(_, cases):
                return self._either([*(case.body for case in cases), []], scope)
            case ast.Try():
                ending = self._try(node, scope)
                self.run(node.finalbody, scope)
                return ending
            case ast.Return(value):
                result = value and self.value(value, scope)
                scope[_RESULT] = _agreed([scope.maps[0].get(_RESULT, result), result])
                return Ending.RETURN
            case ast.Raise():
                return Ending.RAISE
            case ast.Break():
                return Ending.BREAK
            case ast.Continue():
                return Ending.CONTINUE
        return Ending.NORMAL

    def _for(self, node: ast.For, scope: Scope) -> Ending:
        was_certain, variables = self.is_certain, scope.maps[0]
        before, ending = dict(variables), Ending.NORMAL
        self.budget.spend(len(before) // 10)
        skips = self._skips
        for item in self.items(self.value(node.iter, scope)):
            self.assign(node.target, item, scope)
            if item is UNKNOWN:
                ending = self._either([node.body, []], scope, is_loop=True)
            else:
                ending = self.run(node.body, scope)
            if ending not in (Ending.NORMAL, Ending.CONTINUE):
                break
        else:
            ending = self.run(node.orelse, scope)
        if self._skips != skips:  # It is unknown which rounds ran to their end.
            variables.update({name: UNKNOWN for name, value in variables.items() if value is not before.get(name)})
            self.is_certain = was_certain and _RESULT not in variables
        return Ending.NORMAL if ending is Ending.BREAK else ending

    def _try(self, node: ast.Try, scope: Scope) -> Ending:
        handlers = [handler.body for handler in node.handlers]
        imports_others = not all(map(self.is_own_module, _imported_modules(node.body) - ALWAYS_INSTALLED))
        if handlers and self.is_isolated and (imports_others or _catches_missing_package(node)):
            return self.run(handlers[0], scope)
        if handlers and imports_others:
            return self._either([[*node.body, *node.orelse], *handlers], scope)
        failures = self.failures
        ending = self.run(node.body, scope)
        if ending is Ending.RAISE and handlers:
            return self._either(handlers, scope)
        if self.failures == failures or not handlers:
            return self.run(node.orelse, scope) if ending is Ending.NORMAL else ending
        other = self._either([node.orelse, *handlers], scope)
        return other if ending is Ending.NORMAL else ending

    def _either(self, blocks: list[list[ast.stmt]], scope: Scope, *, is_loop: bool = False) -> Ending:
        """Follow each block from the same start. One that raises is taken not to run, as the build would fail."""
        variables = scope.maps[0]
        before, outcomes = dict(variables), []
        for block in blocks:
            self.budget.spend(len(before) // 10)
            with self.uncertain():
                ending = self.run(block, scope)
            if ending is not Ending.RAISE:
                is_over = is_loop and ending is not Ending.RETURN
                outcomes.append((Ending.NORMAL if is_over else ending, dict(variables)))
            variables.clear()
            variables.update(before)
        for name in {name for _, after in outcomes for name in after}:
            variables[name] = _agreed([after[name] for _, after in outcomes if name in after])
        if len({ending for ending, _ in outcomes}) < 2:
            return outcomes[0][0] if outcomes else Ending.RAISE
        # The rest of the function may be skipped.
        self.is_certain, self._skips = False, self._skips + 1
        return Ending.NORMAL


def _imported_modules(body: Sequence[ast.stmt]) -> set[str]:
    """Return the top-level modules that these statements import themselves."""
    names = [alias.name for node in body if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in body if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}


def _catches_missing_package(node: ast.Try) -> bool:
    match node.handlers[0].type:
        case ast.Name(name) | ast.Attribute(_, name):
            return name in ("DistributionNotFound", "PackageNotFoundError")
    return False


def _agreed(values: list[Any]) -> Any:
    first = values[0]
    is_same = all(value is first or (isinstance(value, str) and value == first) for value in values)
    return first if is_same else UNKNOWN
