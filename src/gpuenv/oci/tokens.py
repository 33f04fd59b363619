"""Answering a registry's challenge: with the credentials themselves, or with a token from its token service."""

import base64
import re
from collections.abc import Mapping
from urllib.parse import urlencode

import requests

from gpuenv._compat import keep_released_names
from gpuenv.errors import HostError
from gpuenv.oci.credentials import Credentials
from gpuenv.oci.http import Http, origin_of, read_body
from gpuenv.oci.manifests import parse_object

# A header may hold several challenges. A word with no `=` after it begins the next.
_CHALLENGE_PART = re.compile(r'([\w-]{1,40})(?:\s*(=)\s*(?:"([^"]*)"|([^\s,]*)))?')
_TOKEN = re.compile(r"[!-~]+")


def basic_authorization(login: Credentials | None) -> str | None:
    """Return the Authorization header for HTTP Basic authentication, or None if there are no credentials."""
    return "Basic " + base64.b64encode(f"{login.user}:{login.password}".encode()).decode() if login else None


def bearer_challenge(header: str) -> dict[str, str]:
    """Return the parameters of the Bearer challenge in a WWW-Authenticate header."""
    scheme, parameters = "", {}
    for word, has_value, quoted, bare in _CHALLENGE_PART.findall(header):
        if not has_value:
            scheme = word.lower()
        elif scheme == "bearer":
            parameters[word.lower()] = quoted or bare
    return parameters


def request_token(
    http: Http, challenge: Mapping[str, str], login: Credentials | None, repository_path: str, actions: str
) -> requests.Response:
    """Ask the challenge's token service for a token that allows `actions`, such as "pull,push", on a repository."""
    realm = challenge["realm"]
    service = {"service": challenge["service"]} if "service" in challenge else {}
    scopes = _scopes(challenge.get("scope", ""), repository_path, actions)
    if login and login.identity_token:
        form = {**service, "scope": " ".join(scopes), "client_id": "gpuenv"}
        form |= {"grant_type": "refresh_token", "refresh_token": login.identity_token}
        return http.send("POST", realm, {"Content-Type": "application/x-www-form-urlencoded"}, urlencode(form).encode())
    query, authorization = urlencode({**service, "scope": scopes}, doseq=True), basic_authorization(login)
    headers = {"Authorization": authorization} if authorization else {}
    return http.send("GET", f"{realm}{'&' if '?' in realm else '?'}{query}", headers)


def read_token(reply: requests.Response) -> str:
    """Return the token in a token service's response."""
    host = origin_of(reply.url)[1]
    grant = parse_object(read_body(reply), f"The token that {host} sent")
    token = grant.get("token") or grant.get("access_token")
    if not (isinstance(token, str) and _TOKEN.fullmatch(token)):
        raise HostError(f"{host} sent no usable token.", "Tell whoever runs the registry.")
    return token


def _scopes(challenge_scopes: str, repository_path: str, actions: str) -> list[str]:
    """Return the scopes to ask for: ours, and the challenge's, which may give the repository another name.

    Each repository gets only one, since some services read only the first.
    """
    scopes: dict[str, str] = {}
    for scope in [*challenge_scopes.split(), f"repository:{repository_path}:{actions}"]:
        resource, _, scope_actions = scope.rpartition(":")
        if resource.startswith("repository:"):
            all_actions = sorted({*actions.split(","), *scope_actions.split(",")})
            scopes.setdefault(resource, f"{resource}:{','.join(all_actions)}")
        else:
            scopes[scope] = scope
    return list(scopes.values())


keep_released_names(__name__)
