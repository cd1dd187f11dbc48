"""`print`, and messages with values in them."""

from dataclasses import dataclass

import numpy as np
import pyker as pk
import pytest
from like_python import on_device
from pyker import bind, clrt, kernel


@dataclass
class Point:
    x: float
    y: int


@kernel
@bind("global_work_size", "len(a)")
def report(a, width):
    i = clrt.get_global_id(0)
    x = a[i, 0]
    label = f"row {i:02d} {a[i]}"
    a[i, 1] = 0
    print(label, x, (x, i / 3, None), Point(0.5, i), x * 1j, i > 0, sep=" | ")
    print(f'{x:{width}.3f} {x=} {x!r} {i if i % 2 else x} "é" {{}}', end="!\n", flush=True)
    if i == 1:
        print()


def test_print_gives_pythons_text(capsys):
    a = np.arange(6, dtype=np.float32).reshape(3, 2) / 10
    report(a.copy(), 9, device="host")
    expected = capsys.readouterr().out
    on_device(report, a, 9)
    assert capsys.readouterr().out == expected and "row 02" in expected


def test_what_was_printed_before_an_error_is_shown(capsys):
    @pk.task
    def fail(n):
        print("about to divide by", n)
        return 1 // n

    with pytest.raises(ZeroDivisionError):
        fail(0)
    assert capsys.readouterr().out == "about to divide by 0\n"


def test_too_much_output_is_cut_with_a_note(capsys):
    @kernel
    def chatter():
        print(clrt.get_global_id(0), np.zeros(2000).sum() > 0, np.zeros(2000))

    on_device(chatter, global_work_size=100)
    captured = capsys.readouterr()
    assert 50 < captured.out.count("False") < 100 and "missing" in captured.err


@pytest.mark.parametrize("x", [np.float32(0.1), 2.0, -7, np.uint64(2**63), True, float("inf")], ids=repr)
def test_an_error_shows_its_values(x):
    @pk.task
    def check(x, a):
        assert a[0] == 0, f"never {a[9]}"
        raise ValueError(f"got {x}, or {a[0] + 1.5:.3f}")

    with pytest.raises(ValueError) as caught:
        check(x, np.zeros(1))
    assert str(caught.value).startswith(f"got {x}, or 1.500\n")


def test_an_error_has_room_for_two_values():
    @pk.task
    def check(x):
        assert x, f"{x} {x} {x}"

    with pytest.raises(pk.CompileError, match="two real numbers"):
        check(1)
