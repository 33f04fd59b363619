"""Reading a log of any size, in constant memory, for known errors and for facts about the stack."""

import codecs
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import IO

from gpuenv.matrix.fields import compiled_pattern
from gpuenv.system.files import detect_encoding
from gpuenv.system.streams import chunks_of, stream_of

_CHUNK_CHARACTERS = 1 << 20
_MAX_LINE_LENGTH = 4000
_LINES_READ_WHOLE = 10_000
_CHARACTERS_READ_WHOLE = 8 << 20
_PIECES_READ_WHOLE = 250
_SHAPES_REMEMBERED = 200_000
_MATCHES_KEPT = 8
_LISTED_KEPT = 3000
_COLOUR = re.compile(r"(?:\x1b|\\x1b|\\033|\\u001b)\[[0-9;?]*[ -/]*[@-~]")
# What a web page or a chat puts in a log that is copied from it.
_ODD_SPACE = re.compile("[\u00a0\u2007\u2009\u202f]")
_DIGITS = b"0123456789"
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


def decode_log(stream: IO[bytes]) -> Iterator[str]:
    """Yield the text of a UTF-8 or UTF-16 log in pieces. Bytes that cannot be decoded are skipped.

    UTF-16 with no byte order mark comes out with zeros between its letters, which `diagnose` drops. The stream stays
    open.
    """
    start = stream.read(len(codecs.BOM_UTF8))
    # Only a byte order mark counts. Zeros say nothing, since log rotation leaves them too.
    encoding = detect_encoding(start)
    with io.TextIOWrapper(stream_of(chain([start], chunks_of(stream))), encoding, errors="ignore", newline="") as text:
        yield from iter(partial(text.read, _CHUNK_CHARACTERS), "")


def scan(
    log: Iterable[str], patterns: Iterable[str], alarm_words: Sequence[str], listings: Collection[str] = ()
) -> Mapping[str, list[tuple[str, str]]]:
    """Return the first few matches of each pattern that occurs: the groups joined by dots, and the text around them.

    Of those in `listings` it keeps thousands, and joins their groups by spaces. The patterns come in order of their
    first match.
    """
    open_patterns = {pattern: compiled_pattern(pattern) for pattern in (*patterns, *listings)}
    seen: dict[str, list[tuple[str, str]]] = {}
    first_at: dict[str, tuple[int, int]] = {}
    for block, text in enumerate(_searchable_text(log, alarm_words)):
        lowered = text.lower()
        shown = text if len(text) == len(lowered) else lowered
        for pattern, compiled in list(open_patterns.items()):
            joint, most = (" ", _LISTED_KEPT) if pattern in listings else (".", _MATCHES_KEPT)
            for match in compiled.finditer(lowered):
                first_at.setdefault(pattern, (block, match.start()))
                matches = seen.setdefault(pattern, [])
                matches.append((joint.join(filter(None, match.groups())), _excerpt(shown, match)))
                if len(matches) == most:
                    del open_patterns[pattern]
                    break
    return {pattern: seen[pattern] for pattern in sorted(seen, key=first_at.__getitem__)}


def _excerpt(text: str, match: re.Match[str]) -> str:
    """Return the match's line, shortened if it is long."""
    line_start = text.rfind("\n", 0, match.start()) + 1
    start = line_start if match.start() - line_start <= 100 else match.start() - 60
    return "..." * (start > line_start) + text[start : match.start() + 200].partition("\n")[0].strip()[:240]


def _searchable_text(log: Iterable[str], alarm_words: Sequence[str]) -> Iterator[str]:
    """Yield the text worth searching.

    That is all of a log's start, and then only lines with an alarm word that differ from earlier ones beyond digits.
    """
    alarm = re.compile("|".join(map(re.escape, alarm_words)))
    long_lines, shapes = _LongLines(alarm), set[int]()
    allowance, characters = _LINES_READ_WHOLE, 0
    for block in _whole_lines(log):
        lines = block.split("\n")
        selected: list[str] = []
        for line in lines[:allowance]:
            selected += long_lines.searchable_pieces(line) if len(line) > _MAX_LINE_LENGTH else [line]
        if allowance < len(lines):
            if len(shapes) > _SHAPES_REMEMBERED:
                shapes.clear()
            bare = block.encode(errors="replace").translate(None, _DIGITS).split(b"\n")
            for shape, line in dict(zip(bare[allowance:], lines[allowance:], strict=True)).items():
                if hash(shape) in shapes:
                    continue
                shapes.add(hash(shape))
                if len(line) > _MAX_LINE_LENGTH:
                    selected += long_lines.searchable_pieces(line)
                elif alarm.search(line.lower()):
                    selected.append(line)
        characters += len(block)
        allowance = max(0, allowance - len(lines)) if characters < _CHARACTERS_READ_WHOLE else 0
        if selected:
            text = "\n".join(selected)
            yield _ODD_SPACE.sub(" ", _COLOUR.sub("", text)).replace("\u2019", "'")


class _LongLines:
    """A splitter of very long lines into overlapping pieces, so that no pattern takes long on one.

    Pieces are cut at arbitrary places and so never repeat as lines do. Their runs of three words are compared instead.
    """

    def __init__(self, alarm: re.Pattern[str]) -> None:
        self._alarm = alarm
        self._allowance = _PIECES_READ_WHOLE
        self._phrases: set[int] = set()

    def searchable_pieces(self, line: str) -> Iterator[str]:
        for start in range(0, len(line), _MAX_LINE_LENGTH - 400):
            piece = line[start : start + _MAX_LINE_LENGTH]
            self._allowance -= 1
            if self._allowance >= 0 or (self._alarm.search(piece.lower()) and self._has_a_new_phrase(piece)):
                yield piece

    def _has_a_new_phrase(self, piece: str) -> bool:
        if len(self._phrases) > _SHAPES_REMEMBERED:
            self._phrases.clear()
        words = [b"", b"", *piece.encode(errors="replace").translate(_ONLY_LETTERS).split()]
        known = len(self._phrases)
        self._phrases.update(map(hash, zip(words, words[1:], words[2:], strict=False)))
        return len(self._phrases) > known


def _whole_lines(log: Iterable[str]) -> Iterator[str]:
    """Yield blocks of whole lines. The last line stays with those before it, since a message may span them."""
    rest = held = ""
    for piece in log:
        # A log that PowerShell appended to is UTF-16 in part, which leaves zeros between the letters.
        block, _, rest = (rest + piece.replace("\r", "\n").replace("\0", "")).rpartition("\n")
        if len(rest) > _CHUNK_CHARACTERS:
            block, rest = f"{block}\n{rest}", rest[-400:]
        if block:
            yield from filter(None, [held])
            held = block
    yield f"{held}\n{rest}" if held else rest
