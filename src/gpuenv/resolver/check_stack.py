"""`check`: a verdict on an existing stack, and the smallest change that fixes it."""

from collections.abc import Iterable
from dataclasses import replace

from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.fields import MatrixModel
from gpuenv.matrix.gpus import ARM
from gpuenv.matrix.versions import maybe_within, minor_of, padded
from gpuenv.resolver.advice import Adviser
from gpuenv.resolver.assess import Assessment, StackFacts, Verdict, read_facts
from gpuenv.resolver.build_command import command_for
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.install_command import Change
from gpuenv.resolver.installed import Environment
from gpuenv.resolver.log_facts import LOOKED_FOR, facts_beyond, read_log_facts
from gpuenv.resolver.request import Request
from gpuenv.resolver.rules import Objection
from gpuenv.resolver.search import JudgedCandidate, Search
from gpuenv.resolver.whole_environment import assess_all, with_environment, with_stack_from_packages
from gpuenv.stack import Stack


class Judgement(MatrixModel):
    """The result of `check`."""

    verdict: Verdict
    """`ok` means that nothing known speaks against the stack, not that it has been run."""
    findings: tuple[Finding, ...]
    """The problems that were found."""
    notes: tuple[str, ...]
    """What was assumed or skipped, as text for people."""
    question: str | None
    """What would settle an open verdict."""
    fix: Stack | None
    """The nearest stack that fits. It is also offered when the verdict is open."""
    command: str | None
    """Builds the fix."""
    picked_up: dict[str, str] = {}
    """The facts that came from the text, the packages or the environment."""


def check(
    request: Request,
    matrix: Matrix | None = None,
    *,
    text: str | Iterable[str] | None = None,
    environment: Environment | None = None,
) -> Judgement:
    """Judge an existing environment, and suggest the smallest change that makes it work.

    Any fact of the request may be missing, and is then looked for in `environment` and in `text`, such as the output
    of `pip list`. Raise InputError for one that cannot be read.
    """
    matrix = matrix or builtin()
    given = read_facts(request, matrix)
    facts = with_stack_from_packages(with_environment(given, environment), matrix)
    if text is not None:
        facts = read_log_facts([text] if isinstance(text, str) else text, facts, matrix).facts
    picked_up = facts_beyond(given, facts, matrix)
    stack, whole = assess_all(facts, matrix)
    faults = [objection for objection in whole.objections if objection.severity != "note"]
    fix = smallest_fix(facts, matrix) if stack.faulty or whole.verdict == "unknown" else None
    notes = [LOOKED_FOR] if text is not None and not picked_up else []
    notes += [f"Depending on the answer: {fault.message}" for fault in faults if not whole.faulty]
    notes += [objection.message for objection in whole.objections if objection.severity == "note"]
    notes += context_notes(facts, stack, fix)
    if whole.verdict == "ok" and not facts.driver:
        notes.append("The driver was not checked. Add its version with --driver, or use --gpu auto.")
    adviser = Adviser(facts, stack, fix, matrix)
    return Judgement(
        verdict=whole.verdict,
        findings=tuple(advised(fault, adviser) for fault in _by_cause(faults) if whole.faulty),
        notes=tuple(notes),
        question=whole.question,
        fix=fix,
        command=command_for(fix, matrix) if fix else None,
        picked_up=picked_up,
    )


def advised(fault: Objection, adviser: Adviser, evidence: str | None = None) -> Finding:
    """Return an objection as a finding, with the commands that end it."""
    finding = Finding(cause=fault.cause, message=fault.message, evidence=evidence, package=fault.package)
    return adviser.advised(finding, Change((fault.requirement,)) if fault.requirement else None)


def _by_cause(objections: list[Objection]) -> list[Objection]:
    """Order objections so that each cause is named once before any is named again."""
    # No other library mends a build that has no code for the GPU.
    objections = sorted(objections, key=lambda one: (one.severity != "broken", not one.cause.startswith("arch-")))
    causes = [objection.cause for objection in objections]
    return [
        objection
        for _, objection in sorted(enumerate(objections), key=lambda pair: causes.index(pair[1].cause) < pair[0])
    ]


