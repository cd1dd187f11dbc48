"""Our arrays in other libraries, and theirs in pyker. The stand-ins offer only what such libraries share."""

import collections
import gc
import io
import runpy
from pathlib import Path

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
import scipy.integrate
import scipy.interpolate
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.sparse
import scipy.stats
from helpers import CPU, add
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

GRID = np.random.default_rng(0).random((4, 6))
VIEWS = ["a", "a.T", "a[::-1, 1::2]", "a[:0]", "a[1, 2, ...]", "a[:, None, 3]"]
DTYPES = "?", "i1", "u2", "i4", "u8", "f2", "f4", "c8", "c16"
packaged_sum = runpy.run_path(str(Path(__file__).parents[2] / "cli/stored_v1/__init__.py"))["sum"]


class Exporter:
    """In the host's memory, as a tensor of PyTorch's on the CPU is."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return 1, 0


class OldExporter(Exporter):
    """From before version 1 of DLPack, whose capsules cannot say whether they may be written."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class FarExporter(Exporter):
    """On a device that pyker cannot reach, so it gives only copies."""

    def __dlpack__(self, *, dl_device=None, copy=None, **options):
        if dl_device != (1, 0) or copy is False:
            raise BufferError("the array is not in the host's memory")
        return self.array.copy().__dlpack__(**options)

    def __dlpack_device__(self):
        return 10, 0


class Convertible:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return np.array(self.array, dtype, copy=copy)


EXPORTERS = Exporter, OldExporter, FarExporter


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


