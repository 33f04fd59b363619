"""Reading a repository's README and installation page: install commands, versions in prose, and the scripts to run."""

import re
from collections.abc import Container, Iterator
from typing import Literal

from packaging.utils import canonicalize_name

from gpuenv.matrix import Matrix
from gpuenv.project.discovery.commands import (
    InstallCommand,
    Instructions,
    MentionedVersion,
    install_commands,
    joined_lines,
)
from gpuenv.project.discovery.repository import Repository

_MAX_BYTES = 200_000
_MAX_PAGES = 4
_PAGE = re.compile(
    r"(?:readme|(?:docs?/)?(?:install(?:ation)?|setup|get(?:ting)?[_-]started))(?:\.md|\.markdown|\.rst|\.txt)?", re.I
)
_SETUP = re.compile(r"install|set ?-?up|require|depend|environment|started|prerequi|prepar|quick ?start", re.I)
_OPTIONAL = re.compile(
    r"optional|alternativ|\bif you (?:want|wish|plan|would|need|are|see|encounter|run into|prefer)|troubleshoot"
    r"|\b(?:demo|develop(?:ment|ers?)|contribut\w+|faq|cpu|mac|macos|osx|windows|rocm|amd|tpus?|colab)\b",
    re.IGNORECASE,
)
_TESTED = re.compile(r"\btest(?:ed|s)?\b|\bused\b|\bwe use\b|\bdeveloped\b|\btrained\b|\bverified\b", re.IGNORECASE)
_NEEDED = re.compile(r"\brequire|\binstall\b|\buses\b|\bdepends\b|\bimplemented\b|\bbased on\b", re.IGNORECASE)
_WARNING = re.compile(r"\bnot\b|n't\b|\bbug\b|\bissues?\b|\bbroken\b|\bbefore\b|\bolder\b|\bbelow\b", re.IGNORECASE)
_LATER = re.compile(
    r"(?:\.x)?\W{0,3}(?:\+|(?:or|and) (?:later|newer|higher|above|greater|up)|(?:-|~|to|or|/) ?\d)", re.I
)
_LIST_ITEM = re.compile(r"(?:\d+\.|[*+-]) ")
_PIN = re.compile(r"(?<![\w/=-])([A-Za-z][\w-]{1,40}) ?([=>]=) ?(\d[\d.]{0,20}\d)")
_MAX_LINES_OF_SETUP = 80
_LINK = re.compile(r"\]\([^)\s]{0,500}\)|https?://\S+|[\[\]*`]")
_SCRIPT = re.compile(
    r"\b(?:python[\d.]*|torchrun|launch|deepspeed|uv run)\b.{0,200}? (?:\./)?([\w/-]+)\.py\b"
    r"|\b(?:python[\d.]*|torchrun)\b.{0,200}? -m +([\w.]+)|^(?:>>> )?(?:from|import) +([\w.]+)"
)


def read_readme(repository: Repository, matrix: Matrix) -> Instructions:
    """Read the README, and then the pages on installing."""
    pages = sorted(filter(_PAGE.fullmatch, repository.files), key=lambda name: not name.lower().startswith("readme"))
    spellings = {"python": "python"} | {
        spelling: framework.name
        for framework in matrix.frameworks()
        for spelling in (framework.name, *framework.distributions)
        if "*" not in spelling and not framework.image
    }
    found = Instructions()
    for page in pages[:_MAX_PAGES]:
        found += _read_page(page, repository.text(page, _MAX_BYTES), spellings, matrix.import_names.packages)
    return found


