"""Classes, records and tables in plain entry points, and the launchers that have only those."""

import importlib
import json
import re
import sys

import numpy as np
import pyker as pk
import pytest
from helpers import import_text, output_of

pytestmark = pytest.mark.opencl

SOURCE = """
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np, pyker as pk
from numpy.typing import NDArray
from pyker import bind, clrt, kernel

WEIGHTS = np.array([[1, 2, 1], [-3, 0, np.inf]], np.float32).T
LONG = np.arange(1000.0)
SPIN = [("up", "?"), ("z", "c8")]
GRAIN = np.dtype([("kind", "u1"), ("place", "f8", (2, 3)), ("name", "S3"), ("spin", SPIN)])
ALIGNED = np.dtype([("kind", "u1"), ("mass", "f4"), ("count", "i8")], align=True)

class Pair(NamedTuple):
    x: float
    y: float

    def swapped(self):
        return Pair(self.y, self.x)

class Other(NamedTuple):
    x: float
    y: float

@dataclass
class Setup:
    is_on: bool
    corner: Pair
    small: np.int8
    signed: tuple[np.float32, int]
    phase: complex

    def nudge(self, by):
        self.corner = Pair(self.corner.x + by, self.corner.y)

def product(other):
    return other.x * other.y

def larger(pair, limit):
    return pair if pair.x > limit else None

@kernel
@bind("global_work_size", "len(out)")
def use_classes(Pair_: int, setup: Setup, out: pk.float64[:, :]):
    i = clrt.get_global_id(0)
    own = Setup(setup.is_on, setup.corner, setup.small, setup.signed, setup.phase)
    pair = own.corner
    for _ in range(i):
        pair = Pair(pair.y, pair.x + 1)
        own.nudge(0.5)
    found = larger(pair.swapped() if own.is_on else pair, 3.0)
    out[i, 0] = -1.0 if found is None else found.y
    out[i, 1] = product(Other(pair.x, pair.y)) + product(own.corner)
    out[i, 2] = (own.phase * own.phase).imag + own.small + own.signed[0] * own.signed[1] + Pair_

@kernel
@bind("global_work_size", "grains.shape")
def use_records(grains: NDArray[GRAIN], out: pk.float64[:, :]):
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    grains[i, j]["place"][1] += grains[i, j]["place"][0] * grains[i, j]["kind"]
    grains[i, j]["spin"]["z"] *= 1j if grains[i, j]["spin"]["up"] else 2
    out[i, j] = grains[i, j]["place"].sum()

@kernel
@bind("global_work_size", "len(cells)")
def count(cells: NDArray[ALIGNED], extra: pk.float32[:]):
    i = clrt.get_global_id(0)
    cells[i]["mass"] += extra[i]
    pk.atomic.add(cells["count"], 0, cells[i]["kind"])

def weight(row, column):
    return WEIGHTS[row, column]

@kernel
@bind("global_work_size", "len(out)")
def use_tables(out: pk.float64[:]):
    i = clrt.get_global_id(0)
    out[i] = weight(i // 2, i % 2) + LONG[-1 - i]

def first_row(k, table=np.array([1.0, 2.0])):
    return table[k]

def second_row(k, table=np.array([30.0, 40.0, 50.0])):
    return table[k]

@kernel
@bind("global_work_size", "len(out)")
def use_namesakes(out: pk.float64[:]):
    i = clrt.get_global_id(0)
    out[i] = first_row(i % 2) + second_row(i)

@dataclass
class Limits:
    low: float
    high: float | None = None

@kernel
@bind("global_work_size", "len(cells)")
def unpack(cells: NDArray[ALIGNED], limits: Limits, halves: pk.float16[:]):
    kind, mass, _ = cells[clrt.get_global_id(0)]
    is_open = limits.high is None
    bound = limits.low if limits.high is None else limits.high
    halves[clrt.get_global_id(0)] = kind + mass + bound + is_open

def scrambled(x):
    return x * 0x2545F4914F6CDD1D

@kernel
@bind("global_work_size", "len(out)")
def mask_a_helpers_product(out: pk.int64[:]):
    i = clrt.get_global_id(0)
    out[i] = scrambled(i + 1000) & 0xFFFF

@dataclass
class Gas:
    gamma: float

def scaled(x, by):
    return x * (by - 1)

@kernel
@bind("global_work_size", "len(e)")
def stay_single(e: pk.float32[:], gas: Gas):
    e[clrt.get_global_id(0)] = scaled(e[clrt.get_global_id(0)], 1.4) * gas.gamma
"""


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("structs")
    module = import_text(folder / "structured.py", SOURCE)
    output_of(folder, "-m", "pyker", "compile", "structured.py", "--plain", "--check")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield module, importlib.import_module("structured_cl"), folder / "structured_cl"
    del sys.modules["structured_cl"]


def assert_alike(both, name, make_arguments):
    """Gives the launcher's arguments."""
    ours, theirs = make_arguments(), make_arguments()
    getattr(both[1], name)(*ours, device="cpu:0")
    getattr(both[0], name)(*theirs, device="host")
    for got, want in zip(ours, theirs, strict=True):
        if isinstance(got, np.ndarray):
            assert np.array_equal(got, want)
    return ours


