"""What a user writes stays text in all that is made of it: OpenCL C, launchers, C files and the manifest."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
from helpers import import_text
from pyker import _native

ROOT = Path(__file__).parents[2]
IMPORTS = "import numpy as np, pyker as pk\nfrom pyker import bind, clrt, kernel, task\n"

TEXTS = [
    'a "quoted" word',
    "'''\"\"\"",
    '"',
    "back\\slash \\n",
    "ends in a backslash\\",
    "two\nlines\r\n#error three\r",
    "*/ #error out /*",
    "// ??/\n??= ??( ??!",
    "%s %d %n 100%",
    "{} {{ }} {x} {2} {0",
    "größe \U0001f600 \u202e \u2028 \x85 \ufeff",
    "\t\f\x1a\x1b\x7f",
    '["instance",',
]

# Keywords, types, macros and functions of OpenCL C, and the names that generated code makes up.
WORDS = """
    auto case char const default do double enum extern goto inline long register restrict short signed
    sizeof static struct switch typedef union unsigned void volatile kernel local constant private
    read_only half uint float4 size_t image2d_t sampler_t true false NULL NAN INFINITY M_PI
    CLK_LOCAL_MEM_FENCE FP_CONTRACT cl_khr_fp64 __kernel __global __attribute__ __OPENCL_VERSION__ _Bool
    _Pragma __LINE__ defined barrier get_global_id select printf as_float convert_int vload4 mad fma sqrt
    isnan main error done done_2 value value_2 result report_error out_offset out_shape0 PYKER_WITH_k_cpu
    CLK_sRGB _ __ _1 x_ x__ X größe groesse θ theta 变量 u53d8u91cf
"""
NAMES = WORDS.split()


def run_command(*arguments):
    return _native.run_command([os.fsencode(word) for word in arguments])


def compile_file(source, *flags):
    package = source.parent / "package"
    status, _, errors = run_command("compile", source, "-o", package, *flags)
    assert status == 0, errors
    return package


def load(package):
    names = {"__file__": str(package / "__init__.py")}
    exec(compile((package / "__init__.py").read_bytes(), "launchers", "exec"), names)
    return names


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    """One task that says every text, by import and from a package. Its file's name is as odd as they are."""
    text = IMPORTS + f"@task\ndef say(which: int, loudly: bool):\n    {''.join(TEXTS) + chr(0)!r}\n"
    for number, words in enumerate([*TEXTS, "nul \0 within"]):
        text += f"    if which == {number}:\n        assert not loudly, {words!r}  # */ ??/ \\\n"
        text += f"        print({words!r}, which, sep={words!r})\n"
    name = 'größe "a\'b" */??\\ %s {0} $(x) -D\n#error .py'.replace("/", "")
    source = tmp_path_factory.mktemp("text") / name
    by_import = import_text(source, text).say
    package = compile_file(source, "--emit", "c")
    return {"import": by_import, "package": load(package)["say"], "folder": package, "name": name}


@pytest.mark.parametrize("way", ["import", "package"])
def test_messages_and_prints_come_out_as_written(talker, way, capsys):
    for number, words in enumerate([*TEXTS, "nul \0 within"]):
        with pytest.raises(AssertionError) as caught:
            talker[way](number, True)
        assert str(caught.value).startswith(words.replace("\0", "\\x00") + "\n  at ")
        assert f"{talker['name']}:{7 + 3 * number}: assert not loudly" in str(caught.value)
        talker[way](number, False)
        assert capsys.readouterr().out == f"{words}{words}{number}\n"


def test_docstrings_and_the_files_name_are_kept(talker):
    assert talker["package"].__doc__ == talker["import"].__doc__
    assert talker["name"] in load(talker["folder"])["__doc__"]
    assert json.loads((talker["folder"] / "manifest.json").read_bytes())["source"] == talker["name"]


def test_opencl_c_and_build_options_hold_none_of_it(talker):
    source = (talker["folder"] / "say.cl").read_bytes().decode("ascii")
    assert not re.search(r"^#error|\\|\?\?|\*/", source, re.MULTILINE)
    manifest = json.loads((talker["folder"] / "manifest.json").read_bytes())
    for entry in manifest["kernels"][0]["specialisations"][0]["entry_points"]:
        assert re.fullmatch(r"-w( -cl-[\w-]+)*( -D \w+)?", entry["build_options"], re.ASCII)


