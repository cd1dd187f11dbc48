"""The tuner changes no result and adds no launch, and its choice is kept. Any variant may win."""

import pytest
from helpers import output_of, run_python

PRELUDE = """
import numpy as np, pyker as pk

@pk.offload
def advance(state):
    for i in pk.prange(len(state)):
        x = state[i]
        for _ in range(x % 5 + 8000):
            x = (x * 1103515245 + 12345) & 0xFFFFFFFF
        state[i] = x

@pk.offload
def total(x):
    result = 0.0
    for i in pk.prange(len(x)):
        for k in range(len(x) // 100):
            result += x[i] * k
    return result

def watch(function, *arguments):
    "The results of 70 calls, and the number of launches."
    launches = pk.stats().launches
    results = [function(*arguments) for _ in range(70)]
    return results, pk.stats().launches - launches
"""
ADVANCE = """
expected = np.arange(8195)
state = pk.asarray(expected)
launches = watch(advance, state)[1]
steps = [(1, 0)]
for _ in range(8004):
    steps.append((steps[-1][0] * 1103515245 % 2**32, (steps[-1][1] * 1103515245 + 12345) % 2**32))
steps = np.array(steps)
for _ in range(70):
    factor, term = steps[expected % 5 + 8000].T
    expected = (expected * factor + term) & 0xFFFFFFFF
print(launches, pk.stats().compiles, (state.get() == expected).all())
"""


def run(folder, code, **variables):
    variables = {"PYKER_AUTOTUNE": 1e-9, "PYKER_CACHE_DIR": folder / "cache", **variables}
    return output_of(folder, code=code, prelude=PRELUDE, **variables)


def entries(folder):
    return {path for path in (folder / "cache").rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(("tuning", "others"), [("cpu", 2), ("gpu", 1)])
def test_each_launch_runs_once_and_the_choice_is_kept(tmp_path, tuning, others):
    assert run(tmp_path, ADVANCE, PYKER_TUNE=tuning, PYKER_AUTOTUNE="off") == "70 1 True"
    untuned = entries(tmp_path)
    assert run(tmp_path, ADVANCE, PYKER_TUNE=tuning) == f"70 {others} True"
    tuned = entries(tmp_path)
    assert len(tuned - untuned) == others + 1

    # The smallest is the choice. With the variants gone, a second trial would bring them all back.
    choice, *variants = sorted(tuned - untuned, key=lambda path: path.stat().st_size)
    written = choice.stat().st_mtime_ns
    for path in variants:
        path.unlink()
    assert run(tmp_path, ADVANCE, PYKER_TUNE=tuning) in ("70 0 True", "70 1 True")
    assert choice.stat().st_mtime_ns == written and len(entries(tmp_path) - untuned) <= 2


def test_a_short_run_is_not_tuned(tmp_path):
    assert run(tmp_path, ADVANCE, PYKER_AUTOTUNE=1000) == "70 1 True"
    assert len(entries(tmp_path)) == 1


def test_a_sum_keeps_its_order(tmp_path):
    code = "print(set(watch(total, np.random.default_rng(0).random(20_000))[0]))"
    untuned = run(tmp_path, code, PYKER_AUTOTUNE="off")
    before = entries(tmp_path)
    assert run(tmp_path, code) == untuned and "," not in untuned
    assert entries(tmp_path) == before


@pytest.mark.parametrize("value", ["0", "soon", "-1", "nan"])
def test_a_bad_setting_is_refused(tmp_path, value):
    done = run_python(tmp_path, code="advance(np.arange(9))", prelude=PRELUDE, PYKER_AUTOTUNE=value)
    assert f"PYKER_AUTOTUNE must be off or a number of seconds above 0, not '{value}'" in done.stderr
