"""Parses and compiles text that Python has seen before, quietly, from any thread."""

from __future__ import annotations

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, cast

from pyker._base.locks import fork_safe_lock

_NAME = "<pyker>"
_ATTEMPTS = 100
_parsing = fork_safe_lock()


@contextlib.contextmanager
def _without_warnings(path: str) -> Iterator[None]:
    """The import gave them already. `catch_warnings` would silence other threads too, perhaps for good."""
    filters = cast("list[Any]", warnings.filters)
    module = re.compile(re.escape(path.removesuffix(".py")) + r"\Z")
    rules = [("ignore", None, kind, module, 0) for kind in (SyntaxWarning, DeprecationWarning)]
    filters[:0] = rules
    try:
        yield
    finally:
        for rule in rules:
            with contextlib.suppress(ValueError):
                filters.remove(rule)


def parse(text: str) -> ast.Module:
    """Some releases of Python 3.11 and 3.12 fail, for no lasting reason, if two threads parse at once."""
    with _parsing, _without_warnings(_NAME):
        for _ in range(_ATTEMPTS - 1):
            with contextlib.suppress(SystemError):
                return ast.parse(text, _NAME)
        return ast.parse(text, _NAME)


def recompile(source: str | ast.Module, path: str, flags: int) -> CodeType:
    with _without_warnings(path):
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code