def test_the_c_launchers_compile_without_a_warning(talker):
    (launchers,) = talker["folder"].glob("*.c")
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT / 'capi/include'}"]
    subprocess.run(["cc", "-fsyntax-only", *flags, launchers], check=True)


@pytest.mark.parametrize(
    ("message", "expected"),
    [("'{0} {1:x} {{'", "{0} {1:x} {{"), ("f'{{{ZERO}}} {{{n}}} {{0:{n + 1}}}'", "{0} {0} {0:1}")],
)
def test_a_message_never_passes_for_a_marker(tmp_path, message, expected):
    text = f"{IMPORTS}ZERO = '0'\n@task\ndef k(n: int):\n    assert n, {message}\n"
    (tmp_path / "k.py").write_text(text)
    for k in pk.from_source(text).k, load(compile_file(tmp_path / "k.py"))["k"]:
        with pytest.raises(AssertionError) as caught:
            k(0)
        assert str(caught.value).splitlines()[0] == expected


def test_a_format_never_ends_a_marker():
    with pytest.raises(pk.CompileError, match="cannot hold a brace"):
        pk.from_source(IMPORTS + "@task\ndef k(n):\n    assert n, f'{n:\\x7d>5}'\n").k(0)


@pytest.mark.slow
def test_any_name_serves_for_a_kernel_a_helper_a_parameter_or_a_variable(tmp_path):
    text = "import pyker as pk\n" + "".join(f"def {name}(x): return x + 1\n" for name in NAMES)
    text += f"def all_helpers(x): return {' + '.join(f'{name}(x)' for name in NAMES)}\n"
    text += f"@pk.task\ndef k(out: pk.int64[:], {', '.join(f'{name}: int' for name in NAMES)}):\n"
    text += "".join(f"    {name} += out[0]\n" for name in NAMES)
    text += f"    return all_helpers(out[0]), {' + '.join(NAMES)}\n"
    count = len(NAMES)
    (tmp_path / "names.py").write_text(text, encoding="utf-8")
    launcher = load(compile_file(tmp_path / "names.py", "--check"))["k"]
    assert launcher(np.array([2]), *range(count)) == (3 * count, sum(range(count)) + 2 * count)

    # Python keeps those with two underscores at each end for itself.
    kernels = [name for name in NAMES[::3] if not (name.startswith("__") and name.endswith("__"))]
    text = "import pyker as pk\n" + "".join(f"@pk.task\ndef {name}(): pass\n" for name in kernels)
    (tmp_path / "names.py").write_text(text, encoding="utf-8")
    assert load(compile_file(tmp_path / "names.py", "--check"))["__all__"] == kernels


@pytest.mark.slow
@pytest.mark.parametrize(
    "stem", ["k" * 1000, "变" * 60, "_" * 119 + "k_" * 200], ids=["ascii", "han", "bars"]
)
def test_names_too_long_for_a_file_serve_and_stay_apart(tmp_path, stem):
    text = "import pyker as pk\n" + "".join(f"def h{stem}{n}(x): return x + {n}\n" for n in (1, 2))
    text += "".join(f"@pk.task\ndef {stem}{n}(x: int): return h{stem}1(x) * h{stem}2({n})\n" for n in (1, 2))
    by_import = vars(import_text(tmp_path / "names.py", text))
    for tasks in by_import, load(compile_file(tmp_path / "names.py")):
        assert (tasks[stem + "1"](4), tasks[stem + "2"](4)) == (15, 20)


@pytest.mark.parametrize(
    "size",
    ["a.size  # */ ??/ \\", " a.size\n", "(a.size +\n 0)", "a.size + 0 * ('\"' == '%s')"],
)
def test_a_bind_string_means_the_same_in_a_package(tmp_path, size):
    text = f"{IMPORTS}@kernel\n@bind('global_work_size', {size!r})\ndef k(a):\n"
    text += "    a[clrt.get_global_id(0)] = 1\n"
    by_import = import_text(tmp_path / "k.py", text).k
    for fill in by_import, load(compile_file(tmp_path / "k.py", "--dtype", "float32"))["k"]:
        a = np.zeros(5, np.float32)
        fill(a)
        assert a.tolist() == [1] * 5


