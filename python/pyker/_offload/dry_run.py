"""`source` and `explain`. Types are known only as Python runs, so it runs, on copies, without the loops."""

from __future__ import annotations

import collections
import contextlib
import copy
import inspect
from types import FunctionType, SimpleNamespace
from typing import Any

from pyker import _native
from pyker._base.options import Options
from pyker._kernel.explain import Preview, explain
from .call import Call, Loop, Rewritten
from .results import stand_in_results
from .time_loops import TimeLoop

# A loop that waits for a reduction to change would never end.
_MOST_VISITS = 100


class _Finished(BaseException):
    """Ends a dry run, and passes the function's own `except Exception`."""


class DryRun(Call):
    def __init__(self, function: FunctionType, rewritten: Rewritten, options: Options) -> None:
        super().__init__(function, rewritten, options)
        self.regions = [SimpleNamespace(run=lambda *arguments: None)] * len(rewritten.sites)
        # By line; None for the host.
        self.previews: dict[int, Preview | None] = {}
        self._whole_lines: set[int] = set()
        self._visits: collections.Counter[int] = collections.Counter()
        self.obstacle = "these arguments do not lead to it, or it has no iterations"

    def perform_whole(self, loop: TimeLoop, program: _native.Jit, values: list[Any]) -> None:
        self._whole_lines.add(loop.line)

    def perform(self, loop: Loop, ready: _native.ReadyLoop | None) -> dict[str, Any]:
        line = loop.site.line
        if ready is None:
            self.previews.setdefault(line, None)
        elif line not in self.previews:
            devices, reason = self.devices_for(loop, ready)
            preview = Preview(**ready.preview(devices))
            decisions = preview.decisions if preview.device._runs_compiled_code else []
            self.previews[line] = preview._replace(reason=reason or preview.reason, decisions=decisions)
        self._visits[line] += 1
        if len(self.previews) == len(self.rewritten.sites) or self._visits[line] > _MOST_VISITS:
            raise _Finished
        return {} if ready is None else stand_in_results(ready.results, loop.starts)

    def _name(self, line: int) -> str:
        return f"The loop on line {line} of {self.original.__name__}"

    def _parts(self) -> list[tuple[str, Preview | str]]:
        def outcome(line: int) -> Preview | str:
            if line not in self.previews:
                return f"was not reached: {self.obstacle}."
            return self.previews[line] or "runs on the host, in order, as Python."

        sites = (
            site
            for site in self.rewritten.sites
            if site.is_known_to_be_parallel or site.line in self.previews
        )
        return [(self._name(site.line), outcome(site.line)) for site in sites]

    def source(self) -> str:
        return "\n".join(
            f"// {name} {part}\n" if isinstance(part, str) else part.source for name, part in self._parts()
        )

    def explanation(self) -> str:
        texts = [
            f"{name} {part}" if isinstance(part, str) else explain(name, part) for name, part in self._parts()
        ]
        texts += [
            f"{self._name(line)} has small steps, so it is compiled whole, as by @pk.jit."
            for line in sorted(self._whole_lines)
        ]
        return (
            "\n\n".join(texts)
            or f"{self.original.__name__} has no prange or pndrange loop, so all of it runs as Python."
        )


def _drive(result: Any, function: FunctionType) -> None:
    """The call of a generator or a coroutine runs none of it."""
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        with contextlib.closing(result), contextlib.suppress(StopIteration):
            for _ in range(_MOST_VISITS):
                result.send(None)


def dry_run(
    function: FunctionType,
    rewritten: Rewritten,
    options: Options,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> DryRun:
    run = DryRun(function, rewritten, options)
    if not rewritten.sites:
        return run
    try:
        args, kwargs = copy.deepcopy((args, kwargs))
    except TypeError as error:
        raise TypeError(f"{function.__name__} is tried on copies of its arguments, and {error}") from None
    try:
        _drive(run.function()(*args, **kwargs), function)
    except _Finished:
        pass
    except (ArithmeticError, LookupError, NameError, ValueError, AssertionError, RuntimeError) as error:
        if not run.previews:
            raise
        run.obstacle = (
            f"without the results of the loops before it, the function raises {type(error).__name__}"
        )
    return run
