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


@kernel
def count_aloud(a, same):
    i = clrt.get_global_id(0)
    a[i] += 1
    print(same[i])
    assert a[i] > 0


@pytest.mark.slow
@pytest.mark.parametrize("place", [np.asarray, pk.asarray])
@pytest.mark.parametrize("step", [1, -2])
def test_much_output_all_arrives_and_the_work_is_done_once(capsys, place, step):
    whole = place(np.arange(100_000))
    a = whole[::step]
    count_aloud(a, a, global_work_size=len(a))
    expected = np.arange(100_000)
    expected[::step] += 1
    assert capsys.readouterr().out.split() == list(map(str, expected[::step]))
    assert whole.tolist() == expected.tolist()


def test_much_output_from_a_loop_with_a_sum(capsys):
    @pk.offload
    def total(a):
        s = 0
        for i in pk.prange(len(a), device=pk.devices()[0]):
            a[i] += 1
            s += a[i]
            print(i)
        return s

    assert total(np.zeros(50_000, int)) == 50_000
    assert capsys.readouterr().out.split() == list(map(str, range(50_000)))


def test_much_output_before_an_error(capsys):
    @pk.task
    def count(n):
        for i in range(n):
            print(i)
        raise ValueError("at last")

    with pytest.raises(ValueError, match="at last"):
        count(50_000)
    assert capsys.readouterr().out.count("\n") == 50_000


def test_much_output_from_a_launch_that_is_too_large_to_repeat_is_an_error(capsys):
    a = np.zeros(2**21, int)
    with pytest.raises(RuntimeError, match="printed is missing"):
        count_aloud(a, a, global_work_size=50_000)
    assert capsys.readouterr().out.startswith("1\n1\n")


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
