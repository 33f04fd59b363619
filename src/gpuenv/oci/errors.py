"""The registry failures that callers tell apart."""

from gpuenv.errors import HostError, InputError, RefusedError


class RegistryUnreachableError(HostError):
    """No registry answers at that host, or its TLS certificate is not trusted."""


class AccessDeniedError(HostError):
    """The registry denied access. Many registries also do that for a repository that does not exist."""


class RejectedRequestError(HostError):
    """The registry rejected the request. Some answer so, in place of a 404, when they lack an API."""


class BusyRegistryError(HostError):
    """The registry failed in a way that may not recur."""

    retry_after: float = 0
    """The wait that it asked for, in seconds."""


class DeadRedirectError(HostError):
    """The registry redirected to another host, which answered 404."""


class NotFoundError(InputError):
    """The registry answers, and has no such repository, image or blob."""


class BadContentError(RefusedError):
    """What the registry sent does not match its digest, is malformed, or is too large."""
