"""Where a whole function runs."""

import numpy as np
import pyker as pk
import pytest
from helpers import counting, output_of


def test_with_no_device_named_only_large_parallel_work_goes_to_a_gpu(tmp_path):
    code = """
        import numpy as np
        import pyker as pk
        from pyker._jit import cost_model
        from pyker._offload.calibration import Speeds

        SPEEDS = {"gpu": Speeds(1e-5, 1e-10, 1e-13), "cpu": Speeds(1e-6, 0, 1e-9)}
        cost_model.speeds_of = lambda device: SPEEDS[device.kind]

        @pk.jit
        def parallel(x):
            return np.sin(np.exp(x)).sum()

        @pk.jit
        def serial(x):
            for i in range(1, len(x)):
                x[i] += x[i - 1]

        few, many = np.ones(100), np.ones(10**6)
        calls = [(parallel, few), (parallel, many), (serial, many)]
        for function, x in [*calls, (parallel, pk.asarray(few)), (serial, pk.asarray(many))]:
            reason = function.explain(x).partition("because ")[2].partition("\\n")[0].partition(":")[0]
            function(x)
            print(pk.last_device().kind, reason.rstrip("."))
    """
    printed = output_of(tmp_path, code=code, PYKER_PRETEND="discrete gpu", PYKER_DEVICE=None)
    assert printed.splitlines() == [
        "cpu the work is too small to repay another device",
        "gpu the work is large enough",
        "cpu the work is too small or too serial to repay a GPU",
        "gpu the arrays are there",
        "cpu the work is too small or too serial to repay a GPU",
    ]


@pytest.mark.opencl
def test_arrays_are_copied_once_and_numbers_stay_on_the_device():
    @pk.jit
    def normalise(read, written):
        for _ in range(5):
            written += read / written.sum()

    read, written = np.ones(10**5), np.ones(10**5)
    with counting() as counts:
        normalise(read, written)
    assert (counts.bytes_to_device, counts.bytes_to_host) == (2 * read.nbytes, read.nbytes)
    assert written[0] == pytest.approx(1.00005)


def test_a_watchdog_keeps_a_time_loop_out_of_one_kernel(tmp_path):
    code = """
        import numpy as np
        import pyker as pk

        @pk.jit
        def shift(a, b):
            for _ in range(20):
                a[1:] = b[:-1]
                b[1:] = a[:-1]

        shift(np.ones(50), np.ones(50))
        print(pk.stats().launches)
    """
    counts = [output_of(tmp_path, code=code, PYKER_DEVICE="cpu:0", PYKER_WATCHDOG=on) for on in ("off", "on")]
    assert counts == ["2", "41"]
