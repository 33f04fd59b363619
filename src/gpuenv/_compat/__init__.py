"""Keep the import paths and signatures of earlier releases working. gpuenv itself uses none of them.

`moved.py` lists where each name is now. The other modules wrap today's functions in their released signatures.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

from gpuenv._compat.moved import MODULES, NAMES

# Importing a submodule sets it on its package, which would replace the package's function of the same name.
_NAMED_LIKE_A_FUNCTION = {"gpuenv.lock": "fetch", "gpuenv.certify": "examine"}


def keep_released_names(module_name: str) -> None:
    """Make a module that kept its path answer to the names that it has lost. Call it on the module's last line."""
    namespace = vars(sys.modules[module_name])
    namespace["__getattr__"] = partial(_released_attribute, module_name, namespace.get("__getattr__"))
    if "__all__" in namespace:
        namespace["__all__"] += _lost_names(module_name)
    if function := _NAMED_LIKE_A_FUNCTION.get(module_name):
        sys.modules[f"{module_name}.{function}"] = _MovedModule(f"{module_name}.{function}")


def keep_released_modules() -> None:
    """Make the old path of each moved module importable."""
    sys.meta_path.append(_MovedModuleFinder())


def _relative(module_name: str) -> str:
    return module_name.partition(".")[2]


def _lost_names(module_name: str) -> list[str]:
    prefix = f"{_relative(module_name)}:"
    return [key.removeprefix(prefix) for key in NAMES if key.startswith(prefix)]


def _public_names(module_name: str, module: ModuleType) -> list[str]:
    return [*(name for name in vars(module) if not name.startswith("_")), *_lost_names(module_name)]


def _location(module_name: str, name: str) -> tuple[ModuleType, str] | None:
    """Find the module that holds a released name today, and the name that it has there."""
    old_path = _relative(module_name)
    if target := NAMES.get(f"{old_path}:{name}"):
        path, _, name = target.partition(":")
        return import_module(f"gpuenv.{path}"), name
    if old_path in MODULES and not name.startswith("__"):
        return import_module(f"gpuenv.{MODULES[old_path]}"), name
    return None


def _released_attribute(module_name: str, own_getattr: Callable[[str], object] | None, name: str) -> object:
    if _relative(f"{module_name}.{name}") in MODULES:
        return import_module(f"{module_name}.{name}")
    if name == "__all__":
        path = _relative(module_name)
        return _public_names(module_name, import_module(f"gpuenv.{MODULES.get(path, path)}".rstrip(".")))
    if location := _location(module_name, name):
        return getattr(*location)
    if own_getattr:
        return own_getattr(name)
    raise AttributeError(f"module {module_name!r} has no attribute {name!r}")


class _MovedModule(ModuleType):
    """Stands at a module's old path. Writes go to the new module too, so that patching by the old path has effect."""

    def __getattr__(self, name: str) -> object:
        return _released_attribute(self.__name__, None, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not isinstance(value, _MovedModule) and (location := _location(self.__name__, name)):
            setattr(*location, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if location := _location(self.__name__, name):
            delattr(*location)
        else:
            super().__delattr__(name)


class _MovedModuleFinder:
    """Python's last finder, and its own loader. It does not derive from importlib.abc, which is slow to import."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("gpuenv.") or _relative(name) not in MODULES:
            return None
        is_package = any(old_path.startswith(f"{_relative(name)}.") for old_path in MODULES)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _MovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass
