"""Judging an installed stack from whichever facts are known. `check` and `diagnose` both start here."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Literal

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.matrix import Driver, Gpu, Matrix
from gpuenv.resolver.auto_gpu import expand_auto
from gpuenv.resolver.installed import Environment, Installer, read_packages
from gpuenv.resolver.possible_installs import PossibleInstall, patch_releases, possible_installs
from gpuenv.resolver.request import FrameworkSpec, Request, read_framework, read_version
from gpuenv.resolver.rules import Objection, Setup, judge

Verdict = Literal["ok", "risky", "broken", "unknown"]
_SEVERITY_RANK = {"note": 0, "risky": 1, "broken": 2}
_VERDICTS: tuple[Verdict, ...] = ("ok", "risky", "broken")
_MAX_COMBINATIONS = 16


@dataclass(frozen=True)
class StackFacts:
    """What is known of an installed stack. None means unknown."""

    wanted: FrameworkSpec | None
    gpus: list[list[Gpu]]
    """For each GPU that was named, the GPUs that its name may mean."""
    driver: Driver | None
    cuda: str | None
    cudnn: str | None
    python: str | None
    packages: Mapping[str, str] = field(default_factory=dict)
    """By normalised name: each Python package's version, which is empty if it is unknown."""
    installer: Installer = field(default_factory=Installer)
    environment: Environment | None = None


@dataclass(frozen=True)
class Assessment:
    """A verdict, with its objections and the possible install that it is about."""

    verdict: Verdict
    objections: list[Objection]
    """Under `unknown`, what holds for only some answers to the question."""
    reading: PossibleInstall
    question: str | None = None

    @property
    def faulty(self) -> bool:
        return self.verdict in ("risky", "broken")


def read_facts(request: Request, matrix: Matrix) -> StackFacts:
    """Parse a request as the facts of an installed stack."""
    request = expand_auto(request, matrix)
    wanted, addon = _framework_or_addon(request.framework, matrix)
    return StackFacts(
        wanted,
        [matches for text in request.gpus for matches in matrix.gpus.read(text)],
        request.read_driver(matrix),
        read_version("cuda", request.cuda),
        read_version("cudnn", request.cudnn),
        read_version("python", request.python),
        read_packages(request.packages) | addon,
    )


def _framework_or_addon(text: str, matrix: Matrix) -> tuple[FrameworkSpec | None, dict[str, str]]:
    try:
        return read_framework(text, matrix) if text else None, {}
    except InputError:
        with suppress(InputError):
            addon = read_packages([text])
            if any(
                matrix.addons.find(name) or matrix.addon_builds.of(name) or name in matrix.addons.users
                for name in addon
            ):
                return None, addon
        raise


def assess(facts: StackFacts, matrix: Matrix) -> Assessment:
    """Judge every install that the facts allow, and return the verdict or the question that would settle it."""
    spec = facts.wanted
    if spec and spec.cpu_only:
        objection = Objection("broken", "python-deps", f"This build of {spec.framework.title} has no CUDA in it.")
        return Assessment("broken", [objection], PossibleInstall(None, None, None))
    as_typed = _assess_release(facts, matrix)
    if not spec or len(patches := patch_releases(spec)) < 2:
        return as_typed
    first, last = (
        _assess_release(replace(facts, wanted=replace(spec, release=patch)), matrix)
        for patch in (patches[0], patches[-1])
    )
    # To pip, ==1.3 is 1.3.0, so a mere risk in a later patch raises no question.
    if first.faulty == last.faulty or (last.verdict == "risky" and not first.faulty):
        return as_typed
    bad, good = (patches[0], patches[-1]) if first.faulty else (patches[-1], patches[0])
    question = f"Which patch release is it? This holds for {bad} but not for {good}, so give the whole version."
    return replace(first if first.faulty else last, verdict="risky", question=question)


def _assess_release(facts: StackFacts, matrix: Matrix) -> Assessment:
    combinations = islice(product(*facts.gpus), _MAX_COMBINATIONS)
    answers = sorted(
        (_assess_gpus(facts, gpus, matrix) for gpus in combinations),
        key=lambda answer: _worst_severity(answer.objections),
    )
    if answers[0].faulty == answers[-1].faulty:
        return answers[0]
    names = " or the ".join(map(str, next(matches for matches in facts.gpus if len(matches) > 1)))
    return Assessment(
        "unknown", answers[-1].objections, answers[-1].reading, f"Is the GPU the {names}? Give that to --gpu."
    )


def _worst_severity(objections: list[Objection]) -> int:
    return max((_SEVERITY_RANK[objection.severity] for objection in objections), default=0)


def _fault_count(assessment: Assessment) -> int:
    return sum(objection.severity != "note" for objection in assessment.objections)


def _assess_gpus(facts: StackFacts, gpus: tuple[Gpu, ...], matrix: Matrix) -> Assessment:
    spec = facts.wanted
    framework, release = (spec.framework, spec.release) if spec else (None, None)
    knows_cuda = facts.cuda or (spec and spec.cuda)
    outcomes = []
    for install in possible_installs(spec, facts.cuda, facts.cudnn, facts.python):
        # A CUDA narrows the releases down, so a defect that they all share counts even where none is named.
        version = release or (install.build.version if knows_cuda and install.build else None)
        setup = Setup(framework, gpus, install.build, version, install.cuda, install.cudnn, facts.driver)
        objections = [*install.mismatches, *judge(setup, matrix)]
        objections = [one for one in objections if not (one.defect and one.defect.is_avoided_by(facts.packages))]
        outcomes.append(Assessment(_VERDICTS[_worst_severity(objections)], objections, install))
    likeliest = outcomes[0]
    best = min(
        outcomes,
        key=lambda outcome: (
            _worst_severity(outcome.objections),
            len(outcome.reading.mismatches),
            _fault_count(outcome),
        ),
    )
    worst = max(outcomes, key=lambda outcome: _worst_severity(outcome.objections))
    if best.verdict != "ok":
        return best
    if not gpus:
        question = "Which GPU is it? Add --gpu with the name that `nvidia-smi -L` prints."
    elif spec and spec.bounds.startswith("==") and not release and worst.verdict == "ok" and best.reading.build:
        # A year or a major version is enough where all its releases fit.
        return best
    elif not knows_cuda and not release:
        question = (
            f"Which release is it? Add that, as in --framework {framework.name if framework else 'NAME'}==VERSION."
        )
    elif not knows_cuda and (worst.verdict != "ok" or not best.reading.build):
        return Assessment("unknown", worst.objections, worst.reading, "Which CUDA was it built for? Add --cuda.")
    elif framework and framework.libraries == "own" and release and likeliest.verdict != "ok":
        # The system's CUDA says nothing of the build, and the one that a plain install gives does not fit.
        question = f"Which build is it? Give the whole version, as in {framework.name}=={release}+cuXXX."
        return Assessment("risky", likeliest.objections, likeliest.reading, question)
    else:
        return best
    return Assessment("unknown", best.objections, best.reading, question)


keep_released_names(__name__)
