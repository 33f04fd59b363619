"""The parts of Python and its library that an evaluation knows. All else is unknown."""

import ast
import io
import json
import operator
import posixpath
import re
from collections import namedtuple
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from gpuenv.parsing.documents import parse_toml
from gpuenv.parsing.evaluation.files import ROOT, PackageFolder, WrittenText, parse_python
from gpuenv.parsing.evaluation.regexes import REGEX_FUNCTIONS, call_regex, compile_regex
from gpuenv.parsing.evaluation.values import CHARACTERS_PER_STEP, HOLE, UNKNOWN, Budget
from gpuenv.parsing.requirement_text import requirement_lines

VersionInfo = namedtuple("VersionInfo", "major minor micro")

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Div: operator.truediv,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}

# Each makes a result that is not much larger than its arguments.
_ATTRIBUTES = {
    str: "strip lstrip rstrip split rsplit splitlines partition rpartition startswith endswith lower upper find rfind "
    "index count isdigit isspace isalpha removeprefix removesuffix",
    list: "index count copy",
    set: "union difference intersection copy",
    io.StringIO: "read readline readlines close",
    WrittenText: "close flush",
    PurePosixPath: "parent name stem suffix joinpath with_name with_suffix as_posix",
    re.Match: "group groups groupdict start end",
    Requirement: "name specifier extras url marker",
    Version: "major minor micro release base_version public",
    VersionInfo: "major minor micro",
}
_MAX_ARGUMENTS_SIZE = 500_000
_MAX_METHOD_ARGUMENTS_SIZE = 1000
# A field with a large or computed width, or one that looks into its value.
_WIDE_FORMAT = re.compile(r"%[-+ #0.]*+(\*|[\d.]{3})|%\((?!\w*+\)s)|\{[^{}:]*+:(?!.{0,2}\})|\{[^{}:.\[]*+[.\[]")


