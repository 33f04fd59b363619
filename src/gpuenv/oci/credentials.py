"""What `docker login` or `podman login` stored for a registry, and the authorities that they trust for it."""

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
    user: str
    password: str = field(repr=False)
    identity_token: str = field(repr=False)


def find_credentials(registry: str, repository_path: str = "") -> Credentials | None:
    """Read anew each time: a helper's password may last only an hour."""
    for path in (None, *_podman_auth_files()):
        try:
            found = _podmans(path, registry, repository_path) if path else load_config().resolve_authconfig(registry)
        except (DockerException, ValueError, TypeError, AttributeError, KeyError) as error:
            # The error's own text may quote the file, and so a password.
            raise HostError(
                f"Cannot read the login for {registry} from {path or 'the Docker configuration'}: "
                f"the file is malformed, or its credential helper is missing or failed ({type(error).__name__}).",
                f"Run `docker login {registry}`, which shows the fault or mends it.",
            ) from None
        # A helper's keys are capitalised, and the file's are not.
        entry = {key.lower(): value or "" for key, value in (found or {}).items()}
        if entry.get("password") or entry.get("identitytoken"):
            return Credentials(entry.get("username", ""), entry.get("password", ""), entry.get("identitytoken", ""))
    return None


def _podmans(file: str, registry: str, repository_path: str) -> Any:
    """Podman keeps logins for parts of a registry too, under HOST/NAMESPACE. The narrowest that fits counts."""
    config = load_config(file)
    partial = {key: config.auths.pop(key) for key in list(config.auths) if "/" in key and "://" not in key}
    repository = PurePosixPath(registry, repository_path)
    fitting = (partial.get(str(namespace)) for namespace in (repository, *repository.parents))
    return next(filter(None, fitting), None) or config.resolve_authconfig(registry)


def _podman_auth_files() -> list[str]:
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    until_logout = f"{runtime}/containers/auth.json" if runtime else f"/run/containers/{_user_id()}/auth.json"
    lasting = f"{os.environ.get('XDG_CONFIG_HOME') or expand_home('~/.config')}/containers/auth.json"
    chosen = os.environ.get("REGISTRY_AUTH_FILE")
    return [path for path in ([chosen] if chosen else [until_logout, lasting]) if os.access(path, os.R_OK)]


def _user_id() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0


keep_released_names(__name__)
