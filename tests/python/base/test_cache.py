"""Whatever befalls the disk cache costs only a build. tests/runtime has the cases that need no device."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ADD_SCRIPT, output_of, run_python

ADD_ONCE = """
out = np.zeros(2)
add(np.ones(2), np.ones(2), out)
print(out.tolist(), pk.stats().compiles)
"""
MISS = "[2.0, 2.0] 1"
HIT = "[2.0, 2.0] 0"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYKER_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "add.py").write_text(ADD_SCRIPT + ADD_ONCE)
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def failing_disk(tmp_path_factory):
    shim = tmp_path_factory.mktemp("shim") / "failing_disk.so"
    source = Path(__file__).with_name("failing_disk.c")
    subprocess.run(["cc", source, "-o", shim, "-shared", "-fPIC", "-Wall", "-ldl"], check=True)
    return shim


def add(cache, **variables):
    done = run_python(cache.parent, "add.py", **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_a_full_disk_is_a_miss_and_is_left_no_draft(cache, failing_disk):
    assert add(cache, LD_PRELOAD=failing_disk, DISK_FAULT="full") == MISS
    assert list(cache.iterdir()) == []


def test_a_kill_in_mid_write_is_a_miss_and_its_draft_goes_in_time(cache, failing_disk):
    killed = run_python(cache.parent, "add.py", LD_PRELOAD=failing_disk, DISK_FAULT="kill")
    assert killed.returncode == -signal.SIGKILL
    (draft,) = cache.iterdir()
    assert draft.suffix == ".tmp"
    os.utime(draft, (0, 0))
    # The entry fits, and is so large a part of the limit that its store is sure to tidy.
    assert add(cache, PYKER_CACHE_SIZE=max(16 * draft.stat().st_size, 16384)) == MISS
    assert [path.suffix for path in cache.iterdir()] == [".bin"]


def test_processes_that_start_together_leave_one_entry_which_others_must_not_write(cache):
    command = [sys.executable, cache.parent / "add.py"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert {process.communicate(timeout=300)[0].strip() for process in processes} <= {MISS, HIT}
    (entry,) = cache.iterdir()
    assert add(cache) == HIT
    entry.chmod(0o666)
    assert add(cache) == MISS
    assert entry.stat().st_mode & 0o777 == 0o600


CHURN = """
import os, pyker as pk
from pyker import _native

host = pk.devices()[-1]

def churn(letter):
    hits = 0
    for iteration in range(300):
        _native.store_measurement(host, str(iteration % 9), letter * 6000)
        for topic in range(9):
            seen = _native.load_measurement(host, str(topic))
            assert seen == seen[:1] * 6000
            hits += len(seen) > 0
    return hits

for number in range(8):
    if os.fork() == 0:
        os._exit(churn(bytes([number])) == 0)
print([os.wait()[1] for _ in range(8)])
"""


def test_many_processes_that_evict_each_other_see_only_whole_entries(cache):
    assert output_of(cache.parent, code=CHURN, PYKER_CACHE_SIZE="48K") == str([0] * 8)
    assert {path.suffix for path in cache.iterdir()} == {".bin"}
    assert sum(path.stat().st_size for path in cache.iterdir()) <= 48 << 10


@pytest.mark.parametrize(
    ("size", "shown"), [("0", "0 bytes"), ("300m", "300.0 MiB"), ("1.5 GiB", "1.5 GiB"), ("2TB", "2.0 TiB")]
)
def test_the_command_shows_the_limit(cache, size, shown):
    assert output_of(cache.parent, "-m", "pyker", "cache", PYKER_CACHE_SIZE=size).endswith(
        f"limit:   {shown}"
    )


@pytest.mark.parametrize("size", ["-1", "G", "1.2.3", "5 parsecs"])
def test_the_command_refuses_what_is_no_size(cache, size):
    done = run_python(cache.parent, "-m", "pyker", "cache", PYKER_CACHE_SIZE=size)
    assert done.returncode == 1 and f"such as 500M or 2G, or 0, not '{size}'" in done.stderr


def test_a_call_refuses_what_is_no_size(cache):
    done = run_python(cache.parent, "add.py", PYKER_CACHE_SIZE="lots")
    assert "ValueError: PYKER_CACHE_SIZE must be a size" in done.stderr
