"""What a log says: which errors it holds, and which stack wrote it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

from gpuenv.errors import InputError
from gpuenv.matrix import Framework, Gpu, Matrix
from gpuenv.matrix.log_patterns import LogFact
from gpuenv.resolver.assess import StackFacts
from gpuenv.resolver.listings import packages_in
from gpuenv.resolver.logs import scan
from gpuenv.resolver.request import GIT_VERSION, FrameworkSpec, read_framework, read_version
from gpuenv.resolver.whole_environment import with_stack_from_packages

LOOKED_FOR = (
    "The text names no GPU, driver, CUDA, framework or add-on. gpuenv looked for the output of `pip freeze`, "
    "`pip list`, `conda list`, PyTorch's collect_env, nvidia-smi and `nvcc --version`, and for a traceback's paths."
)


@dataclass(frozen=True)
class LogFacts:
    """What a log says about a stack, and the known errors in it."""

    facts: StackFacts
    """What was given, completed from the log."""
    picked_up: dict[str, str]
    lines: dict[str, str]
    """For each pattern that was seen, the first line that shows it. They are in the log's order."""
    values: dict[str, str] = field(default_factory=dict)
    """For each of those, what its groups matched there."""
    named: tuple[str, ...] = ()
    """The packages that its tracebacks pass through, and then those whose build failed."""


def read_log_facts(log: Iterable[str], given: StackFacts, matrix: Matrix) -> LogFacts:
    """Scan a log for known errors, and for the facts that `given` lacks."""
    table = matrix.signatures
    frameworks = (given.wanted.framework,) if given.wanted else matrix.frameworks()
    defects = [*matrix.shared_defects, *(defect for framework in frameworks for defect in framework.defects)]
    patterns = [
        *(pattern for signature in table.signatures for pattern in signature.match),
        *(pattern for fact_patterns in table.facts.values() for pattern in fact_patterns),
        *(defect.log for defect in defects if defect.log),
        *(framework.in_logs for framework in frameworks if framework.in_logs),
        *map(_release_pattern, frameworks),
    ]
    listings = table.listings
    patterns += [*table.chained, *chain(*listings.versions.values(), *listings.installers.values())]
    seen = scan(log, patterns, table.alarm_words, {*listings.packages, *listings.failing, *listings.just_installed})
    values = {
        name: [value for pattern in fact_patterns for value, _ in seen.get(pattern, ())]
        for name, fact_patterns in table.facts.items()
    }
    packages, installer = packages_in(seen, listings)
    in_log = _framework(given.wanted, frameworks, seen, matrix)
    # That a list names a framework does not say that the error came from it.
    in_lists = {line for pattern in listings.packages for _, line in seen.get(pattern, ())}
    elsewhere = {pattern: [one for one in matches if one[1] not in in_lists] for pattern, matches in seen.items()}
    failing = _framework(given.wanted, frameworks, elsewhere, matrix)
    listed = replace(
        given,
        wanted=given.wanted or (failing and FrameworkSpec(failing.framework)),
        packages=packages | {name: pin for name, pin in given.packages.items() if pin or name not in packages},
        installer=given.installer if given.environment else installer,
    )
    # A list of packages is surer than a version in passing, which may be the one that something else was built for.
    listed = with_stack_from_packages(listed, matrix)
    facts = replace(
        listed,
        wanted=listed.wanted if _is_listed(listed) else in_log,
        gpus=given.gpus or _gpus(values, matrix),
        driver=given.driver or next(map(matrix.platform.parse_driver, values["driver"]), None),
        cuda=listed.cuda or _version("cuda", values),
        cudnn=listed.cudnn or _version("cudnn", values),
        python=given.python or _version("python", values),
    )
    return LogFacts(
        facts,
        facts_beyond(given, facts, matrix),
        {pattern: matches[0][1] for pattern, matches in seen.items()},
        {pattern: matches[0][0] for pattern, matches in seen.items()},
        tuple(value for pattern in listings.failing for value, _ in seen.get(pattern, ())),
    )


