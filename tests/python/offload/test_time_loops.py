"""A serial loop around small parallel ones is compiled whole, where Python could not be told from that."""

import math
import signal

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from pyker import prange

STEPS = 60
TOLERANCE = 1e-3
running = True


def fields(n=40):
    return np.sin(np.arange(n, dtype=float)), np.zeros(n)


def swaps(u, v, steps):
    notes = {"before": "any Python"}
    for step in range(steps):
        for i in prange(1, len(u) - 1):
            v[i] = 0.5 * (u[i - 1] + u[i + 1]) + step
        v[0] = v[1]
        u, v = v, u
    return u, v, sorted(notes)


def converges(u, v, steps):
    count, change = 0, 1.0
    while change > TOLERANCE and count < steps:
        total = 0.0
        for i in prange(1, u.shape[0] - 1):
            v[i] = 0.25 * (u[i - 1] + 2 * u[i] + u[i + 1])
            total += (v[i] - u[i]) ** 2
        change = math.sqrt(total)
        u, v = v, u
        count += 1
    return u, count, change


def breaks(u, v, steps):
    for step in range(steps):  # noqa: B007
        most = 0.0
        for i in prange(len(u)):
            u[i] *= 0.9
            most = max(most, u[i])
        if most < 0.01:
            break
    return step, most


def runs_between_frames(u, v, steps):
    frames, time = [], 0.0
    for _ in range(2):
        for _ in range(steps):
            for i in prange(len(u)):
                u[i] += time
            time += 0.125
        frames.append(u.sum())
    return frames, time


def closure():
    def rate(x):
        return -0.1 * x

    def decays(u, v, steps):
        for _ in range(steps):
            for i in prange(len(u)):
                u[i] += rate(u[i])

    return decays


def assert_same(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, tuple | list):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    elif isinstance(wanted, np.ndarray | float):
        np.testing.assert_allclose(got, wanted, rtol=1e-12)
    else:
        assert got == wanted


def launches_of(function, steps=STEPS):
    """It also compares the result and the arrays with Python's."""
    ours, theirs = fields(), fields()
    with counting() as counts:
        got = pk.offload(function)(*ours, steps)
    assert_same((got, ours), (function(*theirs, steps), theirs))
    return counts.launches


@pytest.mark.parametrize("function", [swaps, converges, breaks, runs_between_frames, closure()])
def test_launches_do_not_grow_with_the_steps(function):
    assert launches_of(function) <= 8
    assert "compiled whole" in pk.offload(function).explain(*fields(), STEPS)


def test_the_results_are_the_arrays_that_were_given():
    for u, v in fields(), map(pk.asarray, fields()), (pk.asarray(fields()[0]), fields()[1]):
        first, second, _ = pk.offload(swaps)(u, v, STEPS + 1)
        assert first is v and second is u


def test_a_name_that_no_step_sets_stays_unset():
    @pk.offload
    def last_large(u, steps):
        for step in range(steps):
            total = 0.0
            for i in prange(len(u)):
                total += u[i]
            if total > 100:
                found = step
        return found

    assert last_large(np.ones(200), STEPS) == STEPS - 1
    with pytest.raises(UnboundLocalError):
        last_large(np.ones(20), STEPS)


def test_an_int_between_the_loops_has_no_limit():
    def triples(u, v, steps):
        power = 1
        for _ in range(steps):
            for i in prange(len(u)):
                u[i] += 1
            power = power * 3
        return power

    assert launches_of(triples) >= STEPS


def test_a_power_between_the_loops_may_change_its_type():
    def halves(u, v, steps):
        for step in range(steps):
            rate = 2**-step
            for i in prange(len(u)):
                u[i] += rate

    assert launches_of(halves) >= STEPS


def test_options_do_not_reach_the_lines_between_the_loops():
    @pk.offload(boundscheck=False)
    def records(u, history, steps):
        for step in range(steps):
            for i in prange(len(u)):
                u[i] += 1
            history[step] = u[0]

    with pytest.raises(IndexError):
        records(np.zeros(8), np.zeros(100)[:5], STEPS)


def test_a_flag_from_outside_still_stops_it():
    @pk.offload
    def spins(u):
        steps = 0
        while running and steps < 100_000_000:
            for i in prange(len(u)):
                u[i] += 1
            steps += 1
        return steps

    before = signal.signal(signal.SIGALRM, lambda *_: globals().update(running=False))
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    try:
        assert spins(np.zeros(8)) < 100_000_000
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
        globals().update(running=True)


def test_a_race_is_still_refused():
    @pk.offload
    def shifts(u):
        for _ in range(STEPS):
            for i in prange(len(u) - 1):
                u[i] = u[i + 1]

    with pytest.raises(pk.CompileError, match="depend on each other"):
        shifts(fields()[0])


def test_what_only_python_can_do_is_left_to_it():
    def logs(u, v, steps):
        seen = {}
        for step in range(steps):
            for i in prange(len(u)):
                u[i] += 1
            seen[step] = step
        return len(seen)

    assert launches_of(logs) >= STEPS


def test_an_error_names_its_line_and_keeps_the_earlier_steps():
    @pk.offload
    def fills(table, steps):
        for step in range(steps):
            for i in prange(table.shape[1]):
                table[step, i] = step + 1

    table = np.zeros((20, 4))
    with pytest.raises(
        IndexError, match=rf"(?s):{fills.__wrapped__.__code__.co_firstlineno + 4}\b.*table\[step"
    ):
        fills(table, STEPS)
    assert table[:, 0].tolist() == list(range(1, 21))


def test_it_prints_in_order(capsys):
    @pk.offload
    def reports(u, steps):
        for step in range(steps):
            for i in prange(len(u)):
                u[i] += 1
            if step % 30 == 0:
                print(f"step {step}:", u[0])

    reports(np.zeros(8), STEPS)
    assert capsys.readouterr().out == "step 0: 1.0\nstep 30: 31.0\n"
