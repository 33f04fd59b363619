"""Run by the image's Python (3.6 or later) after an install: removes what is left out, then compiles bytecode.

Usage: python tidy.py [FILE]    Each line of FILE is a path in site-packages, where * also matches /.
"""

import fnmatch
import importlib.util
import marshal
import os
import re
import sys
import sysconfig
import types
import warnings

CHECKED_HASH = b"\x03\0\0\0"
FILES_PER_PROCESS = 64
LICENCE = re.compile(r"licen[cs]e|copying|copyright|notice|eula", re.IGNORECASE)


def files_under(top):
    return sorted(os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)


def leave_out(site_packages, patterns):
    unwanted = re.compile("|".join(map(fnmatch.translate, patterns)))
    for path in files_under(site_packages) if patterns else ():  # An empty expression would match every file.
        name = path[len(site_packages) + 1 :]
        if unwanted.match(name) and not LICENCE.search(name):
            os.unlink(path)


def lacks_bytecode(source):
    """Bytecode that names its source's time counts as none, since engines change the times."""
    try:
        with open(importlib.util.cache_from_source(source), "rb") as compiled, open(source, "rb") as text:
            return compiled.read(16)[4:] != CHECKED_HASH + importlib.util.source_hash(text.read())
    except OSError:
        return os.path.isfile(source)


def has_unordered_set(constant, in_set=False):
    """Before Python 3.11 a set is stored in the order of its hashes, and that of None is its address."""
    if isinstance(constant, types.CodeType):
        return any(map(has_unordered_set, constant.co_consts))
    if isinstance(constant, (tuple, frozenset)):
        return any(has_unordered_set(each, in_set or isinstance(constant, frozenset)) for each in constant)
    return in_set and (constant is None or constant is Ellipsis)


def write_bytecode(source):
    with open(source, "rb") as file:
        text = file.read()
    try:
        code = compile(text, source, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Packages ship templates, and code for other Pythons.
    if sys.version_info < (3, 11) and has_unordered_set(code):
        return
    # marshal marks the names that something else holds, and the interpreter's caches hold some by chance.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    target = importlib.util.cache_from_source(source)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target + ".new", "wb") as file:
        file.write(importlib.util.MAGIC_NUMBER + CHECKED_HASH + importlib.util.source_hash(text) + marshal.dumps(code))
    os.replace(target + ".new", target)


def compile_all(sources):
    """A .pyc file's bytes depend on what its process compiled before, so each fixed batch gets a fresh process."""
    warnings.simplefilter("ignore")
    most, running, failures = len(os.sched_getaffinity(0)), 0, 0
    for start in range(0, len(sources), FILES_PER_PROCESS):
        if running == most:
            running, failures = running - 1, failures + os.wait()[1]
        if os.fork() == 0:
            for source in sources[start : start + FILES_PER_PROCESS]:
                write_bytecode(source)
            os._exit(0)
        running += 1
    if failures + sum(os.wait()[1] for _ in range(running)):
        sys.exit("Bytecode could not be written.")


def main(left_out=None):
    if left_out:
        with open(left_out) as file:
            leave_out(sysconfig.get_path("purelib"), file.read().split())
    if sys.version_info >= (3, 7):
        own = os.path.join(sys.prefix, "lib", f"python{sysconfig.get_python_version()}")
        compile_all([each for each in files_under(own) if each.endswith(".py") and lacks_bytecode(each)])


if __name__ == "__main__":
    main(*sys.argv[1:])
