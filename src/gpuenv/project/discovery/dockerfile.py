"""Reading a repository's Dockerfile: its install commands and the tag of its base image."""

import re

from gpuenv.matrix import Matrix
from gpuenv.project.discovery.commands import Instructions, MentionedVersion, install_commands, joined_lines
from gpuenv.project.discovery.file_names import is_for_something_else
from gpuenv.project.discovery.repository import Repository

_NAME = re.compile(r"(?:(?:\w+/)?docker\w*/)?(?:dockerfile(?:[._-][\w.-]+)?|[\w.-]+\.dockerfile)", re.IGNORECASE)
_VARIABLE = re.compile(r"""(?:ARG|ENV) +(\w+)[= ]["']?([\w.+:/-]{1,100})""", re.IGNORECASE)
# NVIDIA's own images are tagged with a year and a month, which is no release of the framework.
_FROM = re.compile(r"FROM +(?:--\S+ +)?(?:\S+/)?([\w-]+):(\d\.\d{1,2}(?:\.\d{1,2})?)(?![\d.])", re.IGNORECASE)
_PYTHON = re.compile(r"python(3\.\d{1,2})(?:-dev|-venv)?")
_MAX_BYTES = 100_000


def read_dockerfile(repository: Repository, matrix: Matrix) -> Instructions:
    """Read the Dockerfile that is nearest the top and is for a GPU, if there is one."""
    names = (name for name in repository.files if _NAME.fullmatch(name) and not is_for_something_else(name))
    found = Instructions()
    if not (name := min(names, key=lambda name: (name.count("/"), "gpu" not in name.lower(), len(name)), default=None)):
        return found
    variables: dict[str, str] = {}
    for number, raw in joined_lines(repository.text(name, _MAX_BYTES)):
        line = re.sub(r"\$\{?(\w+)\}?", lambda match: variables.get(match[1], match[0]), raw.strip())
        if variable := _VARIABLE.match(line):
            variables[variable[1]] = variable[2]
        elif (base := _FROM.match(line)) and base[1] in ("python", *matrix.framework_names):
            found.versions.append(MentionedVersion(base[1], base[2], "exact", name, number))
        elif line.upper().startswith("RUN "):
            found.commands += install_commands(line, name, number)
    found.versions += [
        MentionedVersion("python", python[1], "exact", name, command.line)
        for command in found.commands
        for python in map(_PYTHON.fullmatch, command.packages)
        if python
    ]
    return found
