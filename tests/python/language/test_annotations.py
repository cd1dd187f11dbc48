import enum

import numpy as np
import pyker as pk
import pytest
from helpers import import_text
from pyker import bind, kernel


@kernel
@bind("global_work_size", 1)
def typed(
    out: pk.float64[:, :], x: pk.float32, n: int, y: float, small: np.int8, flag: bool, other: np.ndarray
):
    if flag:
        out[0, 0] = x * n + y + small


GOOD = {"x": 0.5, "n": 2, "y": 1.0, "small": 3, "flag": True, "other": None}


class Count(enum.IntEnum):
    TWO = 2


@pytest.mark.parametrize("device", [None, "host"])
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"x": np.float64(0.1)},
        {"x": 3},
        {"n": np.uint8(2)},
        {"n": Count.TWO},
        {"y": 1},
        {"flag": np.True_},
    ],
)
def test_scalars_are_converted(change, device):
    out, given = np.zeros((1, 1)), {**GOOD, **change}
    typed(out, **given, device=device)
    assert out[0, 0] == np.float32(given["x"]) * 2 + 1.0 + np.int8(3)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"n": 2.0}, TypeError, "'n' is annotated int, but the argument is float"),
        ({"flag": 1}, TypeError, "'flag' is annotated bool"),
        ({"x": np.ones(1, np.float32)}, TypeError, r"but the argument is float32\[:\]"),
        ({"x": None}, TypeError, "NoneType"),
        ({"small": np.int64(300)}, OverflowError, "'small' does not fit int8"),
        ({"n": np.uint64(2**63)}, OverflowError, "'n'"),
        ({"out": np.zeros(1)}, TypeError, r"annotated float64\[:, :\], but the argument is float64\[:\]"),
        ({"out": np.zeros((1, 1), np.float32)}, TypeError, "float32"),
    ],
)
def test_mismatches(change, error, message):
    with pytest.raises(error, match=message):
        typed(**{"out": np.zeros((1, 1)), **GOOD, **change})


def test_const_compiles_the_value_in():
    @kernel
    @bind("global_work_size", 1)
    def store(out: pk.int32[()], value: pk.const):
        out[()] = value

    out = np.zeros((), np.int32)
    for value in (12345, 54321):
        assert str(value) in store.source(out, value)
        store(out, value)
        assert out == value
    with pytest.raises(TypeError, match="cannot be an array"):
        store(out, out)


def test_postponed_annotations_see_the_enclosing_function(tmp_path):
    module = import_text(
        tmp_path / "postponed.py",
        """
        from __future__ import annotations
        import pyker

        def make(real):
            @pyker.kernel
            def store(out: real[:], n: "int", other: OnlyForTypeCheckers):
                out[0] = n
            return store
        """,
    )
    assert "out: float32[:]" in module.make(pk.float32).explain(np.ones(1, "f4"), 1, 1, global_work_size=1)
    with pytest.raises(TypeError, match=r"annotated int8\[:\]"):
        module.make(pk.int8)(np.ones(1, "f4"), 1, 1)
    with pytest.raises(TypeError, match="annotated int,"):
        module.make(pk.float32)(np.ones(1, "f4"), 1.5, 1)


def test_the_types_are_dtypes_and_casts():
    assert type(pk.float32(0.1)) is np.float32
    assert type(pk.bool_(2)) is np.bool_
    assert np.zeros(1, pk.uint16).dtype == pk.zeros(1, pk.uint16).dtype == np.uint16
    assert (repr(pk.int8[:, :]), repr(pk.bool_[()])) == ("pyker.int8[:, :]", "pyker.bool_[()]")
    with pytest.raises(TypeError, match="one ':' for each axis"):
        pk.float32[3]
