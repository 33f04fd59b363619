"""Prints docs/reference/support.md from the matrices."""

from gpuenv.matrix import frameworks
from gpuenv.resolver import stacks_for
from gpuenv.stack import Stack

GPUS = {
    "3.7": "Tesla K80",
    "5.2": "GTX 980",
    "6.1": "GTX 1080",
    "7.0": "V100",
    "7.5": "T4, RTX 20",
    "8.0": "A100",
    "8.6": "A10, RTX 30",
    "8.9": "L4, RTX 40",
    "9.0": "H100",
    "10.0": "B200",
    "12.0": "RTX 50",
}

INTRODUCTION = """\
# Supported stacks

What `gpuenv resolve` chooses for each framework and compute capability, with no other option.
`scripts/support_table.py` writes this page from the matrices. `gpuenv list stacks --gpu NAME` answers for any GPU.

The [evidence](../concepts/stacks.md#how-gpuenv-chooses) says how well each build's GPU code is known."""


def row(capability: str, answer: Stack | str) -> str:
    if isinstance(answer, str):
        cells = [f"none: {answer}", *[""] * 5]
    else:
        build = f"{answer.package} {answer.version}"
        cells = [build, answer.python or "", answer.cuda, answer.cudnn or "", answer.min_driver, answer.evidence]
    return "| " + " | ".join([f"{capability} ({GPUS[capability]})", *cells]) + " |"


def main() -> None:
    answers = {capability: stacks_for((capability,)) for capability in GPUS}
    print(INTRODUCTION)
    for framework in frameworks():
        known = f"Its listed builds run from {framework.builds[0].version} to {framework.builds[-1].version}."
        print(f"\n## {framework.title}\n\n{known} {framework.ending or ''}".rstrip())
        print("\n| Capability | Build | Python | CUDA | cuDNN | Lowest driver | Evidence |\n" + "|---" * 7 + "|")
        for capability in GPUS:
            print(row(capability, answers[capability][framework.name]))


if __name__ == "__main__":
    main()
