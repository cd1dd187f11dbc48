"""Kernels compile wherever they were written, and however their file was saved."""

import doctest
import gc
import importlib
import linecache
import os
import subprocess
import sys
import traceback
import weakref
import zipfile

import numpy as np
import pyker as pk
import pytest
from helpers import import_text, output_of
from pyker._source.function_text import find_source

KERNEL = """\
import pyker as pk

class Holder:
    def helper(x):
        return x + 1

helper, _, double = Holder.helper, "é", lambda x: x * 2

@pk.kernel
@pk.bind("global_work_size", 1)
def run(out):  # café
    if out[0] > 0:
        größe = helper(out[0])
        out[0] = double(größe)
"""
SHOW = "import numpy; out = numpy.array([5.0]); run(out); print(out[0])\n"

SAVED_AS = {
    "bom": KERNEL.encode("utf-8-sig"),
    "crlf": KERNEL.replace("\n", "\r\n").encode(),
    "cr": KERNEL.replace("\n", "\r").encode(),
    "tabs": KERNEL.replace("    ", "\t").encode(),
    "form feeds": KERNEL.replace("\n\n", "\n\f\n# \u2028 \x1c\n\f").encode(),
    "latin-1": f"#!python\n# -*- coding: latin-1 -*-\n{KERNEL}".encode("latin-1"),
    "cp1252 with crlf": f"# coding: cp1252\n{KERNEL}".replace("\n", "\r\n").encode("cp1252"),
    "cp65001": f"# coding: cp65001\n{KERNEL}".encode(),
    "no last line end": KERNEL.rstrip().encode(),
}


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def result(run):
    out = np.array([5.0])
    run(out, global_work_size=1)
    return out[0]


def imported(monkeypatch, folder):
    monkeypatch.syspath_prepend(folder)
    try:
        return importlib.import_module("saved")
    finally:
        sys.modules.pop("saved", None)


@pytest.mark.parametrize("form", SAVED_AS)
def test_file(tmp_path, monkeypatch, form):
    (tmp_path / "saved.py").write_bytes(SAVED_AS[form])
    assert result(imported(monkeypatch, tmp_path).run) == 12


@pytest.mark.parametrize("form", ["bom", "cr", "form feeds", "latin-1"])
def test_archive(tmp_path, monkeypatch, form):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("saved.py", SAVED_AS[form])
    assert result(imported(monkeypatch, tmp_path / "code.zip").run) == 12


def test_command_line(tmp_path):
    assert output_of(tmp_path, "-c", KERNEL + SHOW, "an argument") == "12.0"


def test_prompt(tmp_path):
    entries = KERNEL + "\n" + SHOW
    done = subprocess.run(
        [sys.executable, "-i"],
        input=entries,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env={**os.environ, "HOME": str(tmp_path)},
    )
    if sys.version_info >= (3, 13):
        assert done.stdout.strip() == "12.0", done.stderr
    else:
        assert "pk.from_source" in done.stderr


def test_doctest():
    lines = [line for line in (KERNEL + SHOW).splitlines() if line]
    text = "".join(
        f"{'...' if line.startswith((' ', '@pk.bind', 'def')) else '>>>'} {line}\n" for line in lines
    )
    test = doctest.DocTestParser().get_doctest(text + "12.0\n", {}, "example", None, 0)
    assert tuple(doctest.DocTestRunner(verbose=False).run(test)) == (0, 5)


def test_methods_and_properties():
    class Shape:
        def method(self):
            return self + 1

        @property
        def area(self):
            return self + 2

        @area.setter
        def area(self, value=3):
            return self + value

        @staticmethod
        def plain(x):
            return x + 4

        @classmethod
        def made(cls):
            return cls + 5

    functions = Shape.method, Shape.area.fget, Shape.area.fset, Shape.plain, Shape.made.__func__

    @pk.kernel
    def run(out):
        a, b, c, d, e = functions
        out[0] = a(0) * 10000 + b(0) * 1000 + c(0) * 100 + d(0) * 10 + e(0)

    assert result(run) == 12345


