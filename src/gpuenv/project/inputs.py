"""Turning a project into the pipeline's inputs. Mistakes in its files are found here, before the slow part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gpuenv._compat import keep_released_names
from gpuenv.certify import Plan, read_scripts
from gpuenv.download.installer_config import uv_indexes
from gpuenv.lock import Additions, Sources
from gpuenv.lock.python.overrides import PYTHON, overridden, replacements
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.versions import minor_of
from gpuenv.progress import SILENT, Progress
from gpuenv.project.checks import check_files, check_settings
from gpuenv.project.frameworks import FrameworkLines
from gpuenv.project.overrides import read_overrides
from gpuenv.project.project import Project
from gpuenv.project.pythons import LIKELY_PYTHONS, python_settings
from gpuenv.project.read_requirements import read_requirements
from gpuenv.project.readers.indexes import is_a_frameworks_index
from gpuenv.project.requirements_file import Requirements
from gpuenv.project.settings import Settings
from gpuenv.resolver import Request
from gpuenv.resolver.request import read_framework, read_version

DEFAULT_REQUIREMENTS = "requirements.txt"


@dataclass(frozen=True)
class Inputs:
    """What the pipeline needs from a project: the request, the additions and the package sources."""

    request: Request
    """What the stack must satisfy."""
    additions: Additions | None
    """None if there is neither a project file nor anything to add."""
    sources: Sources
    """Where packages come from."""


def read_inputs(
    project: Project,
    sources: Sources | None = None,
    progress: Progress = SILENT,
    *,
    matrix: Matrix | None = None,
) -> Inputs:
    """Check a project and read its requirements files. The indexes that they name are added to `sources`."""
    matrix = matrix or builtin()
    check_settings(project, matrix=matrix)
    check_files(project)
    settings, sources = project.settings, sources or Sources()
    requirements = read_requirements(project, matrix=matrix)
    for note in (*project.notes, *requirements.notes):
        progress.note(note)
    if settings.gpus and not (project.path or settings.requirements) and project.locate(DEFAULT_REQUIREMENTS).is_file():
        progress.note(f"{DEFAULT_REQUIREMENTS} is not used. For its packages, run `gpuenv init` first, or add -r.")
    overrides = requirements.overrides | read_overrides(settings.overrides)
    python, pythons = overrides.get(PYTHON, settings.python), tuple[str, ...]()
    if PYTHON not in overrides:
        pythons, replaces_theirs = python_settings(requirements.requires_python, python, progress)
        overrides |= {PYTHON: minor_of(read_version(PYTHON, python) or "")} if replaces_theirs else {}
    requirements.wanted = overridden(requirements.wanted, overrides)
    requirements.constraints = [bound for bound in requirements.constraints if bound.name not in overrides]
    request = _request(settings, requirements, overrides, python, pythons, matrix)
    additions = _additions(project, requirements, overrides)
    named = [folder.resolve() for folder in sources.find_links]
    sources = replace(
        sources,
        find_links=(*sources.find_links, *requirements.link_folders),
        pip_options=(*sources.pip_options, *requirements.pip_options),
        repository_links=tuple(
            folder
            for folder in requirements.link_folders
            if requirements.holds(folder) and folder.resolve() not in named
        ),
        # uv would read these from the project's pyproject.toml by itself.
        skipped_indexes=tuple(index.address for index in uv_indexes() if is_a_frameworks_index(index.address, matrix)),
        skipped_uv_settings=("override-dependencies", "exclude-dependencies") if requirements.overrides else (),
    )
    return Inputs(request, additions if project.path or additions != Additions() else None, sources)


def read_plan(
    project: Project, scripts: Sequence[Path] = (), time_limit: float | None = None, *, matrix: Matrix | None = None
) -> Plan:
    """Check a project, and return the workloads to run: the project's own scripts, then `scripts`."""
    check_settings(project, matrix)
    return Plan(read_scripts([*map(project.locate, project.settings.scripts), *scripts], project.folder), time_limit)


def _request(
    settings: Settings,
    requirements: Requirements,
    overrides: Mapping[str, str],
    python: str | None,
    pythons: tuple[str, ...],
    matrix: Matrix,
) -> Request:
    lines = FrameworkLines(
        requirements.wanted,
        [*requirements.constraints, *replacements(overrides).values()],
        python or next((minor for minor in LIKELY_PYTHONS if minor in pythons), None),
        settings.cuda,
        matrix,
    )
    framework = lines.primary(settings.framework)
    names_a_variant = settings.cuda or (settings.framework and read_framework(settings.framework, matrix).cuda)
    return Request(
        framework=framework,
        alongside=lines.alongside(framework, settings.as_of),
        python=python,
        pythons=pythons,
        preferred_cuda=requirements.cuda,
        pypi_fallback=bool(requirements.wanted or requirements.local) and not names_a_variant,
        **settings.model_dump(include={"gpus", "driver", "cuda", "cudnn", "allow_ptx", "as_of"}),
    )


def _additions(project: Project, requirements: Requirements, overrides: Mapping[str, str]) -> Additions:
    settings = project.settings
    return Additions(
        pip=tuple(sorted({str(line) for line in requirements.wanted})),
        constraints=tuple(sorted({str(line) for line in requirements.constraints})),
        apt=tuple(sorted({*settings.apt, *requirements.apt})),
        devel=settings.devel,
        env=dict(sorted(settings.env.items())),
        build_env=dict(sorted(settings.build_env.items())),
        files=tuple(sorted({name.replace("\\", "/") for name in settings.files})),
        local=tuple(sorted(set(requirements.local), key=str)),
        editable=tuple(sorted(set(requirements.editable))),
        conda=tuple(sorted({*settings.conda, *requirements.conda})),
        compiler=settings.compiler,
        as_of=settings.as_of,
        overrides=dict(sorted(overrides.items())),
        imports=tuple(sorted(set(settings.imports))),
        skip_imports=tuple(sorted(set(settings.skip_imports))),
    )


keep_released_names(__name__)
