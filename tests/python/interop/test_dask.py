"""Device arrays as the chunks of Dask's: in this process's threads, and on a cluster of worker processes."""

import os
import re
import runpy
import signal
import sys
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pyker as pk
import pytest
from dask.base import tokenize
from dask.sizeof import sizeof
from distributed import Client, LocalCluster, wait
from helpers import NO_OPENCL, counting, output_of, run_python
from pyker.dask import DevicePlugin
from scipy import ndimage

SAMPLE = Path(__file__).parents[3] / "samples/dask_stencil.py"
GRID = np.random.default_rng(0).random((12, 8))


def on_devices(array, chunks=(6, 4)):
    return da.from_array(array, chunks=chunks).map_blocks(pk.asarray)


@pytest.mark.filterwarnings("error::pyker.FallbackWarning")
@pytest.mark.parametrize(
    "text",
    [
        "(np.sin(x) * 2).sum(axis=0)",
        "x.mean()",
        "x.std(axis=1)",
        "da.nanstd(x)",
        "x[1:9:2, ::-1].T",
        "x[[7, 0, 3]]",
        "x.rechunk((5, 8)).reshape(-1)",
        "da.concatenate([x, x])",
        "x.map_blocks(lambda block: block + 1)",
        "x.map_overlap(lambda block: np.roll(block, 1, 0), 1, 'periodic')",
        "x @ x.T",
        "da.tensordot(x, x, (0, 0))",
        "x.cumsum(axis=0)",
        "x - row",
        "row - x",
        "np.where(x > 0.5, x, row)",
    ],
)
def test_chunks_stay_on_the_device(text):
    names = {"np": np, "da": da}
    ours = eval(text, {**names, "x": on_devices(GRID), "row": pk.asarray(GRID[0])})
    with counting() as counts:
        got = ours.compute(scheduler="threads")
    assert isinstance(ours._meta, pk.ndarray) and isinstance(got, pk.ndarray)
    assert counts.bytes_to_host < GRID.nbytes / 4 and got.device is pk.empty(0).device
    want = eval(text, {**names, "x": da.from_array(GRID, (6, 4)), "row": GRID[0]}).compute()
    np.testing.assert_allclose(got.get(), want, rtol=1e-12, strict=True)


@pytest.mark.filterwarnings("error::pyker.FallbackWarning")
def test_chunks_of_records_are_joined():
    records = np.zeros((4, 2), [("pair", "i4", (2,)), ("inner", [("x", "f8")])])
    records["pair"], records["inner"]["x"] = np.arange(16).reshape(4, 2, 2), GRID[:4, :2]
    assert (on_devices(records, (3, 1)).compute().get() == records).all()
    np.testing.assert_array_equal(on_devices(GRID).argmax(axis=0).compute(), GRID.argmax(axis=0))


def test_a_token_follows_the_elements():
    square = pk.asarray(GRID[:8])
    before = tokenize(square)
    assert before == tokenize(square.to_device("host")) == tokenize(square.copy("F"))
    others = (
        square.T,
        square.view(np.int64),
        square.reshape(-1),
        square.get(),
        square[0, 0],
        square[0, 0, ...],
    )
    records = (pk.zeros(2, [(name, "f4")]) for name in "xy")
    square[3, 3] = 0
    tokens = [tokenize(each, ensure_deterministic=True) for each in (square, *others, *records, square[:0])]
    assert len({before, *tokens}) == len(tokens) + 1


def test_a_chunk_weighs_what_its_elements_do():
    array = pk.empty(100_000, np.float32)
    records = pk.empty(100_000, [("x", "f4")])
    for each in array, np.broadcast_to(array, (9, 100_000)), records:
        assert sizeof(each) // 1000 == sys.getsizeof(each) // 1000 == 400


@pytest.mark.slow
def test_dask_needs_no_import_of_pyker_dask(tmp_path):
    """Each expression is the first that its process tries."""
    code = """
    import os, sys
    import numpy as np
    import pyker as pk

    one = pk.asarray([1.0])
    one + 1
    assert "dask" not in sys.modules
    import dask.array as da

    x = da.full(4, 3.0, chunks=2)
    for text in sys.argv[1:]:
        if os.fork() == 0:
            print(eval(text).compute(scheduler="sync").item(0), flush=True)
            os._exit(0)
        os.wait()
    """
    texts = (
        "x - one",
        "np.add(x, one)",
        "np.where(x < 0, x, one)",
        "da.percentile(x.map_blocks(pk.asarray), 0)",
    )
    printed = output_of(tmp_path, *texts, code=code, **NO_OPENCL)
    assert printed.split() == ["2.0", "4.0", "1.0", "3.0"]


def test_without_dask_the_error_says_what_to_install(tmp_path):
    done = run_python(tmp_path, "-c", "import sys; sys.modules['distributed'] = None; import pyker.dask")
    assert 'pip install "dask[array,distributed]"' in done.stderr


