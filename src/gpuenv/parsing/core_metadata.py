"""What the tool that made a source archive recorded in it: PKG-INFO, and setuptools' requires.txt."""

import re
from dataclasses import replace

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpuenv.parsing.package_metadata import PackageMetadata
from gpuenv.parsing.requirement_text import requirement_lines, standard_bounds, standard_requirement

# From here on, a field that is not listed as Dynamic is the same in every wheel.
_BINDING_SINCE = Version("2.2")
_EXTRA = re.compile(r'(?:; | and )extra == "([^"]+)"$')


def with_pkg_info(metadata: PackageMetadata, text: str) -> PackageMetadata:
    """Return the metadata with the fields of a PKG-INFO that are binding. Raises ValueError."""
    fields, _ = parse_email(text)
    metadata = replace(
        metadata,
        name=fields.get("name", metadata.name),
        version=str(Version(fields["version"])) if "version" in fields else metadata.version,
        requires_python=metadata.requires_python or standard_bounds(fields.get("requires_python", "")) or None,
    )
    is_dynamic = "requires-dist" in map(str.lower, fields.get("dynamic", ()))
    if is_dynamic or Version(fields.get("metadata_version", "1")) < _BINDING_SINCE:
        return metadata
    groups: dict[str, list[str]] = {canonicalize_name(name): [] for name in ("", *fields.get("provides_extra", ()))}
    for line in map(standard_requirement, fields.get("requires_dist", ())):
        extra = _EXTRA.search(line)
        requirement = Requirement(_EXTRA.sub("", line))
        if "extra ==" in str(requirement.marker):  # Only the usual form can be split off.
            return metadata
        groups.setdefault(canonicalize_name(extra[1]) if extra else "", []).append(str(requirement))
    return replace(_with_groups(metadata, groups, "PKG-INFO"), is_inferred=False)


def with_requires_txt(metadata: PackageMetadata, text: str, path: str) -> PackageMetadata:
    """Return the metadata with the requirements of an egg-info's requires.txt. Raises ValueError."""
    groups: dict[str, list[str]] = {"": []}
    extra = marker = ""
    for line in requirement_lines(text):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            groups.setdefault(extra := canonicalize_name(extra), [])
        else:
            groups[extra].append(standard_requirement(line, marker))
    return replace(_with_groups(metadata, groups, path), is_inferred=True)


def _with_groups(metadata: PackageMetadata, groups: dict[str, list[str]], path: str) -> PackageMetadata:
    extras = {extra: tuple(lines) for extra, lines in groups.items() if extra}
    return replace(metadata, requires=tuple(groups[""]), extras=extras, read_from=(path,))
