"""Measures `init` on a large repository, and `lock` against uv."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from uv import find_uv_bin

from measuring import GPUENV, Run, run

FILES, RUNS = 10_000, 3
PACKAGES = "torch==2.1.2 torchvision transformers datasets accelerate opencv-python pandas scikit-learn wandb gradio"
AS_OF = "2024-02-01"
_MODULE = (
    "import numpy as np\nimport torch\nfrom package{0} import module0\n\n" + "def f(x):\n    return x + 1\n\n" * 200
)


def measure(work: Path) -> Iterator[tuple[str, str, str, bool]]:
    folder = work / "repository"
    _write_repository(folder)
    inits = [_afresh(folder, "gpuenv.yaml", "init", "--gpu", "a100", "--as-of", AS_OF) for _ in range(RUNS)]
    seconds = median(timing.seconds for timing in inits)
    yield f"`init`, {FILES:,} files", f"{seconds:.1f} s", "5 s", seconds <= 5

    uv = [find_uv_bin(), "pip", "compile", "requirements.txt", "--python-version=3.10", f"--exclude-newer={AS_OF}"]
    # The first round fills the caches.
    rounds = [(run(uv, cwd=folder), _afresh(folder, "gpuenv.lock", "lock")) for _ in range(RUNS + 1)][1:]
    by_uv, by_gpuenv = (median(timing.seconds for timing in side) for side in zip(*rounds, strict=True))
    target = 3 * by_uv + 10
    yield (
        "`lock`, warm",
        f"{by_gpuenv:.1f} s (uv: {by_uv:.1f} s)",
        f"3 x uv + 10 s = {target:.1f} s",
        by_gpuenv <= target,
    )
    peak = max(timing.peak_memory for timing in (*inits, *(pair[1] for pair in rounds)))
    yield "`init` and `lock`, peak memory", f"{peak / 1e6:.0f} MB", "300 MB", peak <= 300e6


def _afresh(folder: Path, written: str, *arguments: str) -> Run:
    (folder / written).unlink(missing_ok=True)
    return run([GPUENV, *arguments], cwd=folder)


def _write_repository(folder: Path) -> None:
    for number in range(FILES):
        path = folder / f"package{number // 100}/module{number % 100}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_MODULE.format((number // 100 + 1) % (FILES // 100)))
    (folder / "train.py").write_text(_MODULE.format(0))
    (folder / "requirements.txt").write_text("\n".join(PACKAGES.split()))
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    for step in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", "-C", folder, *step], check=True)
