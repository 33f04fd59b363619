"""A stack as the command line that builds it."""

import shlex

from gpuenv.stack import Stack

BUILD_COMMAND = "gpuenv build"


def command_for(stack: Stack) -> str:
    """The command that builds exactly this stack."""
    words = [*BUILD_COMMAND.split(), "--framework", f"{stack.framework}=={stack.version}"]
    for gpu in stack.gpus:
        words += ["--gpu", gpu.name]
    if stack.python:
        words += ["--cuda", stack.cuda, "--python", stack.python]
    return shlex.join(words + ["--allow-ptx"] * any(gpu.support == "ptx" for gpu in stack.gpus))
