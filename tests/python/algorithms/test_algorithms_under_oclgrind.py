"""The array algorithms on Oclgrind, which sees races and stray accesses, and has 32 KiB of local memory."""

import os
from pathlib import Path

import pytest
from oclgrind import run_under_oclgrind

CHECKS = """
    from test_algorithms import *

    check_scan(np.add, numbers((1, 2600, 1), "complex128"))
    check_scan(np.add, numbers((1, 260, 17), "int8"))
    check_nonzero(numbers(3900, bool))
    check_argsort(awkward((1, 1400), "complex128") if FORM == "gpu" else awkward((1, 600), "float16"))
    if FORM == "gpu":
        check_radix_on_gpu(awkward((1, 3400), "int16"))
    check_search(np.arange(5), np.arange(-1, 40))
    check_scatter(20, 200, "int8")
    check_scatter_with(np.add, numbers(9, "float32"), numbers(130, "float32"))
    check_count(3, 300)
    check_matmul(1, 45, 17, 43, "complex128" if FORM == "gpu" else "float32")
"""


@pytest.mark.slow
@pytest.mark.parametrize("form", ["cpu", "gpu"])
def test_no_races_or_stray_accesses(tmp_path, form):
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    code = f"{CHECKS.replace('FORM', repr(form))}    print(pk.last_device().name)"
    # It takes what `zeros` has filled to be uninitialised.
    checks = "--data-races", "--check-api"
    name = run_under_oclgrind(tmp_path, code=code, checks=checks, PYKER_TUNE=form, PYTHONPATH=path)
    assert "Oclgrind" in name