def _is_listed(facts: StackFacts) -> bool:
    wanted = facts.wanted
    return bool(wanted and any(pin and wanted.framework.has_distribution(name) for name, pin in facts.packages.items()))


def facts_beyond(given: StackFacts, facts: StackFacts, matrix: Matrix) -> dict[str, str]:
    """Describe the facts that were found and not given. Of the packages, it names those that gpuenv judges."""
    before, after = _describe(given), _describe(facts)
    found = {name: version for name, version in facts.packages.items() if given.packages.get(name) != version}
    judged = (name for name in found if name == "numpy" or matrix.addons.find(name))
    return {name: value for name, value in after.items() if value != before[name]} | {
        name: found[name] for name in judged
    }


def _release_pattern(framework: Framework) -> str:
    names = "|".join(map(re.escape, (framework.name, framework.title.lower(), *framework.aliases[:1])))
    between = r"(?:[-_]gpu|\.__version__| version(?: \([^)\n]*\))?)?[ =:@/'\"-]{1,24}" + f"(?:{GIT_VERSION})?"
    return (
        rf"\b(?:{names})((?:[-_]cu(?:da)?\d+x?)?{between}[vr]?(?:\d\d?\.\d\d?(?:\.\d\d?)?(?:[.+][\w+]+)?|20\d\d[ab]))"
    )


def _framework(
    requested: FrameworkSpec | None,
    frameworks: tuple[Framework, ...],
    seen: Mapping[str, list[tuple[str, str]]],
    matrix: Matrix,
) -> FrameworkSpec | None:
    def mentions(framework: Framework) -> int:
        return len(seen.get(framework.in_logs or "", ())) + len(seen.get(_release_pattern(framework), ()))

    framework = max(frameworks, key=mentions)
    if (requested and requested.bounds) or not mentions(framework):
        return requested
    for printed, _ in seen.get(_release_pattern(framework), ()):
        text = re.sub(GIT_VERSION, "", printed)
        variant = re.match(r"[-_](cu(?:da)?\d+x?)", text)
        if release := re.search(r"(?<![\w)])[vr]?(\d+\.\d+|20\d\d[ab]).*", text.replace(")", " ")):
            tag = f"+{variant[1]}" if variant else ""
            # What follows the number may be a build's tag, or only the end of a file's name.
            for version in (release[0], re.split(r"[^\d.ab]|\.\D", release[0].lstrip("vr"))[0]):
                with suppress(InputError):
                    return read_framework(f"{framework.name}=={version}{tag}", matrix)
    return requested or FrameworkSpec(framework)


def _gpus(values: Mapping[LogFact, list[str]], matrix: Matrix) -> list[list[Gpu]]:
    """Return the GPUs that the log names, or else the capabilities that it reports."""
    by_kind: dict[LogFact, list[list[Gpu]]] = {"gpu": [], "capability": []}
    for kind, gpus in by_kind.items():
        for text in values[kind]:
            if (possible := matrix.gpus.first_in(text)) and possible not in gpus:
                gpus.append(possible)
    certain = [matches for matches in by_kind["gpu"] if len(matches) == 1]
    return certain or by_kind["capability"] or by_kind["gpu"][:1]


def _version(name: LogFact, values: Mapping[LogFact, list[str]]) -> str | None:
    for text in values[name]:
        with suppress(InputError):
            return read_version(name, text)
    return None


def _describe(facts: StackFacts) -> dict[str, str]:
    spec = facts.wanted
    return {
        "framework": f"{spec.framework.title} {spec.release or ''}".strip() if spec else "",
        "gpu": ", ".join(" or ".join(map(str, matches)) for matches in facts.gpus),
        "driver": str(facts.driver or ""),
        "cuda": facts.cuda or "",
        "cudnn": facts.cudnn or "",
        "python": facts.python or "",
    }
