"""Threads that serve as coroutines: one runs only while the thread that resumed it waits."""

from __future__ import annotations

import contextvars
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType, TracebackType
from typing import Any

from pyker import _native

# A signal that another thread received, or that was only simulated, does not end a wait.
_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1
# An item that is blocked in compiled code cannot be stopped, and is left to end by itself.
_SECONDS_TO_STOP = 1.0


class Abandoned(BaseException):
    """Unwinds the items that are under way when another has failed."""


def frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _take_trace() -> Any:
    """Stops tracing this thread, and gives the function for the next. Some tools follow threads unaided."""
    if threading.gettrace() is not None:
        return None
    trace = sys.gettrace()
    sys.settrace(None)
    return trace


def is_scaffolding(frame: FrameType) -> bool:
    """Whether the frame is the host's machinery, and not a kernel's, be that the user's or the library's."""
    return str(frame.f_globals.get("__name__")).startswith(("pyker._host.", "pyker._language.", "pyker.clrt"))


def _adopt_trace(trace: Any) -> None:
    if trace is None:
        return
    # A debugger may have been started, or given a breakpoint, since these frames were entered.
    debuggers = sys.modules.get("bdb")
    if debuggers and isinstance(getattr(trace, "__self__", None), debuggers.Bdb):
        for frame in frames_from(sys._getframe()):
            if not is_scaffolding(frame):
                frame.f_trace = trace
    sys.settrace(trace)


class Worker:
    """Runs one job after another, each of which may pause."""

    def __init__(self) -> None:
        self.is_paused = False
        self.failure: BaseException | None = None
        self._job: Callable[[], object] = lambda: None
        self._is_closed = False
        # Each carries the trace function along with the right to run.
        self._resumed: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._stopped: queue.SimpleQueue[Any] = queue.SimpleQueue()
        context = contextvars.copy_context()
        self._thread = threading.Thread(
            target=context.run, args=(self._serve,), name="pyker item", daemon=True
        )
        self._thread.start()

    def start(self, job: Callable[[], object]) -> None:
        self._job = job
        self.resume()

    def resume(self) -> None:
        """Returns when the job has paused, ended or failed."""
        trace = _take_trace()
        try:
            self._resumed.put(trace)
            trace = self._wait()
        except BaseException as interruption:
            self.failure = interruption.with_traceback(self._interrupt())
        finally:
            _adopt_trace(trace)

    def pause(self) -> None:
        """Yields to the thread that resumed the job, which calls this."""
        if not self._is_closed:
            self.is_paused = True
            self._hand_back()
            self.is_paused = False
        if self._is_closed:
            raise Abandoned

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._resumed.put(None)
            self._thread.join(_SECONDS_TO_STOP)

    def _hand_back(self) -> None:
        self._stopped.put(_take_trace())
        _adopt_trace(self._resumed.get())

    def _serve(self) -> None:
        _native.set_in_host_item(True)
        try:
            _adopt_trace(self._resumed.get())
            while not self._is_closed:
                try:
                    self._job()
                except BaseException as error:
                    if not self._is_closed:
                        self.failure = error
                if not self._is_closed:
                    self._hand_back()
        except Abandoned:
            pass

    def _frames(self) -> list[FrameType]:
        return list(frames_from(sys._current_frames().get(self._thread.ident or 0)))

    def _wait(self) -> Any:
        while True:
            try:
                return self._stopped.get(timeout=_SECONDS_BETWEEN_SIGNAL_CHECKS)
            except queue.Empty:
                continue
            except KeyboardInterrupt:
                # At a debugger's prompt, Ctrl-C does not end the program.
                if not any(frame.f_code.co_name == "cmdloop" for frame in self._frames()):
                    raise

    def _interrupt(self) -> TracebackType | None:
        """Stops the job, and tells where it was. Python gives signals to the main thread only."""
        import ctypes

        place = None
        for frame in self._frames():
            if frame.f_globals is not globals() and frame.f_globals is not vars(threading):
                place = TracebackType(place, frame, frame.f_lasti, frame.f_lineno or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(Abandoned)
        )
        self.close()
        return place
