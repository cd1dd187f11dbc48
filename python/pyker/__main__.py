"""The `pyker` command."""

import os
import sys
from typing import TextIO

from . import _native

_WANTS_DOCTOR = -1  # As in cli/main.h.


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def _run() -> int:
    status, out, err = _native.run_command([os.fsencode(word) for word in sys.argv[1:]])
    if status == _WANTS_DOCTOR:
        from ._doctor import examine  # Only here, so that the other commands start sooner.

        return examine(lambda text: _write(sys.stdout, text))
    _write(sys.stderr, err)
    _write(sys.stdout, out)
    return status


def main() -> int:
    """Run the command that `sys.argv` gives, and return its exit status."""
    try:
        return _run()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would try again to flush at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


if __name__ == "__main__":
    sys.exit(main())
