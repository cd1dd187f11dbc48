"""The `pyker` command."""

import os
import sys

from . import _native


def main() -> int:
    """Run the command that `sys.argv` gives, and return its exit status."""
    status, out, err = _native.run_command([os.fsencode(word) for word in sys.argv[1:]])
    for stream, text in (sys.stderr, err), (sys.stdout, out):
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    return status


if __name__ == "__main__":
    sys.exit(main())
