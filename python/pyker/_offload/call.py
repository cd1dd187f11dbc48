"""One call of an offloaded function, and each run of one of its loops."""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.errors import CompileError, PerformanceWarning, warn_at_caller
from pyker._base.options import Options
from pyker._host.launch import in_order_on_host
from pyker._interop.foreign import adopted, holds_foreign_arrays
from pyker._language.work_item import running
from pyker._native import Device
from pyker._source.function_text import record_of
from .attributes import refuse_shared_assignments
from .cost_model import CostModel
from .instrumentation import instrument, may_run_twice
from .iteration_space import Iterations, reader_for, register_libraries
from .residency import Resident
from .results import OrderMatters, may_need_order, read_results
from .retries import is_from_an_iteration, run_in_halves, save_written
from .rewriting import CALL, COUNTER, REST, LoopRewriter, Site, compiled, definition_of, own_nodes
from .time_loops import TimeLoop, bypass_time_loops

_UNSET = object()
# It follows the marks of a loop's bounds.
_IN_ORDER = "o"
# Those of the attributes that a loop assigns to.
_Holders: TypeAlias = tuple[tuple[Any, Any], ...]


class Rewritten(NamedTuple):
    original: CodeType
    code: CodeType
    sites: list[Site]
    # For each free variable, its place in the function's own closure; -1 for the call.
    cells: tuple[int, ...]
    # Whether it tells of each use of a value between its loops.
    keeps_arrays: bool
    time_loops: list[TimeLoop]

    @staticmethod
    def of(function: FunctionType) -> Rewritten:
        record, original = record_of(function), function.__code__
        if record.offloaded is None:
            register_libraries()
            definition, rewriter = definition_of(function), LoopRewriter(function)
            rewriter.generic_visit(definition)
            if hasattr(function, "__wrapped__") and not rewriter.loops:
                raise TypeError(
                    f"another decorator hides the loops of {function.__name__}: put @pk.offload below it"
                )
            if not rewriter.loops:
                warn_at_caller(
                    f"{function.__name__} has no prange loop, so @pk.offload leaves all of it to Python. "
                    "@pk.jit compiles range loops and array statements",
                    PerformanceWarning,
                )
            pauses = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(definition))
            keeps_arrays = (
                may_run_twice(definition, rewriter) and not pauses and type(definition) is ast.FunctionDef
            )
            time_loops = []
            if keeps_arrays:
                instrument(definition, rewriter)
                time_loops = bypass_time_loops(definition, function, rewriter.sites)
            code = compiled(definition, function)
            cells = tuple(
                -1 if name == CALL else original.co_freevars.index(name) for name in code.co_freevars
            )
            record.offloaded = code, rewriter.sites, cells, keeps_arrays, time_loops
        return Rewritten(original, *record.offloaded)


