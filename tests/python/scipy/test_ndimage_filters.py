"""pyker.scipy.ndimage's filters against SciPy's.

Each dtype needs kernels of its own, and so does a launch large enough for SIMD, so few cases have those.
"""

import inspect

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from pyker._algorithms import launching
from pyker.scipy import ndimage
from pyker.scipy.ndimage import _windows
from pyker.scipy.ndimage._selection import _network
from scipy import ndimage as reference

PADDING = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "nearest": "edge",
    "constant": "constant",
}
MODES = [*PADDING, "grid-mirror", "grid-wrap", "grid-constant"]
RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.normal(0, 50, (11, 15))
BYTES = RANDOM.integers(0, 256, (11, 15), np.uint8)
BYTES[:6, :7] = 100  # A sum of weights just below 1 truncates this to 99.
VOLUME = RANDOM.normal(0, 50, (5, 6, 7))
WEIGHTS = RANDOM.normal(size=(3, 4))
CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]])

CALLS = {
    "convolve": (WEIGHTS,),
    "correlate": (WEIGHTS,),
    "convolve1d": (WEIGHTS[0],),
    "correlate1d": (WEIGHTS[:, 0],),
    "gaussian_filter": (1.3,),
    "gaussian_filter1d": (2,),
    "uniform_filter": (4,),
    "uniform_filter1d": (5,),
    "minimum_filter": ((3, 4),),
    "minimum_filter1d": (4,),
    "maximum_filter": (None, CROSS),
    "maximum_filter1d": (3,),
    "median_filter": (3,),
    "rank_filter": (-7, (5, 13)),
    "percentile_filter": (30, (13, 5)),
    "sobel": (),
    "prewitt": (0,),
    "laplace": (),
}
each_filter = pytest.mark.parametrize(("name", "args"), CALLS.items(), ids=list(CALLS))


def check(name, x, *args, **options):
    """Equal to the last bit, except for SciPy's running sum of floats."""
    expected = getattr(reference, name)(x, *args, **options)
    result = getattr(ndimage, name)(x, *args, **options)
    assert type(result) is pk.ndarray
    if expected.dtype.kind in "fc" and (name.startswith("uniform") or "order" in options):
        assert_allclose(result.get(), expected, rtol=1e-13, atol=1e-12, strict=True)
    else:
        assert_array_equal(result.get(), expected, strict=True)


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signature_is_scipys(name):
    ours, theirs = (
        inspect.signature(getattr(each, name)).parameters.values() for each in (ndimage, reference)
    )
    assert [(p.name, p.kind, p.default) for p in ours] == [(p.name, p.kind, p.default) for p in theirs]


@each_filter
def test_every_mode(name, args):
    for mode in MODES:
        check(name, IMAGE, *args, mode=mode, cval=2.5)


@each_filter
def test_bytes_are_truncated_and_wrap(name, args):
    check(name, BYTES, *args)
    check(name, BYTES, *args, mode="constant", cval=7)


@pytest.mark.parametrize("name", ["minimum_filter", "maximum_filter", "uniform_filter1d"])
def test_cval_that_the_type_cannot_hold(name):
    for cval in -1, 2.5, 300:
        check(name, BYTES, *CALLS[name], mode="constant", cval=cval)


@pytest.mark.parametrize("dtype", [bool, np.int16, np.complex128])
def test_other_dtypes(dtype):
    x = (
        IMAGE > 0
        if dtype is bool
        else (IMAGE + 1j * BYTES if dtype is np.complex128 else IMAGE).astype(dtype)
    )
    check("sobel", x)
    check("gaussian_filter", x, 1, mode="constant", cval=1 + 2j if dtype is np.complex128 else 1)


def test_output_as_a_dtype():
    for output in np.float64, "f8", float, np.dtype(float):
        check("sobel", BYTES, output=output)
    with pytest.warns(UserWarning, match="complex"):
        assert ndimage.correlate1d(IMAGE, [1j, 2], output=float).dtype == np.complex128


