"""What the package keeps for all threads."""

import contextlib
import threading

import numpy as np
import pyker as pk
import pytest
from helpers import output_of
from pyker import clrt


def test_threads_may_all_be_first_to_use_an_array(tmp_path):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        import pyker as pk

        x = pk.asarray([1.0, 3.0], device="host")
        uses = [lambda: x + x, x.sum, lambda: -x, lambda: x[1:], x.var, lambda: x * pk.sparse.issparse(x)]
        with ThreadPoolExecutor(len(uses)) as pool:
            print([each.tolist() for each in pool.map(lambda use: use(), uses)])
    """
    assert output_of(tmp_path, code=code) == "[[2.0, 6.0], 4.0, [-1.0, -3.0], [3.0], 1.0, [0.0, 0.0]]"


def test_memory_limits_may_end_in_any_order():
    device, large = pk.devices()[0], 1 << 24
    with contextlib.ExitStack() as first, contextlib.ExitStack() as second:
        first.enter_context(pk.memory_limit(device, 100))
        second.enter_context(pk.memory_limit(device, 200))
        first.close()
        with pytest.raises(MemoryError, match="the 200 that"):
            pk.empty(large, np.uint8, device=device)
    assert pk.empty(large, np.uint8, device=device).device is device


def test_host_kernels_keep_each_others_writes_to_records():
    records, both_began = pk.zeros(2, [("x", "f8"), ("n", "i4", (2,))], device="host"), threading.Barrier(2)

    def write(records, k):
        both_began.wait(60)
        records["x"][k], records["n"][k, clrt.get_global_id(0)] = -0.0, k + 1

    options = {"global_work_size": 1, "device": "host"}
    threads = [threading.Thread(target=pk.kernel(write), args=(records, k), kwargs=options) for k in (0, 1)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert records["n"].tolist() == [[1, 0], [2, 0]] and np.signbit(records["x"].get()).all()
