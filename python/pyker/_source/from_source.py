"""Modules made from text, for code that has no file."""

from __future__ import annotations

import hashlib
import itertools
import linecache
import re
import sys
import weakref
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from .locations import with_plain_line_ends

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
        self._path, self._text = path, text
        weakref.finalize(self, linecache.cache.pop, path, None)

    def register(self) -> None:
        # Not splitlines, which also splits at form feeds.
        lines = [line + "\n" for line in self._text.removesuffix("\n").split("\n")]
        linecache.cache[self._path] = len(self._text), None, lines, self._path

    def get_source(self, name: str) -> str:
        return self._text


# Modules with one text share its entry in linecache.
_lines: weakref.WeakValueDictionary[str, _Lines] = weakref.WeakValueDictionary()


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
    text = _dedent(with_plain_line_ends(text.removeprefix("\ufeff")))
    # The path shows in the OpenCL C, so one text must always get the same one for its builds to be reused.
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=6).digest()
    path = f"<{name or 'source'}-{int.from_bytes(digest, 'big')}>"
    name = name or f"pyker_source_{next(_numbers)}"
    code = compile(text, path, "exec", dont_inherit=True)

    module = ModuleType(name)
    names = vars(module)
    names.update(
        {key: value for key, value in (globals or {}).items() if key not in (*names, *_NOT_INHERITED)}
    )
    names["__loader__"] = loader = _lines.get(path) or _lines.setdefault(path, _Lines(path, text))
    loader.register()
    sys.modules.setdefault(name, module)  # `dataclass` looks a class's module up.
    try:
        exec(code, names)
    finally:
        if sys.modules.get(name) is module:
            del sys.modules[name]
    return module