def _read_page(page: str, text: str, spellings: dict[str, str], known: Container[str]) -> Instructions:
    found, elsewhere, listed = Instructions(), [], []
    lead_in, after_code = "", False
    for number, line, headings, is_code in _lines(text):
        about_setup = "install" in page.lower() or bool(_SETUP.search(headings))
        if not is_code or line.startswith("#"):
            starts_anew = after_code or len(line) > 60 or _LIST_ITEM.match(line)
            lead_in, after_code = line if starts_anew else f"{lead_in[-200:]} {line}", False
        if line.startswith("#"):
            continue
        pieces = [line] if is_code or line.startswith(("pip", "conda", "$ ")) else re.findall(r"`([^`]+)`", line)
        context = f"{headings.rpartition('|')[2]} {lead_in} {line.partition(' #')[2]}"
        optional = bool(_OPTIONAL.search(context)) or ("cpu" in line.lower() and is_code)
        commands = [command for piece in pieces for command in install_commands(piece, page, number, optional)]
        found.commands += commands
        elsewhere += [] if about_setup else commands
        after_code = after_code or bool(commands)
        for match in filter(None, map(_SCRIPT.search, pieces)):
            found.scripts.append(f"{match[1] or (match[2] or match[3]).replace('.', '/')}.py")
        pins = ["".join(pin) for pin in _PIN.findall(line) if canonicalize_name(pin[0]) in known]
        if pins and about_setup and not commands and not optional:
            # A list of versions is no command, so each counts only if the code imports it.
            listed.append(InstallCommand("pip", page, number, True, pins))
        if not commands and (about_setup or not is_code):
            found.versions += _versions(_LINK.sub("", line), about_setup, spellings, page, number)
    if len(elsewhere) < len(found.commands):
        for command in elsewhere:
            command.optional = True
    first = next((command.line for command in found.commands if not command.optional), 0)
    for command in found.commands:  # Far below the first come the commands for some other task.
        command.optional |= command.line > first + _MAX_LINES_OF_SETUP
    found.commands += listed
    return found


def _lines(text: str) -> Iterator[tuple[int, str, str, bool]]:
    """Yield each line that is not blank, with its number, the headings above it, and whether it is code."""
    headings: dict[int, str] = {}
    fenced, previous = False, ""
    for number, raw in joined_lines(text):
        line = raw.strip()
        heading = re.match(r"(#{1,6})[^!]|(\*\*)[^*]{1,40}\*\*:?$|(={3,}|-{3,}|~{4,})$", line)
        if line.startswith("```") and line.count("```") == 1:
            fenced = not fenced
        elif heading and not fenced and not raw.startswith("    "):
            level = len(heading[1]) if heading[1] else 7 if heading[2] else 2
            headings = {above: title for above, title in headings.items() if above < level}
            headings[level] = (previous if heading[3] else line)[:100]
            yield number, "#" + " " * 60, "", False  # The text above a heading leads in to nothing below it.
        elif line:
            is_code = fenced or (raw.startswith("    ") and "`" not in line and not line.startswith(("* ", "- ")))
            yield number, line, "|".join(headings.values()), is_code
        previous = line


def _versions(
    line: str, about_setup: bool, spellings: dict[str, str], page: str, number: int
) -> Iterator[MentionedVersion]:
    pattern = r"(?<![\w/-])([a-z][a-z-]{1,20}) ?(?:version:? )?[(:]? ?(>=?|≥|==?)? ?v?(\d\.\d{1,2}(?:\.\d{1,2})?)(?!\d)"
    # A long paragraph that mentions a release does not demand it.
    is_listed = about_setup and (len(line) < 200 or line.startswith((" ", "-")))
    for sentence in re.split(r"(?<=[.!?]) ", line):
        tested = _TESTED.search(sentence)
        if _WARNING.search(sentence) or not (about_setup or tested or _NEEDED.search(sentence)):
            continue
        for match in re.finditer(pattern, sentence, re.IGNORECASE):
            if name := spellings.get(match[1].lower()):
                later = match[2] in (">", ">=", "≥") or _LATER.match(sentence, match.end()) or "at least" in sentence
                kind: Literal["exact", "tested", "or later"] = (
                    "or later" if later else "exact" if is_listed and not tested else "tested"
                )
                yield MentionedVersion(name, match[3], kind, page, number)
