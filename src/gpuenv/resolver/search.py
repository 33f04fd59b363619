"""Trying every candidate against a request, and keeping the reason for each that fails."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError, RefusedError
from gpuenv.matrix import Build, Driver, Framework, Gpu, Matrix
from gpuenv.matrix.framework import DEFAULT_INDEX
from gpuenv.matrix.gpus import ARM, require_one_capability
from gpuenv.matrix.versions import agrees, maybe_within, minor_of, minors_between, number, padded, within
from gpuenv.resolver.auto_gpu import expand_auto
from gpuenv.resolver.candidates import OLDEST_PYTHON, Candidate, candidates
from gpuenv.resolver.recipes import write_recipe
from gpuenv.resolver.request import Request, read_framework, read_version
from gpuenv.resolver.rules import Objection, Setup, driver_floor, judge, support
from gpuenv.stack import Evidence, Stack, Target


@dataclass(frozen=True)
class JudgedCandidate:
    """A candidate with its objections and, if it does not fit the request, the reason."""

    candidate: Candidate
    setup: Setup
    objections: list[Objection]
    refusal: str | None
    misfit: bool
    """Whether the refusal is about the GPUs or the driver, rather than the request's constraints or installing."""

    @property
    def flaws(self) -> list[Objection]:
        """Return the objections that the image has no workaround for."""
        return [objection for objection in self.objections if not (objection.defect and objection.defect.mend)]

    @property
    def risky(self) -> bool:
        return any(flaw.severity == "risky" for flaw in self.flaws)

    @property
    def doubts(self) -> tuple[bool, bool]:
        """Return what ranks it below even an older release: it needs PTX, or its facts are only recalled."""
        return any(objection.needs_ptx for objection in self.objections), self.candidate.build.evidence == "recalled"


