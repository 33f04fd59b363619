"""Reading the install commands in a line of shell: pip's, uv's, conda's and apt's. Nothing is run or expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Installer = Literal["pip", "conda", "apt"]

_MAX_LINE = 5_000
_COMMAND = re.compile(
    r"(?<![\w-])(?:(?P<pip>pip[\d.]*(?: +-[\w-]+)* +install|uv +sync|poetry +install)"
    r"|(?P<conda>(?:conda|mamba|micromamba) +(?:install|create|env +create|env +update))"
    r"|(?P<apt>apt(?:-get)?(?: +-[\w-]+)* +install))(?![\w-])"
    r"""(?P<arguments>(?:"[^"`]*"|'[^'`]*'|\$\([^)]*\)|[^;&|`"'])*)"""
)
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s"'])+""")
_FILE_OPTIONS = {"pip": ("-r", "--requirement"), "conda": ("-f", "--file"), "apt": ()}
_OPTIONS_WITH_A_VALUE = {
    *("-c", "-f", "-i", "-n", "-o", "-p", "-t", "-C", "--channel", "--config-settings", "--constraint", "--find-links"),
    *("--extra-index-url", "--global-option", "--group", "--index-url", "--name", "--no-binary", "--only-binary"),
    *("--prefix", "--python", "--target", "--timeout", "--trusted-host", "--upgrade-strategy", "--with"),
}
_LOCAL = re.compile(r"\./?(?:\[([\w, -]*)\])?")


@dataclass
class InstallCommand:
    """One command that installs packages."""

    installer: Installer
    file: str
    line: int
    optional: bool = False
    """Whether the text around it presents it as a choice."""
    packages: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """The requirements or environment files that it names."""
    installs_project: bool = False
    extras: list[str] = field(default_factory=list)
    """The extras of the project itself."""

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class MentionedVersion:
    """A version of Python or of a framework, from a sentence or an image's tag."""

    name: str
    """`python`, or a framework's name."""
    version: str
    kind: Literal["exact", "tested", "or later"]
    file: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass
class Instructions:
    """What a Dockerfile or a README says of installing and running the code."""

    commands: list[InstallCommand] = field(default_factory=list)
    versions: list[MentionedVersion] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    """The files that it runs, as paths, and the modules that it runs or imports, as the paths that they would have."""

    def __add__(self, other: "Instructions") -> "Instructions":
        return Instructions(
            self.commands + other.commands, self.versions + other.versions, self.scripts + other.scripts
        )


def joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, joined to the next where it ends in a backslash."""
    parts: list[str] = []
    for number, line in enumerate([*text.expandtabs(4).split("\n"), ""], 1):
        continues = line.rstrip().endswith("\\")
        if parts and line.lstrip().startswith("#"):
            parts.append("")
            continue
        parts.append(line.rstrip().removesuffix("\\"))
        if not continues:
            yield number + 1 - len(parts), " ".join(parts)[:_MAX_LINE]
            parts = []


def install_commands(text: str, file: str, line: int, optional: bool = False) -> Iterator[InstallCommand]:
    """Yield the install commands in one line."""
    for match in _COMMAND.finditer(re.split(r"(?:^|\s)#", text, maxsplit=1)[0]):
        installer: Installer = "pip" if match["pip"] else "conda" if match["conda"] else "apt"
        command = InstallCommand(installer, file, line, optional)
        arguments = re.sub(r" *([<>=~!]=) *", r"\1", match["arguments"])
        words = (re.sub("[\"']", "", word) for word in _WORD.findall(arguments))
        for word in words:
            option, _, value = word.partition("=")
            if word.startswith((">", "2>", "(")):
                break
            if option in _FILE_OPTIONS[installer]:
                command.files.append(value or next(words, ""))
            elif word == "--no-deps":  # Its requirements do not fit the others'.
                command.optional = True
            elif option in ("--extra", "--extras", "-E"):
                command.extras += (value or next(words, "")).split()
            elif word in _OPTIONS_WITH_A_VALUE and (installer, word) != ("apt", "-f"):
                next(words, "")
            elif local := _LOCAL.fullmatch(word):
                command.installs_project = True
                command.extras += re.findall(r"[\w-]+", local[1] or "")
            elif not word.startswith("-") and "$" not in word:
                command.packages.append(word)
        yield command
