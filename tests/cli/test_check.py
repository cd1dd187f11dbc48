"""`pyker compile --check`, and what both of Clang's commands say without it."""

import re
import shlex
from pathlib import Path

import pyker as pk
import pytest
from helpers import ADD_SCRIPT, NO_OPENCL, output_of, run_python
from oclgrind import run_under_oclgrind

EXPECTED = Path(__file__).parent.parent / "codegen" / "expected"
CLANG_PROGRAM = Path(pk._native.__file__).with_name("pyker-clang")
CHECK = ("-m", "pyker", "compile", "--check")
LOOP = """
@pk.offload
def total(a):
    s = 0.0
    for i in pk.prange(len(a)):
        s += a[i]
    return s
"""


def with_clang_program(folder: Path, script: str | None) -> Path:
    """A copy of pyker in which `script` stands for Clang's program. Returns its PYTHONPATH."""
    package = folder / "site" / "pyker"
    package.mkdir(parents=True)
    for path in CLANG_PROGRAM.parent.iterdir():
        if path != CLANG_PROGRAM:
            (package / path.name).symlink_to(path)
    if script is not None:
        (package / CLANG_PROGRAM.name).write_text(f"#!/bin/sh\n{script}\n")
        (package / CLANG_PROGRAM.name).chmod(0o755)
    (folder / "k.py").write_text(ADD_SCRIPT)
    return package.parent


@pytest.mark.slow
@pytest.mark.parametrize("expected", sorted(EXPECTED.glob("*.cl")), ids=lambda path: path.stem)
def test_every_expected_file_is_opencl_c_1_2(tmp_path: Path, expected: Path) -> None:
    said = output_of(
        EXPECTED, *CHECK, f"{expected.stem}.py", "--dtype", "float32", "-o", tmp_path, **NO_OPENCL
    )
    both = expected.read_bytes() + (EXPECTED / "tuned" / expected.name).read_bytes()
    count = len(re.findall(rb"^(?:__)?kernel\b", both, re.MULTILINE))
    assert count > 1 and said.endswith(f"checked {count} entry points as OpenCL C 1.2")


def test_doubles_and_loops_are_checked(tmp_path: Path) -> None:
    (tmp_path / "k.py").write_text(ADD_SCRIPT + LOOP)
    said = output_of(tmp_path, *CHECK, "k.py")
    texts = [path.read_text() for path in (tmp_path / "k_cl").rglob("*.cl")]
    count = len(re.findall(r"^(?:__)?kernel\b", "".join(texts), re.MULTILINE))
    assert len(texts) == 4 and f"checked {count} entry points" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "error"),
    [
        ("s/^#ifdef PYKER_WITH_add_gpu$/&\\nint f() { return lost; }/", "undeclared identifier 'lost'"),
        ("1i int f() { return work_group_all(1); }", "work_group_all"),
        ("1i double f(double x) { return x; }", "cl_khr_fp64"),
        ("1i global int* f(global float* x) { return x; }", "incompatible pointer types"),
        ("s/ add_gpu(/ other(/", "the entry point add_gpu is missing"),
    ],
)
def test_faulty_output_is_reported_and_not_written(tmp_path: Path, damage: str, error: str) -> None:
    site = with_clang_program(tmp_path, f'sed {shlex.quote(damage)} | {shlex.quote(str(CLANG_PROGRAM))} "$@"')
    done = run_python(tmp_path, *CHECK, "k.py", "--dtype", "float32", PYTHONPATH=site)
    assert done.returncode == 1 and error in done.stderr and "add.cl:" in done.stderr
    assert not (tmp_path / "k_cl").exists()


@pytest.mark.parametrize("script", [None, "echo 'libclang-cpp.so: cannot open' >&2; exit 127"])
def test_without_clang_both_commands_say_what_to_install(tmp_path: Path, script: str | None) -> None:
    site = with_clang_program(tmp_path, script)
    (tmp_path / "old.cl").write_text("kernel void f() {}")
    for command in ("compile", "--check", "k.py"), ("import", "old.cl"):
        done = run_python(tmp_path, "-m", "pyker", *command, PYTHONPATH=site)
        assert done.returncode == 1 and "apt-get install libclang-dev" in done.stderr
    assert not list(tmp_path.glob("*_cl*"))


def test_a_crash_of_clang_is_an_error(tmp_path: Path) -> None:
    done = run_python(tmp_path, *CHECK, "k.py", PYTHONPATH=with_clang_program(tmp_path, "kill -KILL $$"))
    assert done.returncode == 1 and "stopped by signal 9" in done.stderr


def test_a_preloaded_llvm_is_kept_away_from_clang(tmp_path: Path) -> None:
    (tmp_path / "k.py").write_text(ADD_SCRIPT)
    run_under_oclgrind(tmp_path, *CHECK, "k.py", "--dtype", "float32")
    assert (tmp_path / "k_cl" / "add.cl").exists()


def test_ir_cannot_be_checked(tmp_path: Path) -> None:
    done = run_python(tmp_path, *CHECK, "k.py", "--emit", "ir")
    assert done.returncode == 2 and "takes no --check" in done.stderr
