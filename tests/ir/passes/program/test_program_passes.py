"""What each pass makes of a small whole function, as the IR dump shows. Answers are tested elsewhere."""

import re
from pathlib import Path

import pytest
from helpers import run_python

PASSES = Path(__file__).parents[4] / "ir/passes/program"
# After the passes of the program, after those for the native device, and after those for a GPU.
OPTIMISED, NATIVE, GPU = "optimised", "native", "gpu"

# By a pass's file: the body of `function(a, b, m, n)`, the stage, and the count of each pattern there.
CASES = {
    "arguments": ("return a + b", OPTIMISED, {r"= argument ": 2, r"b\.shape|a\.shape": 3, "check": 0}),
    "number_values": ("x = a[0] + n; y = a[0] + n; return x * y", OPTIMISED, {r"float64\[a ": 1}),
    "remove_dead_statements": ("c = np.exp(a); c[0] = 1; return n", OPTIMISED, {"allocate|parallel": 0}),
    "inline_producers": ("c = a * 2; d = c + 1; return d[1:] - d[:-1]", OPTIMISED, {"parallel": 1}),
    "producers": ("c = a * 2; a[0] = 1; return c + a[::-1]", OPTIMISED, {"allocate": 2}),
    "eliminate_common_arrays": ("return np.sort(a) + np.sort(a)", OPTIMISED, {"library": 1}),
    "predicate_masked_loops": ("a[a > 0] = 1 / a[a > 0]", OPTIMISED, {"allocate|library": 0, "parallel": 1}),
    "fuse_loops": ("a += 1; b *= a; return b.sum()", OPTIMISED, {"parallel": 1}),
    "contract_arrays": ("c = np.exp(a); a += c; b -= c", OPTIMISED, {"allocate": 0, r"exp\(": 1}),
    "hoist_checks": (
        "for i in range(n):\n        a[:] += b[i * i] // (i + 1)",
        OPTIMISED,
        {r"parallel.*\n(?:      .*\n)*      check": 0},
    ),
    "reductions": (
        "for i in range(len(b)):\n        a[0] += b[i]",
        OPTIMISED,
        {"accumulate": 1, "parallel": 1},
    ),
    "flags_and_extremes": (
        "top = 0.0\n    for x in a:\n        top = max(top, x)\n    return top",
        OPTIMISED,
        {"accumulate": 2, "parallel": 1},
    ),
    "parallelise_loops": (
        "for i in range(len(a)):\n        a[i] = i\n    for i in range(1, len(b)):\n        b[i] += b[i - 1]",
        OPTIMISED,
        {"parallel": 1, "for i": 1},
    ),
    "restructure_nests": (
        "for i in range(1, len(m)):\n        m[i] += m[i - 1]",
        OPTIMISED,
        {r"parallel.*\n +for ": 1},
    ),
    "native": ("return a.sum()", NATIVE, {r"= share ": 1, "while": 1}),
    "host_code": ("c = np.sort(a); return np.sort(c) + c", NATIVE, {r"numpy\.sort\(.*, word\)": 1}),
    "outline": ("a += n", NATIVE, {r"kernel function\(.*a: float64\[:\], n: int64": 1}),
    "cpu_loops": ("return np.roll(a, n) + b", NATIVE, {r"while from": 1}),
    "strip_mine": (
        "return m.sum(axis=0, dtype=np.float32)",
        NATIVE,
        {r"for strip": 1, r"for first.*, 8\)": 1},
    ),
    "recognise_products": (
        "return np.sum(m[:, None] * m, axis=2)",
        NATIVE,
        {r"library pyker\.store_product": 1},
    ),
    "split_reductions": ("return m.max(axis=0)", NATIVE, {r"= share ": 3}),
    "device": ("a /= a.sum()", GPU, {"kernel void": 3}),
    "residency": ("a[0] = b[1] + 1\n    b[2] = a[0] * 2", GPU, {"kernel void": 1}),
    "gpu_forms": ("return m.sum(axis=1)", GPU, {"kernel void": 4}),
    "sink_returns": (
        "for _ in range(n):\n        a += b\n        if a[0] > 5:\n            return a",
        GPU,
        {"returns = true": 1},
    ),
    "rotate_buffers": (
        "for _ in range(n):\n        a, b = a[::-1] + b, a\n    return a",
        GPU,
        {"kernel void": 2, r"spare\w*\[.*\] = ": 3},
    ),
    "cooperate": (
        "for _ in range(n):\n        a[1:] = b[:-1]\n        b[1:] = a[:-1]",
        GPU,
        {"kernel void": 3, "CLK_GLOBAL_MEM_FENCE": 2},
    ),
}
SCRIPT = """
import sys
import numpy as np
import pyker as pk

def show(name, function, stage):
    print("@@", name, file=sys.stderr, flush=True)
    arguments = np.ones(500), np.ones(500), np.ones((300, 400)), 7
    with pk.use("cpu:0" if stage == "gpu" else "native"):
        text = pk.jit(function).source(*arguments) if stage == "gpu" else pk.jit(function).explain(*arguments)
    print("# after all\\n" + text, file=sys.stderr, flush=True)
"""


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    code = SCRIPT + "".join(
        f"\ndef function(a, b, m, n):\n    {body}\nshow({name!r}, function, {stage!r})\n"
        for name, (body, stage, _) in CASES.items()
    )
    done = run_python(tmp_path_factory.mktemp("passes"), code=code, PYKER_DUMP_IR=1, PYKER_TUNE="gpu")
    assert done.returncode == 0, done.stderr[-2000:]
    parts = re.split(r"(?m)^@@ (\w+)\n", done.stderr)
    return {
        name: re.split(r"(?m)^# after ", text) for name, text in zip(parts[1::2], parts[2::2], strict=True)
    }


def text_at(stage, dumps):
    if stage == NATIVE:
        return "".join(each for each in dumps if each.startswith("define_helpers"))
    return [each for each in dumps if each.startswith("all" if stage == GPU else "sink_serial_loops")][-1]


@pytest.mark.parametrize("name", CASES)
def test_a_pass_does_its_job(dumps, name):
    _, stage, counts = CASES[name]
    text = text_at(stage, dumps[name])
    assert {pattern: len(re.findall(pattern, text)) for pattern in counts} == counts, text


def test_each_pass_has_a_case():
    assert {path.stem for path in PASSES.rglob("*.cpp")} == set(CASES)