@dataclass(frozen=True)
class Search:
    """A parsed request, and the search for the candidates that fit it."""

    matrix: Matrix
    framework: Framework
    gpus: tuple[Gpu, ...]
    bounds: str = ""
    built_for: str | None = None
    driver: Driver | None = None
    cuda: str | None = None
    cudnn: str | None = None
    python: str | None = None
    allow_ptx: bool = False
    usual_index_only: bool = False
    as_of: date | None = None
    pythons: tuple[str, ...] = ()
    preferred_cuda: str | None = None

    @cached_property
    def trials(self) -> list[JudgedCandidate]:
        """Return every candidate of the requested releases, judged, the most preferred first."""
        return [self.judged(candidate) for candidate in self._in_range()]

    def _in_range(self) -> list[Candidate]:
        known = candidates(self.framework.name, self.matrix)
        in_range = [candidate for candidate in known if within(candidate.build.version, self.bounds)]
        return sorted(in_range, key=self._release_rank) if self.as_of else in_range

    def _release_rank(self, candidate: Candidate) -> tuple[bool, bool, list[int]]:
        """Return a sort key: the releases up to the date, newest first, and then the later ones, oldest first."""
        version, too_new = padded(candidate.build.version), self.is_after_date(candidate.build)
        untestable = too_new and not within(candidate.build.version, self.framework.workloads_need)
        return too_new, untestable, [part if too_new else -part for part in version]

    def is_after_date(self, build: Build) -> bool:
        """Return whether a build came out after `as_of`."""
        return bool(self.as_of and build.available_from > self.as_of)

    def _ranked(self, trials: Iterable[JudgedCandidate]) -> list[JudgedCandidate]:
        def rank(trial: JudgedCandidate) -> tuple[object, ...]:
            other_cuda = self.preferred_cuda and not agrees(trial.candidate.build.cuda, self.preferred_cuda)
            return trial.doubts, self._release_rank(trial.candidate), trial.risky, bool(other_cuda)

        return sorted((trial for trial in trials if not trial.refusal), key=rank)

    def pythons_for(self, build: Build) -> list[str]:
        """Return the Pythons that both the build and the request allow, the best first.

        The best is the build's default or, where the build is later than `as_of`, the default of that time.
        """
        if self.python and "." in self.python:
            return [minor_of(self.python)]
        if not (build.python and build.pythons):
            return []
        oldest, newest = build.pythons.split("-")
        minors = minors_between(max(oldest, OLDEST_PYTHON, key=number), newest)
        best = python_of_the_day([self.framework], self.as_of) if self.is_after_date(build) else build.python
        allowed = (minor for minor in minors if minor in (self.pythons or minors))
        return sorted(allowed, key=lambda minor: abs(number(minor)[1] - number(best)[1]))

    @cached_property
    def fitting(self) -> list[JudgedCandidate]:
        """Return the candidates that fit, the best first.

        Machine code ranks before PTX, and checked facts before recalled ones. Then come release, defects and CUDA.
        """
        return self._ranked(self.judged(candidate) for candidate in self._in_range() if not candidate.obstacle)

    def best(self) -> Stack | None:
        """Return the stack of the first of `fitting`. Once a release fits with no doubt, no further one is tried."""
        tried: list[JudgedCandidate] = []
        for _, release in groupby(self._in_range(), lambda candidate: padded(candidate.build.version)):
            trials = [self.judged(candidate) for candidate in release if not candidate.obstacle]
            tried += trials
            if any(not trial.refusal and not any(trial.doubts) for trial in trials):
                break
        return next(map(self.stack, self._ranked(tried)), None)

    def steps(self, trial: JudgedCandidate, release: str) -> tuple[bool, int]:
        """Return how far a candidate's release is from another, as a sort key. Any later is nearer than an earlier."""
        ends = padded(trial.candidate.build.version), padded(release)
        between = {
            version for build in self.framework.builds if min(ends) < (version := padded(build.version)) <= max(ends)
        }
        return ends[0] < ends[1], len(between)

    @cached_property
    def _tried(self) -> dict[Candidate, JudgedCandidate]:
        return {}

    def judged(self, candidate: Candidate) -> JudgedCandidate:
        """Return a candidate with its objections and, if it does not fit, the reason."""
        if candidate not in self._tried:
            self._tried[candidate] = self._judge(candidate)
        return self._tried[candidate]

    def _judge(self, candidate: Candidate) -> JudgedCandidate:
        build = candidate.build
        setup = Setup(self.framework, self.gpus, build, build.version, candidate.cuda, candidate.cudnn, self.driver)
        objections = judge(setup, self.matrix)
        unmet = self._unmet_constraint(candidate)
        misfit = None if unmet else self._misfit(candidate, setup, objections)
        return JudgedCandidate(candidate, setup, objections, unmet or misfit or candidate.obstacle, bool(misfit))

    def _unmet_constraint(self, candidate: Candidate) -> str | None:
        build = candidate.build
        if self.built_for and not maybe_within(build.cuda, f"=={self.built_for}"):
            return f"It is built for CUDA {build.cuda}, not {self.built_for}."
        if self.cuda and not maybe_within(candidate.cuda, f"=={minor_of(self.cuda)}"):
            return f"It comes with CUDA {candidate.cuda}, not {self.cuda}."
        # Of a build that cannot be installed, a missing fact is unknown, and the obstacle is the reason to give.
        if self.cudnn and not candidate.cudnn and not candidate.obstacle:
            return "Its cuDNN cannot be chosen." if self.framework.image else "It loads no cuDNN."
        if self.cudnn and candidate.cudnn and not maybe_within(candidate.cudnn, f"=={self.cudnn}"):
            return f"It comes with cuDNN {candidate.cudnn}, not {self.cudnn}."
        if self.python and self.framework.image:
            return "It uses no Python."
        if self.python and not maybe_within(self.python, f">={OLDEST_PYTHON}"):
            return f"gpuenv builds on Python {OLDEST_PYTHON} and later."
        if self.python and build.python_range and not maybe_within(self.python, build.python_range):
            return f"It is for Python {build.pythons}, not {self.python}."
        if self.pythons and build.python and not self.pythons_for(build):
            return f"It is for Python {build.pythons}, which the project does not allow."
        if self.usual_index_only and build.index != DEFAULT_INDEX:
            return "It is not on PyPI."
        return None

    def _misfit(self, candidate: Candidate, setup: Setup, objections: list[Objection]) -> str | None:
        for objection in objections:
            has_workaround = objection.defect and objection.defect.mend
            if (objection.severity == "broken" and not has_workaround) or objection.cause == "driver-too-old":
                return objection.message
        if not self.allow_ptx and (needs_ptx := [objection.message for objection in objections if objection.needs_ptx]):
            return needs_ptx[0]
        floor = self._floor(candidate, setup)
        if self.driver and not self.driver.windows and not self.driver.reaches(floor):
            return f"Its libraries need driver {floor} or later, not {self.driver}."
        for gpu in self.gpus:
            last = self.matrix.platform.architecture(gpu.compute_capability).max_driver
            if last and number(floor)[0] > int(last):
                return f"It needs driver {floor} or later, and {last} was the last for the {gpu}."
        return None

    def _floor(self, candidate: Candidate, setup: Setup) -> str:
        floors = (driver_floor(setup, self.matrix), candidate.libraries.min_driver if candidate.libraries else None)
        return max(filter(None, floors), key=number)

    def stack(self, trial: JudgedCandidate) -> Stack:
        """Return the stack of a candidate that fits."""
        framework, candidate, build = self.framework, trial.candidate, trial.candidate.build
        workarounds = [
            objection.defect.mend for objection in trial.objections if objection.defect and objection.defect.mend
        ]
        image = self.matrix.platform.nvidia_image(candidate.cuda)
        return Stack(
            framework=framework.name,
            version=build.version,
            package=framework.distribution(build),
            variant=build.variant,
            python=next(iter(self.pythons_for(build)), None),
            cuda=candidate.cuda,
            built_for_cuda=build.cuda,
            cudnn=candidate.cudnn,
            base_image=(framework.image or self.matrix.platform.base_image).format(version=build.version.lower()),
            nvidia_image=None if image == "deleted" else image,
            nvidia_image_deleted=image == "deleted",
            min_driver=self._floor(candidate, trial.setup),
            evidence=self._evidence(candidate),
            gpus=tuple(
                Target(name=gpu.name, compute_capability=gpu.compute_capability, support=support(build, gpu) or "ptx")
                for gpu in self.gpus
            ),
            why=self._why(trial),
            warnings=self._warnings(trial),
            recipe=write_recipe(framework, candidate, workarounds, self.matrix),
        )

    def _evidence(self, candidate: Candidate) -> Evidence:
        """Return how well the stack is known to work. A certificate covers only the library set that it ran with."""
        build = candidate.build
        libraries = candidate.libraries.name if candidate.libraries else None
        if libraries == build.certified_with and all(gpu.compute_capability in build.certified for gpu in self.gpus):
            return "certified"
        return build.evidence or "recalled"

    def _why(self, trial: JudgedCandidate) -> str:
        build = trial.candidate.build
        code = "PTX" if any(objection.needs_ptx for objection in trial.objections) else "machine code"
        capabilities = ", ".join(dict.fromkeys(gpu.compute_capability for gpu in self.gpus))
        constraints = (
            self.bounds,
            self.built_for,
            self.cuda,
            self.cudnn,
            self.python,
            self.pythons,
            self.usual_index_only,
        )
        limits = ["meets the request"] * any(constraints) + [f"runs on driver {self.driver}"] * bool(self.driver)
        fits = f" that {' and '.join(limits)}" if limits else ""
        which = f"installable {self.framework.title} with {code} for {capabilities}{fits}"
        if self.is_after_date(build):
            return f"{build.version} is the first {which}. There was none on {self.as_of}."
        return f"{build.version} is the newest {which}{f', as of {self.as_of}' if self.as_of else ''}."

    def _warnings(self, trial: JudgedCandidate) -> tuple[str, ...]:
        build = trial.candidate.build
        recalled = ["architectures"] * (build.evidence == "recalled") + list(build.recalled)
        unchecked = f"Recalled about this build, and not checked: {', '.join(recalled)}." if recalled else None
        flaws = (flaw.message for flaw in trial.flaws)
        return tuple(filter(None, (*flaws, unchecked, self.framework.ending, *self.framework.remarks)))


