"""Vector types as plain Python, as dtypes and as annotations."""

import pickle

import numpy as np
import pyker as pk
import pytest
from helpers import output_of
from pyker import _vectors, bind, clrt, kernel
from pyker._vectors import Vector, VectorType


def test_every_type_is_public_and_hides_no_number_type():
    kinds = {name: kind for name, kind in vars(_vectors).items() if isinstance(kind, VectorType)}
    assert len(kinds) == 55
    for name, kind in kinds.items():
        assert name in pk.__all__ and getattr(pk, name) is kind is pickle.loads(pickle.dumps(kind))
    assert pk.float32x16.dtype == np.dtype((np.float32, 16)) and pk.float16.dtype == np.float16
    assert pk.uchar3.dtype == np.dtype((np.uint8, 3)) and pk.long8.dtype == np.dtype((np.int64, 8))


def test_rare_parts_are_loaded_at_first_use(tmp_path):
    code = """
        import sys, pyker
        print({"pyker._vectors", "pyker._vectorize", "pyker.atomic", "pyker._host"} & set(sys.modules))
        print(set(pyker.__all__) <= set(dir(pyker)), hasattr(pyker, "float5"))
        from pyker import *
        print(float4, atomic.__name__, vectorize.__name__)
    """
    assert output_of(tmp_path, code=code) == "set()\nTrue False\npyker.float4 pyker.atomic vectorize"


@pytest.mark.parametrize(
    ("parts", "want"),
    [
        ((), [0, 0, 0, 0]),
        ((7,), [7, 7, 7, 7]),
        ((1, 2.9, True, np.int8(-4)), [1, 2, 1, -4]),
        (((1, 2), np.array([3.5]), 4), [1, 2, 3, 4]),
        ((pk.float3(1, 2, 3), 0), [1, 2, 3, 0]),
    ],
)
def test_construction(parts, want):
    vector = pk.int4(*parts)
    assert (type(vector), vector.dtype, vector.tolist()) == (Vector, np.int32, want)


@pytest.mark.parametrize(
    ("parts", "error"),
    [
        ((1, 2, 3), ValueError),
        (((1,),), ValueError),
        ((256,), OverflowError),
        ((np.ones((2, 1)),), TypeError),
        (("1",), TypeError),
        ((None, 1), TypeError),
    ],
)
def test_bad_parts(parts, error):
    with pytest.raises(error):
        pk.uchar2(*parts)


@pytest.mark.parametrize(
    ("length", "name", "lanes"),
    [
        (4, "y", 1),
        (4, "wzx", [3, 2, 0]),
        (16, "s01aF", [0, 1, 10, 15]),
        (8, "hi", [4, 5, 6, 7]),
        (4, "odd", [1, 3]),
        (3, "lo", [0, 1]),
        (3, "hi", 2),
        (3, "even", [0, 2]),
        (2, "lo", 0),
    ],
)
def test_swizzles(length, name, lanes):
    plain = np.arange(length, dtype=np.float64)
    vector = getattr(pk, f"double{length}")(plain)
    part = getattr(vector, name)
    assert type(part) is (Vector if isinstance(lanes, list) else np.float64)
    setattr(vector, name, -1 - part)
    assert part.tolist() == lanes
    plain[lanes] = -1 - plain[lanes]
    assert vector.tolist() == plain.tolist()


def test_a_swizzle_may_be_assigned_its_own_vector():
    vector = pk.int3(1, 2, 3)
    vector.zyx = vector
    vector.xy += 10
    assert vector.tolist() == [13, 12, 1]


def test_bad_swizzles():
    vector = pk.float3()
    for name, error in ("w", IndexError), ("s3", IndexError), ("xs", AttributeError):
        with pytest.raises(error):
            getattr(vector, name)
        with pytest.raises(error):
            setattr(vector, name, 1)
    with pytest.raises(ValueError, match="broadcast"):
        vector.xy = 1, 2, 3
    with pytest.raises(AttributeError, match="rank 2"):
        _ = vector[None].x


@pytest.mark.parametrize(
    "reduce",
    [
        np.sum,
        np.max,
        np.mean,
        np.std,
        np.prod,
        np.any,
        np.argmin,
        np.linalg.norm,
        lambda v: v @ v,
        lambda v: v.dot(v),
    ],
)
def test_a_full_reduction_is_a_plain_scalar(reduce):
    assert repr(reduce(pk.float3(1, 2, 4))) == repr(reduce(np.float32([1, 2, 4])))


def test_arithmetic_is_numpy_s():
    vector = pk.uchar2(200, 3)
    assert ((vector * 2).x, (vector / 2).y, (vector > 3).yx.tolist()) == (144, 1.5, [False, True])
    assert pickle.loads(pickle.dumps(vector)).y == 3


def test_as_a_dtype():
    for array in np.zeros(3, pk.half4), pk.zeros(3, pk.half4).get():
        np.testing.assert_array_equal(array, np.zeros((3, 4), np.float16), strict=True)


@pytest.mark.parametrize("device", [None, "host"])
def test_annotated_arrays_have_vectors_for_rows(device):
    @kernel
    @bind("global_work_size", "len(a)")
    def shift(a: "pk.float4[:]", by: pk.float2, scale):
        i = clrt.get_global_id(0)
        a[i].wx = a[i].xy + by.yx * scale.z

    a = pk.asarray(np.float32([[1, 2, 3, 4], [5, 6, 7, 8]]))
    shift(a, np.float32([10, 20]), pk.int3(0, 0, 2), device=device)
    assert a.get().tolist() == [[22, 2, 3, 41], [26, 6, 7, 45]]
    with pytest.raises((TypeError, ValueError), match="'a'"):
        shift(np.zeros((2, 3), np.float32), pk.float2(), pk.int3(), device=device)
    assert repr(pk.float4[:, :]) == "pyker.float4[:, :]"
