"""`map_coordinates` and the spline prefilter against SciPy's."""

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from numpy.testing import assert_allclose, assert_array_equal
from pyker.scipy import ndimage
from scipy import ndimage as reference

MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-mirror", "wrap", "grid-wrap"]
IMAGE = np.random.default_rng(0).normal(0, 50, (13, 200))


def points_round(shape):
    """Within the array and far outside it, at random, on elements and half way between them."""
    random = np.random.default_rng(1)
    points = np.array([random.uniform(-3 * n - 6, 4 * n + 6, 60) for n in shape])
    points = np.hstack([points, np.array([random.uniform(-1, n, 60) for n in shape])])
    return np.stack([points, np.round(2 * points) / 2], axis=1)


def check(name, *args, **options):
    result, expected = (getattr(each, name)(*args, **options) for each in (ndimage, reference))
    assert type(result) is pk.ndarray
    assert_allclose(result.get(), expected, rtol=0, atol=1e-9, strict=True)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", range(6))
def test_every_order_and_mode(order, mode):
    for x in IMAGE, IMAGE[:2, :5], IMAGE[:3, :1]:
        for prefilter in True, False:
            check("map_coordinates", x, points_round(x.shape), None, order, mode, 2.5, prefilter)


@pytest.mark.parametrize("shape", [(40,), (4, 5, 6)])
def test_other_ranks(shape):
    x = IMAGE.ravel()[: np.prod(shape)].reshape(shape)
    for mode in MODES:
        check("map_coordinates", x, points_round(shape), mode=mode, cval=-3)


@pytest.mark.parametrize("order", [1, 3])
def test_integers_are_rounded_and_clipped(order):
    x = np.where(IMAGE > 0, 255, -IMAGE).astype(np.uint8)
    # Above order 1, a value that is just half way is rounded by its last bit.
    points = points_round(x.shape)[:, : 1 if order > 1 else 2]
    for mode in "constant", "grid-constant", "mirror":
        check("map_coordinates", x, points, order=order, mode=mode, cval=7.6)


def test_signed_output_is_rounded_away_from_zero():
    x = np.array([-1e30, -2.5, -0.4, 0.5, 2.5, 1e30])
    check("map_coordinates", x, [np.arange(6)], np.int64, order=0)


def test_complex_input():
    check("map_coordinates", IMAGE + 1j * IMAGE[::-1], points_round(IMAGE.shape), cval=1 - 2j)
    check("spline_filter", IMAGE + 1j * IMAGE[::-1], output=complex)


@pytest.mark.parametrize("order", [0, 1])
def test_coordinates_that_are_not_finite(order):
    points = points_round(IMAGE.shape)
    points[0, 0, :3] = np.nan
    for mode in MODES:
        check("map_coordinates", IMAGE, points, order=order, mode=mode, cval=9)
    points[:, 0, :3] = [np.inf, -np.inf, 1e300], [0, 0, 0]
    for mode, expected in ("constant", 9), ("grid-constant", 9), ("nearest", IMAGE[[-1, 0, -1], 0]):
        result = ndimage.map_coordinates(IMAGE, points, order=order, mode=mode, cval=9)
        assert_allclose(result.get()[0, :3], expected)
    assert_array_equal(ndimage.map_coordinates(IMAGE, points, None, order, "mirror", 9).get()[0, :2], 9)


def test_device_arrays_stay_there_and_output_may_be_one_of_them():
    points = np.mgrid[:13, :200] * 0.9  # Enough for SIMD.
    expected = reference.map_coordinates(IMAGE, points, mode="nearest")
    for choose in lambda x, c: x, lambda x, c: c[1], lambda x, c: pk.empty(x.shape, order="F"):
        x, c = pk.asarray(IMAGE.T.copy()).T, pk.asarray(points)
        out = choose(x, c)
        with counting() as counts:
            assert ndimage.map_coordinates(x, [c[0], c[1]], out, mode="nearest") is out
        assert counts.bytes_to_host == 0
        assert_allclose(out.get(), expected, atol=1e-9)


def test_input_is_not_prefiltered_in_place():
    x = pk.asarray(IMAGE)
    ndimage.map_coordinates(x, points_round(x.shape))
    ndimage.spline_filter(x)
    assert_array_equal(x.get(), IMAGE)


def test_empty_arrays():
    check("map_coordinates", IMAGE, np.zeros((2, 0, 3)))
    check("map_coordinates", IMAGE[:0], points_round((1, 1)), cval=4)
    check("spline_filter", IMAGE[:0])
    with pytest.raises(ValueError, match="empty"):
        ndimage.map_coordinates(IMAGE[:0], [[0], [0]], mode="wrap")


@pytest.mark.parametrize("mode", MODES)
def test_prefilter(mode):
    for order in range(6):
        for x in IMAGE, IMAGE[:2], IMAGE[:3], IMAGE[:1]:
            check("spline_filter1d", x, order, 0, mode=mode)
    check("spline_filter", IMAGE[:, :30].reshape(13, 5, 6), 4, mode=mode)


@pytest.mark.parametrize(
    "call",
    """map_coordinates(x, c, order=6); map_coordinates(x, c, order=-1); map_coordinates(x, c, order=2.5)
    map_coordinates(x, c * 1j); map_coordinates(x, c[:1]); map_coordinates(x, c[:, 0])
    map_coordinates(x, c, x); map_coordinates(x, c, mode='edge'); map_coordinates(x[0, 0], c)
    spline_filter(x, 1); spline_filter1d(x, 3, 2); spline_filter(x, mode='edge')""".replace(
        "\n    ", "; "
    ).split("; "),
)
def test_bad_argument_raises_what_scipy_does(call):
    with pytest.raises((RuntimeError, TypeError, ValueError)) as expected:
        eval(call, {**vars(reference), "x": IMAGE, "c": np.ones((2, 3))})
    with pytest.raises(expected.type):
        eval(call, {**vars(ndimage), "x": pk.asarray(IMAGE), "c": np.ones((2, 3))})
