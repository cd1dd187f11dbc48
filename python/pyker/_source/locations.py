"""The places where Python and its shells keep source text. Whatever is found here is checked later."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import linecache
import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .parsing import parse


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_file(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def is_cell(path: str) -> bool:
    """IPython files its cells with no time of change. Any code can claim the prompt's names."""
    entry = linecache.cache.get(path, ())
    return len(entry) == 4 and entry[1] is None and path not in ("<string>", "<stdin>")


def _read_bytes(function: FunctionType) -> bytes | None:
    path = function.__code__.co_filename
    if path.startswith("<"):
        return None
    # The folder may have moved since the bytecode was cached.
    names = path, function.__globals__.get("__file__")
    paths = [name for name in names if isinstance(name, str) and not name.endswith(".pyc")]
    from_loader = getattr(function.__globals__.get("__loader__"), "get_data", _read_file)
    for name in paths:
        for read in (_read_file, from_loader):
            with contextlib.suppress(OSError, ImportError, EOFError, ValueError, LookupError):
                return read(name)
    return None


def read_file(function: FunctionType) -> str | Exception | None:
    """The function's file as it is now, on disk or in an archive; or why it cannot be decoded."""
    data = _read_bytes(function)
    try:
        return None if data is None else importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError, LookupError) as error:
        return error


def read_lines(function: FunctionType) -> str | None:
    """What a traceback would show: a cell, a doctest's example, or an entry at the prompt."""
    code = function.__code__
    by_code = getattr(linecache, "_getlines_from_code", None)  # The prompt's, since Python 3.13.
    with contextlib.suppress(ValueError, LookupError):
        lines = (by_code and by_code(code)) or linecache.getlines(code.co_filename, function.__globals__)
        return "".join(lines) or None
    return None


def _arguments_of_magics(cell: str) -> Iterator[str]:
    """IPython turns `%time` and the like into a call, whose last argument is the code that follows."""
    if "_magic(" not in cell:
        return
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(parse(cell)):
            match node:
                case ast.Call(
                    ast.Attribute(attr="run_line_magic" | "run_cell_magic"), [*_, ast.Constant(str(code))]
                ):
                    yield code


def last_resorts(function: FunctionType) -> Iterator[str]:
    """Texts that are not filed under the code's name: a loader's, `python -c`'s, and IPython's history."""
    scope = function.__globals__
    with contextlib.suppress(AttributeError, LookupError, ImportError, OSError, SyntaxError, ValueError):
        yield with_plain_line_ends(scope["__loader__"].get_source(scope["__name__"]) or "")
    if function.__code__.co_filename == "<string>":
        yield from map(with_plain_line_ends, sys.orig_argv[1:])
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
    shell: Any = get_shell and get_shell()
    for cell in reversed(getattr(getattr(shell, "history_manager", None), "input_hist_parsed", [])):
        yield cell
        for code in _arguments_of_magics(cell):
            with contextlib.suppress(SyntaxError):
                yield shell.transform_cell(code)
