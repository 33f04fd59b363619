"""The model of conda-names.yaml: what conda's packages are called on PyPI and in Debian."""

import fnmatch
import re
from functools import cache

from gpuenv.matrix.fields import Format, MatrixModel, Words


def matches(name: str, patterns: tuple[str, ...]) -> bool:
    """Return whether a name is one of these, where * stands for any text."""
    return bool(_compiled(patterns).match(name))


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")


class RequirementCorrections(MatrixModel):
    """What people put in a requirements file that pip cannot install in an image."""

    renamed: dict[str, str] = {}
    own_versions: Words = ()
    """The renamed ones whose versions say nothing of the package that is meant."""
    skipped: dict[str, Words] = {}
    """By the reason, which completes "since it is"."""
    cpu_tags: Words = ()
    site_tags: Words = ()
    dated_by_conda: Words = ()


class CondaNames(MatrixModel):
    """The contents of conda-names.yaml. Names are normalised as PyPI's are, except for a leading underscore."""

    format: Format
    export_markers: Words = ()
    """What nobody lists by hand. A file with several of them is an export."""
    cuda: Words = ()
    """The packages whose version is CUDA's."""
    cpu_only: Words = ()
    nvcc: Words = ()
    pypi: dict[str, str] = {}
    same_on_pypi: Words = ()
    longer_versions: Words = ()
    """PyPI's packages that add a part to the version that conda has."""
    other_versions: Words = ()
    """conda's packages whose versions PyPI often lacks."""
    programs: dict[str, Words] = {}
    """Debian's packages for each."""
    libraries: dict[str, Words] = {}
    """As `programs`, but an export lists these only as dependencies."""
    conda_forge: Words = ()
    """Programs that Debian lacks."""
    not_on_pypi: Words = ()
    """Python packages that only a conda channel has."""
    skipped: Words = ()
    skipped_in_exports: Words = ()
    """Packages of an export's `pip` list that the stack decides."""
    requirements: RequirementCorrections = RequirementCorrections()
