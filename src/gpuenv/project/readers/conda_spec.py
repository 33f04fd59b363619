"""One of conda's package specifications, and its versions in the terms of PEP 440."""

import re
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, Specifier

from gpuenv.errors import InputError
from gpuenv.net.urls import redact
from gpuenv.text import shortened

_MAX_CHARACTERS = 500
_SPEC = re.compile(
    r"(?:\S*::)?(?P<name>\w[\w.+-]*+)\s*+"
    r"(?P<versions>(?:[=<>!~]{0,2}[\d*][\w.*+!]*+[,|]?)*+)(?:[=\s]\s*+(?P<build>[\w.*+]++))?"
    r"\s*+(?:\[(?P<keys>.*)\])?",
    re.ASCII,
)
_FILE = re.compile(r"\w+://\S*/([\w.+-]+)-([\w.+!]+)-([\w.+]+?)\.(?:conda|tar\.bz2)(?:#\S*)?")
_CLAUSE = re.compile(r"([=<>!~]*)(.*?)(\.?\*)?")


@dataclass(frozen=True)
class CondaPackage:
    """A package as a conda file asks for it."""

    name: str
    versions: str
    """As written, such as =1.2 or >=1,<2."""
    build: str
    place: str

    @property
    def key(self) -> str:
        """The name as conda-names.yaml spells it."""
        return re.sub(r"(?<=[^_])[-_.]+", "-", self.name)

    @property
    def pinned(self) -> str | None:
        """The release or series that it names, or None for a range."""
        match = re.fullmatch(r"={0,2}(\d+(?:\.\d+)*)[\w.*+]*", self.versions)
        return match[1] if match else None

    def bounds(self, open_ended: bool = False) -> str | None:
        """Return its versions as PEP 440 writes them, or None if it cannot.

        With `open_ended`, a pin also allows the versions that add a part to it.
        """
        try:
            clauses = [self._bound(clause, open_ended) for clause in self.versions.split(",")]
            return ",".join(str(Specifier(clause)) for clause in clauses if clause)
        except InvalidSpecifier:
            return None

    def _bound(self, clause: str, open_ended: bool) -> str:
        match = _CLAUSE.fullmatch(clause)
        assert match
        operator, version, star = match.groups()
        if not version:
            return ""
        if operator not in ("", "=", "=="):
            return operator + version + ".*" * bool(star and operator == "!=")
        # name=1.2 stands for 1.2.*, unless it comes with the build of one release.
        is_series = operator != "==" and version.count(".") < 2 and (not self.build or "*" in self.build)
        is_release = re.fullmatch(r"[\d.]+", version)
        return f"=={version}" + ".*" * bool(is_release and (star or is_series or open_ended))


def parse_conda_spec(text: str, place: str) -> CondaPackage:
    """Parse a line such as `pytorch::pytorch=1.11=py3.9_0`, `python >= 3.8`, or the URL of a package's file."""
    if len(text) <= _MAX_CHARACTERS:
        if file := _FILE.fullmatch(text):
            return CondaPackage(file[1].lower(), f"={file[2]}", file[3], place)
        if match := _SPEC.fullmatch(re.sub(r"\s*([,|])\s*|([=<>])\s+", r"\1\2", text.strip())):
            keys = dict(re.findall(r"""(\w+)=['"]?((?<=['"])[^'"]*|[^,]*)""", match["keys"] or ""))
            versions, build = keys.get("version", match["versions"]), keys.get("build", match["build"] or "")
            return CondaPackage(match["name"].lower(), versions, build, place)
    raise InputError(
        f"{place}: '{shortened(redact(text))}' is not a conda package.",
        "Write one a line, as in numpy=1.26. What pip installs belongs in the list under `- pip:`.",
    )
