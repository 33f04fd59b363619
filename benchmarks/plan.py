"""Times `gpuenv plan`, start-up included, on 9 frameworks and 30 GPUs, and on ten times as many pairs.

It counts CPU time, since planning without locking waits for nothing. Run: python benchmarks/plan.py
"""

import json
import resource
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from gpuenv.matrix import builtin

FRAMEWORKS = ["cntk", "cupy", "jax", "matlab", "mxnet", "onnxruntime", "paddle", "pytorch", "tensorflow"]
DRIVERS = ["470", "525", "535", "550", "570", "580", None]
GREATEST_SECONDS = 2
GREATEST_GROWTH = 12
REPEATS = 3


def seconds_for(gpu_count: int, folder: Path) -> float:
    """The GPUs are spread evenly over all whose names are unambiguous. An impossible pair costs most."""
    index = builtin().gpus
    known = [name for name in index.by_name if list(map(len, index.read(name))) == [1]]
    names = [known[position * len(known) // gpu_count] for position in range(gpu_count)]
    gpus = [{"gpu": gpu, "driver": driver} for gpu, driver in zip(names, cycle(DRIVERS))]
    path = folder / "fleet.yaml"
    path.write_text(json.dumps({"frameworks": FRAMEWORKS, "gpus": gpus}))
    times = []
    for _ in range(REPEATS):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        plan = json.loads(subprocess.check_output([sys.executable, "-m", "gpuenv", "plan", path, "--json"]))
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    counts = ", ".join(f"{len(plan[key])} {key}" for key in ("images", "certify", "impossible"))
    print(f"{len(FRAMEWORKS) * gpu_count} pairs ({counts}): {min(times):.2f} s")
    return min(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = seconds_for(30, Path(scratch)), seconds_for(300, Path(scratch))
    print(f"Ten times the pairs take {large / small:.1f} times as long.")
    sys.exit(small >= GREATEST_SECONDS or large / small > GREATEST_GROWTH)
