"""The way to a registry on loopback and back, against the engine's own push of the baseline."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.oci import Registry, parse_reference
from measuring import GPUENV, Row, Run, empty_caches, ratio, run
from support.registry import running_registry

_TIME_TARGETS = {"mxnet": 0.3, "pytorch": 0.5}


@dataclass(frozen=True)
class Delivery:
    """An image's way into an empty registry, and from there into an empty engine."""

    upload: Run
    compressed_size: int
    pull: Run


def of_baseline(image: str, engine: Engine, work: Path) -> Delivery:
    with _empty_repository(work) as repository:
        return _pulled(_push(image, f"{repository}:1", engine), f"{repository}:1", engine)


def of_candidate(build: list[str], folder: Path, engine: Engine, work: Path) -> Delivery:
    empty_caches(engine)
    with _empty_repository(work) as repository:
        built = run([*build, "--candidate", repository], cwd=folder)
        with Registry(parse_reference(repository)) as registry:
            (tag,) = registry.tags()
        return _pulled(built, f"{repository}:{tag}", engine)


def compare(name: str, own: Delivery, other: Delivery, build_seconds: float) -> Iterator[Row]:
    """`build_seconds` are the baseline's, whose delivery is `other`."""
    by_hand = build_seconds + other.upload.seconds
    yield ratio(f"{name}, empty caches to a registry", own.upload.seconds, by_hand, "{:.0f} s", _TIME_TARGETS[name])
    yield ratio(f"{name}, a pull", own.pull.seconds, other.pull.seconds, "{:.0f} s", 1.1)
    yield ratio(f"{name}, compressed size", own.compressed_size / 1e9, other.compressed_size / 1e9, "{:.2f} GB", 1.1)


def publishing(image: str, engine: Engine, work: Path) -> Row:
    """`--candidate` moves the same layers as a signed publication, and needs no GPU's certificate."""
    with _empty_repository(work) as repository:
        own = run([GPUENV, "publish", "--candidate", image, repository])
    with _empty_repository(work) as repository:
        other = _push(image, f"{repository}:1", engine)
    return ratio("`publish`, against the engine's push", own.seconds, other.seconds, "{:.0f} s", 0.2)


@contextmanager
def _empty_repository(work: Path) -> Iterator[str]:
    with running_registry(work / "registry") as address:
        yield f"{address}/bench"
    shutil.rmtree(work / "registry")


def _push(image: str, reference: str, engine: Engine) -> Run:
    engine.api.tag(image, *reference.rsplit(":", 1))
    pushed = run([*engine.cli.program, "push", reference])
    engine.remove_image(reference)
    return pushed


def _pulled(upload: Run, reference: str, engine: Engine) -> Delivery:
    with Registry(parsed := parse_reference(reference)) as registry:
        remote = registry.image(parsed.tag_or_digest)
    empty_caches(engine)
    pull = run([*engine.cli.program, "pull", reference])
    return Delivery(upload, sum(layer.size for layer in remote.layers), pull)
