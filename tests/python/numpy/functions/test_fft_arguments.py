"""The forms of numpy.fft's calls, and their errors. These are alike on all devices, so the host serves."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import check_on_host

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SEVERAL_AXES = [name + rank for name in ONE_AXIS[:4] for rank in "2n"]
CUBE = np.random.default_rng(0).uniform(-9, 9, (3, 4, 5))


@pytest.mark.parametrize("name", ONE_AXIS)
def test_one_axis(name):
    for arguments in [
        *("a", "a, 1", "a, 3", "a, 8, 0", "a, n=np.int8(7), axis=-2", "a[:, :, :1]", "a[:0]", "[1, 2, 5]"),
        *("a, norm='ortho'", "a, 7, 1, 'forward'", "a, norm='backward'", "a + 1j"),
        *("a, 0", "a, -1", "a, 2.0", "a, '2'", "a, axis=3", "a, 2, -4", "a, axis=1.0", "a, axis=None"),
        *("a, norm='none'", "a[0, 0, 0]", "a[:, :, :0]", "['x']", "a, size=2"),
    ]:
        check_on_host(f"xp.fft.{name}({arguments})", a=CUBE)


@pytest.mark.parametrize("name", SEVERAL_AXES)
def test_several_axes(name):
    for arguments in [
        *("a", "a, (2, 7), (0, 1)", "a, axes=(2, 0)", "a, axes=[1]", "a, axes=(1, 1)", "a, axes=None"),
        *("a, (-1, -1), (1, 2)", "a, (6, 3)", "a, (None, 3), (0, 2)", "a, (3, None), (0, 2)", "a + 1j"),
        *("a, (6, 3), (2, 2)", "a, np.array([2, 2]), range(2)", "a, norm='ortho'", "a, norm='forward'"),
        *("a[0, 0]", "a, (2,), (0, 1)", "a, (0, 2), (0, 1)", "a, axes=(0, 3)", "a, norm=1"),
        *("a, 3, (0,)", "a, (2.0, 2), (0, 1)", "a[:0], axes=(1, 2)", "a[:, :0]"),
    ]:
        check_on_host(f"xp.fft.{name}({arguments})", a=CUBE)
    # Versions of NumPy disagree on a real transform over no axes.
    if "rfft" in name:
        with pytest.raises(IndexError, match="at least one axis"):
            getattr(xp.fft, name)(pk.asarray(CUBE, device="host"), (), ())
    else:
        check_on_host(f"xp.fft.{name}(a, (), ())", a=CUBE)


@pytest.mark.parametrize("name", ONE_AXIS + SEVERAL_AXES)
def test_result_types(name):
    for dtype in "?bBilefdFD":
        check_on_host(f"xp.fft.{name}(a, norm='ortho').dtype", a=abs(CUBE).astype(dtype))
        # For float16, NumPy rounds 1 / n to that type.
        if dtype != "e":
            check_on_host(f"xp.fft.{name}(a)", a=abs(CUBE).astype(dtype))


@pytest.mark.parametrize("name", ONE_AXIS + SEVERAL_AXES)
def test_out_gets_the_result(name):
    want = getattr(np.fft, name)(CUBE)
    with pk.use("host"):
        for out in xp.empty_like(want), np.empty_like(want):
            assert getattr(xp.fft, name)(pk.asarray(CUBE), out=out) is out
            np.testing.assert_allclose(np.asarray(out), want, atol=1e-12)


def test_an_out_that_does_not_fit():
    for out in "xp.zeros((3, 4, 4), complex)", "xp.zeros(5, complex)", "xp.zeros(a.shape)", "[0]":
        check_on_host(f"xp.fft.fft(a, out={out})", a=CUBE)


def test_padding_nothing_gives_zeros():
    check_on_host("xp.fft.fft(a[:, :0], 3, 1), xp.fft.rfft(a[:, :0], 4, 1)", a=CUBE)


def test_deprecated_forms_warn():
    with pk.use("host"):
        for s, axes in ((2, 2), None), ((None, 2), (0, 1)):
            with pytest.warns(DeprecationWarning):
                xp.fft.fftn(CUBE, s, axes)


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(name):
    for arguments in "a", "a, 2", "a, (0, -1)", "a, [0, 0]", "a, ()", "a[:0]", "[1, 2, 3]", "a, 3", "a, 1.0":
        check_on_host(f"xp.fft.{name}({arguments})", a=CUBE)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name):
    for arguments in "1", "6", "7, 0.3", "np.int32(5), d=np.float32(2)", "0", "-3", "4.0", "4, 0":
        check_on_host(f"xp.fft.{name}({arguments})")
    got = getattr(xp.fft, name)(5, d=0.1, dtype=xp.float32, device="host")
    assert (got.device.kind, got.dtype) == ("host", np.float32)
    np.testing.assert_array_equal(got.get(), getattr(np.fft, name)(5, 0.1).astype(np.float32))
    with pytest.raises(ValueError, match="floating"):
        getattr(xp.fft, name)(5, dtype=int)
