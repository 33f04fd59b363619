"""The record of what was taken from a repository, what was guessed, and what was ignored."""

from dataclasses import dataclass, field
from typing import Literal

from gpuenv.model import Model


class Decision(Model):
    """One thing that `init` took, guessed or ignored, or moved so that it runs on the GPUs."""

    kind: Literal["taken", "guessed", "ignored", "moved"]
    key: str
    """The key of gpuenv.yaml that has the value, or that would have it."""
    value: str
    reason: str
    """Where it comes from, or why it is ignored."""


@dataclass
class Decisions:
    """The decisions so far, in order. Only the first about a value counts, unless it was to ignore it."""

    _made: dict[tuple[str, str], Decision] = field(default_factory=dict)

    def take(self, key: str, value: str, reason: str) -> None:
        self._add(Decision(kind="taken", key=key, value=value, reason=reason))

    def guess(self, key: str, value: str, reason: str) -> None:
        self._add(Decision(kind="guessed", key=key, value=value, reason=reason))

    def ignore(self, key: str, value: str, reason: str) -> None:
        self._made.setdefault((key, value), Decision(kind="ignored", key=key, value=value, reason=reason))

    def values(self, key: str) -> tuple[str, ...]:
        """Return what was taken or guessed for a key."""
        return tuple(made.value for made in self.all() if made.key == key and made.kind != "ignored")

    def all(self) -> tuple[Decision, ...]:
        return tuple(self._made.values())

    def _add(self, decision: Decision) -> None:
        earlier = self._made.get((decision.key, decision.value))
        if not earlier or earlier.kind == "ignored":
            self._made[decision.key, decision.value] = decision
