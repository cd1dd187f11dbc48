"""Modules made from text, for code that has no file."""

from __future__ import annotations

import itertools
import linecache
import re
import sys
import weakref
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from ._source_places import with_plain_line_ends

# They describe the module that `globals` was taken from.
_NOT_INHERITED = (
    "__file__",
    "__cached__",
    "__path__",
    "__annotations__",
    "__annotate__",
    "__warningregistry__",
)

_numbers = itertools.count(1)


class _Lines:
    """Keeps a text where tracebacks look for it. The module's globals own this, and functions own those."""

    def __init__(self, path: str, text: str) -> None:
        self._text = text
        # Not splitlines, which also splits at form feeds.
        lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
        linecache.cache[path] = len(text), None, lines, path
        weakref.finalize(self, linecache.cache.pop, path, None)

    def get_source(self, name: str) -> str:
        return self._text


def _dedent(text: str) -> str:
    """By the first line of code, so that a comment or a string at the margin does no harm."""
    first = re.search(r"^([ \t]*)[^\s#]", text, re.MULTILINE)
    margin = first[1] if first else ""
    return "\n".join(line.removeprefix(margin) for line in text.split("\n"))


def from_source(
    text: str, /, *, name: str | None = None, globals: Mapping[str, Any] | None = None
) -> ModuleType:
    """Run `text` as a new module, whose functions can be kernels or be called from kernels.

    The text may be indented. `name` is the module's name in messages. `globals` holds names that the module
    starts with; it is copied. The module cannot be imported, and lasts only as long as it is used.
    """
    if not isinstance(text, str):
        raise TypeError(f"from_source() takes Python source as a str, not {type(text).__name__}")
    if not isinstance(name, str | None):
        raise TypeError(f"from_source(): name must be a str, not {type(name).__name__}")
    if not isinstance(globals, Mapping | None):
        raise TypeError(f"from_source(): globals must be a mapping, not {type(globals).__name__}")
    number = next(_numbers)
    path = f"<{name or 'source'}-{number}>"
    name = name or f"pyker_source_{number}"
    text = _dedent(with_plain_line_ends(text.removeprefix("\ufeff")))
    code = compile(text, path, "exec", dont_inherit=True)

    module = ModuleType(name)
    names = vars(module)
    names.update(
        {key: value for key, value in (globals or {}).items() if key not in (*names, *_NOT_INHERITED)}
    )
    names["__loader__"] = _Lines(path, text)
    sys.modules.setdefault(name, module)  # `dataclass` looks a class's module up.
    try:
        exec(code, names)
    finally:
        if sys.modules.get(name) is module:
            del sys.modules[name]
    return module
