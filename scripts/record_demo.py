"""Runs the README's demo for real, and writes what it printed to docs/demo.svg. It needs an engine and a network."""

import os
import re
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text

PICTURE = Path(__file__).parents[1] / "docs/demo.svg"
COLUMNS = 100
REPOSITORY = "makemore"
# Each command, with a pattern for the lines that are shown. Any others become "...".
COMMANDS = {
    f"git clone -q https://github.com/karpathy/{REPOSITORY} && cd {REPOSITORY}": r".",
    "gpuenv init --gpu rtx2080ti": r"Taken|Guessed| +\w+: |gpuenv\.yaml is",
    "gpuenv build": r"Framework|GPU |Python |CUDA |Imported|Image |Status ",
    "gpuenv run -- python makemore.py --max-steps 50": r"The command runs|step ",
}


def printed_by(command: str, folder: Path) -> list[str]:
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    ended = subprocess.run(command, shell=True, cwd=folder, env=env, text=True, **streams)
    print(f"$ {command}\n{ended.stdout}", file=sys.stderr)
    ended.check_returncode()
    return ended.stdout.splitlines()


def main() -> None:
    console = Console(record=True, width=COLUMNS, highlight=False)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for command, pattern in COMMANDS.items():
            console.print(Text.assemble(("$ ", "green"), (command, "bold")))
            for is_shown, lines in groupby(printed_by(command, folder), lambda line: bool(re.match(pattern, line))):  # noqa: B023
                console.print(Text("\n".join(lines)) if is_shown else Text("...", "dim"))
            folder = Path(scratch) / REPOSITORY
    # Without its web fonts, the picture asks nothing of another host.
    PICTURE.write_text(re.sub(r"@font-face \{.*?\}", "", console.export_svg(title=""), flags=re.DOTALL))


if __name__ == "__main__":
    main()
