"""Reading and writing lock files: YAML with one line per package, so that a change is a small diff."""

import os
import shutil
from itertools import chain, count
from pathlib import Path
from typing import Any

import yaml

from gpuenv.errors import InputError
from gpuenv.lock.model import FORMAT, Lock
from gpuenv.parsing.documents import parse_yaml, validate_stored
from gpuenv.system.files import atomic_write, read_text, write_text

_HEADER = "# Written by gpuenv. Keep it in version control; `gpuenv build --lock FILE` builds exactly these files.\n"


class _Dumper(yaml.SafeDumper):
    def represent_dict(self, data: Any) -> yaml.MappingNode:
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style="name" in data)


_Dumper.add_representer(dict, _Dumper.represent_dict)


def format_lock(lock: Lock) -> str:
    """Return the text of the lock's file."""
    data = {"format": lock.format, **lock.model_dump(mode="json", exclude_defaults=True)}
    data["base"] = {"kind": lock.base.kind, **data["base"]}
    return _HEADER + yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=10_000, allow_unicode=True)


def parse_lock(text: str, source: str) -> Lock:
    """Parse the text of a lock file. `source` names it in errors.

    Raises InputError if the text is not a lock, or is of a newer format than this release reads.
    """
    hint = "Restore the file, or make a new one with `gpuenv lock`."
    return validate_stored(Lock, parse_yaml(text, source, hint), newest_format=FORMAT, source=source, remedy=hint)


def read_lock(path: Path) -> Lock:
    """Read a lock file. Raises InputError if it is missing or is not a lock."""
    return parse_lock(read_text(path), str(path))


def lock_if_readable(path: Path) -> Lock | None:
    """Read a lock file, or return None if that fails. The command that needs the lock reports the error."""
    try:
        return read_lock(path)
    except InputError:
        return None


def write_lock(lock: Lock, path: Path) -> None:
    """Write the lock to `path` atomically, replacing any file there."""
    write_text(path, format_lock(lock))


def is_lock_file(path: Path) -> bool:
    """Tell whether gpuenv wrote this file. One that a merge has damaged is recognised by its header."""
    try:
        text = read_text(path) if path.is_file() else ""
        return _HEADER in text or bool(parse_lock(text, str(path)))
    except InputError:
        return False


def require_replaceable(path: Path) -> None:
    """Refuse to overwrite a file that is not a lock. One named gpuenv.lock counts as a lock, however damaged."""
    if os.path.lexists(path) and path.name != "gpuenv.lock" and not is_lock_file(path):
        raise InputError(f"{path} exists, and is not a lock.", "Name another file, or remove that one.")


def back_up(path: Path) -> Path:
    """Copy a lock file to NAME.old, replacing the previous backup, and return that path.

    If another kind of file has that name, NAME.old2 is used, and so on.
    """
    names = (path.with_name(f"{path.name}.old{number}") for number in chain([""], count(2)))
    backup = next(name for name in names if not os.path.lexists(name) or (is_lock_file(name) and not name.is_symlink()))
    with atomic_write(backup) as temporary:
        shutil.copyfile(path, temporary)
    return backup
