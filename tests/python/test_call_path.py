"""The usual calls run no Python of pyker's once their types are known, and give what the first call does."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import frames_of_pyker
from like_numpy import assert_same, check

QUICK = """
a + b; 2 * a; a / 3; k // 2; k & 1; 1 << k; a < b; k == 3; -a; abs(a); ~k; a ** 2; a ** 1.7; a[0] @ b[0]
a[1]; a[1, 2]; a[..., None]; a[::-1, 1:]; a[1, ..., 2]; a.sum(); a.max(0); k.sum(axis=-1, keepdims=True)
k.min((0, 1)); k.prod(); (k > 1).any(); (k > 1).all(1); float(a[0, 1]); int(k.sum()); bool(a[0, 0] > 2)
a[k > 5]; a[[2, 0]]; a[k[0, :2], 1:]; a[k[0, 0], k[0, 1]]; a[:, k[0] % 4]; a[0, :3] @ b[:, 1]
a.mean(); a.mean(0); a.mean(axis=(0, 1), keepdims=True)
a.T; a.copy(); a.reshape(2, -1); a.reshape((12,)); a[0][k[0] - 1]; a[0, 0] * b[1, 1]; 2.0 ** a; a.T @ b
"""
UPDATES = ["a += b", "a *= 2", "k >>= 1", "a[0] = 1", "a[1:] = b[:-1]", "a[0, 1] = k[1, 1]", "k[:, 0] = 7"]
UPDATES += ["a[k > 5] = 0", "a[k > 5] += 1", "a[[0, 2]] = a[:2]", "k[k[0, :2], k[0, 1:3]] = k[0, 0]"]


def arrays():
    k = np.arange(1, 13).reshape(3, 4)
    return {"a": k / 8, "b": k[::-1] / 2, "k": k}


@pytest.mark.parametrize("text", [each.strip() for each in QUICK.strip().replace("\n", ";").split(";")])
def test_an_operation(text):
    names = {name: pk.asarray(each, device="native") for name, each in arrays().items()}
    with pk.use("native"):
        for _ in range(2):
            eval(text, names)
        with frames_of_pyker() as frames:
            got = eval(text, names)
    assert not frames
    want = eval(text, arrays())
    assert_same(got, want)
    assert getattr(got, "_is_scalar", False) == isinstance(want, np.generic)


@pytest.mark.parametrize("text", UPDATES)
def test_an_update(text):
    want, got = arrays(), {name: pk.asarray(each, device="native") for name, each in arrays().items()}
    for names in want, want, want, got, got:
        exec(text, {}, names)
    with frames_of_pyker() as frames:
        exec(text, {}, got)
    assert not frames
    assert_same(list(got.values()), list(want.values()))


@pytest.mark.parametrize(
    "text",
    [
        "k + 1; k += 1; k + 2**70",
        "u = k.astype('u1'); u + 1; u + 256",
        "k / 2; k /= 2",
        "k * 1.5; a *= k; k *= a",
        "a + b; a + b.T",
        "a += b; a[0] += b",
        "a.sum(); a.sum(2)",
        "a.sum(); a.sum((0, -2))",
        "a.max(); a[:0].max()",
        "k.sum(); xp.sum(k, dtype='i1') * 99",
        "xp.sum(a, dtype='f4'); a.sum()",
        "k[0, 0] = 2**63",
        "k[0, 0] = a[0, 0] * np.nan",
        "k[0] = 1.9; a[0] = 1j",
        "s = a[0, 0]; t = s; s += 1; s += 1; a[0, 0] = 5; s, t",
        "a / b; xp.seterr(divide='raise'); a / (b * 0)",
        "a[0] @ b[0]; a[0] @ b[:, 0]",
        "a @ b.T, a[:, ::2] @ b.T[::2], a.T @ b[:, 0], (a + 1j) @ (b.T - 2j)",
        "int(a[0, 0] * np.inf)",
        "a[k[0]]",
        "a[k[0]] = 1",
        "a[k > 5] = b[0]",
        "k[k > 5] = 2**63",
        "row = a[k[0, 0]]; row[0] = 9",
        "a.reshape(5, -1)",
        "a.reshape(-1, -1)",
        "a.reshape(2**70)",
        "a.T.reshape(-1), a[:0].reshape(0, 3), a.reshape(-2, 6), a.reshape([6, 2]), a.T.copy().strides",
        "xp.add(a, b, a), xp.add(a, 1, out=b), xp.less(a, b, k), np.multiply(a[0], 2, out=b)",
        "xp.add(a, b, k)",
        "xp.add(a, b, a[0])",
        "xp.add(a[0, 0], 1, a[1, 1])",
        "xp.where(k > 3, k, 0.5), xp.where(k[0, 0] > 3, 1, a[0, 0])",
        "xp.where(k, 2**40, k.astype('i1') * 1.0), xp.where(a, 1, 2**63), xp.where(0.5, k, True)",
        "a[0][k[0] - 3], a[0][k[0, :0]]",
        "a[0][k[0]]",
        "before = a + 1; a[k > 5] = 0; picked = b[k > 5]; b[...] = 0; before, picked",
    ],
)
def test_known_types_change_no_answer_and_no_error(text):
    for _ in range(2):
        check(text, **arrays())


def test_an_update_is_quick_after_the_plain_operation():
    a, scale = pk.asarray(np.ones(3, "f4"), device="native"), np.float32(2)
    a * scale, scale * a
    with frames_of_pyker() as frames:
        a *= scale * a
    assert not frames and a.tolist() == [2, 2, 2]


def test_a_ufunc_takes_one_frame():
    a = pk.asarray([1.0, 4.0])
    xp.sqrt(xp.sqrt(a))
    with frames_of_pyker() as frames:
        root = xp.sqrt(a)
    assert frames == ["__call__"] and root.tolist() == [1, 2]


def totals(x, start, step=1):
    total, count, least = 0.0, 2**62, np.float32(9)
    for i in pk.prange(start, len(x) if step > 0 else -1, step):
        total += x[i]
        count += 2**61
        least = min(least, x[i])
    return total, count, least, i


def corner(x):
    for place in pk.pndrange(x.shape):
        x[place] += 1
    return place


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (totals, (np.arange(100, dtype=np.float32), 3)),
        (totals, (np.arange(3000, dtype=np.float32), 2990, -7)),
        (corner, (np.zeros((3, 4)),)),
    ],
)
def test_a_loop(function, arguments):
    offloaded = pk.offload(function)
    with pk.use("native"):
        for _ in range(2):
            offloaded(*arguments)
        with frames_of_pyker() as frames:
            got = offloaded(*arguments)
    want = function(*arguments)
    assert not frames and got == want and list(map(type, got)) == list(map(type, want))


def test_a_loop_follows_its_functions_defaults(monkeypatch):
    offloaded, x = pk.offload(totals), np.ones(10, np.float32)
    assert offloaded(x, 0)[0] == offloaded(x, 0)[0] == 10
    monkeypatch.setattr(totals, "__defaults__", (5,))
    assert offloaded(x, 0)[0] == 2


@pytest.mark.opencl
def test_hand_written_opencl_c_takes_one_frame():
    scale = pk.Program(
        "kernel void scale(global float* a, const global int* k, float by, uchar more, local int* room) {"
        "  a[get_global_id(0)] = by * k[get_global_id(0)] + more; }"
    ).scale
    a, k, room = pk.zeros(4, np.float32), pk.asarray(np.arange(8, dtype=np.int32)), pk.LocalMemory(8)
    for _ in range(2):
        scale(a, k, 1, 0, room, global_work_size=4)
    with frames_of_pyker() as frames:
        scale(a, k, 0.5, 255, room, global_work_size=4)
    assert frames == ["__call__"] and a.tolist() == [255, 255.5, 256, 256.5]
    scale(a, k[1::2], 1, 0, room, global_work_size=4)
    assert a.tolist() == [1, 3, 5, 7]
    for wrong, error in (
        ((a, k, 1, 256), OverflowError),
        ((a, k, 1, 0.5), TypeError),
        ((k, k, 1, 0), TypeError),
    ):
        with pytest.raises(error):
            scale(*wrong, room, global_work_size=4)
