"""Certificates made through the data model, throw-away keys, and images published without an engine."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gpuenv.certify import Certificate, FrameworkRun, GpuUsed, WorkloadResult
from gpuenv.cli.app import run
from gpuenv.oci import Registry, parse_reference
from gpuenv.publish import SigningKey, generate_keys
from gpuenv.publish.attachments import Attachments
from gpuenv.publish.predicates import TEST_RESULT, to_predicate
from support.registry import upload_image

CARDS = {"7.5": "NVIDIA GeForce RTX 2080 Ti", "8.6": "NVIDIA GeForce RTX 3090", "9.0": "NVIDIA H100 80GB HBM3"}


def certificate_for(
    content, capability="7.5", result="passed", day=0, *, framework="mxnet", version="1.9.1", cuda="11.2", **more
):
    workloads = [
        WorkloadResult(name=name, framework=framework, device="cuda:0", outcome=outcome, error=3e-7, tolerance=1e-4)
        for name, outcome in (("matmul", "passed"), ("convolution", result))
    ]
    fields = {
        "result": result,
        "created": datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day),
        "gpuenv_version": "0",
        "image": "a-test",
        "content": content,
        "frameworks": [FrameworkRun(name=framework, version=version, python="3.8.20", cuda=cuda, cudnn="8.1.0")],
        "compute_capability": capability,
        "gpus": [GpuUsed(name=CARDS[capability], memory_mib=11264)],
        "driver": "580.65.06",
        "min_driver": "450.80.02",
        "suite": "sha256:" + "5" * 64,
        "workloads": workloads,
    }
    return Certificate(**fields | more)


@dataclass
class KeyPair:
    key: SigningKey
    private: Path
    public: Path

    @classmethod
    def make(cls, folder):
        private, public = folder / "test.key", folder / "test.pub"
        return cls(generate_keys(private, public), private, public)


class Shelved:
    """A tiny image under a tag, to which a test attaches what it likes."""

    def __init__(self, reference):
        self.tagged = reference
        self.registry = Registry(parse_reference(reference))
        self.image = self.registry.image(upload_image(reference, reference.encode()))
        self.reference = str(self.registry.reference.at(self.image.digest))

    def sign(self, key, predicate):
        attachments = Attachments(self.registry)
        artifact = attachments.statement(self.image.manifest, key, TEST_RESULT, predicate)
        attachments.attach(self.image.manifest, [artifact])
        return artifact

    def certify(self, key, *arguments, **fields):
        self.sign(key, to_predicate(certificate_for(self.image.content, *arguments, **fields)))
        return self


def command_line(capsys):
    """Runs gpuenv, and gives its exit status with its JSON or all of its text."""

    def gpuenv(*arguments):
        status = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return gpuenv
