"""With no device named, a whole function goes to a GPU only if that repays its launches and its copies."""

from pyker._native import Device
from pyker._offload.calibration import speeds_of
from pyker._offload.cost_model import in_words

# One work-item of a GPU, which mostly waits for memory. Calibration measures only all of them together.
_LONE_OPERATION = 5e-8
# Arrays that are on a GPU stay there unless the guesses at a program's work would have to be far out.
_WORTH_LEAVING = 2e-2


def weigh_program(
    far: Device, near: Device, parallel: float, serial: float, steps: float, on_host: int, on_device: int
) -> tuple[bool, str]:
    """Whether to run on `far`, and why.

    The work is in simple operations, and in parallel steps. The last two are the bytes to copy if it runs on
    `far`, and if it runs on `near`.
    """
    there, here = speeds_of(far), speeds_of(near)
    copies = on_host * there.byte
    far_run = (1 + steps) * there.launch + parallel * there.operation + serial * _LONE_OPERATION + copies
    near_run = (parallel + serial * near.compute_units) * here.operation + on_device * there.byte
    estimate = (
        f"about {in_words(far_run)} on {far.name}, {in_words(copies)} of that for copies, "
        f"against {in_words(near_run)} on {near.name}"
    )
    if far_run < near_run:
        return True, f"the work is large enough: {estimate}"
    if on_device and far_run < 4 * near_run + _WORTH_LEAVING:
        return True, "the arrays are there"
    return False, f"the work is too small or too serial to repay a GPU: {estimate}"
