"""Arrays that go to and from CuPy, PyTorch and JAX. These need an NVIDIA GPU, and PYKER_DEVICE=gpu."""

import gc
import os

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from pyker import bind, clrt, kernel

if os.environ["PYKER_DEVICE"] != "gpu":
    pytest.skip("it needs an NVIDIA GPU", allow_module_level=True)

cupy = pytest.importorskip("cupy")
torch = pytest.importorskip("torch")


@kernel
@bind("global_work_size", "a.shape")
def double(a, out):
    i = clrt.get_global_id(0)
    out[i] = 2 * a[i]


def copied_bytes():
    return pk.stats().bytes_to_device + pk.stats().bytes_to_host


@pytest.mark.parametrize(
    "view_of",
    [cupy.asarray, cupy.from_dlpack, torch.from_dlpack, lambda x: torch.as_tensor(x, device="cuda")],
)
def test_writes_are_seen_both_ways_with_no_copy(view_of):
    ours = pk.zeros(1 << 24, np.float32, shared="cuda")
    theirs = view_of(ours[2:])
    address = theirs.data_ptr() if isinstance(theirs, torch.Tensor) else theirs.data.ptr
    assert address == ours.__cuda_array_interface__["data"][0] + 8
    before = copied_bytes()
    for _ in range(10):
        theirs += 1
        double(ours, ours)
    ours += 1
    double(theirs, theirs)
    assert copied_bytes() == before
    assert xp.may_share_memory(pk.asarray(theirs), ours)
    del ours
    gc.collect()
    assert bool((theirs == 4094).all())


def test_another_stream_is_waited_for():
    ours = pk.zeros(1 << 26, np.float32, shared="cuda")
    with cupy.cuda.Stream(non_blocking=True):
        theirs = cupy.asarray(ours)
        for _ in range(50):
            theirs += 1
    assert (ours.min(), ours.max()) == (50, 50)


def test_the_memory_is_given_back():
    descriptors = len(os.listdir("/proc/self/fd"))
    for _ in range(50):
        pk.zeros(1 << 32, np.uint8, shared="cuda")
    assert len(os.listdir("/proc/self/fd")) < descriptors + 25
    with pytest.raises(MemoryError):
        pk.empty(1 << 42, np.uint8, shared="cuda")
    with pytest.raises(RuntimeError, match="cannot share memory with CUDA"):
        pk.empty(1, shared="cuda", device="host")


@pytest.mark.parametrize("device", ["gpu", "cpu", "host"])
@pytest.mark.parametrize("make", [cupy.asarray, lambda a: torch.from_numpy(a).cuda(), torch.from_numpy])
def test_their_own_arrays_are_copied_in_and_back(make, device):
    theirs = make(np.arange(8, dtype=np.float32))
    with pk.use(device):
        ours = pk.asarray(theirs[1::2])
        double(theirs[::2], theirs[1::2])
        assert theirs.tolist() == [0, 0, 2, 4, 4, 8, 6, 12]
        assert (ours + theirs[:4]).get().tolist() == [1, 3, 7, 11]
        assert pk.from_dlpack(theirs).sum() == xp.array(theirs).sum() == 36


def test_jax_arrays_are_only_read():
    jax = pytest.importorskip("jax")
    theirs, out = jax.numpy.arange(4.0), pk.zeros(4, np.float32)
    double(theirs, out)
    assert jax.numpy.asarray(out).tolist() == [0, 2, 4, 6]
    assert pk.from_dlpack(theirs).get().tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="read-only"):
        double(out, theirs)


def test_what_a_tensor_holds_besides_its_memory():
    z = torch.tensor([1 + 2j], device="cuda")
    assert pk.asarray(z.conj()).get()[0] == 1 - 2j
    with pytest.raises(TypeError, match="detach"):
        pk.asarray(torch.ones(2, requires_grad=True))


def test_other_arrays_of_ours_are_copied_out():
    ours = xp.arange(4.0)
    assert cupy.asarray(ours).tolist() == torch.from_dlpack(ours).tolist() == [0, 1, 2, 3]
