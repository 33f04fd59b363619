"""`diagnose`: the likeliest causes of an error. The log says what happened, and the stack says why."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, dropwhile

from gpuenv.errors import HostError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.fields import MatrixModel
from gpuenv.matrix.versions import maybe_within
from gpuenv.resolver.advice import Adviser
from gpuenv.resolver.assess import StackFacts, Verdict, read_facts
from gpuenv.resolver.auto_gpu import expand_auto, named_gpus
from gpuenv.resolver.build_command import command_for
from gpuenv.resolver.check_stack import blames_a_later_cuda, context_notes, smallest_fix
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.install_command import Change
from gpuenv.resolver.installed import Environment, read_packages
from gpuenv.resolver.log_facts import LOOKED_FOR, facts_beyond, read_log_facts
from gpuenv.resolver.ranking import WeightedFinding, libraries_loaded, matched_errors, ranked_causes
from gpuenv.resolver.request import Request
from gpuenv.resolver.whole_environment import assess_all, with_environment, with_stack_from_packages
from gpuenv.stack import Stack


class Diagnosis(MatrixModel):
    """The result of `diagnose`."""

    findings: tuple[Finding, ...]
    """The likeliest first. Empty when the log holds nothing known."""
    verdict: Verdict
    """The verdict on the stack, as `check` gives it."""
    picked_up: dict[str, str]
    """The facts that came from the log."""
    notes: tuple[str, ...]
    """What was assumed or skipped, as text for people."""
    question: str | None
    """What to ask the user, if a fact that matters is missing."""
    fix: Stack | None
    """The nearest stack that fits."""
    command: str | None
    """Builds the fix. For a sound stack it builds the same release, whose workloads show if the program is at fault."""


def diagnose(
    log: str | Iterable[str],
    request: Request | None = None,
    matrix: Matrix | None = None,
    *,
    environment: Environment | None = None,
) -> Diagnosis:
    """Rank the likely causes of the error in a log.

    `log` is a text, or its pieces in order (see `decode_log`).
    The request's facts override the environment's, and those the log's.
    """
    matrix = matrix or builtin()
    request_facts, notes = _read_request(request or Request(), matrix)
    pieces = dropwhile(lambda piece: not piece.strip(), [log] if isinstance(log, str) else log)
    if not (start := next(pieces, "")):
        notes.append("The log is empty. Errors go to standard error, so add 2>&1 to the command that writes it.")
    known = with_stack_from_packages(with_environment(request_facts, environment), matrix)
    log_facts = read_log_facts(chain([start], pieces), known, matrix)
    facts, picked_up = log_facts.facts, facts_beyond(request_facts, log_facts.facts, matrix)
    stack, assessment = assess_all(facts, matrix)
    matched = list(matched_errors(log_facts, matrix))
    if blames_a_later_cuda(facts, assessment) and libraries_loaded(matched):
        notes.append(
            f"CUDA {facts.cuda} was set aside: this build cannot load it, and the log shows that its libraries ran. "
            "nvidia-smi prints only the most that the driver allows."
        )
        facts = replace(facts, cuda=None)
        stack, assessment = assess_all(facts, matrix)
    ranked = ranked_causes(matched, replace(log_facts, facts=facts), assessment, matrix)
    undecided = any(match.signature.stack_decides for match in matched)
    # A program that gets as far as its own error, or fills the GPU, runs on the stack that it has.
    runs = bool(ranked) and ranked[0].finding.cause in ("user-code", "out-of-memory")
    fix = smallest_fix(facts, matrix) if stack.faulty and not runs else None
    findings = tuple(_with_commands(item, Adviser(facts, stack, fix, matrix)) for item in ranked)
    notes += _separate_faults(ranked, findings)
    if findings and not any(finding.evidence for finding in findings):
        notes.append("No known error in the log points to this: it follows from the stack alone.")
    elif start and not (findings or picked_up):
        notes.append(LOOKED_FOR)
    test_stack = smallest_fix(facts, matrix) if undecided and assessment.verdict == "ok" else None
    return Diagnosis(
        findings=findings,
        verdict=assessment.verdict,
        picked_up=picked_up,
        notes=(*notes, *context_notes(facts, stack, fix)),
        question=_question_for_a_command(findings, facts)
        or (assessment.question if undecided or not findings else None),
        fix=fix,
        command=command_for(built, matrix) if (built := fix or test_stack) else None,
    )


def _with_commands(item: WeightedFinding, adviser: Adviser) -> Finding:
    """Return a finding with the commands that its fault or its error calls for."""
    fault, fix = item.fault, item.matched and item.matched.signature.fix
    if fault and fault.requirement:
        return adviser.advised(item.finding, Change((fault.requirement,)))
    if fault or not (item.matched and fix) or item.finding.cause != next(iter(item.matched.signature.causes), None):
        return adviser.advised(item.finding)
    if fix.gpu_build:
        return adviser.with_gpu_build(item.finding)
    version, python = item.matched.version, adviser.facts.python
    if ("{0}" in fix.model_dump_json() and not version) or (python and not maybe_within(python, fix.pythons)):
        return adviser.advised(item.finding)
    conda, apt = (tuple(text.format(version) for text in texts) for texts in (fix.conda, fix.apt))
    env = {name: value.format(version) for name, value in fix.env.items()}
    return adviser.advised(item.finding, Change((fix.pip,) if fix.pip else (), conda=conda, apt=apt, env=env))


def _separate_faults(ranked: Sequence[WeightedFinding], findings: Sequence[Finding]) -> list[str]:
    """Return a note if several findings are faults that were seen, since a ranking reads as a choice of one."""
    seen = [(rank, finding) for rank, finding in enumerate(findings, 1) if ranked[rank - 1].fault and finding.install]
    if len({finding.install for _, finding in seen}) < 2:
        return []
    ranks = " and ".join(str(rank) for rank, _ in seen)
    return [f"{ranks} are separate faults, and your environment has each of them. Fix them one after the other."]


def _question_for_a_command(findings: Sequence[Finding], facts: StackFacts) -> str | None:
    """Ask for the framework's release where an add-on must be fitted to it."""
    first = findings[0] if findings else None
    if not first or first.cause != "extension-mismatch" or first.install or (facts.wanted and facts.wanted.release):
        return None
    return "Which releases are installed? Run `pip list >> LOG` and diagnose that again, or give --venv."


