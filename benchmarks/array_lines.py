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
from timing import Contender, print_table, race
from workloads import Array, random_floats


def expression(xp: Any, a: Any, b: Any) -> Any:
    return a * b + 2 * xp.sin(a) - b / 3


def slices(xp: Any, u: Any, out: Any) -> Any:
    out[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return out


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


_VECTOR, _MATRIX = (2**28, 2**24, 10_007), (16384, 4096, 101)
LINES = {
    "expression": Line("a*b + 2*sin(a) - b/3", expression, _VECTOR, operands=2, is_fusible=True),
    "slices": Line("5-point stencil by slices, into a second array", slices, _MATRIX, 2, 2, is_fusible=True),
    "total": Line("a.sum()", lambda xp, a: a.sum(), _VECTOR),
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
    "columns": Line("a.sum(axis=0)", lambda xp, a: a.sum(axis=0), _MATRIX, 2, tolerance=1e-4),
    "rows": Line("a.sum(axis=1)", lambda xp, a: a.sum(axis=1), _MATRIX, 2),
    "transpose": Line("a.T.copy()", lambda xp, a: a.T.copy(), _MATRIX, 2),
    "cumsum": Line("xp.cumsum(a)", lambda xp, a: xp.cumsum(a), (2**24, 2**22, 10_007), tolerance=1e-3),
    "sort": Line("xp.sort(a)", lambda xp, a: xp.sort(a), (2**24, 2**22, 10_007)),
    "product": Line("a @ b", lambda xp, a, b: a @ b, (4096, 1024, 37), 2, 2, tolerance=1e-4),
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
    return ArrayLibrary("NumPy", np.array, np.asarray, lambda: None, lambda line: partial(line.function, np))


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


def measure(line: Line, kind: str, quick: bool, rounds: int) -> None:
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
    race(contenders, rounds, line.calls)
    print_table(contenders)
