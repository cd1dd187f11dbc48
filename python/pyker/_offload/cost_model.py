"""With no device named, a loop over NumPy arrays goes to a GPU only if that repays launch and copies."""

from __future__ import annotations

from pyker import _native
from pyker._native import Device
from .calibration import speeds_of
from .residency import Resident


def in_words(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


class CostModel:
    """One call's choices. Resident arrays are copied once, so what is lost by not copying them adds up."""

    def __init__(self) -> None:
        self._forgone = 0.0

    def choose(
        self, ready: _native.ReadyLoop, resident: Resident, keeps_arrays: bool
    ) -> tuple[list[Device], str]:
        """The devices in the order to try them, and the reason for the first."""
        devices = ready.devices
        far = devices[0]
        near = next(device for device in devices if device._shares_host_memory)
        there, here = speeds_of(far), speeds_of(near)
        if here.operation > 0:
            _native.set_least_work(far, (there.launch - here.launch) / here.operation)
        to_send = to_fetch = 0
        for _, array, is_written in ready.arrays():
            if resident.holds(array):
                to_fetch += is_written * array.nbytes
            else:
                to_send += (1 + is_written) * array.nbytes
        far_run = there.launch + ready.work * there.operation
        near_run = here.launch + ready.work * here.operation + to_fetch * there.byte
        copies = to_send * there.byte
        estimate = (
            f"about {in_words(far_run + copies)} on {far.name}, {in_words(copies)} of that for copies, "
            f"against {in_words(near_run)} on {near.name}"
        )
        if far_run + copies < near_run + self._forgone and far_run < near_run:
            self._forgone = 0.0
            return devices, f"the loop is large enough: {estimate}"
        if keeps_arrays:
            self._forgone += max(near_run - far_run, 0)
        return devices[devices.index(near) :], f"the loop is too small to repay a GPU: {estimate}"