@pytest.mark.parametrize(
    "names",
    [
        "kernel local float4 int half constant",
        "private uint read_only restrict get_global_id barrier",
        "größe 变量 Δt переменная _ __global",
        "ϕ ℓ µ xᵢ ℏ ª",  # noqa: RUF001
        "ｘ ﬁt 𝜃 𝐯 e\u0301 ſ",  # noqa: RUF001
    ],
)
def test_any_name(names):
    kernel, out, helper, parameter, local, constant = names.split()
    module = pk.from_source(f"""
        {constant} = 3
        def {helper}({parameter}):
            return {parameter} + {constant}
        def {kernel}({out}):
            {local} = {helper}({parameter}={out}[0])
            {out}[0] = {local} * 2
        run = {kernel}
    """)
    assert result(pk.kernel(module.run)) == 16


def test_postponed_annotations(tmp_path):
    text = """
        from __future__ import annotations
        import pyker as pk

        def make(Real):
            def half(x: Unknown) -> Unknown:
                return x / 2

            @pk.kernel
            def run(out: Real[:]) -> None:
                out[0] = half(out[0])
            return run
    """
    for module in import_text(tmp_path / "postponed.py", text), pk.from_source(text):
        assert result(module.make(pk.float64)) == 2.5
        with pytest.raises(TypeError, match="float32"):
            result(module.make(pk.float32))


def test_no_source_names_the_way_out():
    scope = {}
    exec(KERNEL, scope)
    with pytest.raises(pk.CompileError, match=r"source of 'run' is not available(.|\n)*pk\.from_source"):
        result(scope["run"])


@pytest.mark.parametrize("form", ["bom", "crlf", "cr", "tabs", "form feeds"])
def test_from_source(form):
    assert result(pk.from_source(SAVED_AS[form].decode()).run) == 12


def test_from_source_dedents_by_the_code():
    module = pk.from_source("\n# margin\n    text = '''a\nb'''\n  \n    def f():\n        return 1")
    assert (module.text, module.f()) == ("a\nb", 1)


def test_from_source_starts_with_a_copy_of_globals():
    start = {**globals(), "gain": 3}
    module = pk.from_source("@pk.kernel\ndef run(out): out[0] *= gain", name="scaling", globals=start)
    assert (module.__name__, module.run.__module__, result(module.run)) == ("scaling", "scaling", 15)
    module.gain = 4
    assert result(module.run) == 20
    assert "run" not in start and "scaling" not in sys.modules and not hasattr(module, "__file__")


def test_from_source_leaves_a_module_of_the_same_name_alone():
    assert pk.from_source("import numpy", name="numpy").numpy is np is sys.modules["numpy"]


def test_from_source_can_define_a_dataclass():
    text = "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass P: x: int"
    assert pk.from_source(text).P(2).x == 2


def test_two_texts_with_one_name_stay_apart():
    modules = [pk.from_source(f"def run(out): out[0] = {number}", name="same") for number in (1, 2)]
    assert [result(pk.kernel(module.run)) for module in modules] == [1, 2]


def test_from_source_shows_its_lines_in_errors():
    with pytest.raises(SyntaxError) as syntax:
        pk.from_source("a = 1\nb = = 2")
    assert (syntax.value.lineno, syntax.value.text.strip()) == (2, "b = = 2")
    with pytest.raises(ZeroDivisionError) as raised:
        pk.from_source("a = 1\n\f\nb = a / 0")
    gc.collect()
    assert traceback.extract_tb(raised.tb)[-1].line == "b = a / 0"
    module = pk.from_source("def run(out):\n    out[0] = missing", name="mine")
    with pytest.raises(pk.CompileError, match=r"<mine-\d+>:2:14: error(.|\n)*out\[0\] = missing"):
        result(pk.kernel(module.run))


def test_from_source_refuses_what_is_not_text(tmp_path):
    for text, options in (b"", {}), (tmp_path, {}), ("", {"name": 1}), ("", {"globals": [1]}):
        with pytest.raises(TypeError, match="from_source"):
            pk.from_source(text, **options)


def test_the_text_lasts_as_long_as_its_functions_and_no_longer():
    run = pk.from_source(KERNEL).run
    gc.collect()
    linecache.clearcache()
    assert result(run) == 12

    run = pk.from_source(KERNEL).run
    assert result(run) == 12
    path = find_source(run.__wrapped__).path
    parts = [
        weakref.ref(part)
        for part in (run.__wrapped__.__code__, run.__wrapped__.__globals__["double"].__code__)
    ]
    assert path in linecache.cache
    del run
    gc.collect()
    assert path not in linecache.cache and [part() for part in parts] == [None, None]
