"""How the time and memory of translation grow with the input. No driver builds anything here."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

IMPORTS = "import numpy as np\nimport pyker as pk\nfrom pyker import bind, clrt, kernel\n"

# Prints the CPU seconds and the MiB that one translation adds to a new process.
SCRIPT = """
import contextlib, importlib, inspect, io, re, sys, time
import numpy as np
import pyker as pk
from pyker.__main__ import main

def by_import():
    for name, each in vars(module).items():
        if name.startswith("work"):
            each.source(*(np.ones(4096, np.float32) for _ in inspect.signature(each).parameters))

def by_command():
    sys.argv[1:] = "compile", "grown.py", "--dtype", "float32"
    with contextlib.redirect_stdout(io.StringIO()):
        assert main() == 0

def used():
    peak = re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]  # getrusage has the parent's.
    return np.array([time.process_time(), int(peak) / 1024])

if sys.argv[1] == "import":
    module = importlib.import_module("grown")
    module.warm_up.source(np.ones(1), np.ones(1))
before = used()
by_import() if sys.argv[1] == "import" else by_command()
print(*used() - before)
"""


def kernel(lines: Iterable[str], name: str = "work", arrays: str = "a") -> str:
    body = ["i = clrt.get_global_id(0)", "x = out[i]", *lines, "out[i] = x"]
    heading = f"@kernel\n@bind('global_work_size', 'out.size')\ndef {name}({arrays}, out):\n"
    return heading + "".join(f"    {line}\n" for line in body)


def helpers(count: int) -> str:
    definitions = "".join(f"def helper{k}(x, y):\n    return x * y + {k}\n" for k in range(count))
    return definitions + kernel(f"x = helper{k}(x, a[i])" for k in range(count))


def arrays(count: int) -> str:
    names = [f"a{k}" for k in range(count // 4)]
    return kernel((f"x += {name}[i] * {name}[i // 2]" for name in names), arrays=", ".join(names))


def parallel_loop(count: int) -> str:
    body = "".join(f"        out[i * {count} + {k}] += a[i + {k}]\n" for k in range(count))
    return f"@pk.offload\ndef work(a, out):\n    for i in pk.prange(len(out) // {count}):\n{body}"


SHAPES: dict[str, Callable[[int], str]] = {
    "statements": lambda count: kernel(f"x = x * a[i] + {k}" for k in range(count)),
    "names": lambda count: kernel(
        ["y0 = x", *(f"y{k + 1} = y{k} * x + {k}" for k in range(count)), f"x = y{count}"]
    ),
    "branches": lambda count: kernel(f"if x > {k}: y{k} = a[i]; x -= y{k} * y{k}" for k in range(count)),
    "loops": lambda count: kernel(f"for j in range(len(a)): x += a[j] * {k}" for k in range(count)),
    "checks": lambda count: kernel(f"x += a[i * {k} + int(x)]" for k in range(count)),
    "neighbours": lambda count: kernel(f"x += a[i + {k}]" for k in range(count // 2)),
    "arrays": arrays,
    "helpers": helpers,
    "kernels": lambda count: "".join(kernel([f"x += a[i] * {k}"], f"work{k}") for k in range(count // 4)),
    "accesses in prange": lambda count: parallel_loop(count // 2),
}


def cost(text: str, way: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grown.py").write_text(IMPORTS + text + (way == "import") * kernel([], "warm_up"))
        seconds, mebibytes = subprocess.check_output([sys.executable, "-c", SCRIPT, way], cwd=folder).split()
    return float(seconds), float(mebibytes)


def measure(quick: bool) -> None:
    """A usual kernel has some 20 lines. Growth is the time at the last size over that at the one before."""
    counts = (4, 8) if quick else (20, 200, 2000)
    print(f"  {'':28}" + "".join(f"{count:>20}" for count in counts) + f"{'growth':>8}")
    for name, text_of in [*SHAPES.items()][: 1 if quick else None]:
        for way in "import", "compile":
            costs = [cost(text_of(count), way) for count in counts]
            cells = "".join(f"{seconds * 1e3:9.0f} ms {mebibytes:3.0f} MiB" for seconds, mebibytes in costs)
            print(f"  {name + ', ' + way:28}{cells}{costs[-1][0] / costs[-2][0]:8.1f}", flush=True)
