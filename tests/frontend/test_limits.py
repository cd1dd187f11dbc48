"""What is within docs/reference/limits.md is translated, and what is not is refused in words."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
from helpers import output_of
from pyker import _native

WITHIN = [
    *(f"{name}=900" for name in ("sum", "integer_sum", "conditional", "in", "elif", "match")),
    *("and=200", "calls=190", "blocks=95", "call_chain=62", "deep_tuple=240", "doubling_tuple=10"),
    *("arguments=200", "parameters=300", "made_rank=64", "view_rank=63"),
]

BEYOND = {
    "sum=1100": "nested too deeply",
    "match=1100": "nested too deeply",
    "and=300": "would nest brackets 256 deep",
    "in=1500": "more than 1100 levels in an expression",
    "deep_tuple=300": "nested more than 250 deep",
    "doubling_tuple=40": "more than 20000 parts",
    "repeated_tuple=1000": "more than 20000 parts",
    "doubling_string=40": "more than 65536 bytes",
    "written_out=12": "more than 1000000 steps",
    "call_chain=70": "calls nest more than 64 deep",
    "doubling_calls=50": "more than 100000 statements",
    "doubling_errors=50": "'missing' is not defined",
    "doubling_versions=50": "more than 2000 versions of 'f0'",
    "long_helper=12": "more than 2000000 operations",
    "arguments=1100": "a call has at most 1024 arguments",
    "parameters=1100": "at most 1024 arrays and numbers",
    "made_rank=65": "at most 64 dimensions",
    "view_rank=64": "at most 64 dimensions",
    "errors=1100": "too many errors to go on",
}

DEEP = [
    "sum",
    "integer_sum",
    "bound_sum",
    "attributes",
    "and",
    "conditional",
    "in",
    "elif",
    "match",
    "arguments",
]
BRACKETED = ["array_sum", "calls", "pattern", "blocks", "clauses", "deep_tuple", "call_chain"]


def outcomes(folder, stack, cases):
    lines = output_of(folder, Path(__file__).with_name("large_programs.py"), str(stack), *cases).splitlines()
    return {case: both for case, *both in map(json.loads, lines)}


@pytest.mark.slow
def test_within_the_limits(tmp_path):
    assert outcomes(tmp_path, 32 << 10, WITHIN) == {case: ["", ""] for case in WITHIN}


@pytest.mark.slow
def test_beyond_the_limits(tmp_path):
    found = outcomes(tmp_path, 32 << 10, BEYOND)
    for case, words in BEYOND.items():
        assert all(words in outcome for outcome in found[case]), (case, found[case])


@pytest.mark.slow
def test_a_small_stack_takes_ordinary_kernels_and_refuses_the_rest(tmp_path):
    sizes = {**dict.fromkeys(DEEP, (5, 60, 110, 250, 900)), **dict.fromkeys(BRACKETED, (3, 30, 60, 95))}
    found = outcomes(tmp_path, 512, [f"{name}={size}" for name in sizes for size in sizes[name]])
    for name, (least, *_) in sizes.items():
        assert found[f"{name}={least}"] == ["", ""]
    for case, both in found.items():
        assert all(not outcome or "for this thread's stack" in outcome for outcome in both), (case, both)
    assert all("threading.stack_size" in outcome for outcome in found["sum=900"])


def test_a_small_stack_is_refused_a_new_variant_of_what_a_large_one_translated(tmp_path):
    code = """
    import threading, numpy as np, pyker as pk
    deep = "\\n        el".join(f"if x < {k}: out[i] = a[{k}]" for k in range(900))
    code = pk.from_source(f'''
    import pyker as pk
    @pk.kernel
    @pk.bind("global_work_size", "out.size")
    def kernel(a, out):
        if (i := pk.clrt.get_global_id(0)) >= 0:
            x = a[i]
            {deep}
    @pk.offload
    def loop(a, out):
        for i in pk.prange(len(out)):
            x = a[i]
            {deep}
    ''')
    def attempt(function, a):
        try:
            function.explain(a[::2], a[1::2])
        except pk.CompileError as error:
            print("for this thread's stack" in str(error))
    threading.stack_size(512 << 10)
    for function in code.kernel, code.loop:
        function.explain(np.ones(99), np.ones(99))
        thread = threading.Thread(target=attempt, args=(function, np.ones(98)))
        thread.start()
        thread.join()
    """
    assert output_of(tmp_path, code=code).split() == ["True", "True"]


def test_a_long_expression_keeps_its_order_and_its_laziness():
    terms = " + ".join(f"a[{k % 7}] * {k}" for k in range(300))
    text = f"def f(a, n):\n    return n < len(a) and a[n] + {terms}\n"
    f = pk.from_source(text).f
    a = np.random.default_rng(0).random(7, np.float32)
    on_device = pk.task(f)
    assert [on_device(a, n) for n in (2, 10**9)] == [f(a, 2), False]


def errors_of(folder, text, *flags):
    (folder / "k.py").write_text("import pyker as pk\n" + text)
    status, _, errors = _native.run_command(
        [b"compile", os.fsencode(folder / "k.py"), *map(str.encode, flags)]
    )
    assert status != 0
    assert not (folder / "k_cl").exists()
    return errors


@pytest.mark.slow
def test_the_size_of_a_file(tmp_path):
    assert "more than 1000000 tokens" in errors_of(tmp_path, "x = 1, 2, 3, 4\n" * 120_000)
    assert "larger than 64 MiB" in errors_of(tmp_path, "#" * (64 << 20))


def test_the_size_of_a_package(tmp_path):
    def kernels(count):
        return "".join(f"@pk.task\ndef k{k}(a, x, y, z): a[0] = x\n" for k in range(count))

    assert "at most 1000 kernels" in errors_of(tmp_path, kernels(1001))
    assert "at most 4000 specialisations" in errors_of(tmp_path, kernels(1000))
    assert "at most 4000 times" in errors_of(tmp_path, kernels(1), *["--signature=k0(int8[:])"] * 4001)


def test_a_manifest_too_deep_for_a_small_stack(tmp_path):
    manifest = json.loads((Path(__file__).parents[1] / "cli/stored_v1/manifest.json").read_text())
    manifest["kernels"][0]["specialisations"][0]["global_work_size"] = ["DEEP"]
    deep = '["cast", "int64", ' * 1900 + "1" + "]" * 1900
    (tmp_path / "manifest.json").write_text(json.dumps(manifest).replace('"DEEP"', deep))
    caught = []

    def load():
        with pytest.raises(ValueError, match="nested too deeply for this thread's stack") as error:
            pk.load_package(tmp_path)
        caught.append(error)

    before = threading.stack_size(512 << 10)
    try:
        thread = threading.Thread(target=load)
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert caught


def test_a_newer_manifest_says_what_to_do(tmp_path):
    (tmp_path / "manifest.json").write_text('{"version": 99, "of another form": []}')
    with pytest.raises(ValueError, match=r"manifest\.json: .*version 99.*install a newer pyker"):
        pk.load_package(tmp_path)


def test_more_specialisations_than_are_kept_still_give_right_answers():
    k = pk.from_source("import pyker as pk\n@pk.task\ndef k(mode): return mode == 'm0'\n").k
    assert [k(f"m{number}") for number in [*range(300), 0]] == [True, *[False] * 299, True]


def test_many_names_keep_their_own_values_through_branches_and_loops():
    """Enough for several levels of the tree that holds them, and several words of a set of them."""
    names = range(270)
    lines = [
        *(f"y{k} = {k}" for k in names),
        *(f"if n % {k % 5 + 2}: y{k} = y{269 - k} + n" for k in names[::7]),
        "for j in range(n): y269, y16, y0 = y0 + j, y269, y16",
        f"return {', '.join(f'y{k}' for k in names)}",
    ]
    f = pk.from_source("def f(n):\n" + "".join(f"    {line}\n" for line in lines)).f
    on_device = pk.task(f)
    assert [on_device(n) for n in (4, 7)] == [f(4), f(7)]


def test_an_argument_with_too_many_parts_is_not_gone_through():
    value = 1
    for _ in range(30):
        value = value, value
    with pytest.raises(pk.CompileError, match="more than 20000 parts"):
        pk.task(lambda a: 1)(value)
