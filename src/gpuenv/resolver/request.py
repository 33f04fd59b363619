"""The request for a stack, and parsers for its values as people type or paste them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from pydantic import Field

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.matrix import Driver, Framework, Matrix
from gpuenv.matrix.cuda import System
from gpuenv.matrix.fields import MatrixModel
from gpuenv.matrix.versions import agrees, naming_one_release, parse_range
from gpuenv.stack import Stack

_NAME = re.compile(r"\s*([a-z][\w -]*?)(?:\[([\w, -]*)\])?(?:\s*(?=[<>=!~])|[\s@:-]+(?=[vr]?\d)|\s*$)(.*)", re.I | re.S)
_LONGEST_TEXT = 200
_REMARK = r"\s*\([a-z ]*\)"
_BUILD = rf"""(?:
    \.[*x] | \) | {_REMARK}
    | [._ -]?(?:alpha|beta|a|b|rc|devel|dev|post|preview|prerelease|nightly|lts|gpu|cudnn|runtime|jupyter)[._-]?\d*
    | \ update\ ?\d+ | -\d+-g[0-9a-f]+
    | [ _-]\(?cu(?:da)?\d[\d.]*x? | \+(?!\d\d?\.\d)(?:[a-z\d.]|[_-](?!\d+\.\d))+ | [ =]py\d[\w.]*
)*+"""
"""What may follow a release and says only which build it is: rc2, +cu117, or conda's py3.9_cuda11.3_0."""
_RELEASE = re.compile(
    rf"(?:={{1,3}}\s*)?(?:[vr]?(20\d\d\ ?[ab])|v?(\d{{1,4}}(?:\.\d{{1,4}}){{0,3}}))(?![\d*])({_BUILD})", re.I | re.X
)
GIT_VERSION = r"v[\d.]+(?:-rc\d+)?-\d+-g[0-9a-f]+ "
"""Printed before the release by some frameworks. A nightly's names a long-past tag."""
_BEFORE_RELEASE = re.compile(rf"^=*\s*(?:{GIT_VERSION}(?=\d)|[\d.]+ ?\((?=r20))", re.IGNORECASE)
_UNNUMBERED = re.compile(rf"==?\s*(latest|nightly|master|main|dev){_BUILD}", re.I | re.X)
_VARIANT = re.compile(r"(?:cu|cuda|post(?=1\d\d\b))(\d{1,3})\.?(\d)?(x)?", re.IGNORECASE)
_OLD_POST = re.compile(r"post(8|9|10)[057]\b", re.IGNORECASE)
"""Here the last digit is no minor version: post107 is CUDA 10 with cuDNN 7."""
_CUDNN_ARCHIVE = re.compile(
    r"(?:cudnn-(?:[\d.]+-)?)?(?:windows|linux)\w*(?:-x\w+)?-v?(\d(?:\.\d+)+)"
    r"(?:_cuda[\d.]+)?(?:-archive)?(?:\.zip|\.tgz|\.tar\.xz)?"
)
_AFTER_VERSION = {
    "cuda": r"\ update\ ?\d | ,\ v(?P=version)[\d.]* | \.r(?P=version)/compiler\.\w+ | _\d{3}\.[\d.]+",
    "cudnn": r"(?:[ ,]+for\ (?:cuda\ ?)?|[+_-]cuda)\d[\d.]*x?",
    "python": r"(?:a|b|rc)\d+ | m | -slim | \ ?\(?(?:32|64)[ -]?bit\)? | \ \((?:default|main),[\w ,:]+\) "
    r"| \ ::\ [a-z ,.]+",
}
"""What each one's own tools and packages print after the version."""


