"""The facts of a run, made through the data model."""

from gpuenv.certify import ImportResult, RunFacts
from gpuenv.certify.facts import certificate_digest


def facts_of(certificate):
    imports = [
        ImportResult(name="fine", modules=("fine",), outcome="passed"),
        ImportResult(name="viewer", modules=("viewer",), outcome="skipped"),
    ]
    return RunFacts(certificate=certificate_digest(certificate), imports=imports)
