"""`diagnose`: the likeliest causes of an error. The log says what happened, and the stack says why."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, dropwhile
from typing import NamedTuple

from gpuenv.errors import HostError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.fields import MatrixModel
from gpuenv.matrix.log_patterns import LogPattern
from gpuenv.matrix.versions import maybe_within, number
from gpuenv.resolver.advice import Adviser
from gpuenv.resolver.assess import Assessment, StackFacts, Verdict, read_facts
from gpuenv.resolver.auto_gpu import expand_auto, named_gpus
from gpuenv.resolver.build_command import command_for
from gpuenv.resolver.check_stack import blames_a_later_cuda, context_notes, smallest_fix
from gpuenv.resolver.failing_package import failing_package, only_addon
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.install_command import Change
from gpuenv.resolver.installed import Environment, read_packages, valid_version
from gpuenv.resolver.log_facts import LOOKED_FOR, LogFacts, facts_beyond, read_log_facts
from gpuenv.resolver.request import Request
from gpuenv.resolver.rules import Objection
from gpuenv.resolver.whole_environment import assess_all, with_environment, with_stack_from_packages
from gpuenv.stack import Cause, Stack

# Weights, on the scale of the signatures'.
_DEFECT_SEEN = {"broken": 92, "risky": 92, "note": 45}
_EXPLAINS_ERROR = {"broken": 80, "risky": 75}
_FAULT_ALONE = 50
_MIN_WEIGHT = 20
_DOUBT = 0.4
_FOLLOWS = 0.8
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
    fault: Objection | None = None
    matched: "_Match | None" = None


class _Match(NamedTuple):
    signature: LogPattern
    line: str
    version: str
    """What the pattern's group matched, if that is a version."""
    package: str | None
    """The add-on that the error came from."""
    follows: bool
    """Whether it comes after the first error of a chained traceback."""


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
    matched = list(_matched_patterns(log_facts, matrix))
    if blames_a_later_cuda(facts, assessment) and _libraries_loaded(matched):
        notes.append(
            f"CUDA {facts.cuda} was set aside: this build cannot load it, and the log shows that its libraries ran. "
            "nvidia-smi prints only the most that the driver allows."
        )
        facts = replace(facts, cuda=None)
        stack, assessment = assess_all(facts, matrix)
    ranked = _rank([*_from_signatures(matched, facts, assessment, matrix), *_from_stack(log_facts, assessment)])
    undecided = any(match.signature.stack_decides for match in matched)
    # A program that gets as far as its own error, or fills the GPU, runs on the stack that it has.
    runs = bool(ranked) and ranked[0].finding.cause in ("user-code", "out-of-memory")
    fix = smallest_fix(facts, matrix) if stack.faulty and not runs else None
    findings = tuple(_with_commands(item, Adviser(facts, stack, fix, matrix)) for item in ranked)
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


def _with_commands(item: _WeightedFinding, adviser: Adviser) -> Finding:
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


def _matched_patterns(log_facts: LogFacts, matrix: Matrix) -> Iterator[_Match]:
    facts, in_order = log_facts.facts, list(log_facts.lines)
    name = facts.wanted.framework.name if facts.wanted else None
    chain_at = min((in_order.index(one) for one in matrix.signatures.chained if one in in_order), default=len(in_order))
    for signature in matrix.signatures.signatures:
        pattern = next((pattern for pattern in signature.match if pattern in log_facts.lines), None)
        if not pattern or (signature.frameworks and name not in signature.frameworks):
            continue
        line, package = log_facts.lines[pattern], None
        if signature.in_addon or signature.of_addon:
            package = failing_package(line, log_facts.named, facts, matrix)
            package = package or (only_addon(facts, matrix) if signature.of_addon or not facts.wanted else None)
        version = valid_version(log_facts.values[pattern])
        yield _Match(signature, line, version, package, in_order.index(pattern) > chain_at)


