"""`partition`, which gives some of a CPU's cores as a device."""

import helpers
import numpy as np
import pyker as pk
import pytest
from helpers import add

CPU = pk.empty(0, device=helpers.CPU).device


def test_work_runs_on_a_sub_device_and_only_opencl_moves_its_arrays():
    one = CPU.partition(cores=1)
    assert (one.compute_units, one.kind) == (1, "cpu") and one is CPU.partition(1)
    a = pk.asarray(np.arange(5.0), device=CPU)
    with pk.use([one, "host"]):
        add(a, a, a)
        assert pk.last_device() is one and a.device is (CPU if helpers.CPU == "native" else one)
    assert float((a + 1).sum()) == 25 and a.to_device(CPU).tolist() == [0, 2, 4, 6, 8]


def test_all_the_cores_are_the_device_itself():
    assert CPU.partition(cores=CPU.compute_units) is CPU


@pytest.mark.parametrize(("device", "cores"), [(CPU, 0), (CPU, CPU.compute_units + 1), (pk.devices()[-1], 1)])
def test_an_impossible_partition_is_refused(device, cores):
    with pytest.raises(ValueError, match=r"cores|host"):
        device.partition(cores=cores)
