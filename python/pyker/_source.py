"""The source text of functions, checked against the code that Python itself runs."""

from __future__ import annotations
import __future__

import ast
import functools
import linecache
import sys
import tokenize
import warnings
import weakref
from types import CodeType, FunctionType
from typing import NamedTuple

from . import _native
from ._scopes import code_objects

_VERSIONS_KEPT = 4


def _fingerprint(value: object) -> object:
    """Equal for code objects that do the same. Unlike `==`, it ignores columns and tells 0.0 from -0.0."""
    if isinstance(value, CodeType):
        counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
        return value.co_code, counts, names, _fingerprint(value.co_consts)
    if isinstance(value, tuple | frozenset):
        return type(value)(map(_fingerprint, value))
    return type(value), repr(value) if isinstance(value, float | complex) else value


def _was_rewritten_by_pytest(code: CodeType) -> bool:
    return any(name.startswith("@pytest_ar") for part in code_objects(code) for name in part.co_names)


class _Text:
    """One version of a file."""

    def __init__(self, path: str, text: str, is_trusted: bool) -> None:
        self.path = path
        self.text = text
        self.is_trusted = is_trusted
        self._compiled: dict[tuple[int, bool], list[CodeType]] = {}

    def _compile(self, flags: int, as_pytest: bool) -> list[CodeType]:
        try:
            with warnings.catch_warnings():  # The import gave these warnings already.
                warnings.simplefilter("ignore")
                source: str | ast.Module = self.text
                if as_pytest and (rewriter := sys.modules.get("_pytest.assertion.rewrite")):
                    source = ast.parse(self.text)
                    rewriter.rewrite_asserts(source, self.text.encode(), self.path)
                return list(code_objects(compile(source, self.path, "exec", flags, dont_inherit=True)))
        except (SyntaxError, ValueError):
            return []

    def is_source_of(self, code: CodeType) -> bool:
        if self.is_trusted:
            return True
        key = code.co_flags & __future__.annotations.compiler_flag, _was_rewritten_by_pytest(code)
        if key not in self._compiled:
            self._compiled[key] = self._compile(*key)
        return any(
            (candidate.co_firstlineno, candidate.co_name) == (code.co_firstlineno, code.co_name)
            and _fingerprint(candidate) == _fingerprint(code)
            for candidate in self._compiled[key]
        )


# The versions of each file that have been seen, newest first. A helper that is first used after its file was
# edited can still be compiled if a kernel in that file was decorated before.
_versions: dict[str, list[_Text]] = {}


def _read(function: FunctionType) -> tuple[str, bool] | None:
    """The text of the function's file, and whether to take it on trust."""
    path = function.__code__.co_filename
    # Any code can claim these two names, so what is filed under them may be something else's text.
    is_unique = path not in ("<string>", "<stdin>")
    entry = linecache.cache.get(path, ())
    is_cell = len(entry) == 4 and entry[1] is None  # IPython files its cells with no time of change.
    if not is_cell:
        for candidate in (path, function.__globals__.get("__file__")):
            if not isinstance(candidate, str) or path.startswith("<"):
                continue
            try:
                with tokenize.open(candidate) as file:
                    return file.read(), False
            except (OSError, SyntaxError, ValueError):
                continue
    text = "".join(linecache.getlines(path, function.__globals__))
    return (text, is_cell and is_unique) if text else None


def _capture(function: FunctionType) -> list[_Text]:
    path = function.__code__.co_filename
    versions = _versions.get(path, [])
    if found := _read(function):
        text, is_trusted = found
        newest = next((old for old in versions if old.text == text), None) or _Text(path, text, is_trusted)
        # An older version is of use only if it can be checked.
        older = [old for old in versions if old is not newest and not old.is_trusted]
        versions = _versions[path] = [newest, *older][:_VERSIONS_KEPT]
    return versions


class Record:
    """All that is kept for one code object."""

    def __init__(self, function: FunctionType) -> None:
        self.texts = _capture(function)
        self.specialisations = _native.Specialisations()


# By identity: code objects from different files can be equal.
_records: dict[int, tuple[weakref.ref[CodeType], Record]] = {}


def record_of(function: FunctionType) -> Record:
    """The first call for a code object captures its source."""
    code = function.__code__
    if id(code) not in _records:
        forget = functools.partial(_records.pop, id(code))
        _records.setdefault(id(code), (weakref.ref(code, forget), Record(function)))
    return _records[id(code)][1]


class Source(NamedTuple):
    """The text of a whole file, or the `problem` that keeps it from being used."""

    path: str
    line: int
    text: str = ""
    problem: str = ""
    advice: str = ""


def _first_source(texts: list[_Text], code: CodeType) -> _Text | None:
    return next((text for text in texts if text.is_source_of(code)), None)


def find_source(function: FunctionType) -> Source:
    code = function.__code__
    place = Source(code.co_filename, code.co_firstlineno)
    if code.co_name == "<lambda>":
        return place._replace(problem="a lambda cannot be compiled", advice="write it as a function with def")
    record = record_of(function)
    text = _first_source(record.texts, code) or _first_source(_capture(function), code)
    if text is not None:
        record.texts = [text]
        return place._replace(text=text.text)
    if record.texts:
        return place._replace(
            problem=f"{place.path} no longer matches the function '{code.co_name}' that was loaded from it",
            advice="the file has changed since it was imported: reload the module, or start Python again",
        )
    return place._replace(
        problem=f"the source of '{code.co_name}' is not available",
        advice="define it in a file or a notebook: Python keeps no text for exec or for its prompt",
    )
