"""Telling from a name what a file or an extra is for."""

import re

_OTHER_PURPOSES = {
    *("doc", "docs", "test", "tests", "testing", "dev", "develop", "development", "lint", "ci", "build", "optional"),
    *("demo", "demos", "example", "examples", "notebook", "notebooks", "readthedocs", "quality", "colab"),
    *("cpu", "mac", "macos", "osx", "mps", "m1", "apple", "win", "win64", "windows", "arm", "arm64", "aarch64"),
    *("rocm", "amd", "tpu", "xpu", "npu", "ascend", "intel", "jetson", "directml"),
}


def words_of(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))


def is_for_something_else(name: str) -> bool:
    """Return whether it is for docs, tests or development, or for another kind of machine."""
    return bool(words_of(name) & _OTHER_PURPOSES)
