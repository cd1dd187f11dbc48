"""Elements and what is computed from them. The native device holds them by value."""

import pickle
import weakref

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import add, counting
from like_numpy import check

DTYPES = ["?", "i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
OPERATIONS = """
    x + y | x - 2 | 3 * x | x / y | x // y | x % 2.5 | x & y | x >> 1 | x < y | x == 3 | -x | abs(x) | x**2
    x**y | 2.0**x | x + 300 | x * 1j | np.float32(2) * x | xp.sqrt(y) | xp.maximum(x, y) | bool(x) | x * a
"""


@pytest.mark.parametrize("first", DTYPES)
@pytest.mark.parametrize("second", ["u1", "i8", "f4", "c16"])
def test_arithmetic_on_elements(first, second):
    a, b = np.array([3, 0]).astype(first), np.array([1, 2]).astype(second)
    for operation in OPERATIONS.strip().replace("\n", "|").split("|"):
        # The first time, Python finds the types.
        check(f"x, y = a[0], b[-1]; [{operation.strip()} for _ in range(2)]", "native", a=a, b=b)


@pytest.mark.parametrize(
    "text",
    [
        "x = a[0, 0]; a[0, 0] = 9; y = x; x += 1; x, y",
        "kept = [a[k % 2, k % 3] * k for k in range(100)]; kept",
        "t = a + 1; a[1, 2] = a[0, 1] / 4; a[-1, -3] += 2; t",
        "k[0] = a[1, 1]; k[1] = True; a[0, 0] = k[2]; z[0] = 2j; z[1] = z[0] * a[1, 0]",
        "k[0] = 2**70",
        "k[0] = float('nan')",
        "a[0, 0] = 1j",
        "a[2, 0]",
        "a[0, -4] = 1",
        "a[k[1], k[2]], a[np.int8(1)], a[k[0]:k[1] + 1], [7, 8, 9][k[1]], range(k[2])[-1]",
        "a[k[2], 0]",
        "a[a[0, 0], 0]",
        "a[np.True_].shape, a[k[0] == 0].shape",
        "a[0, 0][...].shape, a[0, 1].real, z[1].imag, a[1, 1].astype('i1'), xp.stack([k[0], k[1]])",
        "a[0, 0][()] = 1",
        "del a[0]",
        "pow(k[1], 2, 3)",
        "a[0] @ a[1], xp.dot(a[:, 0], a[::-1, 1]), a[0, :0] @ a[1, :0], a[0, :1] @ a[1, :1], z @ z",
        "a @ a.T, a[:, 0] @ a, a[:, ::2] @ a[0, 1:], xp.dot(a.T, a[::-1]), a[:0] @ a.T, a[:, :0] @ a[:0]",
        "a[0] @ a[:, 0]",
    ],
)
@pytest.mark.parametrize("device", [None, "native"])
def test_elements_are_read_and_written_as_in_numpy(text, device):
    check(text, device, a=np.arange(6.0).reshape(2, 3), k=np.arange(3), z=np.arange(2) * 1j)


def test_a_loop_over_elements_launches_nothing():
    a = pk.asarray(np.ones(50), device="native")
    a[1] += a[0]
    with counting() as counts:
        for k in range(2, 50):
            a[k] += a[k - 1]
    assert counts.launches == 0 and a.tolist() == list(range(1, 51))


def test_an_element_is_an_array_to_all_other_code():
    a = pk.asarray([1.5, 2.5], device="native")
    reference = weakref.ref(a[0])
    others = [a[1] for _ in range(40)]
    assert reference() is None or reference() == 1.5
    assert others[0].device is a.device and others[1].get() == pickle.loads(pickle.dumps(others[2])) == 2.5
    with pk.use("host"):
        assert (others[3] + 1).device.kind == "host"
    assert xp.full(2, others[4]).tolist() == [2.5, 2.5]


def test_an_element_raises_the_error_of_its_kernel():
    with pk.use("native"):
        x = pk.zeros(3)
        add(x[:2], x, x)
        with pytest.raises(IndexError):
            float(x[0] + 1)