class KnownLibrary:
    """Python as on Linux, with no environment variable set. A function raises for an argument that is unknown."""

    def __init__(self, folder: PackageFolder, budget: Budget, python_minor: int) -> None:
        self._folder, self._budget = folder, budget
        version = VersionInfo(3, python_minor, 99)
        self.by_python = {
            "sys.version_info": version,
            "sys.version": f"3.{python_minor}.99",
            "sys.hexversion": 3 << 24 | python_minor << 16 | 99 << 8,
            "platform.python_version": lambda: f"3.{python_minor}.99",
            "platform.python_version_tuple": lambda: tuple(map(str, version)),
        }
        environment: dict[str, str] = {}
        self.names: dict[str, Any] = {
            **{name: self.checked(function) for name, function in self._functions().items()},
            "sys.platform": "linux",
            "sys.argv": ["setup.py", "bdist_wheel"],
            "sys.path": [],
            "sys.maxsize": 2**63 - 1,
            "sys.implementation.name": "cpython",
            "os.name": "posix",
            "os.environ": environment,
            "os.getenv": lambda key, default=None: environment.get(key, default),
            **dict.fromkeys(("os.sep", "os.path.sep"), "/"),
            **dict.fromkeys(("os.curdir", "os.path.curdir"), "."),
            **{f"re.{name}": re.RegexFlag[name] for name in ("M", "MULTILINE", "I", "IGNORECASE", "S", "DOTALL")},
            **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), self._dict),
            "builtins.print": lambda *_, **__: None,
        }

    def _functions(self) -> dict[str, Callable[..., Any]]:
        folder = self._folder
        builtins = (str, int, float, bool, len, list, tuple, set, sorted, any, all, min, max, repr)
        paths = ("join", "dirname", "basename", "normpath", "split", "splitext")
        return {
            **{f"builtins.{function.__name__}": function for function in builtins},
            **{f"os.path.{name}": getattr(posixpath, name) for name in paths},
            **{f"re.{name}": partial(call_regex, self._budget, name) for name in REGEX_FUNCTIONS},
            "re.compile": partial(compile_regex, self._budget),
            **dict.fromkeys(("builtins.open", "io.open", "codecs.open"), folder.open),
            **dict.fromkeys(("os.path.abspath", "os.path.realpath"), _absolute),
            **dict.fromkeys(("os.fspath", "distutils.util.convert_path", "setuptools.convert_path"), str),
            **dict.fromkeys(("packaging.version.parse", "packaging.version.Version"), Version),
            **dict.fromkeys(("tomllib.loads", "tomli.loads", "toml.loads"), self._slow(parse_toml)),
            "builtins.enumerate": lambda *arguments: list(enumerate(*arguments)),
            "builtins.zip": lambda *lists: list(zip(*lists, strict=False)),
            "builtins.next": lambda items, *default: [*items, *default][0] if isinstance(items, list) else UNKNOWN,
            "builtins.reversed": lambda items: items[::-1],
            "builtins.sum": lambda items, start=0: [*start, *chain(*items)] if start != 0 else sum(items),
            **dict.fromkeys(("builtins.eval", "ast.literal_eval"), self._slow(_literal)),
            "itertools.chain": lambda *lists: list(chain(*lists)),
            "itertools.chain.from_iterable": lambda lists: list(chain(*lists)),
            "json.load": json.load,
            "json.loads": json.loads,
            "os.getcwd": lambda: ROOT,
            "os.path.exists": folder.exists,
            "os.path.isfile": folder.is_file,
            "pathlib.Path": PurePosixPath,
            "pathlib.Path.cwd": lambda: PurePosixPath(ROOT),
            "packaging.requirements.Requirement": self._slow(Requirement),
            "pkg_resources.parse_requirements": lambda lines: list(
                map(self._slow(Requirement), requirement_lines(lines))
            ),
            "platform.system": lambda: "Linux",
            "platform.machine": lambda: "x86_64",
            "platform.python_implementation": lambda: "CPython",
        }

    def checked(self, function: Callable[..., Any], largest: int = _MAX_ARGUMENTS_SIZE) -> Callable[..., Any]:
        """Return the function, made to pay for its arguments and to raise for unknown ones."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            given = [*arguments, *keywords.values()]
            if self._budget.size(given) > largest or any(map(callable, given)):
                raise ValueError("an argument is too large, or a function")
            result = function(*arguments, **keywords)
            with suppress(ValueError):  # A written file may have unknown parts.
                self._budget.size(result)
            return result

        return call

    def attribute(self, value: Any, name: str) -> Any:
        """Return an attribute of a known value."""
        if name in _ATTRIBUTES.get(type(value), "").split():
            found = getattr(value, name)
            if not callable(found):
                return self.key(found)
            method = self.checked(found, _MAX_METHOD_ARGUMENTS_SIZE)
            return lambda *arguments, **keywords: self._budget.size(value) and method(*arguments, **keywords)
        match value, name:
            case str(), "format":
                return partial(self.format, value, value.format)
            case str(), "join" | "replace":
                return self.checked(partial(self._growing, value, name))
            case str(), "encode" | "decode":
                return lambda *_, **__: value
            case dict(), "items" | "keys" | "values":
                return lambda: [UNKNOWN] if UNKNOWN in value else list(getattr(self._dict(value), name)())
            case dict(), "get":
                return lambda key, default=None: value.get(self.key(key), value.get(UNKNOWN, default))
            case dict(), "copy":
                return partial(self._dict, value)
            case WrittenText(), "write":
                return lambda text: self._budget.spend(value.write(self.text(text)) // CHARACTERS_PER_STEP)
            case re.Pattern(), _ if name in REGEX_FUNCTIONS:
                return self.checked(partial(call_regex, self._budget, name, value.pattern, flags=value.flags))
            case PurePosixPath(), "parents":
                return self.key(list(islice(value.parents, 5)))
            case PurePosixPath(), "resolve" | "absolute":
                return lambda: PurePosixPath(_absolute(self.key(value)))
            case PurePosixPath(), "open" | "exists" | "is_file":
                return self.checked(partial(getattr(self._folder, name), value))
            case PurePosixPath(), "read_text" | "read_bytes":
                return partial(self._folder.read, value)
        return UNKNOWN

    def key(self, value: Any) -> Any:
        """Return a value that is used as a key or an index, which must be known."""
        self._budget.size(value)
        return value

    def text(self, value: Any) -> str:
        """Return a value as text, with a hole if it is unknown."""
        try:
            self._budget.size(value.replace(HOLE, "") if isinstance(value, str) else value)
        except ValueError:
            return HOLE
        return str(value)

    def format(self, template: str, apply: Callable[..., str], /, *arguments: Any, **keywords: Any) -> str:
        """Fill in a template by `%` or `format`."""
        if _WIDE_FORMAT.search(template):
            raise ValueError("a field that could be huge")
        values = [value if isinstance(value, int) else self.text(value) for value in (*arguments, *keywords.values())]
        longest = max((len(str(value)) for value in values), default=0)
        self._budget.spend((template.count("{") + template.count("%")) * (1 + longest // CHARACTERS_PER_STEP))
        self._budget.spend(len(template) // CHARACTERS_PER_STEP)
        return apply(*values[: len(arguments)], **dict(zip(keywords, values[len(arguments) :], strict=True)))

    def _growing(self, text: str, method: str, *arguments: Any) -> Any:
        growth = len(text) * len(arguments[0]) if method == "join" else text.count(arguments[0]) * len(arguments[1])
        self._budget.spend(growth // CHARACTERS_PER_STEP)
        return getattr(self.key(text), method)(*arguments)

    def _dict(self, items: Any = (), /, **keywords: Any) -> dict[Any, Any]:
        self._budget.spend(len(items))
        pairs = items if isinstance(items, dict) else {self.key(key): value for key, value in items}
        return {**pairs, **keywords}

    def _slow(self, parse: Callable[[str], Any]) -> Callable[[str], Any]:
        """Return a parser that is written in Python, made to pay for each character."""

        def call(text: str) -> Any:
            self._budget.spend(len(text))
            return parse(text)

        return call


def _literal(text: str) -> Any:
    (statement,) = parse_python(text.strip()).body
    return ast.literal_eval(statement.value) if isinstance(statement, ast.Expr) else UNKNOWN


def _absolute(path: object) -> str:
    return posixpath.normpath(posixpath.join(ROOT, str(path)))
