"""What release 0.2.0 stores within formats that kept their number. Never change these samples."""

import subprocess
from pathlib import Path

from gpuenv.certify import read_certificate, read_facts
from gpuenv.project import find_project
from gpuenv.publish import load_public_keys, verify
from support.registry import docker_config, running_registry  # noqa: F401

SAMPLES = Path(__file__).parent / "0.2.0"


def test_a_project_file_with_the_new_keys_opens_whole():
    settings = find_project(SAMPLES).settings.model_dump(mode="json", exclude_defaults=True)
    assert settings == {
        "gpus": ["h100"],
        "pip": ["-e ."],
        "requirements": ["environment.yml"],
        "as_of": "2022-08-22",
        "overrides": {"torch": "2.1.0", "flash-attn": "drop"},
        "conda": ["ffmpeg=6"],
        "compiler": True,
        "build_env": {"MAX_JOBS": "2"},
        "imports": ["ldm.util"],
        "skip_imports": ["streamlit"],
    }


def test_the_facts_open_beside_their_certificate():
    facts = read_facts(read_certificate(path := SAMPLES / "certificate.json"), path)
    assert [(package.name, package.outcome) for package in facts.packages] == [("triton", "run")]


def test_published_facts_are_still_read(tmp_path):
    """The certificate in this repository is a test's."""
    subprocess.run(["tar", "-xzf", SAMPLES / "registry.tar.gz", "-C", tmp_path], check=True)
    with running_registry(tmp_path) as host:
        result = verify(f"{host}/lab/gpu:sound", load_public_keys([SAMPLES / "publisher.pub"]))
    assert result.verified
    assert [(each.name, each.outcome) for each in result.imports] == [("fine", "passed"), ("viewer", "skipped")]
