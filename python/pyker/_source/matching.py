"""Finding the text that a code object was compiled from, by compiling the candidates again."""

from __future__ import annotations
import __future__

import ast
import sys
from collections.abc import Iterator
from types import CodeType
from typing import TypeAlias

from pyker._base.locks import fork_safe_lock
from .introspection import code_objects
from .parsing import parse, recompile

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_CALLING_FLAGS = 0x04 | 0x08 | 0x20 | 0x80  # *args, **kwargs, generator, coroutine
_FAR_AWAY = 1 << 24  # More lines than any file has.

# Trees are changed for a moment while they are compiled.
_lock = fork_safe_lock()


def fingerprint(value: object) -> object:
    """Equal for code objects that do the same. Unlike `==`, it ignores columns and tells 0.0 from -0.0."""
    if isinstance(value, CodeType):
        counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
        return value.co_code, value.co_flags & _CALLING_FLAGS, counts, names, fingerprint(value.co_consts)
    if isinstance(value, tuple | frozenset):
        return type(value)(map(fingerprint, value))
    return type(value), repr(value) if isinstance(value, float | complex | slice) else value


def _was_rewritten_by_pytest(code: CodeType) -> bool:
    return any(name.startswith("@pytest_ar") for part in code_objects(code) for name in part.co_names)


def _first_line(node: ast.stmt | ast.Lambda) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


def _definitions(statement: ast.stmt, code: CodeType) -> Iterator[Definition]:
    """Those with the code's name and line."""
    line = code.co_firstlineno
    for node in ast.walk(statement):
        if isinstance(node, Definition):
            if (_first_line(node), getattr(node, "name", "<lambda>")) == (line, code.co_name):
                yield node
        elif isinstance(node, ast.Assert) and node.lineno == line and code.co_name == "<lambda>":
            # Some versions of pytest move all of an assertion to its first line.
            yield from (inner for inner in ast.walk(node) if isinstance(inner, ast.Lambda))


def _move(node: ast.Lambda, lines: int) -> None:
    """The defaults stay, since they belong to the code around the lambda."""
    node.lineno += lines
    node.end_lineno = (node.end_lineno or 0) + lines
    ast.increment_lineno(node.body, lines)


class Text:
    """One version of a file or a cell. If it `is_trusted`, the code may have been transformed on its way."""

    def __init__(self, text: str, is_trusted: bool = False) -> None:
        self.text = text
        self.is_trusted = is_trusted
        self._statements: list[ast.stmt] | None = None
        self._compiled: dict[object, list[CodeType]] = {}
        self._by_place: dict[int, dict[tuple[int, str], list[CodeType]]] = {}

    def is_file_of(self, code: CodeType) -> bool:
        """The usual case, which needs no tree: a `def` in a module that was compiled as it stands."""
        flags = code.co_flags & __future__.annotations.compiler_flag
        with _lock:
            if flags not in self._by_place:
                try:
                    module = recompile(self.text, code.co_filename, flags)
                except (SyntaxError, ValueError):
                    return False
                places = self._by_place[flags] = {}
                for part in code_objects(module):
                    places.setdefault((part.co_firstlineno, part.co_name), []).append(part)
        candidates = self._by_place[flags].get((code.co_firstlineno, code.co_name), [])
        return any(fingerprint(part) == fingerprint(code) for part in candidates)

    def definition_of(self, code: CodeType) -> Definition | None:
        with _lock:
            try:
                return self._search(code)
            except (SyntaxError, ValueError):
                return None

    def _search(self, code: CodeType) -> Definition | None:
        if self._statements is None:
            self._statements = parse(self.text).body
        candidates = [
            (statement, node)
            for statement in self._statements
            if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0)
            for node in _definitions(statement, code)
        ]
        # A lambda has no name to go by, and IPython's lines can be out of step with Python's.
        if self.is_trusted and len(candidates) == 1 and code.co_name != "<lambda>":
            return candidates[0][1]
        # Prompts and notebooks compile each statement alone, and an import elsewhere changes the bytecode.
        wanted = fingerprint(code)
        for is_alone in (True, False):
            for statement, node in candidates:
                if fingerprint(self._code_of(node, statement if is_alone else None, code)) == wanted:
                    return node
        return None

    def _code_of(self, node: Definition, alone: ast.stmt | None, like: CodeType) -> CodeType | None:
        """What `node` compiles to, in the whole text or in one statement."""
        flags = like.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        as_pytest = _was_rewritten_by_pytest(like)
        # A code object tells its line but not always its column, so a lambda is moved to a line of its own.
        moved = node if isinstance(node, ast.Lambda) else None
        key = flags, as_pytest, alone, moved
        if key not in self._compiled:
            module = ast.Module([alone] if alone else self._statements or [], [])
            if as_pytest and (rewriter := sys.modules.get("_pytest.assertion.rewrite")):
                module = parse(self.text)
                rewriter.rewrite_asserts(module, self.text.encode(), like.co_filename)
            if moved:
                _move(moved, _FAR_AWAY)
            try:
                compiled = recompile(module, like.co_filename, flags)
            finally:
                if moved:
                    _move(moved, -_FAR_AWAY)
            self._compiled[key] = [
                part for part in code_objects(compiled) if not moved or part.co_firstlineno > _FAR_AWAY
            ]
        place = _first_line(node) + (_FAR_AWAY if moved else 0), like.co_name
        return next(
            (part for part in self._compiled[key] if (part.co_firstlineno, part.co_name) == place), None
        )
