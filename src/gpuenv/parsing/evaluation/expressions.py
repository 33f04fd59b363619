"""Evaluating expressions."""

import ast
import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from gpuenv.parsing.evaluation.library import OPERATORS, KnownLibrary
from gpuenv.parsing.evaluation.values import (
    CHARACTERS_PER_STEP,
    EVALUATION_ERRORS,
    HOLE,
    UNKNOWN,
    Budget,
    Closure,
    Scope,
    Unknown,
    spoil,
    truth,
)

_CHANGING_METHODS = {"append", "extend", "insert", "remove", "pop", "add", "discard", "update", "setdefault", "clear"}


class ExpressionEvaluator(ABC):
    """Gives the value of an expression. One that fails, or that is of a kind not known here, is unknown."""

    def __init__(self, library: KnownLibrary, budget: Budget) -> None:
        self.library, self.budget = library, budget
        self.is_certain = True
        """False in code that may or may not run. What that code changes becomes unknown."""
        self.failures = 0

    @abstractmethod
    def imported(self, name: str) -> Any:
        """Return the value of a dotted name."""

    @abstractmethod
    def call(self, function: Any, arguments: list[Any], keywords: dict[Any, Any], node: ast.Call, scope: Scope) -> Any:
        """Return the result of a call."""

    @contextmanager
    def uncertain(self, when: bool = True) -> Iterator[None]:
        before, self.is_certain = self.is_certain, self.is_certain and not when
        try:
            yield
        finally:
            self.is_certain = before

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.budget.spend()
        try:
            return self._value(node, scope)
        except EVALUATION_ERRORS:
            self.failures += 1
            return UNKNOWN

    def _value(self, node: ast.expr, scope: Scope) -> Any:
        value = partial(self.value, scope=scope)
        match node:
            case ast.Constant(constant):
                # Files are read as text in either mode.
                return self.library.key(constant).decode() if isinstance(constant, bytes) else constant
            case ast.Name(name):
                found = scope.get(name, Unknown(f"builtins.{name}"))
                return self.imported(found.name) if isinstance(found, Unknown) and found.name else found
            case ast.Attribute(ast.Name("str"), name):
                return lambda text, *arguments: self.attribute(text, name)(*arguments)
            case ast.Attribute(owner, name):
                return self.attribute(value(owner), name)
            case ast.List(items):
                return self._spread(items, scope)
            case ast.Tuple(items):
                return tuple(self._spread(items, scope))
            case ast.Set(items):
                return set(self.library.key(self._spread(items, scope)))
            case ast.Dict(keys, values):
                return self._table([(key and value(key), value(item)) for key, item in zip(keys, values, strict=True)])
            case ast.JoinedStr(parts):
                return "".join(self.library.text(value(part)) for part in parts)
            case ast.FormattedValue(inner, -1 | 115, None):
                return value(inner)
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                return self.library.key(value(owner))[slice(*(part and value(part) for part in (lower, upper, step)))]
            case ast.Subscript(owner, index):
                found = value(owner)
                return (found if isinstance(found, dict) else self.library.key(found))[self.library.key(value(index))]
            case ast.BinOp(left, operator, right):
                return self.operate(operator, value(left), value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return UNKNOWN if (is_true := truth(value(operand))) is None else not is_true
            case ast.UnaryOp(operator, operand):
                return self.library.checked(OPERATORS[type(operator)])(value(operand))
            case ast.Compare(left, operators, others):
                values = [value(left), *map(value, others)]
                return all(self.operate(*step) for step in zip(operators, values, values[1:], strict=False))
            case ast.BoolOp(operator, operands):
                return self._first(isinstance(operator, ast.Or), operands, scope)
            case ast.IfExp(test, body, otherwise) if (is_true := truth(value(test))) is not None:
                return value(body if is_true else otherwise)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) | ast.SetComp(item, loops):
                return [UNKNOWN if inner is None else self.value(item, inner) for inner in self._loop(loops, scope)]
            case ast.DictComp(key, item, loops):
                return self._table(
                    [
                        (UNKNOWN, UNKNOWN) if inner is None else (self.value(key, inner), self.value(item, inner))
                        for inner in self._loop(loops, scope)
                    ]
                )
            case ast.Lambda(arguments, body):
                return Closure(arguments, [ast.Return(body)], scope)
            case ast.NamedExpr(target, inner):
                self.assign(target, found := value(inner), scope)
                return found
            case ast.Call(function, positional, named):
                keywords = self._table([(keyword.arg, value(keyword.value)) for keyword in named])
                return self.call(value(function), self._spread(positional, scope), keywords, node, scope)
        return UNKNOWN

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Unknown):
            return self.imported(f"{owner.name}.{name}") if owner.name else UNKNOWN
        if isinstance(owner, list | set | dict) and name in _CHANGING_METHODS:
            return partial(self.change, owner, name)
        return self.library.attribute(owner, name)

    def operate(self, operator: ast.AST, left: Any, right: Any) -> Any:
        match operator, left, right:
            case ast.Mod(), str(), dict():
                return self.library.format(left, lambda **values: left % values, **right)
            case ast.Mod(), str(), _:
                values = right if isinstance(right, tuple) else [right]
                return self.library.format(left, lambda *values: left % values, *values)
            case ast.Add(), list(), list() | Unknown():
                return self.items(left) + self.items(right)
            case ast.In() | ast.NotIn(), _, dict():
                self.budget.spend(len(right))
                # A key whose value is unknown may not have been set at all.
                right = UNKNOWN if right.get(self.library.key(left)) is UNKNOWN else list(right)
        return self.library.checked(OPERATORS[type(operator)])(left, right)

    def change(self, owner: Any, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a method that changes a list, set or dictionary."""
        self.budget.spend(len(owner) // (1 if method == "remove" else 100))
        try:
            if isinstance(owner, dict) and method == "update":
                changes = self._table([*((None, each) for each in arguments), (None, keywords)])
                if UNKNOWN not in changes:
                    return owner.update(changes if self.is_certain else dict.fromkeys(changes, UNKNOWN))
            elif isinstance(owner, dict) and arguments and not self.is_certain:
                owner[self.library.key(arguments[0])] = UNKNOWN
                return UNKNOWN
            elif self.is_certain:
                if method in ("extend", "update"):
                    arguments = (self.items(arguments[0]),)
                if method == "remove" or not isinstance(owner, list):
                    self.library.key(arguments[:1])
                return getattr(owner, method)(*arguments)
        except EVALUATION_ERRORS:
            self.failures += 1
        self.budget.spend(len(owner))
        spoil(owner)
        return UNKNOWN

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        self.budget.spend()
        match target:
            case ast.Name(name) if f"global {name}" in scope.maps[0]:
                scope.maps[-1][name] = value if self.is_certain else UNKNOWN
            case ast.Name(name):
                scope[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                items = self.items(value)
                if len(targets) == 2 and isinstance(targets[1], ast.Starred) and items and UNKNOWN not in items:
                    items = [items[0], items[1:]]
                for index, inner in enumerate(targets):
                    self.assign(inner, items[index] if len(items) == len(targets) else UNKNOWN, scope)
            case ast.Starred(inner):
                self.assign(inner, value if isinstance(value, list) else UNKNOWN, scope)
            case ast.Subscript(owner, index) if isinstance(found := self.value(owner, scope), list | dict):
                self.change(found, "__setitem__", self.value(index, scope), value)

    def items(self, value: Any) -> list[Any]:
        """Return what a loop over the value yields. An unknown item stands for any number of them."""
        if not isinstance(value, list | tuple | set | dict | str | io.StringIO):
            return [UNKNOWN]
        items = sorted(value, key=str) if isinstance(value, set) else list(value)
        self.budget.spend(sum(1 + len(item) // CHARACTERS_PER_STEP if isinstance(item, str) else 1 for item in items))
        return [UNKNOWN if isinstance(item, str) and HOLE in item else item for item in items]

    def _spread(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        return [
            item
            for node in nodes
            for item in (
                self.items(self.value(node.value, scope))
                if isinstance(node, ast.Starred)
                else [self.value(node, scope)]
            )
        ]

    def _table(self, pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
        """Return a dictionary of the pairs, in which the key None stands for `**`."""
        table: dict[Any, Any] = {}
        for key, value in pairs:
            if key is None and isinstance(value, dict):
                self.budget.spend(len(value))
                table.update(value)
            elif key is None or isinstance(key, Unknown):
                table[UNKNOWN] = UNKNOWN
            else:
                table[self.library.key(key)] = value
        return table

    def _first(self, wanted: bool, operands: list[ast.expr], scope: Scope) -> Any:
        """Evaluate `or` if `wanted` is true, and else `and`."""
        has_unknown = False
        for operand in operands:
            with self.uncertain(has_unknown):
                is_true = truth(value := self.value(operand, scope))
            if is_true is wanted:
                return UNKNOWN if has_unknown and not isinstance(value, bool) else value
            has_unknown = has_unknown or is_true is None
        return UNKNOWN if has_unknown else value

    def _loop(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope | None]:
        """Yield the scope of each item of a comprehension, or None where it is unknown whether there is one."""
        if not loops:
            yield scope
            return
        for item in self.items(self.value(loops[0].iter, scope)):
            self.assign(loops[0].target, item, inner := scope.new_child())
            passes = truth(self._first(False, loops[0].ifs, inner)) if loops[0].ifs else True
            if item is UNKNOWN or passes is None:
                yield None
            elif passes:
                yield from self._loop(loops[1:], inner)