class Call:
    """The rewritten function's `.call`. If that keeps no arrays, this has no state, and serves all calls."""

    UNSET_ERRORS = NameError, AttributeError
    keywords = dict

    def __init__(self, function: FunctionType, rewritten: Rewritten, options: Options) -> None:
        self.original = function
        self.rewritten = rewritten
        self.options = options
        self.resident = Resident()
        # The rewritten function gives each loop to one of these first, with `kept`.
        self.regions: list[Any] = [site.region for site in rewritten.sites]
        self.kept = self.resident if rewritten.keeps_arrays else None

    @functools.cached_property
    def cost_model(self) -> CostModel:
        return CostModel()

    def function(self) -> FunctionType:
        original = self.original
        cells = (*(original.__closure__ or ()), CellType(self))
        closure = tuple([cells[place] for place in self.rewritten.cells])
        made = FunctionType(self.rewritten.code, original.__globals__, None, original.__defaults__, closure)
        made.__kwdefaults__, made.__qualname__ = original.__kwdefaults__, original.__qualname__
        return made

    def collect_inputs(self, number: int) -> tuple[Any, ...]:
        """Reads a loop's inputs one by one, since some are not set."""
        frame = sys._getframe(1)
        return tuple(_value_in(frame, path) for path in self.rewritten.sites[number].inputs)

    def run(self, number: int, request: Any, inputs: tuple[Any, ...], holders: _Holders) -> dict[str, Any]:
        """What a loop leaves in its names. `request` is what it iterates over: a callee and its arguments."""
        callee, args, kwargs = request
        reader = reader_for(callee)
        # Inside another loop or a kernel that the host is running, it is a serial one.
        is_parallel = reader is not None and running.item is None
        self.resident.touch(args) if is_parallel else self.resident.release_all()
        if reader is None:
            return {REST: self.resident.each(callee(*args, **kwargs or {}))}
        iterations = reader(*args, **kwargs or {})
        if not is_parallel or 0 in iterations.counts:
            return {REST: iterations.serial}
        return Loop(self, self.rewritten.sites[number], iterations, holders).run(inputs)

    def run_whole(self, number: int, local_values: dict[str, Any]) -> dict[str, Any] | None:
        """What a time loop leaves in its names; None if Python is to run it."""
        loop = self.rewritten.time_loops[number]
        # None stands for a name that is not set, on the way in and out.
        values = [local_values.get(name) for name in loop.inputs]
        program = loop.compiled(self.original, self.options, values) if running.item is None else None
        results = None if program is None else self.perform_whole(loop, program, values)
        if results is None:
            return None
        return {name: value for name, value in results.items() if value is not None or name in local_values}

    def perform_whole(self, loop: TimeLoop, program: _native.Jit, values: list[Any]) -> dict[str, Any] | None:
        self.resident.release_all()
        return dict(zip(loop.outputs, program(*values), strict=True))

    def perform(self, loop: Loop, ready: _native.ReadyLoop | None) -> dict[str, Any] | None:
        """What the loop leaves in its names; None if it is still to run, on the host."""
        if ready is None:
            return None
        devices, _ = self.devices_for(loop, ready)
        stand_ins = self.resident.stand_ins(ready, devices[0]) if self.rewritten.keeps_arrays else {}
        homes = (
            [(array, array.device) for _, array, _ in ready.arrays() if isinstance(array, ndarray)]
            if loop.has_own_cores
            else []
        )
        saved = save_written(ready, stand_ins) if loop.starts and may_need_order(ready.results) else []
        outcome = ready.launch(devices, stand_ins)
        # On a sub-device they would keep later work to its cores.
        for array, home in homes:
            if array.device is devices[0] and devices[0] not in ready.devices:
                with contextlib.suppress(MemoryError):
                    _native.move_to(array, home)
        try:
            return None if outcome is None else read_results(*outcome, loop.starts)
        except OrderMatters:
            for array, copy in saved:
                array[...] = copy
            raise

    def devices_for(self, loop: Loop, ready: _native.ReadyLoop) -> tuple[list[Device], str]:
        """The devices to try, and why, if that is not for the usual reasons."""
        devices, reason = ready.devices, ""
        if ready.is_free and len(devices) > 1 and not devices[0]._shares_host_memory:
            devices, reason = self.cost_model.choose(ready, self.resident, self.rewritten.keeps_arrays)
        if loop.has_own_cores:
            devices = [_with_cores(device, loop.iterations.num_threads or 0) for device in devices]
        return devices, reason


def _with_cores(device: Device, cores: int) -> Device:
    return device.partition(cores) if device._uses_cpu_cores and cores < device.compute_units else device


def _value_in(frame: FrameType, path: str) -> Any:
    root, *attributes = path.split(".")
    code = frame.f_code
    is_own = root in code.co_varnames + code.co_cellvars + code.co_freevars
    value = (frame.f_locals if is_own else frame.f_globals).get(root, _UNSET)
    return functools.reduce(lambda holder, name: getattr(holder, name, _UNSET), attributes, value)


