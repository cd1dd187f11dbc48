"""Compares what a function returns as a task, types included, with what it returns as plain Python."""

import copy
import dataclasses

import numpy as np
import pyker as pk
import pytest
from pyker._base.errors import DeviceUnableError


def described(value):
    """Equal for two values just if they have the same types and the same bits, NaNs aside."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, repr(value.tolist())
    if isinstance(value, tuple):
        return type(value).__name__, [described(item) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__, [described(getattr(value, f.name)) for f in dataclasses.fields(value)]
    return type(value).__name__, repr(value.item() if isinstance(value, np.generic) else value)


def _outcome(function, arguments):
    arguments = copy.deepcopy(arguments)
    try:
        with np.errstate(all="ignore"):
            result = function(*arguments)
    except DeviceUnableError:
        raise
    except pk.CompileError:
        raise
    except Exception as error:
        return type(error).__name__
    return described(result), [described(each) for each in arguments if not callable(each)]


def like_python(*calls):
    """Makes the function a test. Each of `calls` is the arguments of one: a tuple of them, or just one."""

    def make_test(function):
        def test():
            task = pk.task(function)
            outcomes = []
            for call in calls:
                arguments = call if type(call) is tuple else (call,)
                before = pk.stats().launches
                outcomes.append(_outcome(function, arguments))
                assert _outcome(task, arguments) == outcomes[-1], f"for {arguments}"
                assert pk.stats().launches > before
            assert not all(isinstance(outcome, str) for outcome in outcomes), f"every call raises: {outcomes}"

        return test

    return make_test


def refused(pattern, *arguments):
    """Makes the function a test that it is refused as a task, with a message that matches."""

    def make_test(function):
        def test():
            with pytest.raises(pk.CompileError, match=pattern):
                pk.task(function).source(*arguments)

        return test

    return make_test
