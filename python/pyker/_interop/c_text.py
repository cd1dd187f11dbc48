"""The user's OpenCL C: where each line came from, and what a driver's log says of it."""

from __future__ import annotations

import linecache
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyker._base.errors import CompileError, users_frame

_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)(.*)')
_ONCE = re.compile(r"\s*#\s*pragma\s+once\b")
_COMMENT_OR_STRING = re.compile(r'//(?:\\\n|[^\n])*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_MOST_LINES = 2_000_000


class Origin(NamedTuple):
    file: str
    line: int


def origin_of(text: str) -> Origin:
    """Where the caller's file has the text, if it stands there line for line."""
    frame = users_frame()[0]
    file, lines = frame.f_code.co_filename, text.split("\n")
    written = linecache.getlines(file, frame.f_globals)
    starts = [
        start + 1
        for start in range(len(written) - len(lines) + 1)
        if all(line.strip() in written[start + number] for number, line in enumerate(lines))
    ]
    if not starts or not text.strip():
        return Origin("<OpenCL C>", 1)
    return Origin(file, min(starts, key=lambda start: abs(start - frame.f_lineno)))


def read_text(path: str) -> str:
    """Bytes that are not UTF-8, as old comments have, go to the driver as they are."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read()


def _without_comments(text: str) -> str:
    return _COMMENT_OR_STRING.sub(
        lambda found: found[0] if found[0][0] == '"' else "\n" * found[0].count("\n"), text
    )


class Source(NamedTuple):
    """A text with its headers inlined, since drivers' caches do not notice a change to one."""

    lines: list[str]
    origins: list[Origin]

    @staticmethod
    def of(text: str, origin: Origin, folders: Sequence[str]) -> Source:
        source = Source([], [])
        for line, place in _expanded(text, origin, folders, ()):
            if len(source.lines) == _MOST_LINES:
                raise ValueError(f"with its headers, {origin.file} has more than {_MOST_LINES} lines")
            source.lines.append(line)
            source.origins.append(place)
        return source

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def error(self, log: str, device: str) -> CompileError:
        """The log, with the user's files and lines in place of the driver's."""
        errors: list[Origin] = []
        told = []
        for line in log.splitlines():
            found = re.match(
                r"(?:(error|warning|note): )?(?:<\w+>|\S*\.cl|\d+):(\d+):(\d+)(?: <[^>]*>)?: (.*)", line
            )
            if found is None or not 0 < int(found[2]) <= len(self.lines):
                told.append(line)
                continue
            place, code = self.origins[int(found[2]) - 1], self.lines[int(found[2]) - 1]
            message = f"{found[1]}: {found[4]}" if found[1] else found[4]
            told.append(f"{place.file}:{place.line}:{found[3]}: {message}")
            if f"\n{code}\n" not in log:
                told.append(code)
            errors += [place] if "error" in message.partition(":")[0] else []
        first = errors[0] if errors else self.origins[0]
        message = "\n".join([*told, f"note: the OpenCL C does not build on {device}"])
        return CompileError(message.encode(errors="replace").decode(), *first)


def _expanded(
    text: str, origin: Origin, folders: Sequence[str], outer: tuple[str, ...]
) -> Iterator[tuple[str, Origin]]:
    lines, bare = text.split("\n"), _without_comments(text).split("\n")
    is_once = bool(outer) and any(map(_ONCE.match, bare))
    guard = (
        "PYKER_ONCE_" + re.sub(r"[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}", outer[-1])
        if is_once
        else ""
    )
    if guard:
        yield from ((f"#{word} {guard}", origin) for word in ("ifndef", "define"))
    for number, (line, code) in enumerate(zip(lines, bare, strict=True)):
        place = Origin(origin.file, origin.line + number)
        found = _INCLUDE.match(line) if _INCLUDE.match(code) else None
        near = [os.path.dirname(origin.file)] if found and found[1] else []
        paths = (os.path.join(folder, found[1] or found[2]) for folder in (*near, *folders)) if found else ()
        header = next(filter(os.path.isfile, paths), None)
        if found is None or header is None:
            yield "" if guard and _ONCE.match(code) else line, place
            continue
        # A header that includes itself must have a guard, which would leave nothing of it.
        if os.path.realpath(header) not in outer:
            yield from _expanded(
                read_text(header), Origin(header, 1), folders, (*outer, os.path.realpath(header))
            )
        yield found[3], place
    if guard:
        yield "#endif", origin
