"""Loops as people write them: with flags, settings, masks, and offsets from the data."""

from types import NoneType

import numpy as np
import pyker as pk
import pytest
from like_serial import assert_like_serial
from pyker import prange

X = np.array([0.5, 1.5, -2.0, 4.0, 0.25, 8.0])
ROWS = np.random.default_rng(0).normal(size=(5, 6))


def weighted_total(x, weights, is_weighted):
    total = 0.0
    for i in prange(len(x)):
        if is_weighted:
            total += x[i] * weights[i]
        else:
            total += x[i]
    return total


def test_a_branch_that_a_flag_turns_off_is_not_compiled():
    offloaded = pk.offload(weighted_total)
    assert offloaded(X, None, False) == X.sum()
    with pytest.raises(pk.CompileError, match="None cannot be indexed"):
        offloaded(X, None, True)
    assert [offloaded(X, X, True), offloaded(X, X, False), offloaded(X, None, 0)] == [X @ X, X.sum(), X.sum()]


def test_so_it_is_in_a_kernels_helper():
    def weight(weights, i, mode):
        return 2 if mode < 1 else weights[i]

    @pk.task
    def second(x, weights, mode):
        return x[1] * weight(weights, 1, mode)

    assert second(X, None, 0) == second(X, None, -5) == 3
    with pytest.raises(pk.CompileError):
        second(X, None, 1)


def negated_flag(rows, is_smooth):
    for i in prange(len(rows)):
        if is_smooth:
            slope = rows[i, 0] / 2
        if not is_smooth:
            rows[i, 1] = 0
        else:
            rows[i, 1] = slope


def set_at_first(rows, start):
    for i in prange(len(rows)):
        for j in range(start, rows.shape[1]):
            if j == start:  # noqa: SIM108
                top = rows[i, j]
            else:
                top = max(top, rows[i, j])
        for j in range(rows.shape[1]):
            if j > 0:
                rows[i, j] += before  # noqa: F821
            else:
                before = top  # noqa: F841


@pytest.mark.parametrize("loop", [negated_flag, set_at_first])
@pytest.mark.parametrize("number", [0, 1])
def test_a_private_that_every_path_sets_is_seen_to_be_set(loop, number):
    assert_like_serial(loop, ROWS, number)


def normalise_segments(values, starts, stops):
    for i in prange(len(starts)):
        segment = values[starts[i] : stops[i]]
        segment /= segment.sum()


def add_parents(values, parents, stops):
    for i in prange(len(parents)):
        values[stops[i] - 1] = values[stops[i] - 1] + (values[parents[i]] if parents[i] < len(values) else 1)


@pytest.mark.parametrize("loop", [normalise_segments, add_parents])
@pytest.mark.parametrize(
    "starts", [[0, 2, 5], [0, 1, 3], [0, 99, 99]], ids=["apart", "overlapping", "beyond"]
)
def test_reads_and_stores_through_offsets_give_the_serial_answer(loop, starts):
    assert_like_serial(loop, X, np.array(starts), np.array([2, 5, 6]))


def test_segments_that_lie_apart_are_inspected():
    assert "inspected before each run" in pk.offload(normalise_segments).explain(
        X.copy(), np.arange(3), np.arange(1, 4)
    )


def apply_settings(x, settings, gains):
    for i in prange(len(x)):
        x[i] = x[i] * settings["gain"] + gains[i % len(gains)] + sum(gains[1:]) + settings["table"][i]
        for gain in gains:
            x[i] *= gain


def test_a_loop_reads_lists_and_dicts_as_they_are_now():
    offloaded, settings, gains = pk.offload(apply_settings), {"gain": 3.0, "table": X}, [1.0, 2]
    for _ in range(3):
        got, want = X.copy(), X.copy()
        offloaded(got, settings, gains)
        apply_settings(want, settings, gains)
        assert np.array_equal(got, want)
        settings["gain"] += 1
        gains[0] *= 2
        gains.append(0.5)


SETTINGS, GAINS = {"gain": 1.0}, [1.0, 2.0]


def stores_to_a_list():
    GAINS[0] = 5.0


def stores_to_a_dict():
    SETTINGS["gain"] = 5.0


def adds_to_a_list():
    gains = GAINS
    gains += GAINS


@pytest.mark.parametrize("function", [stores_to_a_list, stores_to_a_dict, adds_to_a_list])
def test_a_kernel_changes_neither(function):
    with pytest.raises(pk.CompileError):
        pk.task(function)()
    assert (SETTINGS, GAINS) == ({"gain": 1.0}, [1.0, 2.0])


def assign_through_arrays(rows, order):
    for i in prange(len(rows)):
        row = rows[i]
        row[row < 0] = 0
        row[row > 0.5] *= row[row > 0.5]
        row[order] += 1
        row[order[:2]] = row[1:3]
        square = row.reshape(2, 3)
        square[:, order[:2] % 3] = (7, 8)
        square[square[:, 1] > 0.2] = square[0, ::-1]
        own = np.zeros((2, 2))
        flat = own.ravel()
        flat[3] = i
        rows[i, order == 4] = own[1, 1]


def test_masks_and_indices_are_assigned_through():
    assert_like_serial(assign_through_arrays, ROWS, np.array([5, 0, 0, 4, -1, 2]))


def test_a_copy_is_not_kept_where_numpy_may_give_a_view():
    @pk.task
    def through_flat(rows):
        flat = rows.reshape(-1)
        flat[0] = 1

    with pytest.raises(pk.CompileError, match=r"add \.copy\(\)"):
        through_flat(ROWS.copy())


def test_iterations_that_meet_through_a_reshaped_view_are_refused():
    def shift(x):
        for i in prange(2):
            table = x.reshape(3, 2)
            table[i + 1, 0] = table[i, 0]

    with pytest.raises(pk.CompileError, match="depend on each other"):
        pk.offload(shift)(X.copy())


def test_an_error_names_the_calls_that_led_to_it():
    def entry(table, k):
        return table[k]

    def pair(table, k):
        near = entry(table, k)
        far = entry(table, k + 1)
        return near + far

    def blend(table, out):
        for i in prange(len(out)):
            out[i] = pair(table, i)

    with pytest.raises(IndexError, match=r"return table\[k\]\n.*far = entry.*\n.*out\[i\] = pair"):
        pk.offload(blend)(X, X.copy())


def test_none_is_an_instance_of_its_type():
    @pk.task
    def is_absent(weights):
        return isinstance(weights, NoneType)

    assert (is_absent(None), is_absent(X)) == (True, False)


def test_a_loop_in_which_every_iteration_raises():
    @pk.offload
    def total_of(items, count):
        total = 2.0
        for i in prange(count):
            total += items[i]
        return total

    assert total_of([], 0) == 2
    with pytest.raises(IndexError):
        total_of([], 3)
