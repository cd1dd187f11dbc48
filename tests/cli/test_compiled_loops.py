"""`pyker compile` on offloaded functions."""

import json

import numpy as np
import pyker as pk
from helpers import run_python

LOOPS = """\
import numpy as np, pyker as pk
from numba import prange

@pk.offload
def dot(a, b):
    s = 0.0
    for i in prange(len(a)):
        s += a[i] * b[i]
    return s

@pk.offload(fastmath=True)
def steps(a, first):
    out: pk.float32[:, :] = np.empty((9, 9), np.float32)
    for i, j in pk.pndrange(9, 9):
        out[i, j] = a[i]
    unknown = a.copy()
    for i in prange(9):
        unknown[i] = 0
    for i in prange(first, 9, 2):
        a[i] += 1
    for i in prange(9):
        a[i + first] = a[i]

class Model:
    @pk.offload
    def step(self):
        for i in prange(9):
            self.x[i] = 0
"""


def compiled(folder, text):
    (folder / "loops.py").write_text(text)
    return run_python(folder, "-m", "pyker", "compile", "loops.py")


def test_writes_what_it_can_and_names_the_rest(tmp_path):
    for _ in range(2):
        done = compiled(tmp_path, LOOPS)
        assert done.returncode == 0, done.stderr
    files = sorted(path.name for path in (tmp_path / "loops_cl").glob("*.cl"))
    assert files == ["dot_loop1.cl", "steps_loop1.cl", "steps_loop3.cl"]
    assert (
        "line 17 of steps has no .cl file of its own: 'unknown' is neither an unchanged parameter"
        in done.stderr
    )
    assert (
        "line 21 of steps has no .cl file of its own: whether its iterations are independent" in done.stderr
    )
    assert "line 27 of step has no .cl file of its own" in done.stderr


def test_the_files_run_from_the_manifest(tmp_path):
    compiled(tmp_path, LOOPS)
    path = tmp_path / "loops_cl/manifest.json"
    manifest = json.loads(path.read_text())
    dot = manifest["loops"][0]["specialisations"][0]
    assert json.loads(dot["results"])[0][:5] == ["fold", ["s"], 1, ["number", "float32", False], "add"]
    # A loop is described as a kernel is.
    path.write_text(json.dumps({**manifest, "kernels": manifest["loops"]}))
    kernels = pk.load_package(path.parent)

    a, parts = np.arange(1000, dtype=np.float32), np.zeros((2, 16), np.int64)
    kernels["dot_loop1"](a, np.ones_like(a), 0.0, parts, global_work_size=1000)
    assert parts[1, : parts[0, 0]].astype(np.int32).view(np.float32).sum() == a.sum()
    kernels["steps_loop3"](a, 1, global_work_size=2)
    assert a[:6].tolist() == [0, 2, 2, 4, 4, 5]


def test_a_race_is_an_error(tmp_path):
    for body, line in ("a[i] = a[i + 1]", 6), ("s = s // 2", 6):
        text = f"import pyker as pk\n@pk.offload\ndef f(a):\n s = 9\n for i in pk.prange(5):\n  {body}\n"
        done = compiled(tmp_path, text)
        assert done.returncode == 1 and f"loops.py:{line}:" in done.stderr
        assert not (tmp_path / "loops_cl").exists()


def test_sizes_are_ints_and_a_rebound_parameter_is_unknown(tmp_path):
    text = """\
import pyker as pk
@pk.offload
def f(u, v, k: int):
    n, m = u.shape
    k = k / 2
    for i in pk.prange(n):
        for j in range(m):
            v[i, j] = u[i, j]
    u, v = v, u
    for i in pk.prange(n):
        u[i, 0] = k
"""
    done = compiled(tmp_path, text)
    assert "f_loop1(m: int, u: float32[:, :], v: float32[:, :])" in done.stdout
    assert "line 10 of f has no .cl file of its own: 'k' is neither" in done.stderr
