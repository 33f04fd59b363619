"""`diagnose`: the likeliest causes of an error. The log says what happened, and the stack says why."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile
from typing import NamedTuple

from gpuenv.errors import HostError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.fields import MatrixModel
from gpuenv.matrix.log_patterns import LogPattern
from gpuenv.matrix.versions import maybe_within, number
from gpuenv.resolver.assess import Assessment, StackFacts, Verdict, assess, read_facts
from gpuenv.resolver.auto_gpu import expand_auto, named_gpus
from gpuenv.resolver.build_command import command_for
from gpuenv.resolver.check_stack import Finding, blames_a_later_cuda, context_notes, smallest_fix
from gpuenv.resolver.log_facts import LogFacts, read_log_facts
from gpuenv.resolver.request import Request
from gpuenv.resolver.rules import Objection
from gpuenv.stack import Cause, Stack

# Weights, on the scale of the signatures'.
_DEFECT_SEEN = {"broken": 92, "risky": 92, "note": 45}
_EXPLAINS_ERROR = {"broken": 80, "risky": 75}
_FAULT_ALONE = 50
_MIN_WEIGHT = 20
_DOUBT = 0.4
_SMALL_MEMORY_GB = 4
_GROUNDS_BONUS = 8


class Diagnosis(MatrixModel):
    """The result of `diagnose`."""

    findings: tuple[Finding, ...]
    """The likeliest first. Empty when the log holds nothing known."""
    verdict: Verdict
    """The verdict on the stack, as `check` gives it."""
    picked_up: dict[str, str]
    """The facts that came from the log."""
    notes: tuple[str, ...]
    question: str | None
    fix: Stack | None
    command: str | None
    """Builds the fix. For a sound stack it builds the same release, whose workloads show if the program is at fault."""


class _WeightedFinding(NamedTuple):
    weight: float
    finding: Finding
    error: str = ""
    """What the error means, to be said before the first finding that rests on it."""


def diagnose(log: str | Iterable[str], request: Request | None = None, matrix: Matrix | None = None) -> Diagnosis:
    """Rank the likely causes of the error in a log.

    `log` is a text, or its pieces in order (see `decode_log`). The request's facts override the log's.
    """
    matrix = matrix or builtin()
    request_facts, notes = _read_request(request or Request(), matrix)
    pieces = dropwhile(lambda piece: not piece.strip(), [log] if isinstance(log, str) else log)
    if not (start := next(pieces, "")):
        notes.append("The log is empty. Errors go to standard error, so add 2>&1 to the command that writes it.")
    log_facts = read_log_facts(chain([start], pieces), request_facts, matrix)
    facts = log_facts.facts
    assessment = assess(facts, matrix)
    matched = list(_matched_patterns(log_facts, matrix))
    if blames_a_later_cuda(facts, assessment) and _libraries_loaded(matched):
        notes.append(
            f"CUDA {facts.cuda} was set aside: this build cannot load it, and the log shows that its libraries ran. "
            "nvidia-smi prints only the most that the driver allows."
        )
        facts = replace(facts, cuda=None)
        assessment = assess(facts, matrix)
    findings = _rank([*_from_signatures(matched, facts, assessment, matrix), *_from_stack(log_facts, assessment)])
    undecided = any(signature.stack_decides for signature, _ in matched)
    if findings and not any(finding.evidence for finding in findings):
        notes.append("No known error in the log points to this: it follows from the stack alone.")
    fix = smallest_fix(facts, matrix) if assessment.faulty else None
    test_stack = smallest_fix(facts, matrix) if undecided and assessment.verdict == "ok" else None
    return Diagnosis(
        findings=findings,
        verdict=assessment.verdict,
        picked_up=log_facts.picked_up,
        notes=(*notes, *context_notes(facts, assessment, fix)),
        question=assessment.question if undecided or not findings else None,
        fix=fix,
        command=command_for(stack, matrix) if (stack := fix or test_stack) else None,
    )


def _read_request(request: Request, matrix: Matrix) -> tuple[StackFacts, list[str]]:
    """Return the request's facts, and a note for each unknown GPU, which is skipped so that the log is still read."""
    gpus, notes = [], []
    try:
        request = expand_auto(request, matrix)
    except HostError as no_gpu:
        # The log may be another host's, and a broken driver is one of the things to diagnose.
        notes.append(f"{no_gpu.message} The log is read without it.")
        request = request.model_copy(update={"gpus": tuple(named_gpus(request.gpus))})
    facts = read_facts(request.model_copy(update={"gpus": ()}), matrix)
    for text in request.gpus:
        try:
            gpus += matrix.gpus.read(text)
        except InputError as error:
            notes.append(f"{error.message} The log is read without it. {error.hint}")
    return replace(facts, gpus=gpus), notes


def _matched_patterns(log_facts: LogFacts, matrix: Matrix) -> Iterator[tuple[LogPattern, str]]:
    name = log_facts.facts.wanted.framework.name if log_facts.facts.wanted else None
    for signature in matrix.signatures.signatures:
        lines = [log_facts.lines[pattern] for pattern in signature.match if pattern in log_facts.lines]
        if lines and (not signature.frameworks or name in signature.frameworks):
            yield signature, lines[0]


def _libraries_loaded(matched: list[tuple[LogPattern, str]]) -> bool:
    signatures = [signature for signature, _ in matched]
    return any(signature.after_loading for signature in signatures) and all(
        "cuda-mismatch" not in signature.causes for signature in signatures
    )


def _faults(assessment: Assessment) -> list[Objection]:
    """Return the objections that may explain any error. A defect of some operations explains only its own."""
    if not assessment.faulty:
        return []
    return [
        objection
        for objection in assessment.objections
        if objection.severity == "broken" or (objection.severity == "risky" and not objection.defect)
    ]


