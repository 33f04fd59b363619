"""Fuzzes one of gpuenv's own parsers with atheris: python scripts/fuzz.py PARSER [SECONDS]

tests/support/parsers.py names the parsers and says what must hold. An input that breaks it, or that takes over 10 s or
2 GB, is written to the current folder as crash-*, timeout-* or oom-*. Add it to tests/bad_input/test_parsers.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

with atheris.instrument_imports(include=["gpuenv"]):
    from support.parsers import PARSERS, seeds

name, seconds = [*sys.argv[1:], "120"][:2]
if name not in PARSERS:
    sys.exit(f"Name one of {', '.join(PARSERS)}.")
# libFuzzer ends the process itself, so nothing could remove a fresh folder. This one also carries on the last run.
corpus = Path(tempfile.gettempdir(), "gpuenv-fuzz", name)
corpus.mkdir(parents=True, exist_ok=True)
for index, seed in enumerate(seeds(name)):
    (corpus / f"seed-{index}").write_bytes(seed)
atheris.Setup([name, f"-max_total_time={seconds}", "-timeout=10", "-print_final_stats=1", str(corpus)], PARSERS[name])
atheris.Fuzz()
