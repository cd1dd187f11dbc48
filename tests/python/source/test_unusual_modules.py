"""Modules that are run twice, that have only bytecode, or that are optimised."""

import gc
import linecache
import py_compile
import random

import numpy as np
import pyker as pk
from helpers import counting, run_python

TEXT = "import pyker as pk\n@pk.task\ndef second(a):\n    return a[1] * 47\n"


def test_one_text_is_built_once():
    factor = random.randrange(2**50)  # So that no cache has it.
    text = TEXT.replace("47", str(factor))
    with counting() as counts:
        for _ in range(3):
            assert pk.from_source(text).second(np.ones(2)) == factor
    assert counts.compiles == 1


def test_a_text_lasts_as_long_as_any_module_of_it():
    kept = pk.from_source(TEXT)
    pk.from_source(TEXT)
    gc.collect()
    assert "* 47" in linecache.getline(kept.second.__wrapped__.__code__.co_filename, 4)


def test_bytecode_alone_has_no_source(tmp_path):
    source = tmp_path / "shipped.py"
    source.write_text(TEXT)
    py_compile.compile(str(source), str(tmp_path / "shipped.pyc"))
    source.unlink()
    result = run_python(tmp_path, code="import numpy, shipped\nshipped.second(numpy.ones(2))")
    assert "the source of 'second' is not available" in result.stderr


def test_optimised_python_has_no_asserts(tmp_path):
    script = """
        import pyker as pk

        def helper(n):
            assert 1 // n
            return __debug__

        @pk.offload
        def loop(n):
            total = 0
            for i in pk.prange(3):
                assert n
                total += i + helper(n)
            return total

        print(loop(0), pk.stats().launches > 0)
    """
    assert run_python(tmp_path, code=script, PYTHONOPTIMIZE=1).stdout == "3 True\n"
