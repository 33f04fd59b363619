"""A site's own folders, laid over the matrices that come with gpuenv."""

import os
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gpuenv.errors import InputError
from gpuenv.matrix.versions import padded
from gpuenv.system.paths import expand_home

SITE_VARIABLE = "GPUENV_MATRICES"
Document = dict[str, Any]

PACKAGE_TABLES = (
    "addon-builds.yaml",
    "addons.yaml",
    "companions.yaml",
    "conda-names.yaml",
    "import-checks.yaml",
    "import-names.yaml",
    "known-breaks.yaml",
    "system-needs.yaml",
    "toolchains.yaml",
)
"""The files about Python packages other than the frameworks."""
_TABLES = (
    *PACKAGE_TABLES,
    "cuda.yaml",
    "defects.yaml",
    "gpus.yaml",
    "libraries.yaml",
    "library-sets.yaml",
    "signatures.yaml",
)
_CERTIFICATE_KEYS = ("certified", "certified_with")
# Any other key of a framework's file may change what is installed.
_KEYS_THAT_INSTALL_NOTHING = {
    "format",
    "title",
    "aliases",
    "in_logs",
    "ended",
    "rewritten_in",
    "moves_with",
    "workloads_need",
    "cpu_packages",
    "successor",
    "remarks",
    "audit",
    "sources",
    "builds",
    "defects",
}


def site_folders(setting: str) -> list[Path]:
    """Return the folders that GPUENV_MATRICES names. A YAML file that would be skipped silently is an error."""
    folders = [expand_home(entry).absolute() for entry in setting.split(os.pathsep) if entry]
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{SITE_VARIABLE} names {folder}, which is not a folder.", "Make it, or fix the path.")
        for path in sorted([*folder.glob("*"), *folder.glob("*/*"), *folder.glob("frameworks/*/*")]):
            name = path.relative_to(folder).as_posix()
            hidden = any(part.startswith(".") for part in name.split("/"))
            if path.suffix.lower() in (".yaml", ".yml") and not hidden:
                require_site_file(folder, name)
    return folders


def require_site_file(folder: Path, name: str) -> Path:
    """Return the path of a site's file. Raise InputError if a site may not add a file of this name."""
    path = folder / name
    if name in _TABLES or (path.parent == folder / "frameworks" and path.suffix == ".yaml"):
        return path
    nearest = "".join(f"The nearest is {match}. " for match in get_close_matches(name, _TABLES, 1, 0.8))
    raise InputError(
        f"{path} is not a file that a site can add.", f"{nearest}They are frameworks/NAME.yaml, {', '.join(_TABLES)}."
    )


def merge(earlier: Any, later: Any) -> Any:
    """Merge two documents: maps by key, and lists end to end. For anything else, the later wins."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: merge(earlier.get(key), value) for key, value in later.items()}
    return earlier + later if isinstance(earlier, list) and isinstance(later, list) else later


def rows_of(document: Mapping[str, Any], key: str) -> list[Document]:
    """Return the maps in the list under `key`. Validation reports anything else that is there."""
    rows = document.get(key)
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def build_key(row: Mapping[str, Any]) -> tuple[object, ...]:
    """Return a key that is equal for two rows about the same build."""
    return padded(str(row.get("version"))), str(row.get("variant")), str(row.get("index", "usual"))


def refuse_certified(document: Document, path: Path) -> None:
    """Raise InputError if a site's file marks a build as certified."""
    for row in rows_of(document, "builds"):
        if any(key in row for key in _CERTIFICATE_KEYS):
            raise InputError(
                f"{path}: a site's build cannot be marked `certified`, as {row.get('version')} is.",
                "Remove `certified` and `certified_with`. Your own runs count through `gpuenv certify` and `publish`.",
            )


def refuse_repeated_builds(document: Document) -> None:
    """Raise InputError if one file has two rows for a build. Only between files is the later meant to win."""
    from gpuenv.matrix.overlay_files import place_of

    seen: dict[object, Document] = {}
    for row in rows_of(document, "builds"):
        if (first := seen.setdefault(build_key(row), row)) is not row:
            raise InputError(f"{place_of(row)}: this build is already in {place_of(first)}.", "Keep one of the two.")


def without_certificates(row: Mapping[str, Any]) -> Document:
    return {key: value for key, value in row.items() if key not in _CERTIFICATE_KEYS}


def merge_builds(rows: Iterable[Document], own: Sequence[Document], shared: Sequence[Document]) -> list[Document]:
    """Return a framework's rows in order of release, the later of two for one build replacing the earlier.

    A certificate covers only what ran. It is dropped if the site's files for this framework (`own`), or for all
    (`shared`), may make the build install anything else.
    """
    altered = (
        any(set(document) - _KEYS_THAT_INSTALL_NOTHING for document in own)
        or any(key in document for document in shared for key in ("base_image", "dependency_window_days"))
        or any("mend" in defect for document in (*own, *shared) for defect in rows_of(document, "defects"))
    )
    sets = [library_set.get("name") for document in shared for library_set in rows_of(document, "sets")]
    unique = {build_key(row): row for row in rows}
    builds = (
        without_certificates(row) if altered or row.get("certified_with") in sets else row for row in unique.values()
    )
    return sorted(builds, key=lambda row: padded(str(row.get("version"))))
