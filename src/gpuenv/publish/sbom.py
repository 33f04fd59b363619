"""A CycloneDX bill of materials of what an image really holds."""

import uuid
from datetime import UTC, datetime
from typing import Any

from packageurl import PackageURL

from gpuenv import __version__
from gpuenv.audit import Inventory, Package
from gpuenv.oci import Reference

CYCLONEDX = "https://cyclonedx.org/bom"


def make_sbom(inventory: Inventory, image: Reference) -> dict[str, Any]:
    """Return the CycloneDX document for an inventory. `image` names a manifest by digest."""
    # A damaged record may give no name, and a purl needs one.
    components = [_component(package) for package in inventory.packages if any(map(str.isalnum, package.name))]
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
    name = image.path.rpartition("/")[2]
    purl = str(PackageURL("oci", None, name, image.tag_or_digest, {"repository_url": image.repository}))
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
            kind, namespace, qualifiers = "pypi", None, {}
        case "conda":
            kind, namespace = "conda", None
            qualifiers = {"build": package.build, "channel": package.channel, "subdir": package.subdir}
        case "deb":
            kind, namespace = "deb", (package.distro or "debian").partition("-")[0].lower()
            qualifiers = {"arch": package.arch, "distro": package.distro}
    present = {key: value for key, value in qualifiers.items() if value}
    purl = str(PackageURL(kind, namespace, package.name, package.version, present))
    return {
        "type": "library",
        "bom-ref": f"{purl} in {package.location}",
        "name": package.name,
        "version": package.version,
        "purl": purl,
        "evidence": {"occurrences": [{"location": package.location}]},
    }
