# Written by `pyker compile`, which will replace this whole folder.
# ruff: noqa
# fmt: off
"""Launchers for the kernels of stored.py."""

import os as _os

import pyker as _pyker

__all__ = ["sum", "scale"]

_kernels = _pyker.load_package(_os.path.dirname(__file__))
_launch_sum = _kernels["sum"]
_launch_scale = _kernels["scale"]


def sum(a, b, ret, *, global_work_size=None, local_work_size=None, global_work_offset=None, device=None):
    if global_work_size is local_work_size is global_work_offset is device is None:
        return _launch_sum(a, b, ret)
    return _launch_sum(
        a,
        b,
        ret,
        global_work_size=global_work_size,
        local_work_size=local_work_size,
        global_work_offset=global_work_offset,
        device=device,
    )


def scale(image, factor, *, global_work_size=None, local_work_size=None, global_work_offset=None, device=None):
    if global_work_size is local_work_size is global_work_offset is device is None:
        return _launch_scale(image, factor)
    return _launch_scale(
        image,
        factor,
        global_work_size=global_work_size,
        local_work_size=local_work_size,
        global_work_offset=global_work_offset,
        device=device,
    )
