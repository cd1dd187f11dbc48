"""Warns, once, of the function that makes a program spend its time in tiny array operations."""

from __future__ import annotations

import collections
import dis
import functools
import inspect
from types import CodeType, FrameType

from pyker._base.errors import PerformanceWarning, users_frame, warn_at_caller

# The extension takes a sample each time that tiny operations have cost a few milliseconds.
_ENOUGH_SAMPLES = 64
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_COMPREHENSIONS = frozenset(["<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"])


@functools.lru_cache(maxsize=256)
def _loops_of(code: CodeType) -> list[range]:
    """The offsets that each backward jump spans."""
    jumps = (each for each in dis.get_instructions(code) if each.opcode in _JUMPS)
    return [range(each.argval, each.offset + 1) for each in jumps if each.argval <= each.offset]


def _function_to_compile(frame: FrameType | None) -> CodeType | None:
    """The innermost function that is in a loop, or that a module's loop calls. None for the module itself."""
    called = None
    while frame is not None and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        code = frame.f_code
        is_ours = frame.f_globals.get("__name__", "").partition(".")[0] == "pyker"
        if not is_ours and code.co_name not in _COMPREHENSIONS:
            called = code
            if any(frame.f_lasti in loop for loop in _loops_of(code)):
                break
        frame = frame.f_back
    return called


def _advice(code: CodeType | None) -> str:
    if code is None:
        return "Move this loop into a function, and compile that with @pk.jit"
    return f"Compile {code.co_name}(), at {code.co_filename}:{code.co_firstlineno}, with @pk.jit"


class _Sampler:
    def __init__(self) -> None:
        self._samples: collections.Counter[CodeType | None] = collections.Counter()
        self._has_warned = False

    def __call__(self) -> None:
        if self._has_warned:
            return
        code = _function_to_compile(users_frame()[0])
        self._samples[code] += 1
        if self._samples[code] >= _ENOUGH_SAMPLES:
            self._has_warned = True
            self._samples.clear()
            problem = "the time goes between tiny array operations, rather than into them"
            warn_at_caller(f"{problem}. {_advice(code)}", PerformanceWarning)


sample_tiny_steps = _Sampler()
