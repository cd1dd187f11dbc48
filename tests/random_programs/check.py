"""Runs a seed's program on the device, and compares it with the reference."""

import collections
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


def _call(kernel, launch, items, origin):
    """Runs only these items, or all for None. Gives the arguments afterwards, and the exception if any."""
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
    try:
        on_device(kernel, *arguments.values(), active, **sizes)
    except ERRORS as error:
        return arguments, error
    return arguments, None


def _compare(kernel, launch, expected, origin, masked):
    got, error = _call(kernel, launch, expected.passing if masked else None, origin)
    if error is not None:
        raise Difference(f"only the device raises {error!r}")
    for name, value in expected.arguments.items():
        if isinstance(value, np.ndarray):
            try:
                assert_same(got[name], value, name)
            except AssertionError as difference:
                raise Difference(difference) from None
    # From both ends, where a check that was wrongly hoisted would be missed, and evenly between.
    failing = list(expected.failing)
    places = np.linspace(0, len(failing) - 1, min(len(failing), MOST_FAILING_ITEMS)).astype(int)
    for item in (failing[place] for place in places):
        error = _call(kernel, launch, [item], origin)[1]
        if type(error) is not expected.failing[item]:
            raise Difference(f"item {item} gives {error!r}, not {expected.failing[item].__name__}")


def check(seed):
    """The verdict (`same`, `refused`, `different` or `broken`), its details, and counts of the items."""
    program = generate(seed)
    reference = Reference(program.source)
    kernel = pk.kernel(module_of(program.source).main)
    items = collections.Counter()
    outcomes = [reference.expect(launch) for launch in program.launches]
    for each in outcomes:
        items.update(passing=len(each.passing), raising=len(each.failing), set_aside=each.set_aside)
    # For all launches or none, so that they can share one build.
    masked = items["raising"] + items["set_aside"] > 0
    for launch, expected in zip(program.launches, outcomes, strict=True):
        origin = launch.offset if program.relative else (0,) * len(launch.size)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pk.PerformanceWarning)
                _compare(kernel, launch, expected, origin, masked)
        except pk.CompileError as error:
            return "broken" if "internal error" in str(error) else "refused", str(error), items
        except Difference as difference:
            return "different", f"{difference}\n{launch}", items
        except Exception:
            return "broken", f"{traceback.format_exc(limit=-1)}{launch}", items
    return "same", "", items
