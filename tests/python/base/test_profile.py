"""`pk.profile()`, and the large copies that it can see."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
from helpers import add, output_of
from pyker import bind, clrt, kernel
from pyker._base.profiling import _PURPOSES


def next_line():
    return sys._getframe(1).f_lineno + 1


@pytest.mark.opencl
def test_records_name_the_users_lines(tmp_path):
    @kernel
    @bind("global_work_size", "x.size")
    def never_built_before(x):
        x[clrt.get_global_id(0)] += 17

    with pk.profile() as profile:
        first = next_line()
        x = pk.asarray(np.ones(1000))
        for _ in range(3):
            never_built_before(x)
        assert x.get()[0] == 52
    add(x, x, x)
    seen = [(each.kind, each.lineno - first, each.nbytes) for each in profile.records]
    assert seen == [
        ("to device", 0, 8000),
        ("build", 2, 0),
        *[("kernel", 2, 16000)] * 3,
        ("to host", 3, 8000),
    ]
    assert all(each.filename == __file__ and each.seconds > 0 for each in profile.records)

    heading, *rows, total = str(profile).splitlines()
    assert heading.split()[0] == "launches" and len(rows) == 3 and total.split()[0] == "3"
    assert sum(row.endswith(f"test_profile.py:{first + 2}  never_built_before(x)") for row in rows) == 1
    profile.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events][1:3] == [
        f"never_built_before (test_profile.py:{first + 2})"
    ] * 2
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)


def test_profiles_nest_and_errors_still_come():
    with pk.profile() as outer:
        with pytest.raises(IndexError), pk.profile() as inner:
            add(np.ones(2), np.ones(3), np.ones(3))
        with pytest.raises(RuntimeError, match="already"), outer:
            pass
        add(np.ones(3), np.ones(3), np.ones(3))
    assert [sum(each.kind == "kernel" for each in profile.records) for profile in (inner, outer)] == [1, 2]
    assert "Nothing ran" in str(pk.profile())


def test_clearing_an_array_is_seen():
    with pk.profile() as profile:
        pk.zeros(1000)
    assert [(each.kind, each.name, each.nbytes) for each in profile.records] == [("kernel", "zeros", 8000)]


def test_a_large_copy_in_pieces_keeps_every_byte(tmp_path):
    code = """
    import numpy as np, pyker as pk

    sent = np.random.default_rng(0).integers(0, 256, (21 << 20) + 7, np.uint8)
    x = pk.asarray(sent)
    print((x.get() == sent).all(), (x[3:].get() == sent[3:]).all(), int(x[-2]) == sent[-2])
    """
    assert output_of(tmp_path, code=code, PYKER_PRETEND="discrete") == "True True True"


def test_fused_work_is_named_for_its_purpose():
    x = pk.asarray(np.ones(1000))
    with pk.profile() as profile:
        pk.eval(x + x)
        x.sum().get()
    assert {each.name for each in profile.records} - {""} == {"array expression", "array reduction"}
    loops = (Path(__file__).parents[3] / "frontend/prelude/fused_kernels.py").read_text()
    assert set(re.findall(r"def (\w+)\(\s*out: Array", loops)) == set(_PURPOSES)