class Request(MatrixModel):
    """A framework, GPUs and versions, as the user gave them.

    `resolve` takes them as requirements. `check` and `diagnose` take them as what is installed.
    """

    framework: str = ""
    """With versions if you like: pytorch, 'pytorch<2', pytorch==1.13.1+cu117."""
    gpus: tuple[str, ...] = ()
    """Names such as rtx2080ti or sm_86, cloud instances, or `auto` for this host's GPUs."""
    driver: str | None = None
    """The driver's release or branch."""
    cuda: str | None = None
    """A version of CUDA."""
    cudnn: str | None = None
    """A version of cuDNN."""
    python: str | None = None
    """A version of Python."""
    allow_ptx: bool = False
    """Whether a build may have only PTX for a GPU."""
    usual_index_only: bool = False
    """Skip builds that are not on PyPI or the default index."""
    as_of: date | None = None
    """Take the newest release of this day that fits, or else the first later one."""
    pythons: tuple[str, ...] = ()
    """The minor versions of Python that the project allows. Empty: any."""
    preferred_cuda: str | None = None
    """Of the builds of one release, take the one for this CUDA, if that fits."""
    alongside: tuple[str, ...] = ()
    """Further frameworks for the GPU, spelt like `framework`. They share its CUDA and cuDNN."""
    packages: tuple[str, ...] = ()
    """For `check` and `diagnose`: other Python packages that are installed, as NAME==VERSION or NAME."""
    pypi_fallback: bool = Field(default=False, exclude=True)
    """Whether a new lock takes a build on PyPI where the framework's own index does not answer."""
    driver_system: System | None = Field(default=None, exclude=True)
    """The operating system whose numbering `driver` uses, if known. Linux and Windows both have a 535.98."""

    def read_driver(self, matrix: Matrix) -> Driver | None:
        """Parse `driver`. Returns None if the request names none."""
        return matrix.platform.parse_driver(self.driver, self.driver_system) if self.driver else None


def request_for(stack: Stack, gpus: Iterable[str], allow_ptx: bool) -> Request:
    """Return the request that names this stack's exact build and versions, for these GPUs."""
    return Request(
        framework=f"{stack.framework}=={stack.version}+{stack.variant}",
        gpus=tuple(gpus),
        cuda=stack.cuda,
        cudnn=stack.cudnn,
        python=stack.python,
        allow_ptx=allow_ptx,
    )


@dataclass(frozen=True)
class FrameworkSpec:
    """A framework with the versions and the variant that were asked for."""

    framework: Framework
    bounds: str = ""
    release: str | None = None
    """The release, if the text names one rather than a range."""
    cuda: str | None = None
    """The CUDA that it was built for, according to a +cu117 tag, an extra or the distribution's name."""
    cpu_only: bool = False


def read_framework(text: str, matrix: Matrix) -> FrameworkSpec:
    """Parse a framework's name with its optional versions and variant. Raises InputError."""
    if not text.strip():
        hint = f"Name one of {', '.join(matrix.framework_names)}."
        raise InputError("Which framework?", hint, settings=("framework",))
    match = _NAME.fullmatch(text) if len(text) <= _LONGEST_TEXT else None
    name, extras, versions = (match[1], match[2] or "", match[3].strip()) if match else (text, "", "")
    framework = _framework_named(name, text, matrix)
    if _UNNUMBERED.fullmatch(versions):
        return FrameworkSpec(framework, cuda=_built_for(f"{versions} {extras} {name}"))
    releases = [build.version for build in framework.builds]
    if release := _RELEASE.fullmatch(_BEFORE_RELEASE.sub("", versions)):
        version, tail = f"R{release[1].replace(' ', '').lower()}" if release[1] else release[2], release[3]
        cpu_only = "+cpu" in tail.lower() or name.lower().endswith("cpu")
        exact = None if version.isdigit() else version
        bounds = f"=={version}" if tail.startswith(".*") else naming_one_release(f"=={version}", releases)
        return FrameworkSpec(framework, bounds, exact, _built_for(f"{tail} {extras} {name}"), cpu_only)
    try:
        parse_range(versions)
    except ValueError as error:
        hint = f"Write {framework.name}=={framework.builds[-1].version}, or a range in quotes: '{framework.name}<2'."
        raise InputError(f"Cannot read the versions in '{text[:60]}': {error}.", hint) from error
    return FrameworkSpec(framework, naming_one_release(versions, releases), cuda=_built_for(f"{extras} {name}"))


