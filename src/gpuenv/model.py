"""The base class of every value that passes between stages or is stored, and digests of such values."""

import hashlib
import json
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from gpuenv._compat import keep_released_names
from gpuenv.text import shortened

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Digest = Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")]
Capability = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,2}\.[0-9]$")]


class Model(BaseModel):
    """An immutable pydantic model that refuses unknown keys, so that a misspelt one is never ignored."""

    # defer_build keeps start-up quick: a command pays only for the models that it uses.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=True)


def describe_problems(error: ValidationError, limit: int = 3) -> str:
    """Describe the first few of a validation's problems, on one line."""
    errors = error.errors(include_url=False, include_context=False, include_input=False)
    problems = (
        f"{shortened('.'.join(map(str, problem['loc']))) or 'top level'}: {problem['msg']}"
        for problem in errors[:limit]
    )
    more = f" (and {len(errors) - limit} more)" if len(errors) > limit else ""
    return "; ".join(shortened(problem, 300) for problem in problems) + more


def digest_of(value: object) -> str:
    """Return the SHA-256 digest of plain data, whatever the order of its keys."""
    return digest_of_bytes(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def digest_of_bytes(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


keep_released_names(__name__)
