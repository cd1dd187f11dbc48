"""Each sample against a reference. As a script, it runs them all at small sizes, for Oclgrind to watch."""

import contextlib
import importlib.util
import sys
from pathlib import Path

import numpy as np
import pyker as pk
import pyker.numpy
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

SAMPLES = Path(__file__).parents[2] / "samples"


@contextlib.contextmanager
def sample(name, packages=None):
    """A fresh import of the sample. With `packages`, its kernels give way to the launchers compiled there."""
    spec = importlib.util.spec_from_file_location(name, SAMPLES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module  # dataclasses looks there for annotations.
    try:
        spec.loader.exec_module(module)
    finally:
        del sys.modules[name]
    if packages:
        sys.path.append(str(packages))
        package = importlib.import_module(f"{name}_cl")
        sys.path.pop()
        kernels = {key for key, value in vars(module).items() if hasattr(value, "source")}
        assert kernels <= set(package.__all__)
        vars(module).update({key: getattr(package, key) for key in package.__all__})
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


def check_poisson(module, rows, columns):
    density = np.random.default_rng(3).normal(size=(rows, columns))
    u = np.pad(module.solve(density, 0.5, 1e-9), 1)
    np.testing.assert_allclose(-ndimage.laplace(u)[1:-1, 1:-1] / 0.25, density, rtol=0, atol=1e-6)


def check_matmul(module, rows, columns):
    random = np.random.default_rng(3)
    for dtype in np.float32, np.float64:
        # Small integers, whose sums are exact in any order.
        a, b = (
            random.integers(-9, 9, shape).astype(dtype) for shape in [(rows, columns), (columns, rows + 6)]
        )
        np.testing.assert_array_equal(module.matmul(a, b), a @ b, strict=True)


def check_histogram(module, rows, columns):
    # Eighths, which no rounding moves across an edge. Some lie on the edges, and some outside.
    values = np.random.default_rng(4).integers(-200, 200, rows * columns).astype(np.float32) / 8
    values[:3] = np.nan, -16, 16
    for bins in 4, 512:
        expected, _ = np.histogram(values, bins, (-16, 16))
        np.testing.assert_array_equal(module.histogram(values, bins, -16, 16), expected)


def check_nbody(module, rows, columns):
    start, dt, steps = module.cluster(rows), 0.1, 3
    position, velocity, mass = (start[name].astype(float) for name in start.dtype.names)
    for _ in range(steps):
        position += velocity * dt / 2
        apart = position - position[:, None]
        pull = mass / ((apart**2).sum(2) + module.SOFTENING**2) ** 1.5
        velocity += np.einsum("ij,ijk->ik", pull, apart) * dt
        position += velocity * dt / 2
    end = module.simulate(start, dt, steps)
    for name, expected in zip(start.dtype.names, (position, velocity, mass), strict=True):
        np.testing.assert_allclose(end[name], expected, rtol=0, atol=1e-5)


def check_raytracer(module, rows, columns):
    """Against CPython, since the scene's own methods are plain Python."""
    rows, columns = rows // 2 + 1, columns // 3 + 1
    colours = [module.SCENE.pixel(*place, rows, columns) for place in np.ndindex(rows, columns)]
    light = np.array([(colour.x, colour.y, colour.z) for colour in colours]).reshape(rows, columns, 3)
    expected = 255 * light.clip(max=1) ** (1 / 2.2)
    np.testing.assert_allclose(module.render(module.SCENE, rows, columns), expected, rtol=0, atol=0.501)


def check_heat_flow(module, rows, columns):
    """With no sum and no maths function in a step, the answer is NumPy's to the last bit."""
    side = rows + 16
    expected = module.simulate(np, side, 9)
    assert expected.max() == 1
    np.testing.assert_array_equal(module.simulate(pyker.numpy, side, 9).get(), expected)


def check_lattice_boltzmann(module, rows, columns):
    sizes = rows + 8, columns + 8, 5
    np.testing.assert_allclose(
        module.simulate(pyker.numpy, *sizes).get(), module.simulate(np, *sizes), rtol=0, atol=1e-14
    )


def check_lennard_jones(module, rows, columns):
    evaluator = module.lattice(2 + rows // 30)
    position, velocity = evaluator.position.get(), evaluator.velocity.get()
    box, dt = evaluator.box, evaluator.dt
    for _ in range(2):
        position += velocity * dt / 2
        apart = position[:, None] - position
        apart -= box * np.rint(apart / box)
        squared = (apart**2).sum(2) + np.diag(np.full(len(position), np.inf))
        energy, strength = (
            np.where(squared < module.CUTOFF**2, each, 0) for each in module.pair_terms(squared)
        )
        force = np.einsum("ij,ijk->ik", strength, apart)
        expected = energy.sum() / 2, ((velocity + force * dt / 2) ** 2).sum() / 2
        velocity += force * dt
        position += velocity * dt / 2
        before = pk.stats()
        np.testing.assert_allclose(evaluator.step(), expected, rtol=1e-11)
        after = pk.stats()
        assert after.bytes_to_device == before.bytes_to_device
        assert after.bytes_to_host - before.bytes_to_host <= 32
    np.testing.assert_allclose(evaluator.position.get(), position, rtol=0, atol=1e-12)


def check_cython_julia(module, rows, columns):
    """Against the same function without its decorator."""
    times, expected = np.zeros((2, rows, columns))
    assert module.julia(times, 30) == module.julia.__wrapped__(expected, 30)
    np.testing.assert_allclose(times, expected, rtol=1e-13)


def check_dask_stencil(module, rows, columns):
    start = expected = np.random.default_rng(2).random((rows, columns))
    for _ in range(3):
        expected = ndimage.convolve(expected, np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]) / 5, mode="reflect")
    tiles = module.da.from_array(start, chunks=(rows // 2 + 1, columns // 2 + 1))
    np.testing.assert_allclose(
        module.simulate(tiles, 3).compute(scheduler="sync").get(), expected, rtol=1e-13
    )


def check_image_pipeline(module, rows, columns):
    picture = np.random.default_rng(5).integers(0, 256, (rows, rows), np.uint8)
    ours = module.analyse(pyker.numpy, pk.scipy.ndimage, picture)
    for result, expected in zip(ours, module.analyse(np, ndimage, picture), strict=True):
        np.testing.assert_allclose(result.get(), expected, rtol=0, atol=1e-3)


CHECKS = {
    "kernels": check_kernels,
    "image_filters": check_image_filters,
    "image_pipeline": check_image_pipeline,
    "mandelbrot": check_mandelbrot,
    "laplace": check_laplace,
    "poisson": check_poisson,
    "matmul": check_matmul,
    "histogram": check_histogram,
    "nbody": check_nbody,
    "raytracer": check_raytracer,
    "heat_flow": check_heat_flow,
    "lattice_boltzmann": check_lattice_boltzmann,
    "lennard_jones": check_lennard_jones,
    "cython_julia": check_cython_julia,
    "dask_stencil": check_dask_stencil,
}
# The others have only arrays.
COMPILED = [
    name for name in CHECKS if name not in ("heat_flow", "image_pipeline", "poisson", "lattice_boltzmann")
]

if __name__ == "__main__":
    for name, check in CHECKS.items():
        for packages in [None, Path(sys.argv[1])] if name in COMPILED else [None]:
            with sample(name, packages) as module:
                # Odd, and longer than a tuned item's share, so that both whole and partial shares run.
                check(module, 11, 19)
        print(name)