def test_the_plugin_checks_its_arguments():
    with pytest.raises(TypeError, match="devices must be"):
        DevicePlugin([0, 1])
    with pytest.raises(ValueError, match="at least 1"):
        DevicePlugin(cores=0)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """PoCL shows each worker two devices, which stand for a machine's GPUs."""
    folder = tmp_path_factory.mktemp("cluster")
    variables = {"POCL_DEVICES": "pthread pthread", "TMPDIR": str(folder), "PYKER_DEVICE": "cpu:0,cpu:1"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            env=variables,
            local_directory=folder,
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def bare_client(cluster):
    with Client(cluster) as client:
        yield client


@pytest.fixture
def client(bare_client):
    bare_client.register_plugin(DevicePlugin())
    yield bare_client
    bare_client.unregister_worker_plugin(DevicePlugin.name)


def devices_of(client):
    """As the thread of a task on each worker sees them."""

    def places():
        return [device._label for device in pk._native.devices_for(())]

    tasks = [client.submit(places, workers=[each], pure=False) for each in client.nthreads()]
    return sorted(client.gather(tasks))


def test_workers_share_out_the_devices(client):
    assert devices_of(client) == [["cpu:0"], ["cpu:1"]]
    client.register_plugin(DevicePlugin("cpu:1,host", cores=1))
    assert devices_of(client) == [["cpu:1/1", "host"]] * 2
    with pytest.raises(ValueError, match="no such thing"):
        client.register_plugin(DevicePlugin("no such thing"))
    assert devices_of(client) == [["cpu:0", "cpu:1"]] * 2


def test_a_cluster_computes_on_its_devices(client):
    @pk.vectorize
    def bent(x):
        return x * x if x > 0.5 else -x

    before = client.run(pk.stats)
    x = on_devices(GRID, (3, 4)).map_blocks(bent).rechunk((6, 4))
    got, want = (x.T @ x).compute(), np.where(GRID > 0.5, GRID**2, -GRID)
    assert isinstance(got, pk.ndarray)
    np.testing.assert_allclose(got.get(), want.T @ want, rtol=1e-12)
    for address, after in client.run(pk.stats).items():
        assert after.launches > before[address].launches and after.fallbacks == 0


def test_a_chunk_is_worked_out_by_its_task_and_survives_spilling(bare_client):
    chunk = bare_client.submit(lambda: pk.asarray(np.arange(1e5)) * 2)
    wait(chunk)

    def spill(dask_worker, key=chunk.key):
        if key in dask_worker.data:
            is_lazy = bool(dask_worker.data[key]._explain())
            while key not in dask_worker.data.slow:
                dask_worker.data.evict()
            return is_lazy, dask_worker.state.tasks[key].nbytes // 1000

    assert set(bare_client.run(spill).values()) == {None, (False, 800)}
    assert bare_client.submit(lambda x: (type(x), x.get()[-1]), chunk).result() == (pk.ndarray, 199_998)


def straying():
    @pk.kernel
    def stray(out):
        out[pk.clrt.get_global_id(0) + 1] = 1

    def make_chunk():
        out = pk.zeros(4)
        stray(out, global_work_size=4)
        return out

    return make_chunk


def test_a_kernel_s_error_fails_its_own_task(client):
    chunk = client.submit(straying(), pure=False)
    assert isinstance(chunk.exception(), IndexError)


def test_without_the_plugin_a_spoilt_chunk_is_never_sent(bare_client):
    with pytest.raises(TypeError, match="Could not serialize"):
        bare_client.submit(straying(), pure=False).result()


def diffused(heat, steps):
    for _ in range(steps):
        heat = ndimage.convolve(heat, np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]) / 5, mode="reflect")
    return heat


@pytest.mark.slow
def test_the_stencil_outlives_a_worker(client, tmp_path):
    simulate = runpy.run_path(str(SAMPLE))["simulate"]
    start, gate = np.random.default_rng(1).random((32, 24)), tmp_path / "gate"

    def held_up(tile):
        (tmp_path / f"{os.getpid()}.pid").touch()
        deadline = time.monotonic() + 120
        while not gate.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return tile

    half = simulate(da.from_array(start, chunks=(16, 12)), 11)
    result = client.compute(simulate(half.map_blocks(held_up, meta=half), 9))
    while not (waiting := list(tmp_path.glob("*.pid"))):
        assert not result.done(), result.result()
        time.sleep(0.02)
    victim = int(waiting[0].stem)
    assert victim in client.run(os.getpid).values()
    workers = set(client.nthreads())
    os.kill(victim, signal.SIGKILL)
    gate.touch()
    np.testing.assert_allclose(result.result(120).get(), diffused(start, 20), rtol=1e-12)

    deadline = time.monotonic() + 120
    while not set(client.nthreads()) - workers and time.monotonic() < deadline:
        time.sleep(0.05)
    assert devices_of(client) == [["cpu:0"], ["cpu:1"]]


@pytest.mark.slow
def test_the_sample_keeps_its_heat_and_spreads_it(tmp_path):
    printed = output_of(tmp_path, SAMPLE, "--side", "40", "--tile", "20", "--steps", "9", TMPDIR=tmp_path)
    (before, rough), (after, smooth) = (
        map(float, each) for each in re.findall(r"is (.*), .* take (.*)", printed)
    )
    assert printed.count("works on") == 2 and abs(before - after) < 2e-4 and smooth < rough / 4
