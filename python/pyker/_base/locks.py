"""Locks that a forked child cannot inherit from a thread that it lacks."""

from __future__ import annotations

import os
from _thread import RLock


def fork_safe_lock() -> RLock:
    """A lock for a module's short critical sections: it is never freed, and a fork waits for it."""
    lock = RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
