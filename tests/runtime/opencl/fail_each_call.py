"""Run under failing_opencl.c: fails each OpenCL call of a workload in turn, each in a process of its own."""

import collections
import ctypes
import faulthandler
import multiprocessing
import sys
import warnings

import numpy as np
import pyker as pk
import pyker.numpy as xp
from pyker import bind, clrt, kernel

OUT_OF_MEMORY, OUT_OF_RESOURCES = -4, -5


@kernel
@bind("global_work_size", "total.size")
def add_chosen(a, chosen, total):
    i = clrt.get_global_id(0)
    total[i] += a[chosen[i]]


@pk.offload
def accumulate(counts, chosen):
    for i in pk.prange(len(chosen)):
        counts[chosen[i]] += 1
    most = 0
    for i in pk.prange(len(counts)):
        most = max(most, counts[i])
    return most


def workload():
    """Its updates are in place, so one that ran twice, or not at all, would show."""
    a, total = xp.zeros(5), np.ones(2)
    a += np.arange(5.0)
    add_chosen(a, pk.asarray([4, 1]), total)
    assert (total.tolist(), float(a.sum())) == ([5, 2], 10)
    counts = np.ones(2, np.int64)
    assert (accumulate(counts, np.array([1, 0, 1])), counts.tolist()) == (3, [2, 3])
    queue, copied = pk.Queue(), np.zeros(5)
    queue.copy(copied, a).wait()
    assert copied.tolist() == [0, 1, 2, 3, 4]


def variable(name, kind=ctypes.c_int):
    return kind.in_dll(ctypes.CDLL(None), name)


def trial(call):
    """The function that failed, and what came of it."""
    faulthandler.dump_traceback_later(60, exit=True)
    variable("failing_call").value = call
    variable("failing_status").value = OUT_OF_MEMORY if call % 2 else OUT_OF_RESOURCES
    warnings.simplefilter("ignore", pk.FallbackWarning)
    try:
        workload()
        outcome = "fell back" if pk.stats().fallbacks else "recovered"
    except (MemoryError, RuntimeError) as error:
        assert len(str(error).split()) > 4, error
        outcome = "raised"
    calls = variable("calls").value
    variable("failing_call").value = -1
    with pk.use("cpu:0"), pk.memory_limit("cpu:0", 1 << 20):
        workload()
        pk.synchronize()
        # Error slots are kept for reuse. Every run now needs more at once than a failure can leave spare.
        for _ in range(3):
            add_chosen(pk.zeros(5), pk.asarray([4, 1]), pk.zeros(2))
        pk.synchronize()
    with pk.memory_limit("cpu:0", 0):  # It empties the pool.
        live = variable("live_objects").value
    return variable("failed_function", ctypes.c_char_p).value.decode(), outcome, calls, live


def in_child(call):
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(trial(call)))
    child.start()
    child.join()
    assert child.exitcode == 0, f"failing call {call} gave the exit status {child.exitcode}"
    return ours.recv()


if __name__ == "__main__":
    in_child(-1)  # It fills the cache, so that the later runs make the same calls.
    *_, call_count, kept_anyway = in_child(-1)
    outcomes = collections.Counter()
    for number in range(0, call_count, int(sys.argv[1])):
        function, outcome, _, live = in_child(number)
        assert live <= kept_anyway, f"failing call {number}, {function}, leaks {live - kept_anyway} objects"
        outcomes[function, outcome] += 1
    for (function, outcome), count in sorted(outcomes.items()):
        print(function, outcome, count)
