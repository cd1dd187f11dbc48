"""FFTs on a device. Each new shape is a build, so few are used; random_transforms.py tries many."""

import os
from pathlib import Path

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import run_python
from like_numpy import assert_same, check
from oclgrind import run_under_oclgrind
from random_transforms import Case, check_case

pytestmark = pytest.mark.filterwarnings("error::pyker.FallbackWarning")

REAL, _IMAG = np.random.default_rng(0).uniform(-1, 1, (2, 4, 6)).astype(np.float32)
COMPLEX = REAL + 1j * _IMAG


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "xp.fft.fft2(z), xp.fft.ifft2(z), np.fft.fft(z), xp.fft.fftn(a, norm='ortho')",
        "xp.fft.rfft2(a), xp.fft.ihfft(a, norm='forward'), xp.fft.irfft(z, 6), xp.fft.irfft2(z[:, :4])",
        "xp.fft.fft(z[:, :2], 6), xp.fft.fft(xp.tile(z, 2), 6), xp.fft.fft(z, 1), xp.fft.rfft(a, 1)",
        "xp.fft.fft2(z.T), xp.fft.fft(z[::-1, ::-1]), xp.fft.fft(xp.stack([z, 2 * z])[1])",
        "xp.fft.fft(xp.broadcast_to(z[0], (4, 6))), xp.fft.fftn(z.reshape(2, 1, 2, 6), axes=(1, 3))",
        "xp.fft.rfft(a, axis=0), xp.fft.irfft(z, 4, 0), xp.fft.irfft(z[:2], 4, 0), xp.fft.irfft(z, 1)",
        "xp.fft.fft2(z, out=z) is z",
        "y = z + 1; spectrum = xp.fft.fft2(y); z[...] = 0; y, spectrum",
        "xp.fft.fft(z.T, axis=0).strides, xp.fft.rfft(a, axis=0).strides",
        "xp.fft.fftshift(a), xp.fft.fftfreq(7, 0.1)",
    ],
)
def test_like_numpy(text):
    check(text, a=REAL, z=COMPLEX)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        Case("ifft", "float64", 3, 17, 2),  # Bluestein's algorithm, along a stride.
        Case("fft", "float32", 2, 2**13),  # Two passes, with scratch memory.
        Case("irfft", "float32", 2, 2**13),  # VkFFT's own way would overwrite the input.
        Case("rfft", "float64", 2, 15),
        Case("irfft", "float32", 2, 3, 2),
        Case("fft", "float32", 1, 2, 2**20 + 1),  # Transposed first.
    ],
    ids=str,
)
def test_each_kind_of_plan(case):
    check_case(case)


def test_no_races_or_stray_accesses(tmp_path):
    code = """
        from random_transforms import Case, check_case

        check_case(Case("fft", "float64", 1, 521, 1))
        check_case(Case("ifft", "float32", 2, 19, 3))
        check_case(Case("fft", "float32", 1, 2048, 2))
        check_case(Case("rfft", "float32", 3, 10))
        check_case(Case("irfft", "float64", 3, 9))
        print("checked")
    """
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    checks = "--data-races", "--check-api"
    assert run_under_oclgrind(tmp_path, code=code, checks=checks, PYTHONPATH=path) == "checked"


def test_rows_do_not_touch_each_other():
    a = REAL.copy()
    a[0], a[2] = np.nan, 1e30
    assert_same(xp.fft.rfft(pk.asarray(a))[1::2], np.fft.rfft(a)[1::2])
    assert_same(xp.fft.irfft(pk.asarray(a + 0j), 6)[1::2], np.fft.irfft(a, 6)[1::2])


@pytest.mark.parametrize(("length", "axis"), [(6, 1), (4, 0)])
def test_irfft_ignores_imaginary_parts_that_no_real_signal_has(length, axis):
    z = COMPLEX.copy()
    z.imag.swapaxes(0, axis)[[0, length // 2]] = [[np.nan], [1e30]]
    check(f"xp.fft.irfft(z, {length}, {axis})", z=z)


@pytest.mark.opencl
def test_a_contiguous_array_takes_one_launch_an_axis_and_nothing_else():
    z = pk.asarray(COMPLEX)
    for function in xp.fft.fft2, xp.fft.ifft2:
        function(z)
        before = pk.stats()
        pk.eval(function(z))
        after = pk.stats()
        assert after.launches - before.launches == 2
        assert (after.compiles, after.bytes_to_device) == (before.compiles, before.bytes_to_device)
    assert pk.last_device() is z.device


def test_numpys_own_memory_is_read_and_left_alone():
    z = COMPLEX.copy()
    assert_same(xp.fft.fft2(pk.asarray(z, device="cpu:0", copy=False)), np.fft.fft2(COMPLEX))
    np.testing.assert_array_equal(z, COMPLEX)


def test_on_a_queue():
    z = pk.asarray(COMPLEX)
    with pk.Queue(z.device):
        spectrum = xp.fft.fft2(z)
    assert_same(xp.fft.ifft2(spectrum), COMPLEX)


@pytest.mark.opencl
def test_without_memory():
    z = pk.asarray(COMPLEX)
    device = z.device
    with pk.memory_limit(device, 1):
        with pk.use(device), pytest.raises(MemoryError):
            xp.fft.fft(z)
        with pk.use([device, "host"]), pytest.warns(pk.FallbackWarning, match="an FFT falls back"):
            assert_same(xp.fft.fft(z), np.fft.fft(COMPLEX))
    assert_same(z, COMPLEX)


@pytest.mark.opencl
def test_a_second_process_builds_nothing_and_neither_prints(tmp_path):
    code = (
        "import numpy as np, pyker as pk\n"
        "print(np.fft.fft(pk.asarray(np.ones((4, 6), np.complex64))).get()[0, 0], pk.stats().compiles)"
    )
    for compiles in 1, 0:
        done = run_python(tmp_path, code=code, PYKER_CACHE_DIR=tmp_path / "cache")
        assert (done.stdout, done.stderr) == (f"(6+0j) {compiles}\n", "")


def test_a_plan_that_a_cpu_gets_wrong_is_left_to_the_host(monkeypatch):
    monkeypatch.setattr(pk._native, "fft", lambda source, target, *rest: target.fill(1) is None)
    a = np.arange(7 * 23.0).reshape(7, 23) + 1j
    with pk.use("cpu:0"), pytest.warns(pk.FallbackWarning, match="length 23"):
        np.testing.assert_allclose(xp.fft.fft(pk.asarray(a)).get(), np.fft.fft(a))


def test_the_locale_is_left_alone(tmp_path):
    code = """
    import locale, pyker.numpy as xp
    before = locale.setlocale(locale.LC_ALL, "C.UTF-8")
    xp.fft.fft(xp.ones(6, complex)).get()
    print(locale.setlocale(locale.LC_ALL) == before)
    """
    assert run_python(tmp_path, code=code).stdout == "True\n"