def _framework_named(name: str, text: str, matrix: Matrix) -> Framework:
    """Return the framework of this name. Raises InputError if `text` also names a second framework or variant."""
    hint = "Give one framework, with one release or range. A fleet lists several, as in [pytorch==2.5, jax]."
    framework = matrix.find_framework(name)
    words = set(re.findall(r"[a-z]+", text.lower()))
    own_words = set(re.findall(r"[a-z]+", " ".join((framework.name, *framework.aliases, *framework.distributions))))
    # Most texts have no other word, and are spared reading every framework's file.
    if other_words := {word for word in words - own_words - {"cu", "cuda", "post", "rc", "x"} if len(word) > 1}:
        for other in matrix.frameworks():
            if other_words & {other.name, *other.aliases, *other.distributions}:
                raise InputError(f"'{text[:60]}' names both {framework.title} and {other.title}.", hint)
    variants = [cuda for match in _VARIANT.finditer(text) if (cuda := _built_for(match[0]))]
    if not all(agrees(variants[0], cuda) for cuda in variants):
        raise InputError(f"'{text[:60]}' names builds for CUDA {' and '.join(variants)}.", hint)
    if re.search(r"[\s,]", name.strip()) and _VARIANT.search(name.split()[0]):
        raise InputError(f"'{text[:60]}' goes on after the name {name.split()[0]}.", hint)
    if re.search(r"[\dab*]\s*,\s*[vr]?\d", text, re.IGNORECASE) or len(re.findall(r"==\s*[\w.+]+\s*(?:,|$)", text)) > 1:
        raise InputError(f"'{text[:60]}' names several releases.", hint)
    return framework


def _built_for(text: str) -> str | None:
    """Return the CUDA version in a variant's name: cu117 gives 11.7, cu92 gives 9.2, and cuda12x gives 12."""
    if match := _OLD_POST.search(text):
        return f"{match[1]}.0"
    if not (match := _VARIANT.search(text)):
        return None
    digits, minor, open_ended = match.groups()
    if minor:
        return f"{digits}.{minor}"
    return digits if open_ended or len(digits) == 1 or 10 <= int(digits) < 60 else f"{digits[:-1]}.{digits[-1]}"


def read_version(option: str, text: str | None) -> str | None:
    """Parse a version of `cuda`, `cudnn` or `python`. Raises InputError.

    It accepts forms such as V11.2.152, cu118, 'Python 3.8.10' and 8.x, and cuDNN's own 8902 and 90100.
    """
    if text is None:
        return None
    cleaned = text.strip().lower()
    if option == "cuda" and re.fullmatch(r"cu\d{2,3}", cleaned):
        return _built_for(cleaned)
    if option == "cudnn":
        cleaned = _plain_cudnn(cleaned)
    further_parts = 2 if option == "python" else 3
    match = re.fullmatch(
        rf"(?:{option}|release|version|[\s:=_v-])*(?P<version>\d{{1,6}}(?:\.\d{{1,6}}){{0,{further_parts}}})"
        rf"(?:\.[x*]|\+$|\.$|{_REMARK}|{_AFTER_VERSION[option]})*+",
        re.sub(r"(\.\d+\.\d+)-[01](?![\d.])", r"\1", cleaned[:_LONGEST_TEXT]),  # Debian's revision, as in 11.8.0-1
        re.VERBOSE,
    )
    version = match["version"] if match and len(cleaned) <= _LONGEST_TEXT else ""
    if not version or not 2 <= int(version.partition(".")[0]) < (4 if option == "python" else 30):
        example = {"cuda": "11.8", "cudnn": "8.9", "python": "3.10"}[option]
        raise InputError(
            f"{option}: '{text[:60]}' is not such a version.",
            f"Give one version, such as {example}.",
            settings=(option,),
        )
    return version


def _plain_cudnn(text: str) -> str:
    """Take the version out of an archive's name, and put back the dots that 8902, 90100 and 7.65 leave out."""
    if archive := _CUDNN_ARCHIVE.fullmatch(text):
        return archive[1]
    if coded := re.fullmatch(r"(\D*)(\d{4,6})([^\d.].*)?", text):
        major, rest = divmod(int(coded[2]), 1000 if len(coded[2]) == 4 else 10000)
        return f"{coded[1]}{major}.{rest // 100}.{rest % 100}{coded[3] or ''}"
    # Before 9, no minor version had two digits.
    return re.sub(r"^(\D*[5-8]\.\d)(\d)\b", r"\1.\2", text)


keep_released_names(__name__)