def python_of_the_day(frameworks: Iterable[Framework], day: date | None) -> str:
    """Return the newest Python that was the default of one of these frameworks by that day."""
    builds = (build for framework in frameworks for build in framework.builds)
    defaults = (build.python for build in builds if build.python and build.available_from <= (day or date.max))
    return max((OLDEST_PYTHON, *defaults), key=number)


def read_search(request: Request, matrix: Matrix) -> Search:
    """Parse a request for resolving. Raise InputError for a bad one, and RefusedError for an Arm host's GPU."""
    request = expand_auto(request, matrix)
    spec = read_framework(request.framework, matrix)
    if not request.gpus:
        raise InputError(
            "Which GPU is this for?", "Name it, such as rtx2080ti, or give `auto` for this host's.", settings=("gpu",)
        )
    gpus = [require_one_capability(text, matches) for text in request.gpus for matches in matrix.gpus.read(text)]
    for gpu in gpus:
        if ARM in gpu.traits:
            raise RefusedError(
                f"The {gpu.name} sits beside an Arm CPU, and gpuenv's images are linux/amd64.",
                "Use NVIDIA's own arm64 images: JetPack's on a Jetson, NGC's on a server.",
            )
    if spec.cpu_only:
        raise InputError(
            f"'{request.framework}' is a build without CUDA.",
            f"Ask for {spec.framework.name}.",
            settings=("framework",),
        )
    return Search(
        matrix,
        spec.framework,
        tuple(dict.fromkeys(gpus)),
        spec.bounds,
        spec.cuda,
        request.read_driver(matrix),
        read_version("cuda", request.cuda),
        read_version("cudnn", request.cudnn),
        read_version("python", request.python),
        request.allow_ptx,
        request.usual_index_only,
        request.as_of,
        request.pythons,
        request.preferred_cuda,
    )


keep_released_names(__name__)
