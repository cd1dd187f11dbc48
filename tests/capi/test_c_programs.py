"""C programs that are built against the installed CMake package, with the launchers of `--emit c`."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyker as pk
import pytest

pytestmark = pytest.mark.opencl

ROOT = Path(__file__).parents[2]
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
IMPORTS = "import numpy as np, pyker as pk\nfrom pyker import bind, clrt, kernel, task\n"
MAIN = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define OK(call) if ((call) != PYKER_OK) return fputs(pyker_error_message(), stderr), 1
int main(int count, char** words) {
  pyker_package* p;
  OK(pyker_package_load(words[count - 1], &p));
  %s
  return 0;
}
"""


def run(*command: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def sample(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder in which samples/c is built."""
    folder = tmp_path_factory.mktemp("heat")
    command = folder / "pyker"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pyker "$@"\n')
    command.chmod(0o755)
    flags = " ".join(["-std=c99", *STRICT])
    settings = [f"-Dpyker_DIR={pk.get_cmake_dir()}", f"-DPYKER_COMMAND={command}", f"-DCMAKE_C_FLAGS={flags}"]
    run("cmake", "-G", "Ninja", "-S", ROOT / "samples/c", "-B", folder, *settings)
    run("cmake", "--build", folder)
    return folder


@pytest.fixture(scope="module")
def library(sample: Path) -> Path:
    (path,) = re.findall(r"libpyker\.so\.1 => (.+) \(", run("ldd", sample / "heat").stdout)
    return Path(path)


def emit(folder: Path, text: str, *flags: str, name: str = "k.py") -> str:
    """Writes the package `folder / "package"`, and gives the notes."""
    (folder / name).write_text(IMPORTS + text, encoding="utf-8")
    arguments = ["compile", folder / name, "--emit", "c", "-o", folder / "package", *flags]
    return run(sys.executable, "-m", "pyker", *arguments).stderr


def run_in_c(package: Path, library: Path, body: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    (header,) = package.glob("*.h")
    main = package.parent / "main.c"
    main.write_text(f'#include "{header.name}"' + MAIN % body)
    folders = [f"-I{ROOT / 'capi/include'}", f"-I{package}", f"-Wl,-rpath,{library.parent}"]
    program = package.parent / "main"
    run("cc", "-std=c99", *STRICT, *folders, main, header.with_suffix(".c"), library, "-o", program)
    return run(program, package, status=status)


def functions_in(package: Path) -> list[str]:
    (header,) = package.glob("*.h")
    return re.findall(r"^pyker_status (\w+)\(", header.read_text(encoding="utf-8"), re.MULTILINE)


@pytest.mark.slow
def test_the_sample_gives_numpys_answer(sample: Path) -> None:
    heat = np.zeros((33, 48), np.float32)
    heat[:, 0] = np.arange(33) * np.arange(33)[::-1]
    for _ in range(200):
        around = heat[:-2, 1:-1] + heat[2:, 1:-1] + heat[1:-1, :-2] + heat[1:-1, 2:]
        heat[1:-1, 1:-1] += 0.25 * (around - 4 * heat[1:-1, 1:-1])
    lines = run(sample / "heat", sample / "heat_cl", os.environ["PYKER_DEVICE"]).stdout.splitlines()
    assert lines[1] == f"centre: {heat[16, 24]:.6f}"
    assert lines[2] == f"hottest in column 5: {heat[:, 5].max():.6f}, in row {heat[:, 5].argmax()}"
    sweeps, _ = runpy.run_path(str(ROOT / "samples/c/heat.py"))["settle"].__wrapped__(heat, 1e-2)
    assert lines[3] == f"settled after {sweeps} sweeps: {heat[16, 24]:.4f}"
    assert lines[4].startswith("IndexError: index ")
    assert re.match(r"  at .*heat\.py:\d+: ", lines[5])


def test_whole_functions_and_tables_need_no_python(tmp_path: Path, library: Path) -> None:
    text = """
import numpy as np
WEIGHTS = np.array([1.0, 10.0, 100.0])
@task
def weight(i: int):
    return WEIGHTS[i]
@pk.jit
def grow(a: pk.float64[:], steps: int, limit: float):
    for step in range(steps, 0, -1):
        if step == 2:
            continue
        a = a * WEIGHTS
        if a.sum() > limit:
            break
    return a[::-1], 6 // steps
@pk.jit
def add(a: pk.float64[:], b: pk.float64[:]):
    a += b
@pk.jit
def ordered(a: pk.float64[:]):
    return np.sort(a)
"""
    assert "ordered has no launcher in C" in emit(tmp_path, text)
    body = r"""
  double data[] = {1, 2, 3}, got[3], one;
  int64_t three = 3, quotient;
  pyker_array *a, *out, *grown;
  pyker_array_wrap_host(data, PYKER_FLOAT64, 1, &three, &a);
  pyker_array_wrap_host(got, PYKER_FLOAT64, 1, &three, &out);
  for (int limit = 1; limit <= 1000000; limit *= 1000000) {
    OK(k_cl_grow(p, a, 3, limit, &grown, &quotient, NULL));
    OK(pyker_array_copy(out, grown));
    printf("%g %g %g %d\n", got[0], got[1], got[2], (int)quotient);
    pyker_array_release(grown);
    if (limit > 1) break;
  }
  if (k_cl_grow(p, a, 0, 1, NULL, NULL, NULL) == PYKER_KERNEL_ERROR) puts(pyker_error_exception());
  if (k_cl_weight(p, 2, &one, NULL) == PYKER_OK) printf("%g\n", one);
  if (k_cl_add(p, a, a, NULL) == PYKER_UNSUPPORTED) puts("shared");
  if (k_cl_add(p, a, out, NULL) == PYKER_OK) printf("%g\n", data[1]);
  pyker_array_release(a);
  pyker_array_release(out);
"""
    lines = run_in_c(tmp_path / "package", library, body).stdout.splitlines()
    assert lines == ["300 20 1 2", "30000 200 1 2", "ZeroDivisionError", "100", "shared", "202"]


def test_the_library_has_its_header_s_functions_and_no_python(sample: Path, library: Path) -> None:
    assert "python" not in re.sub(r"=>.*", "", run("ldd", sample / "heat").stdout).lower()
    declared = re.findall(r"^PYKER_API .*?(\w+)\(", (ROOT / "capi/include/pyker.h").read_text(), re.MULTILINE)
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).stdout.split()
    later = {"pyker_run_function": 2}
    versioned = {f"{name}@@PYKER_{later.get(name, 1)}" for name in declared}
    assert {name for name in exported if not name.startswith("PYKER_")} == versioned
    assert not re.search(r"\b_?Py[A-Z_]", run("nm", "--dynamic", "--undefined-only", library).stdout)


def test_without_a_driver_the_sample_says_what_to_install(sample: Path, tmp_path: Path) -> None:
    variables = {"OCL_ICD_VENDORS": str(tmp_path), "PYKER_CACHE_DIR": str(tmp_path)}
    variables["LD_PRELOAD"] = os.environ.get("PYKER_SANITIZER", "")
    done = subprocess.run(
        [sample / "heat", sample / "heat_cl"], env=variables, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "Install your GPU's OpenCL driver" in done.stderr


def test_names_tell_specialisations_apart_and_each_runs_its_own(tmp_path: Path, library: Path) -> None:
    text = """
@task
def halve(a, b, x):
    b[0] = a[0] / 2
    return x // 2
@task
def halve_float32_int():
    return 7
@task
def rank(a, flag):
    return a.ndim if flag else -1
"""
    ranks = ["rank(int8[:], bool)", "rank(int8[:, :], bool)", "rank(int8[()], bool_)"]
    emit(tmp_path, text, *(f"--signature={each}" for each in ranks))
    assert sorted(name.removeprefix("k_cl_") for name in functions_in(tmp_path / "package")) == [
        *("halve_float32_float", "halve_float32_float32", "halve_float32_int", "halve_float32_int_2"),
        *("halve_float64_float", "halve_float64_float64", "halve_float64_int"),
        *("rank_int8_0d_bool8", "rank_int8_1d_bool", "rank_int8_2d_bool"),
    ]
    body = r"""
  float data[] = {3};
  int64_t one = 1, whole, seven;
  double real;
  pyker_array* a;
  OK(pyker_array_wrap_host(data, PYKER_FLOAT32, 1, &one, &a));
  OK(k_cl_halve_float32_int_2(p, a, a, -5, &whole, NULL));
  OK(k_cl_halve_float32_float(p, a, a, 1e300, &real, NULL));
  OK(k_cl_halve_float32_float(p, a, a, 0, NULL, NULL));
  OK(k_cl_halve_float32_int(p, &seven, NULL));
  printf("%d %g %g %d", (int)whole, real, data[0], (int)seven);
  if (k_cl_halve_float64_int(p, a, a, 1, NULL, NULL) == PYKER_WRONG_TYPE) puts(pyker_error_message());"""
    refusal = "'a' of k_cl_halve_float64_int() must be float64[:], not float32[:]\n"
    assert run_in_c(tmp_path / "package", library, body).stdout == "-3 5e+299 0.375 7" + refusal


def test_any_name_and_docstring_compiles_as_c_and_as_cpp(tmp_path: Path, library: Path) -> None:
    names = "int, int_, register, this, package, options, arguments, results, status, result, NULL, errno, I"
    names += ", int64_t, pyker_run_task, _, __x, _1, größe, linux, INT8_MAX"
    parameters = ", ".join(f"{name}: pk.int64" for name in names.split(", "))
    text = rf'''
@task
def größe({parameters}):
    """*/ #error out /* ??/
    \\
    /*/ \0 \r \u202e \ud800 *\\
    / the end \\"""
    return {names.replace(",", " +")}
@task
def _():
    pass
@task
def {"long" * 1100}():
    return 1
'''
    emit(tmp_path, text, name='1 "odd*??-.py')
    package = tmp_path / "package"
    expected = [f"kernels1_odd_cl_{name}" for name in ("gru00f6u00dfe", "kernel", "long" * 1100)]
    assert functions_in(package) == expected
    numbers = ", ".join(str(1 << place) for place in range(21))
    body = f"""
  int64_t x;
  OK({expected[0]}(p, {numbers}, &x, NULL));
  printf("%d", (int)x);"""
    assert run_in_c(package, library, body).stdout == str(2**21 - 1)
    headers = [f"-include{name}" for name in ("errno.h", "complex.h", "stdio.h")]
    for compiler in ["cc", "-std=gnu17"], ["c++", "-xc++", "-std=c++11"]:
        header = package / "kernels1_odd_cl.h"
        run(*compiler, *STRICT, *headers, f"-I{ROOT / 'capi/include'}", "-fsyntax-only", header)


def test_scalars_and_results_keep_their_types(tmp_path: Path, library: Path) -> None:
    text = """
@task
def echo(a: bool, b: pk.int8, c: pk.uint64, d: pk.float16, e: pk.float32):
    return a, (b, c), d, e
@task
def mixed(n: int):
    if n > 0:
        return np.float32(0.5), n
    return 0.1, 2.5
"""
    emit(tmp_path, text)
    body = r"""
  bool a; int8_t b; uint64_t c; double d; float e; pyker_value v;
  OK(k_cl_echo(p, true, -128, UINT64_MAX, 0.1, 0.1F, &a, &b, &c, &d, &e, NULL));
  printf("%d %d %llu %.17g %.9g\n", a, b, (unsigned long long)c, d, e);
  OK(k_cl_mixed(p, 3, &d, &v, NULL));
  printf("%g %d %d\n", d, v.dtype == PYKER_INT64, (int)v.as.integer);
  OK(k_cl_mixed(p, 0, &d, &v, NULL));
  printf("%.17g %d %g\n", d, v.dtype == PYKER_FLOAT64, v.as.real);"""
    assert run_in_c(tmp_path / "package", library, body).stdout.splitlines() == [
        f"1 -128 {2**64 - 1} {np.float16(0.1):.17g} {np.float32(0.1):.9g}",
        "0.5 1 3",
        f"{0.1:.17g} 1 2.5",
    ]


@pytest.mark.slow
def test_print_writes_what_python_would(
    tmp_path: Path, library: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    text = """
@kernel
@bind('global_work_size', 'a.size')
def show(a: pk.float64[:]):
    i = clrt.get_global_id(0)
    x, n = a[i], 9 - i**3
    print(x, np.float32(x), float(x), x > 1, None, np.uint64(i) - np.uint64(1), sep='|', end=' é ')
    print(f'{x} {np.float32(x)} {x:.3f} {x:012.2e} {x:g} {x:9.0g} {n:d} {n:06d} {n:7.1f} {i > 2} {i > 2:2d}')
    print()
"""
    edges = [
        0,
        -0.0,
        np.inf,
        -np.inf,
        np.nan,
        -np.nan,
        1e-4,
        9e-5,
        999_999,
        1e6,
        1e15,
        1e16,
        0.1,
        2.5,
        5e-324,
    ]
    random = np.random.default_rng(0)
    values = np.concatenate([edges, random.normal(size=200) * 10.0 ** random.integers(-8, 20, 200)])
    emit(tmp_path, text)
    runpy.run_path(str(tmp_path / "package/__init__.py"))["show"](values)
    bits = ", ".join(f"{each}U" for each in values.view(np.uint64))
    body = f"""
  uint64_t bits[] = {{{bits}}};
  int64_t length = {len(values)};
  pyker_array* a;
  OK(pyker_array_wrap_host(bits, PYKER_FLOAT64, 1, &length, &a));
  OK(k_cl_show(p, a, NULL));"""
    expected = capsys.readouterr().out.splitlines()
    assert len(expected) == 2 * len(values)
    assert run_in_c(tmp_path / "package", library, body).stdout.splitlines() == expected


def test_what_needs_python_gets_a_note_and_no_launcher(tmp_path: Path) -> None:
    cases = {
        "print(a)": "prints an array or a vector",
        "print((1, a[0]))": "prints a tuple",
        "print(a[0] * 1j)": "prints a complex number",
        "print(f'{a[0]!r}')": "prints a field with !r",
        "print(f'{a[0]:>8,}')": "prints a field with the format '>8,'",
        "print(f'{a[0]:.{len(a)}f}')": "prints a field whose format is computed",
        "return a.copy()": "returns an array or a vector",
        "return 'text'": "returns a string",
        "return a[0], None": "returns a tuple that holds None",
        "if a[0]: return 1, 2\n    return 3": "returns a count of numbers that varies",
    }
    text = "".join(f"@task\ndef t{k}(a: pk.float32[:]):\n    {body}\n" for k, body in enumerate(cases))
    notes = emit(tmp_path, text)
    for k, reason in enumerate(cases.values()):
        assert f"t{k}(a: float32[:]) has no launcher in C: it {reason}," in notes
    assert functions_in(tmp_path / "package") == []


def test_an_error_that_nobody_saw_is_printed_at_exit(tmp_path: Path, library: Path) -> None:
    emit(tmp_path, "@task\ndef poke(a: pk.int8[:]):\n    a[5] = 1\n")
    body = """
  int64_t one = 1;
  pyker_array* a;
  OK(pyker_array_allocate(NULL, PYKER_INT8, 1, &one, 0, &a));
  OK(k_cl_poke(p, a, NULL));
  printf("still buffered");"""
    done = run_in_c(tmp_path / "package", library, body, status=1)
    assert "IndexError: index 5" in done.stderr and done.stdout == "still buffered"


def test_the_launchers_are_replaced_but_a_user_s_c_files_are_not(tmp_path: Path) -> None:
    text = "@task\ndef one():\n    return 1\n"
    package = tmp_path / "package"
    again = [sys.executable, "-m", "pyker", "compile", tmp_path / "k.py", "-o", package]
    emit(tmp_path, text)
    with_c = {path.name: path.read_bytes() for path in package.rglob("*.*")}
    for name, contents in ("copy.c", with_c["k_cl.c"]), ("k_cl.h", b"/* Mine. */"):
        (package / name).write_bytes(contents)
        assert f"it holds {name}" in subprocess.run(again, capture_output=True, text=True).stderr
        (package / name).unlink()
    run(*again)
    del with_c["k_cl.c"], with_c["k_cl.h"]
    without_c = {path.name: path.read_bytes() for path in package.rglob("*.*")}
    for files in with_c, without_c:
        files["__init__.py"] = files["__init__.py"].partition(b"# Checksum")[0]
    assert without_c == with_c
