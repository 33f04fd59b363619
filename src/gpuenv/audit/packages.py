"""Installed packages, from the records that pip, conda and dpkg leave."""

import csv
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from packaging.metadata import RawMetadata, parse_email
from packaging.utils import canonicalize_name

from gpuenv.audit.inventory import Package

_FIELD = re.compile(r"^([A-Za-z-]+):(.*)", re.MULTILINE)
_LIBRARY_ENDING = re.compile(r"\.so(\.[0-9.]+)?$")


def parse_metadata_headers(text: str) -> RawMetadata:
    """Parse METADATA or PKG-INFO up to the description, which is most of the file."""
    parsed, unparsed = parse_email(re.split(r"\r?\n\r?\n", text, maxsplit=1)[0])
    # pip takes the first value of a field that is repeated by mistake.
    return cast(RawMetadata, {key: unparsed[key][0] for key in ("name", "version") if key in unparsed} | parsed)


def read_metadata(text: str) -> tuple[str, str] | None:
    """Return a distribution's normalised name and its version, from METADATA or PKG-INFO."""
    headers = parse_metadata_headers(text)
    name, version = headers.get("name", "").strip(), headers.get("version", "").strip()
    return (canonicalize_name(name), version) if name and version else None


def read_record(text: str) -> tuple[str, ...]:
    """Return the shared libraries in a wheel's RECORD, relative to site-packages. Skip a damaged line."""
    paths = []
    for line in text.splitlines():
        if ".so" in line:
            with suppress(csv.Error):
                paths.append(next(csv.reader([line]))[0])
    return tuple(filter(_LIBRARY_ENDING.search, paths))


def read_conda_record(text: str, path: str) -> Package | None:
    """Return the package that a file in conda-meta describes, or None if the file is damaged."""
    try:
        record = json.loads(text)
        subdir = str(record.get("subdir") or "")
        # The channel is often a URL, which may hold credentials.
        channel = str(record.get("channel") or "").rstrip("/").removesuffix(f"/{subdir}").rpartition("/")[2]
        return Package(
            kind="conda",
            name=record["name"],
            version=record["version"],
            location=posixpath.dirname(posixpath.dirname(path)),
            build=record.get("build"),
            subdir=subdir or None,
            channel=channel if re.fullmatch(r"[\w-]+", channel) else None,
        )
    except (ValueError, KeyError, AttributeError, RecursionError):
        return None


def read_dpkg_status(text: str, distro: str | None) -> Iterator[Package]:
    """Yield the installed packages in dpkg's status file."""
    for paragraph in text.split("\n\n"):
        fields = _fields(paragraph)
        # Distroless images keep one paragraph a file, with no status.
        if {"package", "version"} <= fields.keys() and fields.get("status", " installed").endswith(" installed"):
            name, version, arch = fields["package"], fields["version"], fields.get("architecture")
            yield Package(kind="deb", name=name, version=version, arch=arch, distro=distro)


def read_distro(os_release: str) -> str | None:
    """Return ID-VERSION_ID from the text of os-release, such as debian-12."""
    values = dict(re.findall(r"""^(ID|VERSION_ID)=["']?([\w.-]+)""", os_release, re.MULTILINE))
    return "-".join(values[key] for key in ("ID", "VERSION_ID") if key in values) or None


def _fields(paragraph: str) -> dict[str, str]:
    return {name.lower(): value.strip() for name, value in reversed(_FIELD.findall(paragraph)) if value.strip()}