@pytest.mark.parametrize("device", ["host", None])
@pytest.mark.parametrize("view", VIEWS)
def test_views_go_through_dlpack_both_ways(view, device):
    want = eval(view, {"a": GRID})
    exported = np.from_dlpack(eval(view, {"a": pk.asarray(GRID, device=device)}), device="cpu")
    np.testing.assert_array_equal(exported, want, strict=True)
    for source in want, *(kind(want) for kind in EXPORTERS):
        np.testing.assert_array_equal(pk.from_dlpack(source, device=device).get(), want, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_type_goes_through_dlpack(dtype):
    want = np.arange(3).astype(dtype)
    np.testing.assert_array_equal(
        np.from_dlpack(pk.from_dlpack(Exporter(want), copy=True)), want, strict=True
    )


@pytest.mark.parametrize(("copy", "is_shared"), [(None, True), (False, True), (True, False)])
def test_copy_decides_what_is_shared(copy, is_shared):
    theirs, ours = np.zeros(4), pk.zeros(4, device="host")
    pk.from_dlpack(Exporter(theirs[::-2]), device=CPU, copy=copy)[0] = 1
    np.from_dlpack(ours[::-2], copy=copy)[0] = 1
    assert theirs.tolist() == ours.tolist() == [0, 0, 0, is_shared]


def test_what_needs_a_copy_says_so():
    far = FarExporter(np.zeros(2))
    with pytest.raises(BufferError, match="without a copy"):
        pk.from_dlpack(far, copy=False)
    with pytest.raises(ValueError, match="without a copy"):
        pk.asarray(far, copy=False)
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(pk.zeros(2, device="host")[0], copy=False)
    copied = pk.from_dlpack(far)
    copied[0] = 1
    assert copied.tolist() == [1, 0] and not far.array.any()


def test_read_only_memory_stays_so():
    with pytest.raises(ValueError, match="read-only"):
        pk.from_dlpack(Exporter(read_only(GRID)), device=CPU)[0] = 1
    repeated = xp.broadcast_to(pk.asarray([1, 2], device="host"), (2, 2))
    assert (
        not np.from_dlpack(repeated).flags.writeable and np.from_dlpack(repeated, copy=True).flags.writeable
    )


def test_the_capsule_has_the_version_that_was_asked_for():
    array = pk.asarray([1, 2], device="host")
    for version, name in (None, "dltensor"), ((0, 8), "dltensor"), ((1, 0), "dltensor_versioned"):
        assert f'"{name}"' in repr(array.__dlpack__(max_version=version))
    # An old capsule cannot say that it is read-only, so it gets a copy.
    repeated = xp.broadcast_to(array, (2, 2))
    assert np.from_dlpack(OldExporter(repeated)).tolist() == [[1, 2], [1, 2]]
    with pytest.raises(BufferError, match="without a copy"):
        repeated.__dlpack__(copy=False)


def test_what_dlpack_cannot_hold_is_refused():
    with pytest.raises(BufferError, match="DLPack"):
        np.from_dlpack(pk.zeros(2, [("x", "f4")]))
    with pytest.raises(BufferError, match="DLPack device"):
        pk.zeros(2).__dlpack__(dl_device=(10, 0))
    with pytest.raises(AttributeError, match="__dlpack__"):
        pk.from_dlpack([1, 2])


def test_shared_memory_outlives_its_exporter():
    ours = pk.from_dlpack(Exporter(np.arange(1e5)))
    theirs = np.from_dlpack(pk.asarray(np.arange(1e5), device="host"))
    gc.collect()
    litter = [np.zeros(100_000) for _ in range(4)]
    assert ours.get()[-1] == theirs[-1] == 99_999 and litter


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("module", [np, xp])
def test_arrays_are_saved_and_loaded(module, tmp_path):
    records = np.array([(1, (2, 3))], [("n", "i2"), ("v", "f4", (2,))])
    for want in GRID.T[::2], GRID[0, 0], records:
        module.save(tmp_path / "one.npy", pk.asarray(want))
        module.savez_compressed(tmp_path / "many.npz", named=pk.asarray(want))
        loaded = module.load(tmp_path / "one.npy")
        assert isinstance(loaded, np.ndarray if want is records else module.ndarray)
        with np.load(tmp_path / "many.npz") as archive:
            for each in np.asarray(loaded), archive["named"]:
                np.testing.assert_array_equal(each, want, strict=True)
    text = io.StringIO()
    module.savetxt(text, pk.asarray(GRID))
    np.testing.assert_array_equal(np.asarray(module.loadtxt(io.StringIO(text.getvalue()))), GRID)


@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
@pytest.mark.parametrize(
    "call",
    [
        "plot(a[0], a[1])",
        "plot(a)",
        "scatter(a[0], a[1], s=a[2], c=a[3])",
        "imshow(a, vmax=a[0, 0])",
        "contourf(a)",
        "pcolormesh(a)",
        "hist(a[0])",
        "bar(a[0], a[1])",
        "errorbar(a[0], a[1], a[2])",
        "fill_between(a[0], a[1])",
        "quiver(a, a)",
        "axhline(a[0, 0])",
    ],
)
def test_matplotlib_draws_the_same_picture(call):
    def picture(a):
        canvas = FigureCanvasAgg(Figure((1, 1), 40))
        axes = canvas.figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
        eval(f"axes.{call}", {"axes": axes, "a": a})
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    np.testing.assert_array_equal(picture(pk.asarray(GRID)), picture(GRID))


@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
@pytest.mark.parametrize(
    "call",
    [
        "linalg.solve(a[:, :4], a[:, 4])",
        "ndimage.gaussian_filter(a, 1)",
        "signal.fftconvolve(a[0], a[1])",
        "fft.dct(a)",
        "special.erf(a)",
        "stats.skew(a)",
        "integrate.simpson(a)",
        "interpolate.CubicSpline(range(6), a[0])(a[1])",
        "sparse.csr_array(a) @ a[0]",
    ],
)
def test_scipy_gives_the_same_answer(call):
    got, want = (eval(f"scipy.{call}", {"scipy": scipy, "a": a}) for a in (pk.asarray(GRID), GRID))
    np.testing.assert_allclose(np.asarray(got), want, rtol=1e-12)


@pk.offload
def add_in_a_loop(a, b, out):
    for i in pk.prange(4):
        out[i] = a[i] + b[i]


@pytest.mark.parametrize(
    ("call", "device"), [(add, None), (add, "host"), (add_in_a_loop, None), (packaged_sum, None)]
)
class TestAsArguments:
    @pytest.fixture(autouse=True)
    def on_the_device(self, device):
        with pk.use(pk.empty(0, device=device).device):
            yield

    @pytest.mark.parametrize("kind", EXPORTERS)
    def test_they_are_read_and_written(self, call, kind):
        source, out = np.arange(4, dtype=np.float32), np.zeros(8, np.float32)
        call(kind(source), kind(source[::-1]), Exporter(out[::2]))
        assert out.tolist() == [3, 0] * 4

    def test_they_mix_with_ours(self, call):
        both = Exporter(np.ones(4, np.float32))
        call(both, pk.asarray(both.array), both)
        assert both.array.tolist() == [2] * 4

    def test_a_write_that_would_be_lost_is_refused(self, call):
        ones = np.ones(4, np.float32)
        for target in FarExporter(ones), Exporter(read_only(ones)):
            with pytest.raises(ValueError, match="read-only"):
                call(ones, ones, target)


def test_a_kernel_takes_them_by_name_and_in_tuples():
    @pk.task
    def total(pair, *, last):
        return pair.first[0] + pair.rest[0][1] + last[2]

    a = Exporter(np.array([1, 10, 100]))
    assert total(collections.namedtuple("Pair", "first rest")(a, (a,)), last=a) == 111


def test_a_kernel_refuses_what_can_only_be_converted():
    with pytest.raises(TypeError, match="'a' is a Convertible"):
        add(Convertible(GRID[0]), GRID[0], np.empty(6))


@pytest.mark.parametrize("kind", [*EXPORTERS, Convertible])
@pytest.mark.parametrize(
    "text",
    [
        "a + b",
        "b - a",
        "xp.add(b, b)",
        "xp.where(a > 0.5, b, a)",
        "xp.concatenate([a, b])",
        "xp.sum(b)",
        "a @ b",
        "xp.array(b, 'f4')",
        "xp.asarray(b)",
        "xp.zeros_like(b)",
        "xp.shape(b)",
        "a[index]",
        "a[mask]",
        "xp.take(a, index)",
        "xp.take_along_axis(a, index, 0)",
        "xp.full_like(a, b)",
        "xp.sum(a, where=mask)",
        "xp.roll(a, index)",
        "xp.copyto(a, b, where=mask) or a",
        "xp.polyfit(a, b, 1)",
        "a.__setitem__(slice(None), b) or a",
        "a.__iadd__(b)",
    ],
)
@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
def test_they_are_operands(text, kind):
    others = {"b": GRID[1], "index": np.array([3, 1]), "mask": GRID[2] > 0.5}
    got = eval(text, {"xp": xp, "a": pk.asarray(GRID[0]), **{name: kind(x) for name, x in others.items()}})
    want = eval(text, {"xp": np, "a": GRID[0].copy(), **others})
    np.testing.assert_allclose(np.asarray(got), want, rtol=1e-12, strict=True)


def test_an_operand_is_copied_at_once():
    theirs = np.ones(3)
    total = pk.zeros(3) + Exporter(theirs)
    theirs[:] = 7
    assert total.tolist() == [1, 1, 1]