def _read_request(request: Request, matrix: Matrix) -> tuple[StackFacts, list[str]]:
    """Return the request's facts, and a note for each unknown GPU, which is skipped so that the log is still read."""
    gpus, notes = [], []
    try:
        request = expand_auto(request, matrix)
    except HostError as no_gpu:
        # The log may be another host's, and a broken driver is one of the things to diagnose.
        notes.append(f"{no_gpu.message} The log is read without it.")
        request = request.model_copy(update={"gpus": tuple(named_gpus(request.gpus))})
    if _is_another_package(request.framework, matrix):
        notes.append(f"{request.framework} is no framework or add-on that gpuenv knows, so it counts as any package.")
        request = request.model_copy(update={"framework": "", "packages": (*request.packages, request.framework)})
    facts = read_facts(request.model_copy(update={"gpus": ()}), matrix)
    for text in request.gpus:
        try:
            gpus += matrix.gpus.read(text)
        except InputError as error:
            notes.append(f"{error.message} The log is read without it. {error.hint}")
    return replace(facts, gpus=gpus), notes


def _is_another_package(text: str, matrix: Matrix) -> bool:
    """Tell whether a text names a package that is unknown, and unlike any framework's name."""
    try:
        read_facts(Request(framework=text), matrix)
    except InputError as error:
        with suppress(InputError):
            return error.hint.startswith("The frameworks are") and bool(read_packages([text]))
    return False
