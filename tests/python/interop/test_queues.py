"""Queues, events, and copies that do not wait."""

import gc
import weakref

import numpy as np
import pyker as pk
import pytest
from helpers import add, counting
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "x.size")
def slowly_increment(x, iterations):
    i = clrt.get_global_id(0)
    state = np.uint32(1)
    for _ in range(iterations):
        state = state * np.uint32(69069) + np.uint32(i) ^ state >> 7
    x[i] += 1 + (state == 12345)


@pytest.mark.parametrize("device", [None, "host"])
def test_a_pipeline_over_two_queues(device):
    copies, kernels = pk.Queue(device), pk.Queue(device)
    chunks, results = np.arange(60.0).reshape(6, 10), np.zeros((6, 10))
    buffers = [pk.empty(10, device=copies.device) for _ in range(2)]
    for number, chunk in enumerate(chunks):
        buffer = buffers[number % 2]
        kernels.wait_for(copies.copy(buffer, chunk))
        with kernels:
            add(buffer, buffer, buffer)
        done = copies.copy(results[number], buffer)
    done.wait()
    assert done.done and results.tolist() == (2 * chunks).tolist() and pk.last_device() is kernels.device


def test_work_on_one_array_keeps_its_order_across_queues():
    x, queues = pk.zeros(1), [pk.Queue(), pk.Queue()]
    for iteration in range(6):
        with queues[iteration % 2]:
            slowly_increment(x, 300_000)
        x *= 2
        pk.eval(x)
    assert x.get()[0] == 126


def test_events_time_the_work_between_them():
    x = pk.zeros(4)
    with pk.Queue() as queue:
        slowly_increment(x, 1000)
        start = queue.record()
        slowly_increment(x, 1000)
        end = queue.record()
    assert end.seconds_since(start) == -start.seconds_since(end) > 0
    with pytest.raises(ValueError, match="different devices"):
        end.seconds_since(pk.Queue("host").record())


@pytest.mark.opencl
def test_a_copy_keeps_its_numpy_array_only_until_it_is_done():
    queue, target, source = pk.Queue(), pk.empty(1000), np.ones(1000)
    alive = weakref.ref(source)
    with counting() as counts:
        done = queue.copy(target, source)
    del source
    done.wait()
    gc.collect()
    assert alive() is None and counts.bytes_to_device == 8000 and target.get().sum() == 1000


def test_a_copy_materialises_lazy_readers_and_raises_its_sources_error():
    queue, x = pk.Queue(), pk.zeros(3)
    later = x + 1
    queue.copy(x, np.full(3, 5.0))
    assert later.tolist() == [1, 1, 1] and x.tolist() == [5, 5, 5]
    with queue:
        add(x[:2], x, x)
    with pytest.raises(IndexError):
        queue.copy(np.zeros(3), x).wait()


@pytest.mark.opencl
@pytest.mark.parametrize(
    ("target", "error", "message"),
    [
        (np.zeros(4), ValueError, "one shape and dtype"),
        (np.zeros(3, int), ValueError, "one shape and dtype"),
        (np.zeros(6)[::2], ValueError, "contiguous"),
        (np.broadcast_to(0.0, 3), ValueError, "read-only"),
        ([0, 0, 0], TypeError, "a pk.ndarray and a NumPy array"),
    ],
)
def test_a_bad_copy(target, error, message):
    with pytest.raises(error, match=message):
        pk.Queue().copy(target, pk.zeros(3))
