"""pyker and its peers behind one interface. Each peer is imported only when it is asked for."""

import importlib
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyker as pk

from workloads import KERNELS, Array

Call = Callable[[], object]
# The threads of a block or a work-group, along the output's axes from the last.
GROUPS = {
    **dict.fromkeys(["add", "transcendental", "black_scholes", "nbody", "sparse"], (256,)),
    **dict.fromkeys(["mandelbrot", "flip", "matmul"], (16, 16)),
    **dict.fromkeys(["jacobi", "convolution"], (64, 4)),
    "stencil": (64, 4, 1),
}


@dataclass
class Entry:
    """One way to run a workload's kernel. `prepare` turns device arguments into the call to time."""

    kernel: str
    prepare: Callable[..., Call]
    remark: str = ""


@dataclass
class Library:
    name: str
    version: str
    upload: Callable[[Array], Any]
    download: Callable[[Any], Array]
    wait: Call
    entries: list[Entry]
    free_memory: Callable[[], int] | None = None

    @property
    def is_ours(self) -> bool:
        return self.name.startswith("pyker")


def plain(function: Callable[..., object]) -> Callable[..., Call]:
    return lambda *arguments: partial(function, *arguments)


def jacobi_by_slices(u: Any, out: Any) -> None:
    out[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def pyker_library(name: str, kernels: Any) -> Library:
    entries = [
        Entry("add", plain(kernels.sum)),
        Entry("jacobi", plain(kernels.jacobi), "guard"),
        Entry("jacobi", plain(kernels.jacobi_interior), "ids + 1"),
        Entry("mandelbrot", plain(kernels.mandelbrot)),
    ]
    return Library(name, pk.__version__, pk.asarray, pk.ndarray.get, pk.synchronize, entries)


def pyker_by_import(with_exact_sizes: bool) -> Library:
    import kernels_pyker
    import loops_pyker

    library = pyker_library("pyker", kernels_pyker)
    for name in KERNELS:
        library.entries.append(Entry(name, plain(getattr(loops_pyker, name)), "loop"))
    if with_exact_sizes:
        library.entries.append(Entry("add", plain(kernels_pyker.sum_as_bound), "exact_work_sizes"))
    return library


def pyker_by_launchers(scratch: Path) -> Library:
    source = Path(__file__).with_name("kernels_pyker.py")
    package = scratch / "kernels_pyker_cl"
    command = ["-m", "pyker", "compile", str(source), "--dtype", "float32", "-o", str(package)]
    subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    sys.path.append(str(scratch))
    return pyker_library("pyker launchers", importlib.import_module(package.name))


def numpy_library() -> Library:
    entries = [Entry("add", plain(np.add)), Entry("jacobi", plain(jacobi_by_slices))]
    return Library("NumPy", np.__version__, np.array, np.asarray, lambda: None, entries)


def numba_library() -> Library:
    import numba

    import kernels_numba as kernels

    entries = [Entry(name, plain(getattr(kernels, name))) for name in KERNELS]
    return Library("Numba", numba.__version__, np.array, np.asarray, lambda: None, entries)


def torch_library() -> Library:
    import torch

    torch.cuda.init()
    return Library(
        "PyTorch",
        torch.__version__,
        lambda array: torch.from_numpy(array).cuda(),
        lambda tensor: tensor.cpu().numpy(),
        torch.cuda.synchronize,
        [Entry("add", lambda a, b, out: partial(torch.add, a, b, out=out))],
        lambda: torch.cuda.mem_get_info()[0],
    )


def cupy_library() -> Library:
    import cupy

    runtime = cupy.cuda.runtime
    runtime.deviceSynchronize()
    return Library(
        "CuPy",
        cupy.__version__,
        cupy.asarray,
        cupy.asnumpy,
        runtime.deviceSynchronize,
        [Entry("add", plain(cupy.add)), Entry("jacobi", plain(jacobi_by_slices))],
        lambda: runtime.memGetInfo()[0],
    )


def numba_cuda_library() -> Library:
    # Numba-CUDA still looks for this name, which newer NumPy has dropped.
    vars(np).setdefault("row_stack", np.vstack)
    import numba
    from numba import cuda

    import kernels_numba_cuda as kernels

    cuda.synchronize()
    warnings.filterwarnings("ignore", message=".*Grid size")

    def over_output(kernel: Any, *block: int) -> Callable[..., Call]:
        def prepare(*arguments: Any) -> Call:
            lengths = reversed(arguments[-1].shape[: len(block)])
            grid = tuple(-(-length // threads) for length, threads in zip(lengths, block, strict=True))
            return partial(kernel[grid, block], *arguments)

        return prepare

    def histogram(x: Any, counts: Any) -> None:
        kernels.clear[1, 256](counts)
        kernels.histogram[1024, 256](x, counts)

    entries = [Entry(name, over_output(getattr(kernels, name), *block)) for name, block in GROUPS.items()]
    entries.append(Entry("histogram", plain(histogram)))
    version = getattr(sys.modules.get("numba_cuda"), "__version__", numba.__version__)
    return Library(
        "Numba-CUDA", version, cuda.to_device, lambda array: array.copy_to_host(), cuda.synchronize, entries
    )


def opencl_library(kind: str) -> Library:
    from plain_opencl import Host

    host = Host(kind, Path(__file__).with_name("kernels_plain.cl").read_text())

    def over_output(name: str, *arguments: Any) -> Call:
        group = GROUPS[name]
        return host.launcher(name, arguments, arguments[-1].shape[: len(group)][::-1], group)

    def histogram(x: Any, counts: Any) -> Call:
        steps = (
            host.launcher("clear", [counts], counts.shape, (256,)),
            host.launcher("histogram", [x, counts], x.shape, (256,)),
        )
        return lambda: [step() for step in steps]

    entries = [*(Entry(name, partial(over_output, name)) for name in GROUPS), Entry("histogram", histogram)]
    return Library("OpenCL C", "1.2", host.upload, host.download, host.wait, entries)


PEERS: dict[str, dict[str, Callable[[], Library]]] = {
    "cpu": {"Numba": numba_library, "NumPy": numpy_library, "OpenCL C": partial(opencl_library, "cpu")},
    "gpu": {
        "PyTorch": torch_library,
        "CuPy": cupy_library,
        "Numba-CUDA": numba_cuda_library,
        "OpenCL C": partial(opencl_library, "gpu"),
    },
}


def installed_peers(kind: str) -> list[Library]:
    peers = []
    for name, load in PEERS[kind].items():
        try:
            peers.append(load())
        except Exception as error:
            print(f"{name} is left out: {type(error).__name__}: {error}")
    return peers
