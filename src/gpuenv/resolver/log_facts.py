"""What a log says: which errors it holds, and which stack wrote it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from gpuenv.errors import InputError
from gpuenv.matrix import Framework, Gpu, Matrix
from gpuenv.matrix.log_patterns import LogFact
from gpuenv.resolver.assess import StackFacts
from gpuenv.resolver.logs import scan
from gpuenv.resolver.request import GIT_VERSION, FrameworkSpec, read_framework, read_version


@dataclass(frozen=True)
class LogFacts:
    """What a log says about a stack, and the known errors in it."""

    facts: StackFacts
    """What was given, completed from the log."""
    picked_up: dict[str, str]
    lines: dict[str, str]
    """For each pattern that was seen, the first line that shows it."""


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
    seen = scan(log, patterns, table.alarm_words)
    values = {
        name: [value for pattern in fact_patterns for value, _ in seen.get(pattern, ())]
        for name, fact_patterns in table.facts.items()
    }
    facts = replace(
        given,
        wanted=_framework(given.wanted, frameworks, seen, matrix),
        gpus=given.gpus or _gpus(values, matrix),
        driver=given.driver or next(map(matrix.platform.parse_driver, values["driver"]), None),
        cuda=given.cuda or _version("cuda", values),
        cudnn=given.cudnn or _version("cudnn", values),
        python=given.python or _version("python", values),
    )
    before, after = _describe(given), _describe(facts)
    picked_up = {name: value for name, value in after.items() if value != before[name]}
    return LogFacts(facts, picked_up, {pattern: matches[0][1] for pattern, matches in seen.items()})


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
