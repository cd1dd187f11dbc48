"""On a device with its own memory, the host keeps the elements that it has read, and they never go stale."""

import random

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import add, counting

pytestmark = pytest.mark.opencl


def copies_in(profile):
    return sum(record.kind not in ("kernel", "build") for record in profile.records)


def test_a_loop_that_reads_elements_copies_blocks():
    a = pk.asarray(np.arange(10_000))
    with pk.profile() as profile, counting() as counts:
        assert sum(int(a[k] * 2 + 1) for k in range(10_000)) == 10_000**2
    assert counts.launches == 0 and 0 < copies_in(profile) < 10


def test_one_element_a_step_copies_only_that():
    a = pk.asarray(np.arange(10_000))
    with counting() as counts:
        for step in range(1, 11):
            a += 1
            assert a[5].item() == 5 + step
    assert counts.bytes_to_host == 80


def test_a_loop_that_also_writes_elements_does_not_wait_for_each():
    def running_maximum(a):
        for k in range(1, len(a)):
            a[k] = max(a[k], a[k - 1] - 1)
        return a

    start = np.random.default_rng(0).integers(0, 50, 300)
    ours = pk.asarray(start)
    with pk.profile() as profile:
        running_maximum(ours)
    assert copies_in(profile) < 40
    np.testing.assert_array_equal(ours.get(), running_maximum(start))


def test_few_indices_are_checked_with_no_kernel():
    a, indices = pk.asarray(np.arange(5000.0)), pk.asarray([7, 4999, 0], "u2")
    with counting() as counts:
        assert a[indices].sum().item() == 5006
    assert counts.launches == 1
    with pytest.raises(IndexError, match="4999"):
        a[:4999][indices]


@pytest.mark.parametrize("seed", range(4))
def test_every_kind_of_write_is_seen(seed):
    draw, want = random.Random(seed), np.arange(40, dtype="f4")
    got, snapshots = pk.asarray(want), []
    statements = [
        "a[i] = a[j] + 1",
        "a[i] = a[i]",
        "a[i] += a[j] / 2",
        "a[i], a[j] = a[j], a[i]",
        "a[i] = 3",
        "a.view('u1')[4 * i] = 0",
        "a[i:j] -= 1",
        "a[...] = a[::-1] * 0.5",
        "a[[i, j]] = 1",
        "a[a > a[i]] = 2",
        "add(a, a * 0 + 1, a)",
    ]
    for _ in range(300):
        names = {"i": draw.randrange(40), "j": draw.randrange(40)}
        statement = draw.choice(statements[: 6 if draw.random() < 0.9 else None])
        snapshots.append((got[names["i"]] * 2, want[names["i"]] * 2))
        exec(statement, {"a": got, "add": add, **names})
        exec(statement, {"a": want, "add": np.add, **names})
        for k in draw.sample(range(40), 5):
            assert got[k].item() == want[k], statement
    assert all(ours == theirs for ours, theirs in snapshots)
    np.testing.assert_array_equal(xp.copy(got).get(), want)
