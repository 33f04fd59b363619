"""Turning a registry's error response into an error that says what to do next."""

from contextlib import suppress
from urllib.parse import urljoin

import requests

from gpuenv.errors import GpuenvError, HostError
from gpuenv.net.retry import RETRY_STATUSES, retry_after_seconds
from gpuenv.net.urls import redact
from gpuenv.oci.errors import (
    AccessDeniedError,
    BadContentError,
    BusyRegistryError,
    DeadRedirectError,
    NotFoundError,
    RejectedRequestError,
)
from gpuenv.oci.http import origin_of, read_body
from gpuenv.oci.manifests import parse_object
from gpuenv.oci.reference import Reference

_MAX_REASON_LENGTH = 300
_TRY_AGAIN = "Run the same command again. If it fails again, tell whoever runs the registry."


def error_from_response(reply: requests.Response, what: str, reference: Reference, *, logged_in: bool) -> GpuenvError:
    """Return the error for a failed request. `what` names the thing that was asked for, such as "the tag 1"."""
    registry, repository = reference.registry, reference.repository
    reason = ", ".join(filter(None, [f"HTTP {reply.status_code}", _stated_reason(reply)]))
    message = f"{repository}: the request for {what} failed ({reason})."
    is_write = reply.request.method not in ("GET", "HEAD")
    # The status for this varies: 400 on ECR, 412 on Harbor.
    if is_write and "immutab" in reason.lower():
        return HostError(
            message, "The registry's tags are immutable. Choose another tag, or exempt this one from its rule."
        )
    match reply.status_code:
        # A 404 from storage that the registry redirects to says nothing of what the repository holds.
        case 404 if origin_of(reply.url) == origin_of(urljoin(reply.url, f"//{reference.api_host}")):
            create_hint = "Check the name. Some registries, such as ECR, need a repository to be created first."
            hint = create_hint if is_write else "Check the name and the tag."
            return NotFoundError(f"{repository}: {what} was not found ({reason}).", hint)
        case status if status in (401, 403) or "invalid_grant" in reason:
            who = "with the stored credentials" if logged_in else "without credentials"
            return AccessDeniedError(
                f"{repository}: access to {what} was denied {who} ({reason}).",
                f"Check the repository's name, and run `docker login {registry}` as a user who has access to it.",
            )
        case 429:
            if retry_after := reply.headers.get("Retry-After"):
                reason += f"; Retry-After: {retry_after}"
            return _busy_error(
                reply,
                f"{registry} limits the rate of requests ({reason}).",
                f"Try again later. `docker login {registry}` may raise the limit.",
            )
        case 404:
            return DeadRedirectError(message, _TRY_AGAIN)
        case status if status in RETRY_STATUSES:
            return _busy_error(reply, message, _TRY_AGAIN)
    return (RejectedRequestError if reply.status_code in (400, 405, 406, 501) else HostError)(message, _TRY_AGAIN)


def _busy_error(reply: requests.Response, message: str, hint: str) -> BusyRegistryError:
    error = BusyRegistryError(message, hint)
    error.retry_after = retry_after_seconds(reply)
    return error


def _stated_reason(reply: requests.Response) -> str:
    """Return the reason in the response's body, or "".

    Registries write it as the distribution specification says; token services as OAuth does, or with `details`.
    """
    with suppress(BadContentError, HostError, LookupError, TypeError, AttributeError):
        body = parse_object(read_body(reply), "An error")
        error = (body.get("errors") or [body])[0]
        parts = map(error.get, ("code", "error", "message", "error_description", "detail", "details"))
        text = ": ".join(dict.fromkeys(part for part in parts if part and isinstance(part, str)))
        return redact(" ".join(text[:_MAX_REASON_LENGTH].split()))
    return ""
