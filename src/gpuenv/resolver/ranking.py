"""Ranking the causes of the errors in a log, by their signatures and by what is known of the environment."""

from collections.abc import Iterator
from typing import NamedTuple

from gpuenv.matrix import Matrix
from gpuenv.matrix.log_patterns import LogPattern
from gpuenv.matrix.versions import maybe_within, number
from gpuenv.resolver.assess import Assessment, StackFacts
from gpuenv.resolver.failing_package import failing_package, only_addon
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.installed import valid_version
from gpuenv.resolver.log_facts import LogFacts
from gpuenv.resolver.rules import Objection
from gpuenv.stack import Cause

# Weights, on the scale of the signatures'.
_DEFECT_SEEN = {"broken": 92, "risky": 92, "note": 45}
_EXPLAINS_ERROR = {"broken": 80, "risky": 75}
_FAULT_ALONE = 50
_MIN_WEIGHT = 20
_DOUBT = 0.4
_FOLLOWS = 0.8
_SMALL_MEMORY_GB = 4
_GROUNDS_BONUS = 8


class WeightedFinding(NamedTuple):
    """A finding, with how likely it is and the fault or the error that it rests on."""

    weight: float
    finding: Finding
    error: str = ""
    """What the error means, to be said before the first finding that rests on it."""
    fault: Objection | None = None
    matched: "MatchedError | None" = None


class MatchedError(NamedTuple):
    """A known error that a log holds."""

    signature: LogPattern
    line: str
    version: str
    """What the pattern's group matched, if that is a version."""
    package: str | None
    """The add-on that the error came from."""
    follows: bool
    """Whether it comes after the first error of a chained traceback."""


def ranked_causes(
    matched: list[MatchedError], log_facts: LogFacts, assessment: Assessment, matrix: Matrix
) -> list[WeightedFinding]:
    """Weigh the causes of a log's errors against the environment's faults, and return the likeliest first."""
    return _rank([*_from_signatures(matched, log_facts.facts, assessment, matrix), *_from_stack(log_facts, assessment)])


def matched_errors(log_facts: LogFacts, matrix: Matrix) -> Iterator[MatchedError]:
    """Yield the known errors that a log holds."""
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
            may_guess = (signature.of_addon or not facts.wanted) and "no module named" not in line.lower()
            package = package or (only_addon(facts, matrix) if may_guess else None)
        version = valid_version(log_facts.values[pattern])
        yield MatchedError(signature, line, version, package, in_order.index(pattern) > chain_at)


def libraries_loaded(matched: list[MatchedError]) -> bool:
    """Tell whether the errors show that the program found its CUDA libraries."""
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
    matched: list[MatchedError], facts: StackFacts, assessment: Assessment, matrix: Matrix
) -> Iterator[WeightedFinding]:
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
                yield WeightedFinding(scale * (max(floor, prior) + prior / 20), finding, fault=fault)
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
            yield WeightedFinding(scale * weight, finding, means, matched=match)


def _stands_alone(match: MatchedError, matrix: Matrix) -> bool:
    """Tell whether the error's add-on needs no framework, so that a missing library is its own to install."""
    rows = matrix.addon_builds.of(match.package) if match.package else ()
    return bool(rows) and not any(row.framework for row in rows)


def _in_addon(match: MatchedError, matrix: Matrix) -> dict[Cause, int]:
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


def _from_stack(log_facts: LogFacts, assessment: Assessment) -> Iterator[WeightedFinding]:
    for objection in assessment.objections:
        if objection.defect and (line := log_facts.lines.get(objection.defect.log or "")):
            finding = Finding(
                cause=objection.cause, message=objection.defect.symptom, remedy=objection.defect.remedy, evidence=line
            )
            yield WeightedFinding(_DEFECT_SEEN[objection.severity], finding)
    for fault in _faults(assessment):
        if fault.severity == "broken":
            finding = Finding(cause=fault.cause, message=fault.message, package=fault.package)
            yield WeightedFinding(_FAULT_ALONE, finding, fault=fault)


def _rank(weighted: list[WeightedFinding]) -> list[WeightedFinding]:
    """Return one finding for each cause, likeliest first. Skip unlikely ones, and guesses beside a near certainty."""
    weighted.sort(key=lambda item: item.weight, reverse=True)
    best: dict[Cause, WeightedFinding] = {}
    explained = set()
    for item in weighted:
        finding = item.finding
        if finding.cause not in best and (not best or item.weight >= max(_MIN_WEIGHT, weighted[0].weight / 2)):
            message = finding.message if item.error in explained else f"{item.error} {finding.message}".strip()
            best[finding.cause] = item._replace(finding=finding.model_copy(update={"message": message}))
            explained.add(item.error)
    return list(best.values())
