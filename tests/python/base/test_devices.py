import numpy as np
import pyker as pk
import pytest
from helpers import ADD_SCRIPT, NO_OPENCL, add, output_of, run_python


def device_used(*arrays, **keywords):
    add(*(arrays or [np.ones(2)] * 3), **keywords)
    return pk.last_device()


def test_devices_are_ranked_by_kind():
    kinds = [device.kind for device in pk.devices()]
    assert kinds == sorted(kinds, key=["gpu", "cpu", "accelerator", "host"].index)
    assert kinds[-1] == "host" != kinds[0]
    assert all(device.name and device.compute_units >= 1 for device in pk.devices())


def test_every_way_to_name_a_device():
    best = pk.devices()[0]
    for name in (
        best,
        best.kind,
        "native" if best.kind == "cpu" else f"{best.kind}:0",
        best.name[1:-1].upper(),
        ["absent", best],
        f"absent,{best.kind}",
    ):
        assert pk.empty(1, device=name).device is best


@pytest.mark.parametrize(
    ("name", "error"), [("absent", ValueError), ("", ValueError), ([], ValueError), (0, TypeError)]
)
def test_bad_names(name, error):
    with pytest.raises(error, match="device"):
        pk.use(name)
    with pytest.raises(error, match="device"):
        device_used(device=name)


def test_the_keyword_outranks_use_which_outranks_the_operands():
    default, host = device_used(), pk.devices()[-1]
    assert default is not host
    on_host = pk.zeros(2, device="host")
    assert device_used(on_host, on_host, on_host) is host
    assert device_used(on_host, pk.zeros(2), np.ones(2)) is default
    with pk.use("host"):
        assert device_used(pk.zeros(2, device=default), np.ones(2), np.ones(2)) is host
        assert device_used(device=default) is default
    assert device_used() is default


def test_a_named_device_is_strict(tmp_path):
    done = run_python(tmp_path, code="pk.zeros(1)", prelude=ADD_SCRIPT, PYKER_DEVICE="absent")
    assert "ValueError: PYKER_DEVICE: no device matches 'absent'" in done.stderr


@pytest.mark.opencl
def test_a_device_without_a_capability_is_skipped_or_refused(tmp_path):
    code = """
    import warnings
    first = pk.zeros(1).device
    a = np.ones(2)
    try:
        add(a, a, a)
    except RuntimeError as error:
        print("float64" in str(error), a[0])
    with warnings.catch_warnings(record=True) as caught:
        add(a, a, a, device=[first, "host"])
    print(caught[0].category.__name__, pk.last_device().kind, pk.stats().fallbacks, a[0])
    print("Passed over" in add.explain(a, a, a, device=[first, "host"]))
    """
    lines = output_of(tmp_path, code=code, prelude=ADD_SCRIPT, PYKER_PRETEND="no-float64").splitlines()
    assert lines == ["True 1.0", "FallbackWarning host 1 2.0", "True"]


@pytest.mark.opencl
def test_a_device_with_short_offsets_refuses_long_ones_if_work_sizes_are_kept(tmp_path):
    code = """
    def first_id(out):
        out[0] = clrt.get_global_id(0)

    out = np.zeros(1, np.int64)
    for keeps, offset in (True, 2**31 - 2), (True, 2**31 + 5), (False, 2**31 + 5):
        try:
            launch = kernel(exact_work_sizes=keeps)(first_id)
            launch(out, global_work_size=1, local_work_size=1, global_work_offset=offset)
            print(out[0] == offset)
        except RuntimeError as error:
            print(error)
    """
    lines = output_of(tmp_path, code=code, prelude=ADD_SCRIPT, PYKER_PRETEND="short-offsets").splitlines()
    assert lines[0] == lines[2] == "True" and "cannot offset ids beyond 2**31" in lines[1]


def test_without_opencl_kernels_are_compiled_with_no_warning(tmp_path):
    code = """
    a = pk.asarray([1.0, 2.0])
    print("get_global_id" in add.source(a, a, a), "runs on native CPU" in add.explain(*[np.ones(2)] * 3))
    add(a, a, a)
    add(a, np.ones(2), a)
    print(a.get().tolist(), pk.devices(), pk.stats().launches)
    """
    done = run_python(tmp_path, code=code, prelude=ADD_SCRIPT, **NO_OPENCL)
    listed = "[<device native: native CPU>, <device host>]"
    assert (done.stdout.splitlines(), done.stderr) == (["True True", f"[3.0, 5.0] {listed} 2"], "")


@pytest.mark.opencl
def test_needless_doubles_warn_once_where_they_are_slow(tmp_path):
    code = """
    import warnings
    warnings.simplefilter("always")

    @kernel
    @bind("global_work_size", "a.size")
    def ramp(a):
        i = clrt.get_global_id(0)
        a[i] = i / a.size

    for a in np.zeros(8, np.float32), np.zeros(16, np.float32)[::2], np.zeros(8):
        ramp(a)
        add(a, a, a)
    """
    slow = run_python(tmp_path, code=code, prelude=ADD_SCRIPT, PYKER_PRETEND="slow-float64")
    assert slow.returncode == 0 and slow.stderr.count("PerformanceWarning") == 1
    assert "ramp()" in slow.stderr and "float64 on line 19" in slow.stderr
    assert "PerformanceWarning" not in run_python(tmp_path, code=code, prelude=ADD_SCRIPT).stderr


def test_much_work_that_follows_its_arrays_to_the_host_warns_once(tmp_path):
    code = """
    a, few = pk.zeros(10000, device="host"), pk.zeros(5, device="host")
    add(a, a, a, device="host")
    add(few, few, few)
    print("quiet", file=__import__("sys").stderr)
    add(a, a, a)
    add(a, a, a)
    """
    said = run_python(tmp_path, code=code, prelude=ADD_SCRIPT).stderr
    assert said.startswith("quiet") and said.count("PerformanceWarning: this runs as Python") == 1