def _libraries_loaded(matched: list[_Match]) -> bool:
    signatures = [match.signature for match in matched]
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
    matched: list[_Match], facts: StackFacts, assessment: Assessment, matrix: Matrix
) -> Iterator[_WeightedFinding]:
    doubted, grounds = _doubted(facts, assessment, matrix), _grounds(facts, assessment, matrix)
    has_a_first_error = not all(match.follows for match in matched)
    for match in matched:
        signature, line, scale = match.signature, match.line, _FOLLOWS if match.follows and has_a_first_error else 1
        causes = signature.causes | (_in_addon(match, matrix) if match.package else {})
        for fault in _faults(assessment):
            prior = causes.get(fault.cause, 0)
            is_about_another = (match.package and fault.package and fault.package != match.package) or (
                signature.fix and signature.fix.pip and not fault.requirement
            )
            # No add-on can use the GPU beside a framework that cannot.
            if signature.of_addon and facts.wanted and facts.wanted.cpu_only and not fault.package:
                prior = max(causes.values())
            decides = signature.stack_decides and (not fault.package or fault.package == match.package)
            if (prior and not is_about_another) or (decides and fault.severity == "broken"):
                floor = _EXPLAINS_ERROR[fault.severity] if decides else 0
                finding = Finding(cause=fault.cause, message=fault.message, evidence=line, package=fault.package)
                yield _WeightedFinding(scale * (max(floor, prior) + prior / 20), finding, fault=fault)
        for cause, prior in causes.items():
            advice = matrix.signatures.advice[cause]
            weight, guess = float(prior), advice.guess if len(causes) > 1 else ""
            if signature.stack_decides and cause in doubted:
                weight *= _DOUBT ** doubted.count(cause)
            elif signature.stack_decides and cause in grounds:
                weight, guess = weight + _GROUNDS_BONUS, f"{guess} {grounds[cause]}"
            is_its_fault = signature.of_addon or cause == "extension-mismatch" or _stands_alone(match, matrix)
            package = match.package if is_its_fault else None
            remedy = signature.remedy if match.version or "{0}" not in (signature.remedy or "") else None
            remedy = remedy and remedy.replace("{0}", match.version)
            finding = Finding(
                cause=cause, message=guess, remedy=remedy or advice.remedy, evidence=line, package=package
            )
            means = f"{signature.means} It comes from {package}." if package else signature.means
            yield _WeightedFinding(scale * weight, finding, means, matched=match)


def _stands_alone(match: _Match, matrix: Matrix) -> bool:
    """Tell whether the error's add-on needs no framework, so that a missing library is its own to install."""
    rows = matrix.addon_builds.of(match.package) if match.package else ()
    return bool(rows) and not any(row.framework for row in rows)


def _in_addon(match: _Match, matrix: Matrix) -> dict[Cause, int]:
    is_of_a_library = not {"cuda-mismatch", "cudnn-mismatch"}.isdisjoint(match.signature.causes)
    return {} if is_of_a_library and _stands_alone(match, matrix) else match.signature.in_addon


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
            finding = Finding(cause=fault.cause, message=fault.message, package=fault.package)
            yield _WeightedFinding(_FAULT_ALONE, finding, fault=fault)


def _rank(weighted: list[_WeightedFinding]) -> list[_WeightedFinding]:
    """Return one finding for each cause, likeliest first. Skip unlikely ones, and guesses beside a near certainty."""
    weighted.sort(key=lambda item: item.weight, reverse=True)
    best: dict[Cause, _WeightedFinding] = {}
    explained = set()
    for item in weighted:
        finding = item.finding
        if finding.cause not in best and (not best or item.weight >= max(_MIN_WEIGHT, weighted[0].weight / 2)):
            message = finding.message if item.error in explained else f"{item.error} {finding.message}".strip()
            best[finding.cause] = item._replace(finding=finding.model_copy(update={"message": message}))
            explained.add(item.error)
    return list(best.values())
