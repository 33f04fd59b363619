"""Which certificate authorities (CAs) gpuenv trusts. For each kind of server, it follows the tools that use it."""

import os
import ssl
from pathlib import Path

_PIP_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_ENGINE_FOLDERS = ("~/.docker", "/etc/docker", "~/.config/containers", "/etc/containers")


def index_ca_bundle(pip_cert: str | None) -> str | None:
    """Return the CA file for package indexes: pip's `cert` setting, or else one that a variable names."""
    return next(filter(None, [pip_cert, *map(os.environ.get, _PIP_VARIABLES)]), None)


def registry_ca_bundle(host: str) -> str | bool:
    """Return the CA file for a registry, or True for the one that comes with requests.

    Docker's and Podman's `certs.d` come first, then REQUESTS_CA_BUNDLE, then the system's file.
    """
    # Path.expanduser would raise for a user with no home.
    folders = (Path(os.path.expanduser(folder), "certs.d", host) for folder in _ENGINE_FOLDERS)  # noqa: PTH111
    candidates = (
        *(str(path) for folder in folders for path in _ca_files(folder)),
        os.environ.get("REQUESTS_CA_BUNDLE"),
        ssl.get_default_verify_paths().cafile,
    )
    return next((path for path in candidates if path and os.access(path, os.R_OK)), True)


def _ca_files(folder: Path) -> list[Path]:
    """List the files that the engines accept, which is any that ends in .crt."""
    return [folder / "ca.crt", *sorted(folder.glob("*.crt"))] if os.access(folder, os.R_OK) else []
