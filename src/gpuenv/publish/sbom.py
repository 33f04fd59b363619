"""A CycloneDX bill of materials of what an image really holds."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from gpuenv import __version__
from gpuenv.audit import Inventory, Package
from gpuenv.oci import Reference

CYCLONEDX = "https://cyclonedx.org/bom"


def make_sbom(inventory: Inventory, image: Reference) -> dict[str, Any]:
    """`image` names a manifest by digest."""
    components = [_component(package) for package in inventory.packages]
    # A framework that is a program, not a package, has no record of its own.
    components += [
        {
            "type": "application",
            "bom-ref": f"{framework.name} in {framework.location}",
            "name": framework.name,
            "version": framework.version,
        }
        for framework in inventory.frameworks
        if framework.program
    ]
    unique = {component["bom-ref"]: component for component in components}
    purl = _purl("oci", image.path.rpartition("/")[2], image.tag_or_digest, {"repository_url": image.repository})
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "tools": {"components": [{"type": "application", "name": "gpuenv", "version": __version__}]},
            "component": {"type": "container", "name": image.repository, "version": image.digest, "purl": purl},
        },
        "components": [unique[reference] for reference in sorted(unique)],
    }


def _component(package: Package) -> dict[str, Any]:
    qualifiers: dict[str, str | None]
    match package.kind:
        case "wheel":
            kind, qualifiers = "pypi", {}
        case "conda":
            kind, qualifiers = "conda", {"build": package.build, "channel": package.channel, "subdir": package.subdir}
        case "deb":
            vendor = (package.distro or "debian").partition("-")[0].lower()
            kind, qualifiers = f"deb/{vendor}", {"arch": package.arch, "distro": package.distro}
    purl = _purl(kind, package.name, package.version, qualifiers)
    return {
        "type": "library",
        "bom-ref": f"{purl} in {package.location}",
        "name": package.name,
        "version": package.version,
        "purl": purl,
        "evidence": {"occurrences": [{"location": package.location}]},
    }


def _purl(kind: str, name: str, version: str, qualifiers: Mapping[str, str | None]) -> str:
    query = "&".join(f"{key}={quote(value, safe=':')}" for key, value in sorted(qualifiers.items()) if value)
    return f"pkg:{kind}/{quote(name, safe=':')}@{quote(version, safe=':')}" + (f"?{query}" if query else "")
