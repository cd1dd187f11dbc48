"""Shares out a machine's devices among processes that know nothing of each other."""

from __future__ import annotations

import fcntl
import itertools
import os
import platform
import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pyker._native import Device


def _folder() -> Path:
    # With the machine's name, since a cluster may share its temporary folder.
    folder = Path(tempfile.gettempdir(), f"pyker-devices-{platform.node()}-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise PermissionError(f"{folder} is not this user's own folder: remove it, or set TMPDIR")
    return folder


class Lease:
    """A place on one of the devices: a lock on a file, which the system releases however the process ends.

    Every device's first place is taken before any second one, and so on.
    """

    def __init__(self, devices: Sequence[Device]) -> None:
        folder = _folder()
        for place, device in ((place, device) for place in itertools.count() for device in devices):
            label = device._label.replace("/", "-")
            file = (folder / f"{label}.{place}.lock").open("ab")
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                file.close()
                if not isinstance(error, BlockingIOError):
                    raise
            else:
                self.device, self._file = device, file
                return

    def release(self) -> None:
        self._file.close()
