"""An image's identity, which unlike its ID and manifest digest is the same for every engine and format."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

from gpuenv.model import Digest, Model, digest_of

__all__ = ["ImageContent"]


class ImageContent(Model):
    """The layers, and the settings that affect what runs in them."""

    diff_ids: tuple[Digest, ...]
    """The digests of the uncompressed layers, from the bottom up."""
    env: tuple[str, ...] = ()
    """Variables, each as NAME=VALUE."""
    entrypoint: tuple[str, ...] = ()
    """The program that a container starts."""
    cmd: tuple[str, ...] = ()
    """The default command, or the entry point's arguments."""
    user: str = ""
    """Whom a container runs as."""
    working_dir: str = ""
    """Where a container starts."""

    @classmethod
    def of(cls, diff_ids: Iterable[str], config: Mapping[str, Any]) -> Self:
        """Make an identity from the layers' diff IDs and the `config` object of an OCI image configuration."""
        return cls(
            diff_ids=tuple(diff_ids),
            env=config.get("Env") or (),
            entrypoint=config.get("Entrypoint") or (),
            cmd=config.get("Cmd") or (),
            user=config.get("User") or "",
            working_dir=config.get("WorkingDir") or "",
        )

    @property
    def digest(self) -> str:
        """One hash of the layers and the settings."""
        return digest_of(self.model_dump(mode="json", exclude_defaults=True))


def stack_tag(framework: str | None, version: str, cuda: str | None, *details: str, filler: str = "-") -> str:
    """Spell a stack as an image tag, such as mxnet-1.9.1-cuda11.8-py3.8. `filler` replaces what a tag cannot hold."""
    parts = filter(None, [framework, version, cuda and f"cuda{cuda}", *details])
    return re.sub(r"[^A-Za-z0-9_.-]", filler, "-".join(parts))