@pytest.mark.parametrize("size", ["1) + (2", "a.size\0", "a.size; 1", "a.size\\", "a.size\n1", "'", ""])
def test_a_bind_string_that_is_no_expression_is_refused(tmp_path, size):
    text = f"{IMPORTS}@kernel\n@bind('global_work_size', {size!r})\ndef k(a): a[0] = 1\n"
    with pytest.raises(ValueError, match="is not a Python expression"):
        import_text(tmp_path / "k.py", text)
    status, _, errors = run_command("compile", tmp_path / "k.py")
    assert status == 1
    assert "k.py:4:" in errors


def test_compiling_runs_nothing(tmp_path):
    mark = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (tmp_path / "other.py").write_text(f"{mark}\nSCALE = 2\n")
    start = f"{IMPORTS}from other import SCALE\n{mark}\nclass C:\n    {mark}\ndef marked():\n    {mark}\n"
    for status, size, parameter in [
        (0, "'a.size'", "n=1"),
        (1, repr(mark), "n=1"),
        (1, "marked()", "n=1"),
        (1, "'a.size'", f"n={mark}"),
    ]:
        kernel = f"@kernel\n@bind('global_work_size', {size})\ndef k(a, {parameter}): a[0] = SCALE\n"
        (tmp_path / "k.py").write_text(start + kernel)
        assert run_command("compile", tmp_path / "k.py", "--dtype", "float32")[0] == status
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.py", "k_cl", "other.py"]


SAVED = '''# Größe
import pyker as pk

@pk.task
def k(n: int):
    """Größe."""
    if n:
        return 2 * \\
            n
'''
AS_SAVED = {
    "Windows": SAVED.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": SAVED.replace("\n", "\r").encode(),
    "code page": SAVED.replace("# Größe", "# -*- coding: cp1252 -*-").encode("cp1252"),
    "cp65001": SAVED.replace("# Größe", "# coding: cp65001").encode(),
    "tabs": SAVED.replace("    ", "\t").rstrip().encode(),
    "stray blanks": SAVED.replace(":\n", ":  \n").replace("\n\n", "\n\f\n").encode() + b"   \n\t",
}


@pytest.mark.parametrize("editor", AS_SAVED)
def test_a_file_as_an_editor_saves_it(tmp_path, monkeypatch, editor):
    (tmp_path / "saved.py").write_bytes(AS_SAVED[editor])
    monkeypatch.syspath_prepend(tmp_path)
    by_import = __import__("saved").k
    del sys.modules["saved"]
    for k in by_import, load(compile_file(tmp_path / "saved.py"))["k"]:
        assert (k(4), k.__doc__) == (8, "Größe.")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_file_that_python_cannot_read_is_told_to_be_utf_8(tmp_path, encoding):
    (tmp_path / "saved.py").write_bytes(SAVED.encode(encoding))
    status, _, errors = run_command("compile", tmp_path / "saved.py")
    assert status == 1
    assert "UTF-8" in errors


def test_a_backslash_in_shift_jis_is_no_yen_sign(tmp_path):
    text = "# coding: shift_jis\nimport pyker as pk\n@pk.task\ndef k():\n    return '表\\t', 1 + \\\n 2\n"
    (tmp_path / "saved.py").write_bytes(text.encode("shift_jis"))
    assert load(compile_file(tmp_path / "saved.py"))["k"]() == ("表\t", 3)


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        (b"# coding: klingon\n", "unknown encoding: klingon"),
        (b"# coding: rot13\n", "not a text encoding"),
        (b"# coding: ascii\n\n# caf\xe9\n", "on line 3"),
        (b"\xef\xbb\xbf# coding: latin-1\n", "encoding problem"),
    ],
)
def test_a_module_that_does_not_decode_is_named(tmp_path, start, reason):
    (tmp_path / "other.py").write_bytes(start)
    (tmp_path / "saved.py").write_text("import other\n" + SAVED, encoding="utf-8")
    status, _, errors = run_command("compile", tmp_path / "saved.py")
    assert status == 1 and "other.py" in errors and reason in errors


def test_a_kernel_whose_file_does_not_decode_says_so(tmp_path):
    (tmp_path / "saved.py").write_bytes(SAVED.encode() + b"# caf\xe9\n")
    names = {}
    exec(compile(SAVED, str(tmp_path / "saved.py"), "exec"), names)
    with pytest.raises(pk.CompileError, match=r"cannot decode .*saved\.py.* 0xe9"):
        names["k"](1)
