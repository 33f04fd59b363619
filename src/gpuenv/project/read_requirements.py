"""Reading all that a project's `requirements` and `pip` ask for."""

from gpuenv.matrix import Matrix
from gpuenv.project.project import Project
from gpuenv.project.requirement import parse_requirement
from gpuenv.project.requirements_file import Requirements


def read_requirements(project: Project, matrix: Matrix | None = None) -> Requirements:
    """Read the project's requirements. One under `pip` replaces a file's for the same package."""
    requirements = Requirements(matrix=matrix, folder=project.folder)
    for name in project.settings.requirements:
        requirements.read(project.locate(name))
    inline = [parse_requirement(text, "pip") for text in project.settings.pip]
    names = {requirement.name for requirement in inline}
    replaced = dict.fromkeys(str(line) for line in requirements.wanted if line.name in names and line not in inline)
    requirements.notes += (f"`pip` or --pip takes the place of {line} in the requirements files." for line in replaced)
    requirements.wanted = [
        *(requirement for requirement in requirements.wanted if requirement.name not in names),
        *inline,
    ]
    return requirements
