"""The end of a process: an error that nobody has read is printed, and makes the exit status a failure."""

import atexit
import os
import sys
from typing import Any, NoReturn

from pyker import _native


def _shut_down() -> bool:
    """False if a kernel failed. Ctrl-C gives up the wait for work in flight, and the exit goes on."""
    try:
        return _native.shut_down()
    except KeyboardInterrupt:
        return True


def _shut_down_in_os_exit() -> None:
    """A forked worker is about to join its threads, flush its streams and call `os._exit`.

    That runs no exit handler, and its argument is the only way to the status.
    """
    if sys.modules["multiprocessing"].parent_process() is None:
        return
    leave = os._exit

    def shut_down_and_leave(status: int) -> NoReturn:
        try:
            status = status if _shut_down() else status or 1
        finally:
            leave(status)

    os._exit = shut_down_and_leave


def _watch_worker() -> None:
    """Only `multiprocessing` makes workers, so there is no need to import it."""
    if util := sys.modules.get("multiprocessing.util"):
        _finalise_last(util)
        # A worker drops the finalisers that it has when it starts.
        util.register_after_fork(util, _finalise_last)


def _finalise_last(util: Any) -> None:
    util.Finalize(None, _shut_down_in_os_exit, exitpriority=-sys.maxsize)


def watch_exit() -> None:
    atexit.register(_shut_down)
    _watch_worker()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_watch_worker)
