"""The places where Python and its shells keep source text. Whatever is found here is checked later."""

from __future__ import annotations

import ast
import codecs
import contextlib
import io
import linecache
import sys
import tokenize
from collections.abc import Iterator
from types import FunctionType


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    """As the import did. `tokenize` alone is stricter about comments, and knows no lines that end in CR."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removeprefix(codecs.BOM_UTF8)
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data.decode("ascii", "ignore").encode()).readline)
    return data.decode(encoding, "replace")


def _read_file(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def is_cell(path: str) -> bool:
    """IPython files its cells with no time of change. Any code can claim the prompt's names."""
    entry = linecache.cache.get(path, ())
    return len(entry) == 4 and entry[1] is None and path not in ("<string>", "<stdin>")


def read_file(function: FunctionType) -> str | None:
    """The function's file as it is now, on disk or in an archive."""
    path = function.__code__.co_filename
    if path.startswith("<"):
        return None
    # The folder may have moved since the bytecode was cached.
    paths = [name for name in (path, function.__globals__.get("__file__")) if isinstance(name, str)]
    from_loader = getattr(function.__globals__.get("__loader__"), "get_data", _read_file)
    for name in paths:
        for read in (_read_file, from_loader):
            with contextlib.suppress(OSError, ImportError, EOFError, SyntaxError, ValueError, LookupError):
                return _decode(read(name))
    return None


def read_lines(function: FunctionType) -> str | None:
    """What a traceback would show: a cell, a doctest's example, or an entry at the prompt."""
    code = function.__code__
    by_code = getattr(linecache, "_getlines_from_code", None)  # The prompt's, since Python 3.13.
    with contextlib.suppress(ValueError, LookupError):
        lines = (by_code and by_code(code)) or linecache.getlines(code.co_filename, function.__globals__)
        return "".join(lines) or None
    return None


def _body_of_magic(cell: str, shell: object) -> str | None:
    """IPython turns `%%time` and the like into one call, whose last argument is the rest of the cell."""
    transform = getattr(shell, "transform_cell", None)
    if transform and cell.startswith("get_ipython().run_cell_magic("):
        with contextlib.suppress(SyntaxError):
            match ast.parse(cell).body:
                case [ast.Expr(ast.Call(args=[*_, ast.Constant(str(body))]))]:
                    return str(transform(body))
    return None


def last_resorts(function: FunctionType) -> Iterator[str]:
    """Texts that are filed under no name: the argument of `python -c`, and IPython's history."""
    if function.__code__.co_filename == "<string>":
        yield from map(with_plain_line_ends, sys.orig_argv[1:])
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
    shell = get_shell and get_shell()
    for cell in reversed(getattr(getattr(shell, "history_manager", None), "input_hist_parsed", [])):
        yield _body_of_magic(cell, shell) or cell
