"""The loader of matrices/. Each file is parsed and validated when it is first needed."""

import os
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from gpuenv.errors import InputError
from gpuenv.matrix.cuda import CudaTable, LibrarySet, LibrarySets
from gpuenv.matrix.framework import Defect, Defects, Framework
from gpuenv.matrix.gpus import GpuIndex, GpuTable
from gpuenv.matrix.log_patterns import LogPatterns
from gpuenv.matrix.overlays import (
    PACKAGE_TABLES,
    SITE_VARIABLE,
    Document,
    merge,
    merge_builds,
    refuse_certified,
    refuse_repeated_builds,
    require_site_file,
    rows_of,
    site_folders,
)
from gpuenv.model import Model, describe_problems
from gpuenv.parsing.documents import PACKAGED_MATRIX, parse_yaml
from gpuenv.system.paths import data_dir
from gpuenv.text import shortened

if TYPE_CHECKING:
    from gpuenv.matrix.addon_builds import AddonBuilds
    from gpuenv.matrix.addons import Addons
    from gpuenv.matrix.build_tools import BuildTools, Companion
    from gpuenv.matrix.conda_names import CondaNames
    from gpuenv.matrix.import_checks import ImportChecks
    from gpuenv.matrix.import_names import ImportNames
    from gpuenv.matrix.known_breaks import KnownBreaks
    from gpuenv.matrix.libraries import KnownLibraries
    from gpuenv.matrix.restricted_files import LicenceNote
    from gpuenv.matrix.system_needs import SystemNeeds
    from gpuenv.matrix.toolchains import Toolchains

_FORMAT = "1"
_AUDIT = "audit"
_NO_FRAMEWORK, _NO_FRAMEWORK_FILE = "none", "no-framework.yaml"
# A first folder that lacks one of these gets the packaged file.
_OPTIONAL_FILES = (*PACKAGE_TABLES, _NO_FRAMEWORK_FILE, "licences.yaml", "tools.yaml")
_Table = TypeVar("_Table", bound=Model)


