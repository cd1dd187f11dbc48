"""The work that every library does: its inputs, and the right answer from NumPy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Workload:
    """A kernel is called with `inputs`, then an output that starts as zeros like `expected`."""

    title: str
    kernel: str
    inputs: tuple[Array | int, ...]
    output_shape: tuple[int, ...]
    expected: Array
    stride: int = 1  # `expected` holds every stride-th element along each axis.
    peer_mismatches: float = 0  # The share of elements in which a peer may differ. Ours never may.
    calls: int | None = None
    # As a share of the largest element. It allows for maths functions and the order of sums.
    tolerance: float = 0
    steps: int = 1  # An odd number of calls, in which the one input and the output change places.

    def check(self, result: Array, is_ours: bool) -> None:
        sampled = result[(slice(None, None, self.stride),) * result.ndim]
        wrong = np.count_nonzero(~(abs(sampled - self.expected) <= self.tolerance * abs(self.expected).max()))
        if wrong > (0 if is_ours else self.peer_mismatches * sampled.size):
            raise ValueError(f"{wrong} of {sampled.size} elements are wrong")


def random_floats(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).random(shape, np.float32)


def add(size: int) -> Workload:
    a, b = random_floats(0, size), random_floats(1, size)
    return Workload(f"a + b, {size:,} float32", "add", (a, b), a.shape, a + b)


def launch(calls: int) -> Workload:
    work = add(256)
    work.title = f"one warm call of a tiny a + b: the mean of {calls:,}, with one wait at the end"
    work.calls = calls
    return work


def relaxed(u: Array) -> Array:
    result = np.zeros_like(u)
    inside = result[1:-1, 1:-1]
    for neighbour in u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:]:
        inside += neighbour
    inside *= 0.25
    return result


def jacobi(side: int) -> Workload:
    u = random_floats(2, side, side)
    return Workload(f"5-point stencil, {side} x {side} float32", "jacobi", (u,), u.shape, relaxed(u))


def solver(side: int, steps: int = 201) -> Workload:
    expected = u = relaxed(random_floats(2, side, side))
    for _ in range(steps):
        expected = relaxed(expected)
    title = f"{steps} steps of the 5-point stencil, {side} x {side} float32"
    return Workload(title, "jacobi", (u,), u.shape, expected, steps=steps)


def mandelbrot(side: int, limit: int = 256) -> Workload:
    xs = np.linspace(-2.0, 0.6, side, dtype=np.float32)
    ys = np.linspace(-1.3, 1.3, side, dtype=np.float32)
    stride = side // 400 | 1  # Odd, so that the sample meets every SIMD lane.
    x, y = cx, cy = np.meshgrid(xs[::stride], ys[::stride])
    counts = np.zeros(cx.shape, np.int32)
    inside = np.ones(cx.shape, bool)
    with np.errstate(all="ignore"):
        for _ in range(limit):
            inside &= x * x + y * y <= 4
            counts += inside
            x, y = x * x - y * y + cx, 2 * x * y + cy
    title = f"{side} x {side} float32, up to {limit} steps"
    # CUDA fuses multiplies and adds, which changes the count at points near the set's edge.
    return Workload(title, "mandelbrot", (xs, ys, limit), (side, side), counts, stride, peer_mismatches=0.02)


def transcendental(size: int) -> Workload:
    a, b = random_floats(0, size), random_floats(1, size)
    stride = size // 100_000 | 1
    x, y = a[::stride], b[::stride]
    title = f"a*b + 2*sin(a) - b/3, {size:,} float32"
    return Workload(
        title, "transcendental", (a, b), a.shape, x * y + 2 * np.sin(x) - y / 3, stride, tolerance=1e-6
    )


def black_scholes(size: int) -> Workload:
    inputs = tuple(np.random.default_rng(3).uniform([[10.0], [10.0], [0.2]], [[50], [50], [2]], (3, size)))
    stride = size // 10_000 | 1
    price, strike, years = (each[::stride] for each in inputs)
    spread = 0.3 * np.sqrt(years)
    d1 = (np.log(price / strike) + (0.02 + 0.3**2 / 2) * years) / spread
    normal = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    calls = price * normal(d1) - strike * np.exp(-0.02 * years) * normal(d1 - spread)
    return Workload(
        f"{size:,} call options, float64", "black_scholes", inputs, (size,), calls, stride, tolerance=1e-13
    )


def stencil(side: int) -> Workload:
    u = random_floats(4, side, side, side)
    expected = np.zeros_like(u)
    inside = np.s_[1:-1, 1:-1, 1:-1]
    expected[inside] = (
        sum(np.roll(u, by, axis)[inside] for axis in range(3) for by in (1, -1)) - 6 * u[inside]
    )
    return Workload(f"7-point stencil, {side}^3 float32", "stencil", (u,), u.shape, expected, tolerance=1e-6)


def convolution(side: int, width: int = 7) -> Workload:
    image, weights = random_floats(5, side + width - 1, side + width - 1), random_floats(6, width, width)
    stride = side // 200 | 1
    windows = np.lib.stride_tricks.sliding_window_view(image, weights.shape)[::stride, ::stride]
    expected = np.einsum("ijkl,kl->ij", windows, weights)
    title = f"{side} x {side} float32, with {width} x {width} weights"
    return Workload(title, "convolution", (image, weights), (side, side), expected, stride, tolerance=1e-5)


def histogram(size: int, bins: int = 256) -> Workload:
    x = random_floats(7, size)
    expected = np.bincount((x * bins).astype(np.int32), minlength=bins).astype(np.int32)
    return Workload(f"{size:,} float32 into {bins} bins", "histogram", (x,), (bins,), expected)


def flip(side: int) -> Workload:
    a = random_floats(8, side, side)
    return Workload(f"a transposed copy, {side} x {side} float32", "flip", (a,), a.shape, a.T)


def nbody(count: int) -> Workload:
    position, mass = random_floats(9, count, 3), random_floats(10, count)
    stride = 2 * (count // 200) + 3
    apart = position - position[::stride, None].astype(float)
    pull = mass / ((apart**2).sum(2) + 0.01) ** 1.5
    expected = np.einsum("ij,ijk->ik", pull, apart)[:, ::stride].astype(np.float32)
    title = f"the forces between {count:,} bodies, float32"
    return Workload(title, "nbody", (position, mass), position.shape, expected, stride, tolerance=1e-4)


def sparse(rows: int) -> Workload:
    random = np.random.default_rng(11)
    lengths = random.integers(1, 32, rows)
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    columns = ((np.arange(rows).repeat(lengths) + random.integers(-500, 500, starts[-1])) % rows).astype(
        np.int32
    )
    values, x = random_floats(12, starts[-1]), random_floats(13, rows)
    expected = np.add.reduceat(values * x[columns], starts[:-1])
    title = f"a banded CSR matrix of {rows:,} rows times a vector, float32"
    return Workload(title, "sparse", (starts, columns, values, x), x.shape, expected, tolerance=1e-5)


def matmul(side: int) -> Workload:
    a, b = random_floats(14, side, side), random_floats(15, side, side)
    return Workload(
        f"three plain loops, {side} x {side} float32", "matmul", (a, b), a.shape, a @ b, tolerance=1e-4
    )


# For each: how to make it, and its size on a GPU, on a CPU and in a quick run.
WORKLOADS: dict[str, tuple[Callable[[int], Workload], dict[str, int]]] = {
    "sum": (add, {"gpu": 2**28, "cpu": 2**24, "quick": 10_007}),
    "jacobi": (jacobi, {"gpu": 16384, "cpu": 4096, "quick": 101}),
    "mandelbrot": (mandelbrot, {"gpu": 8192, "cpu": 1024, "quick": 67}),
    "transcendental": (transcendental, {"gpu": 2**28, "cpu": 2**22, "quick": 10_007}),
    "black_scholes": (black_scholes, {"gpu": 2**25, "cpu": 2**20, "quick": 1009}),
    "stencil": (stencil, {"gpu": 512, "cpu": 256, "quick": 19}),
    "convolution": (convolution, {"gpu": 8192, "cpu": 1024, "quick": 37}),
    "histogram": (histogram, {"gpu": 2**26, "cpu": 2**24, "quick": 10_007}),
    "flip": (flip, {"gpu": 16384, "cpu": 4096, "quick": 101}),
    "nbody": (nbody, {"gpu": 2**16, "cpu": 4096, "quick": 301}),
    "sparse": (sparse, {"gpu": 2**22, "cpu": 2**19, "quick": 1009}),
    "matmul": (matmul, {"gpu": 4096, "cpu": 512, "quick": 37}),
    "solver": (solver, {"gpu": 256, "cpu": 256, "quick": 19}),
    "launch": (launch, {"gpu": 2000, "cpu": 2000, "quick": 20}),
}
KERNELS = ["add", *(name for name in WORKLOADS if name not in ("sum", "solver", "launch"))]
MEMORY_BOUND = "sum", "jacobi", "transcendental", "stencil", "flip"
