"""Plain NumPy lines, written once and run by every array library."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyker as pk

import loops_pyker
from bandwidth import copy_moving
from timing import Contender, print_table, race, ratios_of
from workloads import Array, random_floats


def expression(xp: Any, a: Any, b: Any) -> Any:
    return a * b + 2 * xp.sin(a) - b / 3


def slices(xp: Any, u: Any, out: Any) -> Any:
    out[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return out


def conjugate_gradients(xp: Any, b: Any) -> Any:
    x, residual, direction = xp.zeros_like(b), b.copy(), b.copy()
    error = (residual * residual).sum()
    for _ in range(25):
        product = 4.5 * direction - sum(xp.roll(direction, by, axis) for axis in (0, 1) for by in (1, -1))
        step = error / (direction * product).sum()
        x += step * direction
        residual -= step * product
        last_error, error = error, (residual * residual).sum()
        direction = residual + error / last_error * direction
    return x


@dataclass
class Line:
    title: str
    function: Callable[..., Any]
    # The size of each axis of the operands on a GPU, on a CPU and in a quick run.
    sides: tuple[int, int, int]
    rank: int = 1
    operands: int = 1
    is_fusible: bool = False  # Whether torch.compile is a peer.
    calls: int | None = None
    tolerance: float = 1e-5
    loop: Callable[..., Any] | None = None  # The same work as an offloaded function.
    reference_dtype: str = "float32"  # Wider where NumPy's own rounding errors pile up.
    passes: int = 0  # Where memory is the limit: how many times an operand's bytes must move.


_VECTOR, _MATRIX = (2**28, 2**24, 10_007), (16384, 4096, 101)
LINES = {
    "expression": Line("a*b + 2*sin(a) - b/3", expression, _VECTOR, operands=2, is_fusible=True, passes=3),
    "slices": Line(
        "5-point stencil by slices, into a second array", slices, _MATRIX, 2, 2, is_fusible=True, passes=2
    ),
    "total": Line("a.sum()", lambda xp, a: a.sum(), _VECTOR, passes=1),
    "dot": Line(
        "float(a @ b)",
        lambda xp, a, b: float(a @ b),
        _VECTOR,
        operands=2,
        tolerance=1e-3,
        loop=loops_pyker.dot,
        reference_dtype="float64",
    ),
    "chain": Line("a*b + 2*sin(a) - b/3", expression, (100, 100, 100), operands=2, calls=500),
    "columns": Line("a.sum(axis=0)", lambda xp, a: a.sum(axis=0), _MATRIX, 2, tolerance=1e-4, passes=1),
    "rows": Line("a.sum(axis=1)", lambda xp, a: a.sum(axis=1), _MATRIX, 2, passes=1),
    "transpose": Line("a.T.copy()", lambda xp, a: a.T.copy(), _MATRIX, 2, passes=2),
    "cumsum": Line(
        "xp.cumsum(a)",
        lambda xp, a: xp.cumsum(a),
        _VECTOR,
        tolerance=1e-3,
        reference_dtype="float64",
        passes=2,
    ),
    "sort": Line("xp.sort(a)", lambda xp, a: xp.sort(a), (2**28, 2**22, 10_007)),
    "product": Line("a @ b", lambda xp, a, b: a @ b, (8192, 1024, 37), 2, 2, tolerance=1e-4),
    "gradients": Line(
        "25 steps of conjugate gradients", conjugate_gradients, (256, 256, 19), 2, tolerance=1e-3
    ),
}


@dataclass
class ArrayLibrary:
    name: str
    upload: Callable[[Array], Any]
    download: Callable[[Any], Array]
    wait: Callable[[], object]
    # Makes the function to call with the operands.
    prepare: Callable[[Line], Callable[..., Any] | None]


def ours() -> ArrayLibrary:
    xp = importlib.import_module("pyker.numpy")

    def run(line: Line, *operands: Any) -> Any:
        result = line.function(xp, *operands)
        if isinstance(result, pk.ndarray):
            pk.eval(result)  # Or a result that nobody reads would cost nothing.
        return result

    return ArrayLibrary("pyker", pk.asarray, np.asarray, pk.synchronize, lambda line: partial(run, line))


def our_loops() -> ArrayLibrary:
    return ArrayLibrary("pyker, loop", pk.asarray, np.asarray, pk.synchronize, lambda line: line.loop)


def numpy() -> ArrayLibrary:
    return ArrayLibrary("NumPy", np.array, np.array, lambda: None, lambda line: partial(line.function, np))


def cupy() -> ArrayLibrary:
    import cupy

    wait = cupy.cuda.runtime.deviceSynchronize
    return ArrayLibrary("CuPy", cupy.asarray, cupy.asnumpy, wait, lambda line: partial(line.function, cupy))


def compiled_torch() -> ArrayLibrary:
    import torch

    def prepare(line: Line) -> Callable[..., Any] | None:
        return partial(torch.compile(line.function), torch) if line.is_fusible else None

    return ArrayLibrary(
        "torch.compile",
        lambda array: torch.from_numpy(array).cuda(),
        lambda tensor: tensor.cpu().numpy(),
        torch.cuda.synchronize,
        prepare,
    )


def peers_for(kind: str) -> list[ArrayLibrary]:
    peers = []
    for load in (compiled_torch, cupy) if kind == "gpu" else (numpy,):
        try:
            peers.append(load())
        except ImportError as error:
            print(f"  {error.name} is left out: it is not installed")
    return peers


def check(result: Array, expected: Array, tolerance: float) -> None:
    step = math.ceil(expected.size / 1_000_003)
    sample, wanted = result.ravel()[::step], expected.ravel()[::step]
    if result.shape != expected.shape or not np.allclose(sample, wanted, tolerance, 1e-6):
        raise ValueError("the result is wrong")


def measure_transfers(kind: str, quick: bool, repeats: int) -> None:
    array = np.ones(10_007 if quick else 2**28 if kind == "gpu" else 2**24, np.float32)
    libraries = [each for each in (ours(), *peers_for(kind)) if each.name != "torch.compile"]
    for direction in "to", "from":
        print(f"  {array.nbytes:,} bytes {direction} the device")
        contenders = []
        for library in libraries:
            there = library.upload(array)
            check(library.download(there), array, 0)
            call = partial(library.upload, array) if direction == "to" else partial(library.download, there)
            contenders.append(Contender(library.name, library.name == "pyker", call, library.wait))
        race(contenders, repeats, None)
        print_table(contenders)


def measure(line: Line, kind: str, quick: bool, repeats: int, ratios: dict[str, float]) -> None:
    shape = (line.sides[2 if quick else 0 if kind == "gpu" else 1],) * line.rank
    print(f"  {' x '.join(map('{:,}'.format, shape))} float32")
    operands = [random_floats(seed, *shape) for seed in range(line.operands)]
    expected = np.asarray(line.function(np, *(each.astype(line.reference_dtype) for each in operands)))
    contenders = []
    for library in [ours(), our_loops(), *peers_for(kind)]:
        if (function := library.prepare(line)) is not None:
            call = partial(function, *map(library.upload, operands))
            check(library.download(call()), expected, line.tolerance)
            contenders.append(Contender(library.name, library.name.startswith("pyker"), call, library.wait))
    if line.passes:
        contenders += copy_moving(line.passes * operands[0].nbytes, kind)
    race(contenders, repeats, line.calls)
    print_table(contenders)
    ratios.update(ratios_of(contenders))