def _from_signatures(
    matched: list[tuple[LogPattern, str]], facts: StackFacts, assessment: Assessment, matrix: Matrix
) -> Iterator[_WeightedFinding]:
    doubted, grounds = _doubted(facts, assessment, matrix), _grounds(facts, assessment, matrix)
    for signature, line in matched:
        for fault in _faults(assessment):
            prior = signature.causes.get(fault.cause, 0)
            if prior or (signature.stack_decides and fault.severity == "broken"):
                floor = _EXPLAINS_ERROR[fault.severity] if signature.stack_decides else 0
                finding = Finding(cause=fault.cause, message=fault.message, evidence=line)
                yield _WeightedFinding(max(floor, prior) + prior / 20, finding)
        for cause, prior in signature.causes.items():
            advice = matrix.signatures.advice[cause]
            weight, guess = float(prior), advice.guess if len(signature.causes) > 1 else ""
            if signature.stack_decides and cause in doubted:
                weight *= _DOUBT ** doubted.count(cause)
            elif signature.stack_decides and cause in grounds:
                weight, guess = weight + _GROUNDS_BONUS, f"{guess} {grounds[cause]}"
            finding = Finding(cause=cause, message=guess, remedy=signature.remedy or advice.remedy, evidence=line)
            yield _WeightedFinding(weight, finding, signature.means)


def _grounds(facts: StackFacts, assessment: Assessment, matrix: Matrix) -> dict[Cause, str]:
    """Return the causes that the known facts make likelier, short of proving them."""
    grounds: dict[Cause, str] = {}
    for gpu in (gpu for matches in facts.gpus for gpu in matches):
        if gpu.memory_gb and gpu.memory_gb <= _SMALL_MEMORY_GB:
            grounds["out-of-memory"] = f"The {gpu.name} can have as little as {gpu.memory_gb:g} GB."
    if not facts.gpus and assessment.verdict == "unknown" and (cuda := facts.cuda and assessment.reading.cuda):
        # An architecture with no driver of its own is an embedded one, which says nothing of later GPUs.
        rows = [row for row in matrix.platform.architectures if row.min_driver and not row.borrows_from]
        if later := [row for row in rows if not maybe_within(cuda, f">={row.min_cuda}")]:
            first = later[0]
            grounds["arch-too-new"] = f"CUDA {cuda} fails on {first.name} ({first.capabilities[0]}) and later GPUs."
    return grounds


def _doubted(facts: StackFacts, assessment: Assessment, matrix: Matrix) -> list[Cause]:
    """List a cause once for each fact against it. None is ruled out, since people misremember versions."""
    doubted: list[Cause] = []
    ageing = {
        bool(matrix.platform.architecture(gpu.compute_capability).max_cuda) for matches in facts.gpus for gpu in matches
    }
    if len(ageing) == 1:
        doubted.append("arch-too-new" if True in ageing else "arch-dropped")
    if facts.gpus and assessment.verdict != "unknown":
        doubted.append("arch-too-new")
        if _surely_has_code(facts, assessment, matrix):
            doubted.append("arch-dropped")
    if facts.driver and assessment.reading.cuda and (facts.cuda or (facts.wanted and facts.wanted.release)):
        doubted.append("driver-too-old")
    if facts.wanted and facts.wanted.release and assessment.reading.build:
        bundled = facts.wanted.framework.libraries == "own"
        cuda_fits = facts.cuda and not assessment.reading.assumption
        known: dict[Cause, object] = {"cuda-mismatch": bundled or cuda_fits, "cudnn-mismatch": bundled or facts.cudnn}
        doubted += [cause for cause, is_known in known.items() if is_known]
    return doubted


def _surely_has_code(facts: StackFacts, assessment: Assessment, matrix: Matrix) -> bool:
    """Return whether the build can be trusted to have code for the GPUs.

    A build may leave out a GPU that its CUDA still supports, though hardly one of that CUDA's own time.
    """
    build, cuda = assessment.reading.build, assessment.reading.cuda
    if facts.wanted and facts.wanted.release and build and build.sass:
        return True
    firsts = [
        matrix.platform.architecture(gpu.compute_capability).min_cuda for matches in facts.gpus for gpu in matches
    ]
    return bool(cuda and all(number(cuda)[0] <= number(first)[0] + 1 for first in firsts))


def _from_stack(log_facts: LogFacts, assessment: Assessment) -> Iterator[_WeightedFinding]:
    for objection in assessment.objections:
        if objection.defect and (line := log_facts.lines.get(objection.defect.log or "")):
            finding = Finding(
                cause=objection.cause, message=objection.defect.symptom, remedy=objection.defect.remedy, evidence=line
            )
            yield _WeightedFinding(_DEFECT_SEEN[objection.severity], finding)
    for fault in _faults(assessment):
        if fault.severity == "broken":
            yield _WeightedFinding(_FAULT_ALONE, Finding(cause=fault.cause, message=fault.message))


def _rank(weighted: list[_WeightedFinding]) -> tuple[Finding, ...]:
    """Return one finding for each cause, likeliest first. Skip unlikely ones, and guesses beside a near certainty."""
    weighted.sort(key=lambda item: item.weight, reverse=True)
    best: dict[Cause, Finding] = {}
    explained = set()
    for weight, finding, error in weighted:
        if finding.cause not in best and (not best or weight >= max(_MIN_WEIGHT, weighted[0].weight / 2)):
            message = finding.message if error in explained else f"{error} {finding.message}".strip()
            best[finding.cause] = finding.model_copy(update={"message": message})
            explained.add(error)
    return tuple(best.values())
