"""Reading the credentials that `docker login` or `podman login` stored for a registry."""

import os
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from docker.auth import load_config
from docker.errors import DockerException

from gpuenv._compat import keep_released_names
from gpuenv.errors import HostError
from gpuenv.system.paths import expand_home


@dataclass(frozen=True)
class Credentials:
    """A registry's user and password, or an OAuth refresh token (`identity_token`) in their place."""

    user: str
    password: str = field(repr=False)
    identity_token: str = field(repr=False)


def find_credentials(registry: str, repository_path: str = "") -> Credentials | None:
    """Return Docker's credentials for a repository, or else Podman's.

    They are read anew each time, since a credential helper's password may last only an hour.
    """
    for path in (None, *_podman_auth_files()):
        try:
            stored = (
                _podman_entry(path, registry, repository_path) if path else load_config().resolve_authconfig(registry)
            )
        except (DockerException, ValueError, TypeError, AttributeError, KeyError) as error:
            # The error's own text may quote the file, and so a password.
            raise HostError(
                f"Cannot read the credentials for {registry} from {path or 'the Docker configuration'}: "
                f"the file is malformed, or its credential helper is missing or failed ({type(error).__name__}).",
                f"Run `docker login {registry}`, which shows the problem or fixes it.",
            ) from None
        # A helper's keys are capitalised, and the file's are not.
        entry = {key.lower(): value or "" for key, value in (stored or {}).items()}
        if entry.get("password") or entry.get("identitytoken"):
            return Credentials(entry.get("username", ""), entry.get("password", ""), entry.get("identitytoken", ""))
    return None


def _podman_entry(file: str, registry: str, repository_path: str) -> Any:
    """Look a repository up in one of Podman's files. It has keys such as HOST/NAMESPACE, and the longest match wins."""
    config = load_config(file)
    by_namespace = {key: config.auths.pop(key) for key in list(config.auths) if "/" in key and "://" not in key}
    repository = PurePosixPath(registry, repository_path)
    matches = (by_namespace.get(str(namespace)) for namespace in (repository, *repository.parents))
    return next(filter(None, matches), None) or config.resolve_authconfig(registry)


def _podman_auth_files() -> list[str]:
    runtime_dir = os.environ.get("XDG_RUNTIME_DIR")
    until_logout = f"{runtime_dir}/containers/auth.json" if runtime_dir else f"/run/containers/{_user_id()}/auth.json"
    persistent = f"{os.environ.get('XDG_CONFIG_HOME') or expand_home('~/.config')}/containers/auth.json"
    override = os.environ.get("REGISTRY_AUTH_FILE")
    return [path for path in ([override] if override else [until_logout, persistent]) if os.access(path, os.R_OK)]


def _user_id() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0


keep_released_names(__name__)