class Matrix:
    """The GPUs, CUDA releases and frameworks in some folders laid out like matrices/.

    The first folder is the base. If it lacks tools.yaml, licences.yaml or a file about Python packages, such as
    companions.yaml, the packaged file is used.

    Later folders are a site's: they add to the base's lists and maps. They can certify nothing, and may not hold
    tools.yaml or licences.yaml.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = tuple(folders)
        self._documents: dict[Path, Document] = {}
        self._frameworks: dict[str, Framework] = {}

    @cached_property
    def platform(self) -> CudaTable:
        """Return the architectures, CUDA toolkits and drivers of cuda.yaml."""
        return self.load(CudaTable, "cuda.yaml")

    @cached_property
    def gpus(self) -> GpuIndex:
        """Return the GPUs of gpus.yaml, searchable by name."""
        table = self.load(GpuTable, "gpus.yaml")
        return GpuIndex(table, (capability for row in self.platform.architectures for capability in row.capabilities))

    @cached_property
    def library_sets(self) -> tuple[LibrarySet, ...]:
        """Return the sets of NVIDIA's libraries in library-sets.yaml."""
        return self.load(LibrarySets, "library-sets.yaml").sets

    @cached_property
    def shared_defects(self) -> tuple[Defect, ...]:
        """Return the defects of defects.yaml, which affect every framework."""
        return self.load(Defects, "defects.yaml").defects

    @cached_property
    def signatures(self) -> LogPatterns:
        """Return the log patterns of signatures.yaml."""
        return self.load(LogPatterns, "signatures.yaml")

    # Only the later stages need the models below, and defining them would slow every start.

    @cached_property
    def build_tools(self) -> "BuildTools":
        """Return what every image is built with, from tools.yaml."""
        from gpuenv.matrix.build_tools import BuildTools

        return self.load(BuildTools, "tools.yaml")

    @cached_property
    def addons(self) -> "Addons":
        """Return the packages with GPU code of their own, from addons.yaml."""
        from gpuenv.matrix.addons import Addons

        return self.load(Addons, "addons.yaml")

    @cached_property
    def addon_builds(self) -> "AddonBuilds":
        """Return what binds each build of an add-on, from addon-builds.yaml."""
        from gpuenv.matrix.addon_builds import ADDON_BUILDS, AddonBuilds

        return self.load(AddonBuilds, ADDON_BUILDS)

    @cached_property
    def toolchains(self) -> "Toolchains":
        """Return what compiles CUDA extensions, from toolchains.yaml."""
        from gpuenv.matrix.toolchains import Toolchains

        return self.load(Toolchains, "toolchains.yaml")

    @cached_property
    def companions(self) -> "dict[str, Companion]":
        """Return the packages of companions.yaml, such as torchvision, by normalised name."""
        from gpuenv.matrix.build_tools import Companions

        return self.load(Companions, "companions.yaml").companions

    @cached_property
    def conda_names(self) -> "CondaNames":
        """Return what conda's packages are called on PyPI and in Debian, from conda-names.yaml."""
        from gpuenv.matrix.conda_names import CondaNames

        return self.load(CondaNames, "conda-names.yaml")

    @cached_property
    def import_names(self) -> "ImportNames":
        """Return which package provides a module, from import-names.yaml."""
        from gpuenv.matrix.import_names import ImportNames

        return self.load(ImportNames, "import-names.yaml")

    @cached_property
    def import_checks(self) -> "ImportChecks":
        """Return how packages are imported in an image, and why that fails, from import-checks.yaml."""
        from gpuenv.matrix.import_checks import ImportChecks

        return self.load(ImportChecks, "import-checks.yaml")

    @cached_property
    def system_needs(self) -> "SystemNeeds":
        """Return the libraries, programs and compilers that Python packages need, from system-needs.yaml."""
        from gpuenv.matrix.system_needs import SystemNeeds

        return self.load(SystemNeeds, "system-needs.yaml")

    @cached_property
    def known_breaks(self) -> "KnownBreaks":
        """Return the conflicts between packages that no metadata states, from known-breaks.yaml."""
        from gpuenv.matrix.known_breaks import KnownBreaks

        return self.load(KnownBreaks, "known-breaks.yaml")

    @cached_property
    def licences(self) -> "tuple[LicenceNote, ...]":
        """Return the files with restrictive licences, from licences.yaml."""
        from gpuenv.matrix.restricted_files import Licences

        return self.load(Licences, "licences.yaml").restricted

    @cached_property
    def libraries(self) -> "KnownLibraries":
        """Return the shared libraries that the audit knows, from libraries.yaml and the frameworks' files."""
        from gpuenv.matrix.libraries import AuditSection, KnownLibraries, LibraryTable

        by_framework = {}
        for name in (*self.framework_names, _NO_FRAMEWORK):
            file, document = self._framework_file(name)
            by_framework[name] = self._validate(AuditSection, file, {_AUDIT: document.get(_AUDIT, {})}).audit
        return KnownLibraries(**dict(self.load(LibraryTable, "libraries.yaml")), frameworks=by_framework)

    @cached_property
    def framework_names(self) -> tuple[str, ...]:
        """Return the frameworks' names in order, without reading their files."""
        return tuple(sorted({path.stem for folder in self.folders for path in folder.glob("frameworks/[!.]*.yaml")}))

    def frameworks(self) -> tuple[Framework, ...]:
        """Return all frameworks, in order of name."""
        return tuple(map(self._framework, self.framework_names))

    @property
    def no_framework(self) -> Framework:
        """Return CUDA alone, which stands in a framework's place under the name `none`, and is not among them."""
        return self._framework(_NO_FRAMEWORK)

    def find_framework(self, name: str) -> Framework:
        """Find a framework by its name, an alias or a distribution's name. Raise InputError if there is none."""
        normalized = name.strip().lower().replace("_", "-").replace(" ", "-")
        if normalized in (*self.framework_names, _NO_FRAMEWORK):
            return self._framework(normalized)
        spellings = {known: known for known in self.framework_names}
        # Aliases resemble their names, so the right file is usually the first one read.
        for candidate in get_close_matches(normalized[:40], self.framework_names, len(self.framework_names), cutoff=0):
            document = self._document(f"frameworks/{candidate}.yaml")
            aliases, patterns = (str(document.get(key, "")).split() for key in ("aliases", "distributions"))
            if normalized in aliases or any(fnmatchcase(normalized, pattern) for pattern in patterns):
                return self._framework(candidate)
            spellings |= dict.fromkeys(aliases, candidate)
        nearest = dict.fromkeys(spellings[match] for match in get_close_matches(normalized[:40], spellings))
        guess = f"The nearest is {' or '.join(nearest)}. " if nearest else ""
        raise InputError(
            f"No framework is known as '{name[:60]}'.", f"{guess}The frameworks are {', '.join(self.framework_names)}."
        )

    def _framework(self, name: str) -> Framework:
        if name not in self._frameworks:
            file, whole = self._framework_file(name)
            document = {key: value for key, value in whole.items() if key != _AUDIT}
            self._frameworks[name] = self._validate(Framework, file, self._with_site_rules(file, document))
        return self._frameworks[name]

    def _framework_file(self, name: str) -> tuple[str, Document]:
        file = _NO_FRAMEWORK_FILE if name == _NO_FRAMEWORK else f"frameworks/{name}.yaml"
        document = self._document(file)
        if document.get("name") != name:
            raise InputError(
                f"{self._paths(file)[-1]} is not named after its framework.",
                f"Name it after one of {', '.join(other for other in self.framework_names if other != name)}, "
                f"or write `name: {name}` in it for a new one.",
            )
        return file, document

    def _with_site_rules(self, file: str, document: Document) -> Document:
        rows = rows_of(document, "builds")
        if len(self.folders) == 1 or rows != document.get("builds"):
            return document
        for path in self._site_paths(file):
            refuse_certified(self._parsed(path), path)
            refuse_repeated_builds(self._parsed(path))
        framework_files = [self._parsed(path) for path in self._site_paths(file)]
        names = ("cuda.yaml", "defects.yaml", "library-sets.yaml")
        shared_files = [self._parsed(path) for name in names for path in self._site_paths(name)]
        return document | {"builds": merge_builds(rows, framework_files, shared_files)}

    def load(self, model: type[_Table], name: str) -> _Table:
        """Load the file of this name, with the sites' additions, as a model."""
        return self._validate(model, name, self._document(name))

    def _validate(self, model: type[_Table], name: str, document: object) -> _Table:
        # A test checks the packaged files against each other, so that no command reads further files for that.
        is_custom = not all(map(_is_packaged, self._paths(name)))
        try:
            table = model.model_validate(document, context={"matrix": self} if is_custom else None)
        except ValidationError as error:
            where = self._where(name, document, error.errors()[0]["loc"])
            raise InputError(
                f"{where}: {describe_problems(error)}.", "docs/reference/matrices.md has the schema."
            ) from error
        if not all(map(_is_packaged, self.folders)):
            self._check_references(table, name, document)
        return table

    def _check_references(self, table: Model, name: str, document: object) -> None:
        from gpuenv.matrix.cross_references import references_in

        for location, names, noun, known in references_in(table, self):
            if unknown := next((used for used in names if used is not None and used not in known), None):
                nearest = get_close_matches(unknown[:60], known, 5, cutoff=0)
                raise InputError(
                    f"{self._where(name, document, location)}: '{shortened(unknown)}' is not a {noun}.",
                    f"The nearest are {', '.join(nearest)}." if nearest else "Remove it.",
                )

    def _where(self, name: str, document: object, location: Sequence[str | int]) -> str:
        from gpuenv.matrix.overlay_files import place_of

        return place_of(document, location) or " with ".join(map(str, self._paths(name))) or name

    def _paths(self, name: str) -> list[Path]:
        """Return the files of this name, in the order in which they are merged."""
        bases = [*self.folders[:1], *([data_dir("matrices")] if name in _OPTIONAL_FILES else [])]
        return [folder / name for folder in bases if (folder / name).is_file()][:1] + self._site_paths(name)

    def _site_paths(self, name: str) -> list[Path]:
        return [require_site_file(folder, name) for folder in self.folders[1:] if (folder / name).is_file()]

    def _document(self, name: str) -> Document:
        return reduce(merge, map(self._parsed, self._paths(name)), {})

    def _parsed(self, path: Path) -> Document:
        if path not in self._documents:
            self._documents[path] = _parse(path)
        return self._documents[path]


def _is_packaged(path: Path) -> bool:
    return path.is_relative_to(data_dir("matrices"))


def _parse(path: Path) -> Document:
    if _is_packaged(path):
        document = parse_yaml(path.read_text(encoding="utf-8"), str(path), "Reinstall gpuenv.", PACKAGED_MATRIX)
    else:
        from gpuenv.matrix.overlay_files import read_site_file

        document = read_site_file(path)
    if not isinstance(document, dict) or not document.get("format"):
        raise InputError(f"{path} does not say which format it has.", f"Begin it with `format: {_FORMAT}`.")
    if document["format"] != _FORMAT:
        version = str(document["format"])[:40]
        raise InputError(f"{path} has format {version}, and this gpuenv reads {_FORMAT}.", "Upgrade gpuenv.")
    return document


def builtin() -> Matrix:
    """Return the matrices that come with gpuenv, overlaid with the folders that GPUENV_MATRICES names."""
    return _with_site(os.environ.get(SITE_VARIABLE, ""))


@cache
def _with_site(setting: str) -> Matrix:
    return Matrix([data_dir("matrices"), *site_folders(setting)])
