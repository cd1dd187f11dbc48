"""A kernel reads its globals, closure and helpers at each call, as Python does."""

import functools
import linecache
import math
import sys
from types import SimpleNamespace

import numpy as np
import pyker as pk
import pytest
from helpers import counting, import_text
from pyker import bind, kernel

GAIN = 2.0
HEADER = """
import pyker as pk

def helper(x):
    return x + 1.0

@pk.kernel
@pk.bind("global_work_size", 1)
def run(out):
    out[0] = helper(1.0)
"""


@kernel
@bind("global_work_size", 1)
def apply(f, a, out):
    out[0] = f(a[0])


def result(function, x=3.0):
    out = np.zeros(1)
    apply(function, np.array([x]), out)
    return out[0]


def stored(launcher):
    out = np.zeros(1)
    launcher(out)
    return out[0]


def test_a_changing_global_costs_two_compiles_in_all(monkeypatch):
    def scaled(x):
        return GAIN * x

    with counting() as counts:
        for gain in (2.0, 2.5, 0.0, -0.0, 7.0, 2.0, math.inf):
            monkeypatch.setitem(globals(), "GAIN", gain)
            assert repr(float(result(scaled))) == repr(gain * 3.0)
    assert counts.compiles <= 2


def test_a_kernel_defined_again_reuses_its_code():
    def make(value):
        def helper():
            return value

        @kernel
        @bind("global_work_size", 1)
        def store(out):
            out[0] = helper()

        return store

    with counting() as counts:
        kernels = [make(value) for value in range(20)]
        assert [stored(each) for each in kernels] == list(range(20))
    assert counts.compiles <= 2


def test_two_closures_of_one_function_are_told_apart():
    def times(factor):
        def multiply(x):
            return factor * x

        return multiply

    def both(x):
        return first(x) + second(x)

    first = second = times(2.0)
    assert result(both) == 12
    second = times(5.0)
    assert result(both) == 21


def test_a_number_that_must_be_constant_may_still_change():
    def pick(x):
        return parts[which] * x

    parts = (np.float32(2), 5)
    for which in (0, 1, 0):
        assert result(pick) == parts[which] * 3


def test_a_global_array_is_read_at_each_call():
    def looked_up(x):
        return table[1]

    table = np.array([1.0, 2.0])
    assert result(looked_up) == 2
    table[1] = 4
    assert result(looked_up) == 4
    table = pk.asarray([5.0, 6.0])
    assert result(looked_up) == 6
    with pk.use("host"):
        assert result(looked_up) == 6


def test_helpers_defaults_and_shadowed_builtins(monkeypatch):
    def shift(x, by=1.0, *, more=0.0):
        return abs(x) + by + more

    def negate(x):
        return -x

    assert result(shift) == 4
    shift.__defaults__, shift.__kwdefaults__ = (2.0,), {"more": 10.0}
    assert result(shift) == 15
    monkeypatch.setitem(globals(), "abs", negate)
    assert result(shift) == 9
    monkeypatch.delitem(globals(), "abs")
    assert result(shift) == 15


def test_attributes_of_plain_objects_and_classes():
    class Settings:
        gain = 2.0

    class Slotted:
        __slots__ = ("gain",)

    def scaled(x):
        return settings.gain * x

    slotted = Slotted()
    slotted.gain = 6.0
    for settings in (SimpleNamespace(gain=4.0), Settings, Settings(), slotted):
        assert result(scaled) == settings.gain * 3


def test_no_code_of_the_user_s_is_run_to_read_an_attribute():
    class Computed:
        @functools.cached_property
        def gain(self):
            raise AssertionError("the property was run")

    class Intercepted:
        gain = 1.0

        def __getattribute__(self, name):
            return 2.0 if name == "gain" else super().__getattribute__(name)

    def scaled(x):
        return settings.gain * x

    for settings in (Computed(), Intercepted()):  # noqa: B007
        with pytest.raises(pk.CompileError, match="takes code to compute"):
            result(scaled)


def test_a_wrapper_is_compiled_rather_than_what_it_wraps():
    def plain(x):
        return x

    @functools.wraps(plain)
    def wrapper(x):
        return plain(x) + 100

    def calls_cached(x):
        return cached(x)

    cached = functools.cache(plain)
    assert result(wrapper) == 103
    with pytest.raises(pk.CompileError, match="only plain functions"):
        result(calls_cached)


def test_a_name_that_has_gone_is_an_error():
    def scaled(x):
        return gain * x  # noqa: F821

    gain = 2.0
    assert result(scaled) == 6
    del gain
    with pytest.raises(pk.CompileError, match="gain"):
        result(scaled)


def test_editing_the_file_changes_nothing_until_it_is_imported_again(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    old = import_text(tmp_path / "edited.py", HEADER)
    new = import_text(tmp_path / "edited.py", HEADER.replace("x + 1.0", "x + 2.0"))
    (tmp_path / "edited.py").unlink()
    assert (stored(old.run), stored(new.run)) == (2, 3)


def test_a_helper_whose_file_has_changed_is_refused(tmp_path):
    module = import_text(tmp_path / "helping.py", "def helper(x):\n    return x * 0.0\n")
    (tmp_path / "helping.py").write_text("def helper(x):\n    return x * -0.0\n")
    with pytest.raises(pk.CompileError, match="no longer matches"):
        result(module.helper)


def test_a_function_that_pytest_has_rewritten_is_not_taken_for_an_edited_one():
    def checked(x):
        if False:
            assert x
        return x

    assert not pk._source.function_text.find_source(checked).problem


def test_a_notebook_s_cell_is_trusted_and_no_source_is_an_error(monkeypatch):
    def run_as(name):
        scope = {}
        exec(compile(HEADER, name, "exec"), scope)
        return scope["run"]

    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(HEADER), None, HEADER.splitlines(True), "<cell 1>"))
    assert stored(run_as("<cell 1>")) == 2
    with pytest.raises(pk.CompileError, match="source of 'run' is not available"):
        stored(run_as("<string>"))