def parameters_of(both, name):
    listed = re.search(rf"kernel void {name}\((.*?)\)", (both[2] / f"{name}.cl").read_text(), re.DOTALL)[1]
    return [" ".join(each.split()) for each in listed.split(",")]


@pytest.mark.parametrize("is_on", [False, True])
def test_an_instance_is_a_struct(both, is_on):
    setup = both[0].Setup(is_on, both[0].Pair(1.0, 2.0), np.int8(-3), (np.float32(0.5), 6), 1 + 2j)
    assert_alike(both, "use_classes", lambda: [7, setup, np.zeros((6, 3))])
    assert parameters_of(both, "use_classes")[1] == "Setup setup"
    assert "static Pair Pair_swapped(Pair self)" in (both[2] / "use_classes.cl").read_text()


def grains_like(dtype):
    random = np.random.default_rng(0)
    grains = np.zeros((4, 6), dtype)
    grains["kind"], grains["name"] = random.integers(0, 9, (4, 6)), b"abc"
    grains["place"] = random.integers(0, 99, (4, 6, 2, 3))
    grains["spin"]["up"], grains["spin"]["z"] = random.random((4, 6)) < 0.5, 1 + 2j
    return grains


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, 1::2], np.s_[:1, :1], np.s_[:0]])
@pytest.mark.parametrize("align", [False, True])
def test_records_are_structs_however_the_callers_lie(both, view, align):
    def make_arguments():
        grains = grains_like(np.dtype(both[0].GRAIN.descr, align=align))[view]
        return [grains, np.zeros(grains.shape)]

    assert_alike(both, "use_records", make_arguments)
    assert parameters_of(both, "use_records")[0] == "global grains_record_t* grains"


def test_so_are_records_on_the_device(both):
    cells, extra = np.ones(9, both[0].ALIGNED), np.arange(9, dtype=np.float32)
    on_device = pk.asarray(cells, device="cpu:0")
    both[1].count(on_device, extra)
    both[0].count(cells, extra, device="host")
    assert np.array_equal(on_device.get(), cells)


def test_a_copy_of_records_is_not_made_where_it_would_hide_an_alias(both):
    cells = pk.asarray(np.ones(9, both[0].ALIGNED), device="cpu:0")
    with pytest.raises(ValueError, match="may share memory"):
        both[1].count(cells, cells["mass"])
    assert (cells.get()["mass"] == 1).all()


def test_a_field_of_another_shape_is_refused(both):
    fields = [("place", "f8", (2, 2)) if each[0] == "place" else each for each in both[0].GRAIN.descr]
    with pytest.raises(ValueError, match="lacks the shape"):
        both[1].use_records(np.zeros((1, 1), fields), np.zeros((1, 1)), device="cpu:0")


def test_a_short_table_is_a_constant_array(both):
    assert_alike(both, "use_tables", lambda: [np.zeros(6)])
    text = (both[2] / "use_tables.cl").read_text()
    assert "constant float WEIGHTS[6] = {1.0f, -3.0f, 2.0f, 0.0f, 1.0f, INFINITY};" in text
    assert [each for each in parameters_of(both, "use_tables") if "const" in each] == [
        "global const double* LONG"
    ]
    with pytest.raises(IndexError):
        both[1].use_tables(np.zeros(7), device="cpu:0")


def test_two_tables_may_have_one_name(both):
    (out,) = assert_alike(both, "use_namesakes", lambda: [np.zeros(3)])
    assert out.tolist() == [31, 42, 51]


@pytest.mark.parametrize("high", [None, 5.0])
def test_each_alternative_of_a_field_is_compiled(both, high):
    assert_alike(
        both, "unpack", lambda: [np.ones(2, both[0].ALIGNED), both[0].Limits(3.0, high), np.zeros(2, "f2")]
    )


def test_an_int_is_exact_though_another_function_masks_it(both):
    (out,) = assert_alike(both, "mask_a_helpers_product", lambda: [np.zeros(4, np.int64)])
    assert out[0] == 1000 * 0x2545F4914F6CDD1D & 0xFFFF


def test_keeping_a_helper_whole_brings_no_doubles(both):
    assert_alike(both, "stay_single", lambda: [np.ones(4, np.float32), both[0].Gas(1.5)])
    assert "double" not in (both[2] / "stay_single.cl").read_text()


def test_a_launcher_is_refused_where_numpy_would_raise(both):
    with np.errstate(all="raise"), pytest.raises(pk.CompileError, match="floating-point errors"):
        both[1].use_tables(np.zeros(6), device="cpu:0")


@pytest.mark.parametrize("name", ["use_classes", "use_records"])
def test_a_member_outside_its_struct_is_damage(both, tmp_path, name):
    manifest = json.loads((both[2] / "manifest.json").read_text())
    assert manifest["version"] == 2
    [kernel] = (each for each in manifest["kernels"] if each["name"] == name)
    for parameter in kernel["specialisations"][0]["entry_points"][0]["parameters"]:
        if "members" in parameter:
            parameter["members"][-1]["offset"] = parameter["bytes"] - 1
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="must lie inside its struct"):
        pk.load_package(tmp_path)