@pytest.mark.parametrize("name", ["convolve", "correlate", "convolve1d", "correlate1d"])
def test_complex_weights(name):
    weights = CALLS[name][0] * (1 + 2j) + 1j
    check(name, IMAGE, weights)
    check(name, IMAGE + 1j * BYTES, weights, mode="constant", cval=1 - 3j)


def test_origins():
    for origin in -2, -1, 0, 1:
        for name in "convolve1d", "correlate1d", "minimum_filter1d":
            check(name, IMAGE, 4 if name.startswith("min") else WEIGHTS[0], axis=0, origin=origin)
        for name in "convolve", "correlate", "uniform_filter", "minimum_filter", "rank_filter":
            check(name, IMAGE, *CALLS[name], origin=(1, origin))


def test_gaussian_options():
    for order in 1, 2, 3, (0, 4):
        check("gaussian_filter", IMAGE, (1.5, 0.7), order=order)
    check("gaussian_filter", IMAGE, (0, 2), truncate=1.5)
    check("gaussian_filter", IMAGE, np.float32(1.7), radius=(0, 5), mode=["wrap", "mirror"])
    check("gaussian_filter", IMAGE, 0)
    check("gaussian_filter1d", IMAGE, 3, axis=0, order=1, radius=2)


def test_other_ranks_and_axes():
    for x in np.array(3.0), IMAGE[0], VOLUME, VOLUME.reshape(5, 2, 3, 1, 7):
        check("gaussian_filter", x, 0.8)
        check("maximum_filter", x, 2)
    check("convolve", np.array(3.0), 2.0)
    check("convolve", VOLUME, VOLUME[:2, :3, :4])
    check("laplace", VOLUME, mode=["wrap", "constant"], axes=(2, 0))
    check("sobel", VOLUME, 1, mode=["wrap", "nearest", "mirror"])
    check("uniform_filter", VOLUME, (2, 3), axes=(-1, 0), origin=(-1, 1))
    for axes in (0, 2), (2, 0):
        check("correlate", VOLUME, WEIGHTS, axes=axes, origin=(1, -1))
        check("median_filter", VOLUME, 3, axes=axes, origin=(1, 0))
        check("rank_filter", VOLUME, 0, (2, 3), axes=axes, origin=(-1, 0))


@pytest.mark.parametrize("mode", PADDING)
def test_filter_longer_than_the_axis(mode):
    """Against padding, since SciPy reads wrong elements beyond a few reflections."""
    weights = np.random.default_rng(1).integers(1, 9, (9, 15)).astype(float)
    for shape in (1, 1), (2, 3), (11, 2), (3, 15):
        x = BYTES[-shape[0] :, -shape[1] :].astype(float)
        windows = sliding_window_view(np.pad(x, ((4, 4), (7, 7)), PADDING[mode]), weights.shape)
        assert_array_equal(ndimage.correlate(x, weights, mode=mode).get(), (windows * weights).sum((2, 3)))
        assert_array_equal(ndimage.median_filter(x, (9, 15), mode=mode).get(), np.median(windows, (2, 3)))
        check("gaussian_filter", x, 9, mode=mode)
        check("minimum_filter", x, 30, mode=mode)


