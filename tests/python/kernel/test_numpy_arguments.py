import numpy as np
import pyker as pk
import pytest
from helpers import ADD_SCRIPT, add, counting, output_of, run_python
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "out.shape")
def copy(a, out):
    i = clrt.get_global_id(0)
    j = clrt.get_global_id(1)
    out[i, j] = a[i, j]


@kernel
@bind("global_work_size", 1)
def running_sum(a, out):
    for i in range(len(out)):
        out[i] += a[i]


def unaligned(count):
    return np.zeros(8 * count + 1, np.uint8)[1:].view(np.float64)


VIEWS = {
    "fortran": lambda: np.zeros((4, 3)).T,
    "reversed": lambda: np.zeros((6, 4))[::-2, ::-1],
    "sparse": lambda: np.zeros((300, 400))[::100, 1::100],
    "unaligned": lambda: unaligned(12).reshape(3, 4),
    "swapped": lambda: np.zeros((3, 4), ">f8"),
    "field": lambda: np.zeros((3, 4), [("tag", "u1"), ("x", "f8")])["x"],
}


@pytest.mark.parametrize("make", VIEWS.values(), ids=VIEWS)
def test_any_view_is_read_and_written_as_numpy_would(make):
    values, view, expected, back = np.arange(1.0, 13).reshape(3, 4), make(), make(), np.zeros((3, 4))
    copy(values, view)
    copy(view, back)
    expected[...] = values
    np.testing.assert_array_equal(back, values)
    assert view.base is None or view.base.tobytes() == expected.base.tobytes()


def test_a_broadcast_array_may_be_read_but_not_written():
    row, out = np.broadcast_to(np.arange(4.0), (3, 4)), np.zeros((3, 4))
    copy(row, out)
    np.testing.assert_array_equal(out, row)
    with pytest.raises(ValueError, match="writes to 'out', which is read-only"):
        copy(out, row)


@pytest.mark.parametrize("step", [1, 1000])
def test_overlapping_views_see_each_other_s_writes(step):
    a = np.ones(6 * step)[::step]
    running_sum(a[:-1], a[1:])
    assert a.tolist() == [1, 2, 3, 4, 5, 6]


def test_fields_of_one_record_array_share_no_bytes():
    for align in (False, True):
        records = np.ones(5, np.dtype([("n", "i4"), ("x", "f8")], align=align))
        add(records["n"], records["x"], records["x"])
        assert records.tolist() == [(1, 2.0)] * 5


def test_overlap_that_cannot_be_honoured_is_refused():
    a, odd = np.zeros(4), unaligned(5)
    with pytest.raises(ValueError, match="dtypes differ"):
        add(a, a.view(np.int64), a)
    with pytest.raises(ValueError, match="unaligned"):
        running_sum(odd[:-1], odd[1:])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ma.masked_array([1.0], [True]), "masked array; pass its filled"),
        (np.ones(1, np.longdouble), "array of float.*astype"),
        (np.ones(1, object), "array of object"),
        (np.ones(1, "M8[s]"), "array of datetime64"),
        (np.ones((1, 1)).view(np.matrix), "a matrix.*np.asarray"),
        ([1.0], "a list.*np.asarray"),
    ],
)
def test_unsupported_arrays_say_what_to_do(array, message):
    with pytest.raises(TypeError, match=message):
        add(array, np.ones(1), np.ones(1))


def test_a_memory_map(tmp_path):
    mapped = np.memmap(tmp_path / "data", np.float64, "w+", shape=3)
    add(np.ones(3), np.ones(3), mapped)
    assert mapped.tolist() == [2, 2, 2]


def test_empty_arrays_are_arguments_like_any_other():
    for empty in (np.empty(0), pk.empty(0)):
        with counting() as counts:
            running_sum(np.ones(1), empty)
        assert counts.launches == 1
        with pytest.raises(IndexError):
            running_sum(empty, np.ones(1))


@pytest.mark.opencl
def test_a_device_with_its_own_memory_gets_only_the_copies_it_needs(tmp_path):
    code = """
    huge = np.ones((1000, 1000))
    add(huge[:, 0], huge[:, 1], huge[:, 2])
    print(pk.stats().bytes_to_device, pk.stats().bytes_to_host, huge.sum())
    """
    assert (
        output_of(tmp_path, code=code, prelude=ADD_SCRIPT, PYKER_PRETEND="discrete") == "24000 8000 1001000.0"
    )


@pytest.mark.opencl
def test_uploading_a_large_array_again_and_again_warns_once(tmp_path):
    code = """
    import warnings
    warnings.simplefilter("always")
    a, out = np.ones(1 << 20), np.ones(4)
    for _ in range(20):
        add(a, a, out)
    """
    done = run_python(tmp_path, code=code, prelude=ADD_SCRIPT, PYKER_PRETEND="discrete")
    assert done.returncode == 0
    assert done.stderr.count("PerformanceWarning: the NumPy array 'a'") == 1
