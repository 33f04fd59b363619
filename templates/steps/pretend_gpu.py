"""The sitecustomize of a CUDA build (Python 3.6 or later): tells a package's setup.py that the GPU is there.

Many build for the CPU alone unless `torch.cuda.is_available()`, and have no variable to say otherwise.
"""

import importlib.machinery
import os
import sys


def is_asked_by_package():
    """PyTorch's own code must still hear the truth, or it would start the driver."""
    return sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] != "torch"


def pretend(module, name, answer):
    real = getattr(module, name)
    setattr(module, name, lambda *args, **kwargs: answer if is_asked_by_package() else real(*args, **kwargs))


class Finder:
    def find_spec(self, name, path, target=None):
        spec = name == "torch.cuda" and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def execute_and_pretend(module):
            execute(module)
            pretend(module, "is_available", True)
            pretend(module, "device_count", 1)
            pretend(module, "current_device", 0)
            pretend(module, "get_device_capability", tuple(map(int, os.environ["PRETENDED_CAPABILITY"].split("."))))

        spec.loader.exec_module = execute_and_pretend
        return spec


sys.meta_path.insert(0, Finder())
