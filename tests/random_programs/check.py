"""Runs a seed's program on the device, and compares it with the reference."""

import collections
import functools
import traceback
import warnings

import numpy as np
import pyker as pk
from like_python import assert_same, copy_of, module_of, on_device

from .program import generate
from .reference import ERRORS, Reference

MOST_FAILING_ITEMS = 12


class Difference(Exception):
    pass


def _arguments(launch, items, origin):
    """Fresh arguments that let only these items run, or all for None, and the sizes as keywords."""
    arguments = {name: copy_of(value) for name, value in launch.arguments.items()}
    active = None
    if items is not None:
        active = np.zeros(np.add(launch.size, launch.offset) - origin, np.bool_)
        for item in items:
            active[tuple(id_ - first for id_, first in zip(item, origin, strict=True))] = True
    sizes = {
        "global_work_size": launch.size,
        "global_work_offset": launch.offset,
        "local_work_size": launch.local,
    }
    return {**arguments, "active": active}, sizes


def _call(run, launch, items, origin):
    """Gives the arguments afterwards, and the exception if any."""
    arguments, sizes = _arguments(launch, items, origin)
    try:
        run(*arguments.values(), **sizes)
    except ERRORS as error:
        return arguments, error
    return arguments, None


def _compare_arrays(got, expected):
    for name, value in expected.items():
        if isinstance(value, np.ndarray):
            try:
                assert_same(got[name].real, value.real, name)
                if value.dtype.kind == "c":
                    assert_same(got[name].imag, value.imag, f"{name}.imag")
            except AssertionError as difference:
                raise Difference(difference) from None


def _some_of(items):
    """From both ends, where a check that was wrongly hoisted would be missed, and evenly between."""
    items = list(items)
    return [
        items[place]
        for place in np.linspace(0, len(items) - 1, min(len(items), MOST_FAILING_ITEMS), dtype=int)
    ]


def _compare(run, reference, launch, expected, origin, masked):
    got, error = _call(run, launch, expected.passing if masked else None, origin)
    if error is not None:
        raise Difference(f"only the device raises {error!r}")
    _compare_arrays(got, expected.arguments)
    outcomes = expected.failing | expected.overflowing
    for item in _some_of(expected.failing) + _some_of(expected.overflowing):
        got, error = _call(run, launch, [item], origin)
        if isinstance(error, OverflowError) and item in expected.overflowing:
            continue
        if (type(error) if error else None) is not outcomes[item]:
            raise Difference(f"item {item} gives {error!r}, not {outcomes[item]}")
        if error is None:
            _compare_arrays(got, reference.arguments_after(launch, [item]))


class _Trial:
    """A program, and what CPython makes of it."""

    def __init__(self, seed, size):
        self.program = generate(seed, size)
        self.function = module_of(self.program.source).main
        self.kernel = pk.kernel(self.function)
        self.reference = Reference(self.program.source)
        self.outcomes = [self.reference.expect(launch) for launch in self.program.launches]
        self.items = collections.Counter()
        for each in self.outcomes:
            self.items.update(
                passing=len(each.passing),
                raising=len(each.failing),
                overflowing=len(each.overflowing),
                set_aside=each.set_aside,
            )
        self.needs_mask = self.items.total() > self.items["passing"]

    def _origin(self, launch):
        return launch.offset if self.program.relative else (0,) * len(launch.size)

    def compiles(self):
        """Whether pyker gives OpenCL C for it. The driver builds nothing."""
        launch = self.program.launches[0]
        arguments, sizes = _arguments(launch, [] if self.needs_mask else None, self._origin(launch))
        try:
            self.kernel.source(*arguments.values(), **sizes)
        except Exception:
            return False
        return True

    def verdict(self, kernel, masked, *leading):
        """The mask is for all launches or none, so that they can share one build."""
        run = functools.partial(on_device, kernel, *leading)
        for launch, expected in zip(self.program.launches, self.outcomes, strict=True):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", pk.PerformanceWarning)
                    _compare(run, self.reference, launch, expected, self._origin(launch), masked)
            except pk.CompileError as error:
                return "broken" if "internal error" in str(error) else "refused", str(error), self.items
            except Difference as difference:
                return "different", f"{difference}\n{launch}", self.items
            except Exception as error:
                if "cannot offset ids" in str(error):
                    return "refused", str(error), self.items
                return "broken", f"{traceback.format_exc(limit=-1)}{launch}", self.items
        return "same", "", self.items

    def verdict_alone(self):
        return self.verdict(self.kernel, self.needs_mask)


def check(seed, size="full"):
    """The verdict (`same`, `refused`, `different` or `broken`), its details, and counts of the items."""
    return _Trial(seed, size).verdict_alone()


def _kernel_of_all(trials):
    """A kernel whose first argument is the seed of the program to run."""
    parameters = ", ".join([*next(iter(trials.values())).program.launches[0].arguments, "active"])
    branches = [f"if seed == {seed}:\n        program{seed}({parameters})\n" for seed in trials]
    module = module_of(f"def main(seed, {parameters}):\n    " + "    el".join(branches))
    vars(module).update({f"program{seed}": trial.function for seed, trial in trials.items()})
    return pk.kernel(module.main)


def check_together(seeds, size, announce):
    """Yields each seed with its verdict. They are of one family, and share a build: most of a driver's time.

    `announce` is told which seed is being worked on.
    """
    trials = {}
    for seed in seeds:
        announce(seed)
        trial = _Trial(seed, size)
        if len(seeds) > 1 and trial.compiles():
            trials[seed] = trial
        else:
            yield seed, *trial.verdict_alone()
    if trials:
        kernel, masked = _kernel_of_all(trials), any(trial.needs_mask for trial in trials.values())
    for seed, trial in trials.items():
        announce(seed)
        verdict, details, items = trial.verdict(kernel, masked, seed)
        if verdict == "refused":
            verdict, details, items = trial.verdict_alone()
        elif verdict != "same":
            details = f"in one kernel with seeds {list(trials)}: {details}"
        yield seed, verdict, details, items
