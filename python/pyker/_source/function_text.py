"""The source text of functions, checked against the code that Python itself runs."""

from __future__ import annotations

import ast
import functools
import re
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from pyker import _native
from .introspection import code_objects
from .locations import is_cell, last_resorts, read_file, read_lines
from .matching import Definition, Text
from .parsing import parse

_VERSIONS_KEPT = 4
# What cloudpickle puts in place of a file's name.
_UNNAMED = "<dynamic-code>"
# The names of `from_source` and the prompt. Code from a pickle can have one that means another text here.
_NUMBERED = re.compile(r"<(?!ipython-).*-\d+>")

# The versions of each file that have been seen, newest first. A helper that is first used after its file was
# edited can still be compiled if a kernel in that file was decorated before.
_versions: dict[str, list[Text]] = {}


def _remember(path: str, text: str) -> Text:
    versions = _versions.get(path, [])
    newest = next((old for old in versions if old.text == text), None) or Text(text)
    _versions[path] = [newest, *(old for old in versions if old is not newest)][:_VERSIONS_KEPT]
    return newest


def _capture(function: FunctionType) -> list[Text]:
    path = function.__code__.co_filename
    text = read_file(function)
    if isinstance(text, str):
        _remember(path, text)
    versions = _versions.get(path, [])
    if (text is None or is_cell(path)) and (lines := read_lines(function)):
        # An archive's loader leaves entries that look like cells, but its file can change.
        is_trusted = is_cell(path) and path != function.__globals__.get("__file__")
        return [*versions, Text(lines, is_trusted and not _NUMBERED.fullmatch(path))]
    return versions


class Record:
    """All that is kept for one code object."""

    def __init__(self, texts: list[Text]) -> None:
        self.texts = texts
        self.specialisations = _native.Specialisations()
        # What @offload has made of it.
        self.offloaded: Any = None


# By identity: code objects from different files can be equal.
_records: dict[int, tuple[weakref.ref[CodeType], Record]] = {}
_shared: dict[int, Text] = {}


def _enter(code: CodeType, texts: list[Text]) -> None:
    forget = functools.partial(_records.pop, id(code))
    _records.setdefault(id(code), (weakref.ref(code, forget), Record(texts)))


def adopt(code: CodeType, text: Text) -> None:
    """Gives code from a pickle, and all that is defined inside it, the text that came along."""
    for part in code_objects(code):
        _enter(part, [text])


def share(code: CodeType, text: Text) -> None:
    """While `code` lasts, offers its text to equal code that came without any. `text` must compare them."""
    _shared[id(code)] = text
    weakref.finalize(code, _shared.pop, id(code), None)


def adopt_text(code: CodeType, text: str, is_trusted: bool) -> None:
    """Gives pickled code its whole file's text, which that file's other functions may use too."""
    checked = _remember(code.co_filename, text)
    adopt(code, Text(text, True) if is_trusted else checked)


def record_of(function: FunctionType) -> Record:
    """The first call for a code object captures its source."""
    code = function.__code__
    if id(code) not in _records:
        _enter(code, _capture(function))
    return _records[id(code)][1]


class Source(NamedTuple):
    """The text of a whole file, or the `problem` that keeps it from being used."""

    path: str
    line: int
    text: str = ""
    lambda_place: tuple[int, int, int, int] | None = None  # The first line and column, then the last.
    problem: str = ""
    advice: str = ""


def _texts_for_unnamed(function: FunctionType) -> list[Text]:
    """Every text that is known, after the file that its globals name."""
    path = function.__globals__.get("__file__")
    if isinstance(path, str):
        named = FunctionType(
            function.__code__.replace(co_filename=path), function.__globals__, closure=function.__closure__
        )
        _capture(named)
    known = _versions.copy()
    return [*known.pop(str(path), ()), *(text for texts in known.values() for text in texts)]


def _candidates(function: FunctionType) -> Iterator[Text]:
    yield from record_of(function).texts
    yield from _capture(function)
    yield from _shared.copy().values()
    word = function.__code__.co_name.strip("<>")
    if function.__code__.co_filename == _UNNAMED:
        yield from (text for text in _texts_for_unnamed(function) if word in text.text)
    yield from (Text(text) for text in last_resorts(function) if word in text or not text.isascii())


def _stands_at_its_place(text: str, node: ast.Lambda) -> bool:
    """Before Python 3.12, `ast` can misplace what is inside an f-string."""
    try:
        lines = text.encode().split(b"\n")[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        written = b"\n".join(lines)[node.col_offset :].decode()
        if not written.startswith("lambda"):
            return False
        statement = parse(f"({written})").body[0]
        return isinstance(statement, ast.Expr) and ast.dump(statement.value) == ast.dump(node)
    except (SyntaxError, ValueError, IndexError):
        return False


def _located(place: Source, text: str, node: Definition) -> Source:
    if not isinstance(node, ast.Lambda):
        return place._replace(text=text)
    if _stands_at_its_place(text, node):
        span = node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0
        return place._replace(text=text, lambda_place=span)
    written = ast.unparse(node)
    span = place.line, 0, place.line, len(written.encode())
    return place._replace(text="\n" * (place.line - 1) + written, lambda_place=span)


def find_source(function: FunctionType) -> Source:
    code = function.__code__
    place = Source(code.co_filename, code.co_firstlineno)
    record = record_of(function)
    for text in _candidates(function):
        if code.co_name != "<lambda>" and not text.is_trusted and text.is_file_of(code):
            record.texts = [text]
            return place._replace(text=text.text)
        if node := text.definition_of(code):
            record.texts = [text]
            return _located(place, text.text, node)
    if isinstance(error := read_file(function), Exception):
        return place._replace(
            problem=f"cannot decode {place.path}: {error}",
            advice="save the file as UTF-8, or name its encoding on the first line: # coding: latin-1",
        )
    if record.texts and not place.path.startswith("<"):
        return place._replace(
            problem=f"{place.path} no longer matches the function '{code.co_name}' that was loaded from it",
            advice="the file has changed since it was imported: reload the module, or start Python again",
        )
    return place._replace(
        problem=f"the source of '{code.co_name}' is not available",
        advice="define it in a file or a notebook, or pass its text to pk.from_source(text)",
    )


def matching_text(function: FunctionType) -> Text | None:
    """The version of its file or cell that the function was compiled from."""
    return None if find_source(function).problem else record_of(function).texts[0]