@pytest.mark.parametrize("name", ["uniform_filter1d", "minimum_filter1d", "maximum_filter1d"])
def test_long_windows(name):
    x = np.random.default_rng(4).normal(0, 50, (2, 131, 3))
    for size in 28, 64, 65, 131:
        for origin in -(size // 2), 0, (size - 1) // 2:
            for mode in PADDING:
                check(name, x, size, axis=1, mode=mode, cval=2.5, origin=origin)
    line = x.ravel()
    line[400] = np.nan
    assert np.isnan(getattr(ndimage, name)(line, 71).get()).nonzero()[0].tolist() == list(range(365, 436))


def test_footprint_with_gaps_in_one_dimension():
    """SciPy ignores the gaps there."""
    footprint = np.arange(131) % 2 == 0
    windows = sliding_window_view(np.pad(IMAGE.ravel(), 65, "symmetric"), 131)[:, footprint]
    assert_array_equal(
        ndimage.rank_filter(IMAGE.ravel(), 9, footprint=footprint).get(), np.sort(windows)[:, 9]
    )


@pytest.mark.parametrize("size", range(3, 14))
def test_selection_network_is_right_for_all_inputs(size):
    """A network that selects from all inputs of zeros and ones selects from any."""
    inputs = np.arange(2**size) >> np.arange(size)[:, None] & 1
    for rank in range(size):
        values = list(inputs)
        for i, j in sum(_network(size, rank)[2], ()):
            values[i], values[j] = values[i] & values[j], values[i] | values[j]
        assert_array_equal(values[rank], np.sort(inputs, 0)[rank])


def test_ranks_of_extreme_values():
    values = np.array([-np.inf, -1.7e308, -5e-324, 0, 5e-324, 1e-323, 1, 1 + 2**-52, 1.7e308, np.inf])
    x = np.random.default_rng(2).choice(values, IMAGE.shape)
    for rank in 0, 1, 7, 20, 33, 45, 58, 63, 64:
        check("rank_filter", x, rank, (5, 13))
    check("median_filter", x, 3)
    check("percentile_filter", x, -0.1, 3)


def test_nan_reaches_just_the_windows_that_hold_it():
    x = IMAGE.copy()
    x[0, 3] = x[6, 9] = np.nan
    for name, size in ("median", 3), ("median", (5, 13)), ("minimum", 3), ("maximum", 3), ("uniform", 3):
        expected = getattr(reference, f"{name}_filter")(IMAGE, size)
        expected[reference.maximum_filter(np.isnan(x), size)] = np.nan
        assert_allclose(getattr(ndimage, f"{name}_filter")(x, size).get(), expected, atol=1e-12)
    check("sobel", x)
    for weights in CROSS, CROSS * 0:
        check("convolve", x, weights)
        assert_array_equal(ndimage.convolve(x, pk.asarray(weights)).get(), reference.convolve(x, weights))


@each_filter
def test_views_and_empty_arrays(name, args):
    function, device = getattr(ndimage, name), pk.asarray(IMAGE)
    for view in lambda a: a.T, lambda a: a[::-1, 1::2], lambda a: a[2:], lambda a: a[:0], lambda a: a[:, :0]:
        expected = getattr(reference, name)(view(IMAGE), *args)
        assert_allclose(function(view(device), *args).get(), expected, atol=1e-12, strict=True)
    assert_array_equal(device.get(), IMAGE)
    check(name, IMAGE.astype(">f8"), *args)


@each_filter
def test_output_as_an_array(name, args):
    function, expected = getattr(ndimage, name), getattr(ndimage, name)(IMAGE, *args).get()
    same, host, rows = pk.asarray(IMAGE), IMAGE.copy(), pk.asarray(np.vstack([IMAGE, IMAGE[:1]]))
    earlier = same * 2
    for x, out in [
        (IMAGE, pk.empty(IMAGE.shape)),
        (IMAGE, pk.empty(IMAGE.shape, order="F")),
        (same, same),
        (host, host),
        (rows[:-1], rows[1:]),
    ]:
        assert function(x, *args, output=out) is out
        assert_array_equal(np.asarray(out), expected)
    assert_array_equal(earlier.get(), IMAGE * 2)


@each_filter
def test_nothing_is_downloaded(name, args):
    x = pk.asarray(BYTES)
    is_weighted = name.startswith("co")
    for weights in (
        [args[0], args[0] + np.flip(args[0]), args[0] - np.flip(args[0])] if is_weighted else [None]
    ):
        given = [pk.asarray(weights)] if is_weighted else args
        with counting() as counts:
            result = getattr(ndimage, name)(x, *given)
        assert counts.bytes_to_host == 0
        expected = getattr(reference, name)(BYTES, *([weights] if is_weighted else args))
        assert_array_equal(result.get(), expected)


@pytest.mark.parametrize("name", ["gaussian_filter", "median_filter"])
def test_image_large_enough_for_simd(name):
    x = np.random.default_rng(3).integers(0, 256, (70, 131), np.uint8)
    for mode in PADDING:
        check(name, x, *CALLS[name], mode=mode)


@pytest.mark.parametrize("name", ["gaussian_filter1d", "median_filter"])
def test_form_for_a_gpu(name, monkeypatch):
    monkeypatch.setattr(launching, "_FORCED_FORM", "gpu")
    monkeypatch.setattr(_windows, "_LEAST_UNROLLED", 1)
    check(name, np.tile(IMAGE, (3, 3)), *CALLS[name])


@pytest.mark.parametrize(
    "call",
    """convolve(x, w[0]); convolve(x, w[:0]); convolve(x, w, origin=2); convolve(x, w, origin=(0, 0, 0))
    convolve(x, w, mode='edge'); convolve(x, w, mode=['wrap', 'wrap']); convolve(x, w, axes=(0, 0))
    convolve(x, w, axes=(0, 2)); convolve(x, w, cval=1j); convolve(x, w * 1j, cval=1j); convolve(x, w * 1j, x)
    correlate1d(x, w); correlate1d(x, []); correlate1d(x, w[0], 2); correlate1d(x, w[0], origin=2)
    convolve1d(x, w[0], origin=-3); gaussian_filter(x, (1, 2, 3), output=x); gaussian_filter(x, 1, -1)
    gaussian_filter(x, 1, radius=1.5); gaussian_filter1d(x, -2); gaussian_filter1d(x, 0)
    gaussian_filter(x.astype('f2'), 1); gaussian_filter(x, 1, output=x[1:]); uniform_filter1d(x, 0)
    uniform_filter(x, 3, origin=2); median_filter(x); median_filter(x * 1j, 3); median_filter(x, 0)
    median_filter(x, footprint=w[0]); median_filter(x, 1, origin=1); rank_filter(x, 9, 3)
    rank_filter(x, 1.0, 3); maximum_filter1d(x * 1j, 3)
    percentile_filter(x, 101, 3); minimum_filter(x); minimum_filter(x, footprint=w * 0)
    maximum_filter(x, footprint=w > 0, mode=['wrap', 'wrap']); sobel(x, 2); laplace(x, mode=['wrap'])
    laplace(x, output='f2')""".replace("\n    ", "; ").split("; "),
)
def test_bad_argument_raises_what_scipy_does(call):
    with pytest.raises((ArithmeticError, RuntimeError, TypeError, ValueError)) as expected:
        eval(call, {**vars(reference), "x": IMAGE.copy(), "w": WEIGHTS})
    x = pk.asarray(IMAGE)
    with pytest.raises(expected.type):
        eval(call, {**vars(ndimage), "x": x, "w": WEIGHTS})
    assert_array_equal(x.get(), IMAGE)


def test_bad_argument_of_a_later_axis_leaves_the_output_alone():
    x = pk.asarray(IMAGE)
    with pytest.raises(RuntimeError, match="mode"):
        ndimage.gaussian_filter(x, 1, output=x, mode=["wrap", "edge"])
    assert_array_equal(x.get(), IMAGE)
    with pytest.raises(ValueError, match="read-only"):
        ndimage.sobel(x, output=np.broadcast_to(x[0], x.shape))


def test_footprint_wins_over_size_and_may_be_on_a_device():
    with pytest.warns(UserWarning, match="size is ignored"):
        result = ndimage.maximum_filter(IMAGE, 9, pk.asarray(CROSS))
    assert_array_equal(result.get(), reference.maximum_filter(IMAGE, footprint=CROSS))
