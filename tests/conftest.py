"""Settings for all Python tests. This file also makes `helpers` importable from every folder."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

# A named device is strict: without it the tests fail, rather than pass on the host.
os.environ.setdefault("PYKER_DEVICE", "cpu")

# Registered before pyker is imported, so that it runs after pyker's own last writes.
os.environ["PYKER_CACHE_DIR"] = tempfile.mkdtemp(prefix="pyker-cache-")
atexit.register(shutil.rmtree, os.environ["PYKER_CACHE_DIR"], ignore_errors=True)

# Child processes start in other folders.
if "PYTHONPATH" in os.environ:
    os.environ["PYTHONPATH"] = os.pathsep.join(
        map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep))
    )

sys.path.insert(0, str(Path(__file__).parent))
