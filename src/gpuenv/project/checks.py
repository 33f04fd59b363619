"""What can be wrong in a project's settings, found before the slow part and named with its line or option."""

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
from gpuenv.oci import parse_reference
from gpuenv.oci.reference import parse_published
from gpuenv.project.project import Project
from gpuenv.resolver.request import read_version
from gpuenv.text import shortened

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def check_settings(project: Project) -> None:
    """All but `files`."""
    settings = project.settings
    checks: dict[str, Callable[[str], object]] = {
        **{key: partial(read_version, key) for key in ("python", "cuda", "cudnn")},
        "base_image": _check_base,
        "image": check_image_name,
        "repository": parse_published,
        "apt": _check_debian_name,
        "env": lambda name: _check_variable(name, settings.env[name]),
        "scripts": lambda name: read_scripts([project.locate(name)]),
    }
    for key, check in checks.items():
        given = getattr(settings, key) or ()
        for value in [given] if isinstance(given, str) else given:
            with _naming(project.place(key, value)):
                check(value)


def check_files(project: Project) -> None:
    """They are judged together, since a link in one may lead into another."""
    names = project.settings.files
    if failure := _gathering_fails(project, names):
        alone = (
            name for name in names if (own := _gathering_fails(project, [name])) and own.message == failure.message
        )
        with _naming(project.place("files", next(alone, names[0]))):
            raise failure


@contextmanager
def _naming(place: str | None) -> Iterator[None]:
    try:
        yield
    except (InputError, RefusedError) as error:
        if not place:
            raise
        raise type(error)(f"{place}: {error.message}", error.hint) from None


def _check_base(name: str) -> None:
    parse_reference(name)
    if name != name.strip():
        raise InputError("The base image's name has a space or a line break at one end.", "Remove it.")


def check_image_name(name: str) -> None:
    if parse_reference(name).digest:
        raise InputError(f"{name} is an image that does not exist yet, so it has no digest.", "Use NAME:TAG.")


def _check_debian_name(name: str) -> None:
    try:
        TypeAdapter(DebianName).validate_python(name)
    except ValidationError:
        wrong = f"{shortened(repr(name))} is not a Debian package's name."
        raise InputError(wrong, "Write it as in --apt libgl1.") from None
    check_debs([name])


def _check_variable(name: str, value: str) -> None:
    if _CONTROL.search(value):
        raise InputError(f"`env` gives {name} a line break or a control character.", "Put its value on one line.")
    if f"${name}" in value or f"${{{name}}}" in value:
        raise InputError(
            f"`env` gives {name} the value {value}, but values are taken literally.",
            f"Leave out ${name}. What you give for PATH or LD_LIBRARY_PATH is put after the image's own.",
        )


def _gathering_fails(project: Project, names: Sequence[str]) -> GpuenvError | None:
    try:
        collect_project_files(project.folder, [name.replace("\\", "/") for name in names])
    except InputError as failure:
        return failure
    return None
