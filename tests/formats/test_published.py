"""A repository that the first release published to, as docker-registry stored it. Its certificates are a test's."""

import subprocess
from pathlib import Path

import pytest

from gpuenv.publish import load_public_keys, read_catalog, verify
from gpuenv.resolver import Request
from support.registry import docker_config, running_registry  # noqa: F401

SAMPLE = Path(__file__).parent / "published-1"
KEYS = load_public_keys([SAMPLE / "publisher.pub"])


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    subprocess.run(["tar", "-xzf", SAMPLE / "registry.tar.gz", "-C", folder], check=True)
    with running_registry(folder) as host:
        yield f"{host}/lab/gpu"


@pytest.mark.parametrize(
    ("tag", "gpu", "failed"),
    [("sound", "rtx2080ti", []), ("sound", "rtx3090", ["gpu"]), ("withdrawn", "rtx2080ti", ["withdrawal"])],
)
def test_a_pass_a_failure_and_a_withdrawal_still_count(repository, tag, gpu, failed):
    result = verify(f"{repository}:{tag}", KEYS, Request(gpus=(gpu,)))
    assert [each.name for each in result.checks if each.outcome == "failed"] == failed
    assert result.verified == (not failed)


def test_the_catalog_still_lists_the_sound_image(repository):
    (image,) = read_catalog(repository, KEYS).images
    assert ("sound" in image.tags, image.certified_for, image.failed_on) == (True, ("7.5",), ("8.6",))
