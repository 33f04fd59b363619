"""The commands that choose or judge a stack. They work offline, from the matrices."""

import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from gpuenv.cli import list_command, options
from gpuenv.cli.format_stack import describe_stack
from gpuenv.cli.option_groups import expand_groups
from gpuenv.cli.output import print_json, print_result, table
from gpuenv.errors import InputError, RefusedError

if TYPE_CHECKING:
    from gpuenv.resolver import Diagnosis, Judgement, Request
    from gpuenv.resolver.installed import Environment

commands = typer.Typer()

_VERDICTS = {
    "ok": "no known problem.",
    "risky": "it may start, and then fail or miscompute.",
    "broken": "its parts do not fit.",
    "unknown": "too few facts to tell.",
}


@commands.command()
@expand_groups()
def resolve(
    stack: options.StackOptions,
    explain: Annotated[bool, typer.Option("--explain", help="Show the builds that were skipped, and why.")] = False,
    as_json: options.Json = False,
) -> None:
    """Choose a stack for your GPUs.

    A stack is a framework build with its CUDA, cuDNN and Python.

    Example: gpuenv resolve --framework pytorch --gpu gtx1080 --driver 535
    """
    from gpuenv import resolver

    answer = resolver.explain(stack.request())
    if as_json:
        fields = answer.model_dump(mode="json")
        print_json(fields.pop("stack") | fields)
        return
    print_result(describe_stack(answer.stack))
    if older := answer.for_older_driver:
        print_result(
            f"\nFor an older driver, from {older.min_driver}: {older.package} {older.version} with CUDA {older.cuda}."
        )
    if explain and answer.passed_over:
        print_result("\nSkipped:")
        print_result(table(((build.version, build.variant, build.reason) for build in answer.passed_over), indent="  "))
    elif explain:
        print_result("\nNothing was skipped: this is the newest build that was asked for.")
    print_result(f"\nNext: {resolver.command_for(answer.stack)}")


@dataclass
class InstalledOptions:
    """The options that say which Python packages are installed."""

    pip: Annotated[
        list[str] | None,
        typer.Option("--pip", metavar="PACKAGE", help="A package that you have, as NAME==VERSION. Repeatable."),
    ] = None
    requirements: Annotated[
        list[Path] | None,
        typer.Option(
            "--requirements", "-r", metavar="FILE", help="A file that pins the packages that you have. Repeatable."
        ),
    ] = None
    venv: Annotated[
        Path | None,
        typer.Option("--venv", metavar="FOLDER", help="A virtual or conda environment to audit. Nothing in it is run."),
    ] = None

    def request(self, stack: options.StackOptions) -> "Request":
        packages = list(self.pip or ())
        if self.requirements:
            from gpuenv.project import Project, Settings
            from gpuenv.project.read_requirements import read_requirements

            project = Project().overridden(Settings(requirements=tuple(map(str, self.requirements))))
            packages[:0] = (f"{line.name}{line.specifier}" for line in read_requirements(project).wanted)
        return stack.request().model_copy(update={"packages": tuple(packages)})

    def environment(self) -> "Environment | None":
        if not self.venv:
            return None
        from gpuenv.audit.environment import read_environment

        return read_environment(self.venv)


_NONE_INSTALLED = InstalledOptions()


@commands.command()
@expand_groups(without=["allow_ptx"])
def check(
    stack: options.StackOptions,
    as_json: options.Json = False,
    installed: InstalledOptions = _NONE_INSTALLED,
    text: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="The output of `pip list`, nvidia-smi and the like, or - for standard input."
        ),
    ] = None,
) -> None:
    """Check whether the parts of your environment fit together.

    Give whichever facts you know. The exit status is 1 for a broken stack, and 0 for any other verdict.

    Example: gpuenv check --framework mxnet==1.3.0 --cuda 9.0 --gpu rtx2080ti
    """
    from gpuenv import resolver

    with _open_log(text) if text else nullcontext() as stream:
        pieces = resolver.decode_log(stream) if stream else None
        answer = resolver.check(installed.request(stack), text=pieces, environment=installed.environment())
    if as_json:
        print_json(answer)
    else:
        _print_found(answer.picked_up, "Found")
        print_result(f"{answer.verdict}: {_VERDICTS[answer.verdict]}")
        _print_details(answer)
    raise typer.Exit(RefusedError.exit_status if answer.verdict == "broken" else 0)


@commands.command()
@expand_groups(without=["allow_ptx"])
def diagnose(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="The file with the error, or - for standard input.")],
    stack: options.StackOptions,
    as_json: options.Json = False,
    installed: InstalledOptions = _NONE_INSTALLED,
) -> None:
    """Rank the likely causes of an error in a log.

    Example: python train.py 2>&1 | gpuenv diagnose - --gpu auto
    """
    from gpuenv import resolver

    with _open_log(log) as stream:
        answer = resolver.diagnose(
            resolver.decode_log(stream), installed.request(stack), environment=installed.environment()
        )
    if as_json:
        print_json(answer)
        return
    _print_found(answer.picked_up, "Found" if installed.venv else "From the log")
    print_result(f"The stack is {answer.verdict}: {_VERDICTS[answer.verdict]}")
    if not answer.findings:
        print_result("The log holds no error that gpuenv knows.")
    _print_details(answer)


def _open_log(path: Path) -> AbstractContextManager[IO[bytes]]:
    if str(path) == "-":
        return nullcontext(sys.stdin.buffer)
    try:
        return path.open("rb")
    except OSError as error:
        hint = "Give the path of the log, or pipe its text to `gpuenv diagnose -`."
        raise InputError(f"Cannot read {str(path)[:200]}: {error.strerror}.", hint) from error


def _print_found(facts: dict[str, str], lead: str) -> None:
    if facts:
        print_result(f"{lead}: " + "; ".join(f"{name} {value}" for name, value in facts.items()))


def _print_details(answer: "Judgement | Diagnosis") -> None:
    shown: set[str | None] = {answer.command}
    for rank, finding in enumerate(answer.findings, 1):
        print_result(f"\n{rank}. {finding.cause}: {finding.message}")
        if finding.evidence and finding.evidence not in shown:
            shown.add(finding.evidence)
            print_result(f"   Log: {finding.evidence}")
        if finding.remedy:
            print_result(f"   Try: {finding.remedy}")
        for label, command in (("Run", finding.install), ("Or build an image", finding.command)):
            if command and command not in shown:
                shown.add(command)
                print_result(f"   {label}: {command}")
    if answer.notes:
        print_result("\n" + "\n".join(f"Note: {note}" for note in answer.notes))
    if answer.question:
        print_result(f"\n{answer.question}")
    if fix := answer.fix:
        cudnn = f" and cuDNN {fix.cudnn}" if fix.cudnn else ""
        lead = "What is known to fit is" if answer.verdict == "unknown" else "The smallest change is to"
        print_result(f"\n{lead} {fix.package} {fix.version} with CUDA {fix.cuda}{cudnn}:\n  {answer.command}")
        for warning in (text for text in fix.warnings if text not in answer.notes):
            print_result(f"Warning: {warning}")
    elif answer.command:
        print_result("\nTo tell the stack from your program, run gpuenv's workloads on this GPU:")
        print_result(
            f"  {answer.command}\nIf the image is certified, try your program in it, and then with a smaller batch."
        )
    elif answer.verdict == "broken" and not answer.question and not any(one.package for one in answer.findings):
        print_result("\n`gpuenv list stacks` with your --gpu shows what would work.")


commands.add_typer(list_command.commands, name="list")
