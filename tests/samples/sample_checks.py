"""Each sample against NumPy or SciPy. As a script, it runs them all at small sizes, for Oclgrind to watch."""

import contextlib
import importlib.util
import runpy
import sys
from pathlib import Path

import numpy as np
import pyker as pk
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

SAMPLES = Path(__file__).parents[2] / "samples"


@contextlib.contextmanager
def sample(name, packages=None):
    """A fresh import of the sample. With `packages`, its kernels give way to the launchers compiled there."""
    spec = importlib.util.spec_from_file_location(name, SAMPLES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if packages:
        launchers = runpy.run_path(str(packages / f"{name}_cl/__init__.py"))
        kernels = [key for key, value in vars(module).items() if hasattr(value, "explain")]
        assert kernels
        vars(module).update({key: launchers[key] for key in kernels})
    before = pk.stats().launches
    yield module
    assert pk.stats().launches > before


def check_kernels(module, rows, columns):
    for dtype in np.float32, np.float64:
        a, b = np.random.default_rng(0).random((2, rows * columns)).astype(dtype)
        ret = pk.empty(a.shape, dtype)
        module.sum(pk.asarray(a), pk.asarray(b), ret)
        np.testing.assert_array_equal(ret.get(), a + b, strict=True)


def check_image_filters(module, rows, columns):
    image = np.random.default_rng(1).integers(0, 256, (rows, columns, 3), np.uint8)
    image[: rows // 2] //= 8  # Gentle slopes as well as those that saturate.
    image[-rows // 3 :, -columns // 3 :] = 255
    rounding = 0.501

    expected = ndimage.gaussian_filter(image.astype(float), (1.2, 1.2, 0), mode="nearest")
    np.testing.assert_allclose(module.blur(image, 1.2), expected, rtol=0, atol=rounding)

    grey = image @ [0.299, 0.587, 0.114]
    expected = np.hypot(*(ndimage.sobel(grey, axis, mode="nearest") for axis in (0, 1))).clip(max=255)
    np.testing.assert_allclose(module.edges(image), expected, rtol=0, atol=rounding)


def check_mandelbrot(module, rows, columns):
    limit = 40
    for dtype in np.float32, np.float64:
        xs, ys = np.linspace(-2, 0.6, columns, dtype=dtype), np.linspace(-1, 1.2, rows, dtype=dtype)
        x, y = cx, cy = np.meshgrid(xs, ys)
        expected, inside = np.zeros(cx.shape, np.int32), np.ones(cx.shape, bool)
        with np.errstate(all="ignore"):
            for _ in range(limit):
                inside &= x * x + y * y <= 4
                expected += inside
                x, y = x * x - y * y + cx, 2 * x * y + cy
        np.testing.assert_array_equal(module.mandelbrot(xs, ys, limit), expected, strict=True)


def check_laplace(module, rows, columns):
    start = np.random.default_rng(2).random((rows, columns))
    fixed = start > 0.9
    known = np.pad(fixed[1:-1, 1:-1], 1, constant_values=True).ravel()

    def second_difference(n):
        return sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], shape=(n, n))

    laplacian = sparse.kronsum(second_difference(columns), second_difference(rows), "csr")[~known]
    expected = start.flatten()
    expected[~known] = spsolve(laplacian[:, ~known], -laplacian[:, known] @ expected[known])
    np.testing.assert_allclose(module.solve(start, fixed).ravel(), expected, rtol=0, atol=1e-5)


CHECKS = {
    "kernels": check_kernels,
    "image_filters": check_image_filters,
    "mandelbrot": check_mandelbrot,
    "laplace": check_laplace,
}

if __name__ == "__main__":
    for name, check in CHECKS.items():
        for packages in None, Path(sys.argv[1]):
            with sample(name, packages) as module:
                # Odd, and longer than a tuned item's share, so that both whole and partial shares run.
                check(module, 11, 19)
        print(name)
