"""The kernels of ndimage and of `convolve` check no index, so Oclgrind watches them."""

import pytest
from oclgrind import run_under_oclgrind

CODE = """
    import numpy as np
    import pyker as pk
    from pyker._algorithms import convolution
    from pyker.scipy import ndimage
    from pyker.scipy.ndimage import _windows
    from scipy import ndimage as reference

    _windows._LEAST_UNROLLED = 20
    random = np.random.default_rng(0)
    points = np.hstack([random.uniform(-20, 90, (2, 9)), [[np.nan, np.inf, 0], [0, 1e300, -np.inf]]])
    for mode in "reflect", "mirror", "grid-wrap", "nearest", "constant":
        for x in random.random((4, 67)), random.random((1, 2)):
            for name, argument in ("correlate", np.ones((3, 4))), ("uniform_filter1d", 65):
                ours, theirs = (getattr(each, name)(x, argument, mode=mode) for each in (ndimage, reference))
                assert np.allclose(ours.get(), theirs)
            ours = ndimage.map_coordinates(x, points, mode=mode).get()
            assert np.allclose(ours[:9], reference.map_coordinates(x, points[:, :9], mode=mode))

    signal, taps = random.random(2400), random.random(19)
    full = convolution.correlate(pk.asarray(signal), pk.asarray(taps), -18, 2418)
    assert np.allclose(full.get(), np.correlate(signal, taps, "full"))
    print("done")
"""


@pytest.mark.slow
def test_no_stray_access_or_race(tmp_path):
    assert run_under_oclgrind(tmp_path, code=CODE, PYKER_TUNE="gpu") == "done"