def context_notes(facts: StackFacts, assessment: Assessment, fix: Stack | None) -> list[str]:
    """Return notes on what was assumed, and on what the fix changes."""
    build = assessment.reading.build if facts.wanted and facts.wanted.release else None
    notes = [assessment.reading.assumption, facts.wanted.framework.ending if facts.wanted else None]
    if build and build.sass is None:
        notes.append("Which GPUs this build has code for is not known.")
    if build and (build.recalled or build.evidence == "recalled"):
        notes.append("Some of what the matrices say of this build is recalled, and not checked.")
    if blames_a_later_cuda(facts, assessment):
        notes.append(
            f"If CUDA {facts.cuda} is what nvidia-smi prints, that is only the most that the driver allows. "
            "`nvcc --version` or your package list shows what is installed."
        )
    if fix and facts.driver and not facts.driver.reaches(fix.min_driver.partition(".")[0]):
        notes.append(f"Update the driver to {fix.min_driver} or later.")
    if fix and facts.wanted and _changes_major(facts.wanted.release, fix.version):
        moved = f"{facts.wanted.framework.title} {facts.wanted.release} to {fix.version}"
        notes.append(f"The fix moves from {moved}, another major release, so your program may need changes.")
    if fix and facts.python and fix.python and not maybe_within(facts.python, f"=={fix.python}"):
        notes.append(f"The fix moves from Python {facts.python} to {fix.python}.")
    if any(ARM in gpu.traits for matches in facts.gpus for gpu in matches):
        notes.append("The matrices describe x86-64 builds. Those for Arm can hold other code.")
    return list(filter(None, notes))


def _changes_major(release: str | None, version: str) -> bool:
    """Return whether two releases differ in major version. A year, as in R2021b, is not one."""
    return bool(release and release[0].isdigit() and padded(release)[0] != padded(version)[0])


def blames_a_later_cuda(facts: StackFacts, assessment: Assessment) -> bool:
    """Return whether a mismatch rests on a CUDA later than the build's, which may only be what nvidia-smi prints."""
    build = assessment.reading.build
    later = build and facts.cuda and padded(facts.cuda) > padded(build.cuda)
    return bool(later and any(objection.cause == "cuda-mismatch" for objection in assessment.objections))


def smallest_fix(facts: StackFacts, matrix: Matrix) -> Stack | None:
    """Return the nearest stack that fits. It keeps the release if it can, then the driver, the CUDA and the Python."""
    spec, gpus = facts.wanted, tuple(dict.fromkeys(gpu for matches in facts.gpus for gpu in matches))
    if not spec or not gpus or any(ARM in gpu.traits for gpu in gpus):
        return None
    with_driver = Search(matrix, spec.framework, gpus, driver=facts.driver)
    searches = [with_driver, replace(with_driver, driver=None)] if facts.driver else [with_driver]
    release = spec.release

    def distance(option: tuple[Search, JudgedCandidate]) -> tuple[object, ...]:
        search, judged = option
        # A defect that only an image works around counts too, since the fix may be installed by hand.
        flawed = any(objection.severity != "note" for objection in judged.objections)
        if not release:
            return flawed, search is not with_driver
        leaves_line = padded(judged.candidate.build.version)[:2] != padded(release)[:2]
        keeps_cuda = facts.cuda and maybe_within(judged.candidate.cuda, f"=={minor_of(facts.cuda)}")
        return flawed, leaves_line, search is not with_driver, search.steps(judged, release), not keeps_cuda

    options = [(search, judged) for search in searches for judged in search.fitting]
    if not options:
        return None
    search, judged = min(options, key=distance)
    with_python = replace(search, python=minor_of(facts.python)) if facts.python else search
    keeps_python = any(option.candidate == judged.candidate for option in with_python.fitting)
    return (with_python if keeps_python else search).stack(judged)
