"""The forms of the matrix product that only a GPU chooses."""

import pyker as pk
import pytest
from pyker import clrt
from pyker._algorithms.linalg import matmul_few_rows, matmul_matrix_units, ptx
from pyker._algorithms.linalg.factorisation import launch_rows
from test_algorithms import assert_same, backwards, numbers, transposed


def check_product(multiply, sizes, dtype, place, mode="store"):
    batch, m, k, n = sizes
    a, b, c = (
        numbers((batch, m, k), dtype),
        numbers((batch, k, n), dtype, 1),
        numbers((batch, m, n), dtype, 2),
    )
    out = pk.asarray(c)
    multiply(place(a), place(b), mode, out)
    assert_same(out, a @ b if mode == "store" else c - a @ b)


@pytest.mark.parametrize(
    ("sizes", "dtype", "mode"),
    [
        ((2, 3, 7, 300), "int32", "store"),
        ((1, 8, 1001, 1100), "float32", "store"),
        ((1, 13, 6, 256), "complex128", "subtract"),
    ],
)
def test_a_few_rows(sizes, dtype, mode):
    check_product(matmul_few_rows.multiply_few_rows, sizes, dtype, pk.asarray, mode)


@pytest.fixture
def matrix_units(monkeypatch):
    """The device's own, or else the same instructions in the kernel language."""
    if pk.zeros(1).device._matrix_unit_rows:
        return

    operands = pk.zeros((3, 4096))

    def multiply_as_a_warp(upper, lower, factor, sums):
        """`mma.m16n8k4`, by the layouts in the PTX ISA."""
        item = clrt.get_global_id(0)
        first, y, x = item // 32 * 32, item % 32 // 4, item % 4
        clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
        operands[0, item], operands[1, item], operands[2, item] = upper, lower, factor
        clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
        result = sums.copy()
        for place in range(4):
            for k in range(4):
                column = 2 * x + place % 2
                result[place] += operands[place // 2, first + 4 * y + k] * operands[2, first + 4 * column + k]
        return result

    def copy_element(row, skip, step, is_there, stages, stage, place):
        stages[(stage, *place)] = row[skip + step] if is_there else 0

    monkeypatch.setattr(ptx, "multiply_8_rows_twice", multiply_as_a_warp)

    def launch_with_strides_of_one(function, device, count, rows, a, b, strides, *others):
        assert strides == (a.strides[2], b.strides[1])
        launch_rows(function, device, count, rows, a, b, (1, 1), *others)

    monkeypatch.setattr(matmul_matrix_units, "launch_rows", launch_with_strides_of_one)
    monkeypatch.setattr(matmul_matrix_units, "_copy_element", copy_element)
    for name in "end_batch_of_copies", "await_all_batches_but_one", "await_all_batches":
        monkeypatch.setattr(ptx, name, lambda: None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "dtype", "place", "mode"),
    [
        ((2, 70, 38, 66), "float64", pk.asarray, "store"),
        ((1, 66, 600, 20), "float64", transposed, "store"),
        ((1, 66, 22, 130), "float64", pk.asarray, "subtract"),
        ((1, 17, 3, 65), "complex128", backwards, "subtract"),
    ],
)
def test_matrix_units(matrix_units, sizes, dtype, place, mode):
    check_product(matmul_matrix_units.multiply_tiles, sizes, dtype, place, mode)


@pytest.mark.slow
@pytest.mark.parametrize("width", [96, 128])
def test_wide_tiles_on_matrix_units(matrix_units, monkeypatch, width):
    monkeypatch.setattr(matmul_matrix_units, "_WIDTHS", (width,))
    check_product(matmul_matrix_units.multiply_tiles, (1, 70, 21, 150), "float64", pk.asarray)