class Loop:
    """One run of a parallel loop that has iterations."""

    def __init__(self, call: Call, site: Site, iterations: Iterations, holders: _Holders) -> None:
        self._call = call
        self._holders = holders
        self._copies: dict[str, Any] = {}
        self.site = site
        self.iterations = iterations
        self.starts: dict[str, Any] = {}

    @property
    def has_own_cores(self) -> bool:
        return self.iterations.num_threads is not None

    def run(self, inputs: tuple[Any, ...]) -> dict[str, Any]:
        try:
            return self._run_on(inputs)
        except CompileError:
            if not holds_foreign_arrays(inputs):
                raise
        self._call.resident.release_all()
        with adopted(inputs, self.iterations.device) as ours:
            results = self._run_on(tuple(ours))
            self._call.resident.release_all()
        return results

    def _prepared(
        self, inputs: tuple[Any, ...], iterations: Iterations, marks: str
    ) -> _native.ReadyLoop | None:
        call, site = self._call, self.site
        if site.carried:
            inputs = tuple(map(self._started, site.inputs, inputs))
        values = inputs + iterations.bounds
        request = call.original, values, _UNSET, marks, iterations.counts, iterations.device, *call.options
        # A pndrange with no axes has one iteration.
        ready = site.region.prepare(*request) if iterations.counts else None
        if ready is not None and (site.assigned_attributes or site.assigned_globals):
            refuse_shared_assignments(call.original, site, self._holders, ready.routes(call.original, values))
        return ready

    def _perform(
        self, inputs: tuple[Any, ...], iterations: Iterations, marks: str, ready: _native.ReadyLoop | None
    ) -> dict[str, Any] | None:
        try:
            return self._call.perform(self, ready)
        except OrderMatters:
            pass
        return self._call.perform(self, self._prepared(inputs, iterations, marks + _IN_ORDER))

    def _perform_with_retries(
        self, inputs: tuple[Any, ...], steps: range, marks: str, ready: _native.ReadyLoop
    ) -> dict[str, Any] | None:
        # A second run would not raise those again.
        ready.raise_earlier_errors()
        try:
            return self._perform(inputs, self.iterations, marks, ready)
        except Exception as error:
            if len(steps) == 1 or not is_from_an_iteration(error):
                raise
        results: dict[str, Any] = {}
        devices = [device for device in ready.devices if device._runs_compiled_code]

        def run(part: range) -> None:
            so_far = tuple(map(results.get, self.site.inputs, inputs))
            iterations = self.iterations._replace(
                counts=(len(part),), bounds=(part.start, part.step), device=devices
            )
            results.update(
                self._perform(so_far, iterations, "  ", self._prepared(so_far, iterations, "  ")) or {}
            )

        run_in_halves(steps, run)
        return results

    def _run_on(self, inputs: tuple[Any, ...]) -> dict[str, Any]:
        call, site, iterations = self._call, self.site, self.iterations
        marks = site.marks if type(iterations.last) is int else "n" * len(iterations.bounds)
        ready = self._prepared(inputs, iterations, marks)
        steps = iterations.serial
        if site.region.is_conditional and ready and ready.is_repeatable and isinstance(steps, range):
            results = self._perform_with_retries(inputs, steps, marks, ready)
        else:
            results = self._perform(inputs, iterations, marks, ready)
        if results is None:
            call.resident.release_all()
            return {REST: in_order_on_host(iterations.serial)}
        return {**self._copies, **results, COUNTER: iterations.last}

    def _started(self, name: str, value: Any) -> Any:
        if name not in self.site.carried:
            return value
        if isinstance(value, ndarray) and value._stands_for_scalar():
            value = value.get()[()]
        elif isinstance(value, np.ndarray | ndarray) and self.site.carried[name]:
            # The loop's assignments would leave the first array as it is.
            self._call.resident.touch(value)
            self.starts[name], self._copies[name] = value, value.copy()
            return self._copies[name]
        self.starts[name] = value
        return value
