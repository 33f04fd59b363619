"""Checks of a project's settings. They run before the slow part, and name the line or the option at fault."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from pydantic import TypeAdapter, ValidationError

from gpuenv.certify import read_scripts
from gpuenv.errors import GpuenvError, InputError, RefusedError
from gpuenv.image.project_files import collect_project_files
from gpuenv.lock.model import DebianName
from gpuenv.lock.python.conflicts import check_debs
from gpuenv.matrix import Matrix
from gpuenv.oci import parse_reference
from gpuenv.oci.reference import parse_published
from gpuenv.project.project import Project
from gpuenv.resolver.request import read_version
from gpuenv.text import shortened

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def check_settings(project: Project, matrix: Matrix | None = None) -> None:
    """Check every setting but `files`, whether the project file or an option gave it."""
    checks: dict[str, Callable[[str], object]] = {
        **{key: partial(read_version, key) for key in ("python", "cuda", "cudnn")},
        "base_image": _check_base,
        "image": check_image_name,
        "repository": parse_published,
        "apt": lambda name: _check_debian_name(name, matrix),
        "env": lambda name: _check_variable(name, project.settings.env[name]),
        "build_env": lambda name: _check_variable(name, project.settings.build_env[name], "build_env"),
        "scripts": lambda name: read_scripts([project.locate(name)]),
    }
    for key, check in checks.items():
        _check_values(project, key, check)


def _check_values(project: Project, key: str, check: Callable[[str], object]) -> None:
    values = getattr(project.settings, key) or ()
    for value in [values] if isinstance(values, str) else values:
        with _located(project, key, value):
            check(value)


def check_files(project: Project) -> None:
    """Check the project's `files`. They are checked together, since a link in one may lead into another."""
    names = project.settings.files
    if error := _collection_error(project, names):
        culprits = (
            name for name in names if (alone := _collection_error(project, [name])) and alone.message == error.message
        )
        with _located(project, "files", next(culprits, names[0])):
            raise error


@contextmanager
def _located(project: Project, key: str, value: str) -> Iterator[None]:
    """Add to an error the line of the project file that holds this value. The line replaces the key's option."""
    try:
        yield
    except (InputError, RefusedError) as error:
        if not (place := project.place(key, value)):
            raise
        settings = tuple(name for name in error.settings if name != key)
        raise type(error)(f"{place}: {error.message}", error.hint, settings=settings) from None


def _check_base(name: str) -> None:
    parse_reference(name)
    if name != name.strip():
        raise InputError("The base image's name has a space or a line break at one end.", "Remove it.")


def check_image_name(name: str) -> None:
    """Raise InputError unless an image can be built under this name."""
    if parse_reference(name).digest:
        raise InputError(f"{name} is an image that does not exist yet, so it has no digest.", "Use NAME:TAG.")


def _check_debian_name(name: str, matrix: Matrix | None) -> None:
    try:
        TypeAdapter(DebianName).validate_python(name)
    except ValidationError:
        message = f"{shortened(repr(name))} is not a Debian package's name."
        raise InputError(message, "Give one name, such as libgl1.", settings=("apt",)) from None
    check_debs([name], matrix=matrix)


def _check_variable(name: str, value: str, key: str = "env") -> None:
    if _CONTROL.search(value):
        raise InputError(f"`{key}` gives {name} a line break or a control character.", "Put its value on one line.")
    if f"${name}" in value or f"${{{name}}}" in value:
        raise InputError(
            f"`{key}` gives {name} the value {value}, but values are taken literally.",
            f"Leave out ${name}. What you give for PATH or LD_LIBRARY_PATH is put after the image's own.",
        )


def _collection_error(project: Project, names: Sequence[str]) -> GpuenvError | None:
    try:
        collect_project_files(project.folder, [name.replace("\\", "/") for name in names])
    except InputError as failure:
        return failure
    return None
