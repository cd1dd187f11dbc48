"""Reading a function's source again must not depend on, or disturb, what other threads do."""

import ast
import gc
import sys
import threading
import warnings

import numpy as np
from helpers import import_text

LOOP = """
import pyker as pk

@pk.offload
def total(a):
    s = 0
    for i in pk.prange(len(a)):
        s += a[i]
    return s, "\\d", s is 1
"""


def imported(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return import_text(path, LOOP + "x = [1, [2, [3]]]\n" * 300).total


def test_a_parse_in_the_middle_of_ours(tmp_path):
    """A collection lets another thread run. In some releases of Python, its parse then spoils ours."""
    total, parses = imported(tmp_path / "loop.py"), []

    def interrupt(phase, _):
        if len(parses) < 3 and sys._getframe(1).f_code is ast.parse.__code__:
            parses.append(ast.parse("1"))

    gc.callbacks.append(interrupt)
    try:
        assert total(np.arange(5))[0] == 10
    finally:
        gc.callbacks.remove(interrupt)
    assert parses or sys.version_info >= (3, 12)  # Which collects only between instructions.


def test_threads_repeat_no_warning_and_leave_the_filters_alone(tmp_path):
    functions = [imported(tmp_path / f"loop{number}.py") for number in range(8)]
    results = []
    threads = [threading.Thread(target=lambda f=f: results.append(f(np.arange(5))[0])) for f in functions]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        before = list(warnings.filters)
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert warnings.filters == before
    assert results == [10] * 8
