"""`python -m pyker`, and the packages that it writes, on a real OpenCL device."""

import cmath
import importlib.util
import inspect
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyker as pk
import pytest

HERE = Path(__file__).parent
IMPORTS = "import math, numpy as np, pyker as pk\nfrom pyker import kernel, bind, clrt\n"
SUM = """
@kernel
@bind('global_work_size', 'a.size')
@bind('local_work_size', 1)
def sum(a, b, ret):
    i = clrt.get_global_id(0)
    ret[i] = a[i] + b[i]
"""


def pyker(*arguments, **variables):
    command = [sys.executable, "-m", "pyker", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


def load(folder):
    spec = importlib.util.spec_from_file_location(folder.name, folder / "__init__.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compile_text(folder, text, *flags, name="k.py"):
    (folder / name).write_text(IMPORTS + text, encoding="utf-8")
    done = pyker("compile", folder / name, "-o", folder / "package", *flags)
    assert done.returncode == 0, done.stderr
    (folder / name).unlink()
    return folder / "package"


@pytest.fixture(scope="module")
def sum_package(tmp_path_factory):
    return compile_text(tmp_path_factory.mktemp("sum"), SUM)


@pytest.fixture(scope="module")
def c_host(tmp_path_factory):
    program = tmp_path_factory.mktemp("host") / "manifest_host"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-ljansson", "-lOpenCL"]
    subprocess.run(["cc", HERE / "manifest_host.c", "-o", program, *flags], check=True)
    return lambda *arguments: subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_launchers_run_views_of_both_default_dtypes(sum_package, dtype):
    a, out = np.arange(2002, dtype=dtype), np.zeros(1001, dtype)
    load(sum_package).sum(a[::2], ret=out, b=a[:1001][::-1])
    np.testing.assert_array_equal(out, a[::2] + a[:1001][::-1])


def test_launchers_take_the_launch_keywords(sum_package):
    out = np.zeros(4)
    load(sum_package).sum(np.ones(4), np.ones(4), out, global_work_size=2, global_work_offset=1)
    assert out.tolist() == [0, 2, 2, 0]


def test_launchers_name_the_flags_for_other_types(sum_package):
    with pytest.raises(TypeError, match="--dtype"):
        load(sum_package).sum(*np.zeros((3, 4), np.int32))


def test_launchers_raise_with_the_line_of_the_source(sum_package):
    with pytest.raises(IndexError, match=r" k\.py:9: "):
        load(sum_package).sum(np.ones(4), np.ones(3), np.ones(4))


def test_a_c_program_needs_only_the_manifest(sum_package, c_host):
    done = c_host(sum_package, "sum", 3, 3, 4)
    assert (done.returncode, done.stdout) == (0, "ret: 100 102 104 203\n"), done.stderr


def test_a_c_program_sees_an_index_error(sum_package, c_host):
    done = c_host(sum_package, "sum", 8, 7, 8)
    assert done.returncode == 3, done.stderr
    assert done.stdout.startswith("IndexError: index 7 ") and done.stdout.endswith(" at k.py:9\n")


def test_launchers_keep_parameters_defaults_and_docstring(tmp_path):
    words = 'Says """it""" \\ and\n\t\x00 é {0} "'
    text = f"""
SCALE = 2
@kernel
@bind('global_work_size', 1)
def k(out, /, x=SCALE * 1.0, y: pk.float32 = 0.1, *, low=-math.inf, on=True, n=np.uint8(200)):
    {words!r}
    out[0] = max(low, x + y + n) if on else 0
SCALE = 3
"""
    k = load(compile_text(tmp_path, text, name='a"""\\b.py')).k
    assert inspect.cleandoc(k.__doc__) == inspect.cleandoc(words)
    untyped = [each.replace(annotation=each.empty) for each in inspect.signature(k).parameters.values()]
    assert str(inspect.Signature(untyped)).startswith(
        "(out, /, x=2.0, y=0.1, *, low=-inf, on=True, n=np.uint8(200), "
    )
    out = np.zeros(1, np.float32)
    k(out)
    assert out[0] == 2.0 + np.float32(0.1) + np.uint8(200)


def test_launchers_convert_annotated_scalars(tmp_path):
    k = load(
        compile_text(
            tmp_path, "@kernel\ndef k(out: pk.float64[:], x: pk.float32, n: pk.int8): out[0] = x * n"
        )
    ).k
    out = np.zeros(1)
    k(out, 0.1, np.int64(3), global_work_size=1)
    assert out[0] == np.float32(0.1) * np.int8(3)
    with pytest.raises(OverflowError):
        k(out, 1, 300, global_work_size=1)
    with pytest.raises(TypeError):
        k(out, 1, 2.5, global_work_size=1)


@pytest.mark.slow
def test_any_name_will_do(tmp_path):
    names = ["os", "pyker", "_kernels", "_os", "device", "float", "Float", "größe", "_launch_os"]
    body = "(_launch_os, device: int, _pyker: int): _launch_os[0] = device + _pyker + "
    text = "".join(f"@kernel\ndef {name}{body}{number}\n" for number, name in enumerate(names))
    package = load(compile_text(tmp_path, text, "--dtype", "int32"))
    assert package.__all__ == names
    for number, name in enumerate(names):
        out = np.zeros(1, np.int32)
        getattr(package, name)(out, device=10, _pyker=100, global_work_size=1)
        assert out[0] == 110 + number


@pytest.mark.parametrize("module", ["pyker", "pyker.clrt", "pyker.atomic", "math", "cmath"])
def test_a_star_import_binds_what_it_binds_in_python(tmp_path, module):
    exported = {}
    exec(f"from {module} import *", exported)
    names = sorted(exported.keys() - {"__builtins__"})
    # Had the import not replaced them, these would all be 77 and the kernel would compile.
    before = "".join(f"{name} = 77\n" for name in names)
    uses = "".join(f"    a[0] = {name}.missing if {name} != 77 else 0\n" for name in names)
    text = f"import pyker as p\n{before}from {module} import *\n@p.kernel\ndef k(a):\n{uses}"
    (tmp_path / "k.py").write_text(text)
    errors = pyker("compile", tmp_path / "k.py").stderr
    assert [name for name in names if f" {name}.missing" not in errors] == []


def test_a_star_import_binds_nothing_else(tmp_path):
    modules = [pk, pk.clrt, pk.atomic, math, cmath]
    everything = {name for module in modules for name in dir(module) if name[0] != "_"}
    # Newer Pythons have these.
    everything -= {"fma", "sumprod"}
    for module in modules:
        names = sorted(everything - set(getattr(module, "__all__", dir(module))))
        before = "".join(f"{name} = 77\n" for name in names)
        uses = "".join(f"    a[0] = {name} + 1\n" for name in names)
        text = f"import pyker as p\n{before}from {module.__name__} import *\n@p.kernel\ndef k(a):\n{uses}"
        (tmp_path / "k.py").write_text(text)
        done = pyker("compile", tmp_path / "k.py", "--emit", "ir", "--dtype", "int8")
        assert done.returncode == 0, done.stderr
        assert done.stdout.count("78") == len(names)


def test_numpys_star_import_replaces_pykers_names_but_not_dataclass(tmp_path):
    names = sorted(set(np.__all__) & {*pk.__all__, *pk.clrt.__all__, *pk.atomic.__all__} - {"nan"})
    imports = "".join(
        f"from {module} import *\n" for module in ["pyker", "pyker.clrt", "pyker.atomic", "numpy"]
    )
    uses = "".join(f"    a[0] = {name} is not np.{name} and missing_{name}\n" for name in names)
    holder = "@dataclass\nclass P:\n    x: int\n"
    compile_text(
        tmp_path, f"from dataclasses import dataclass\n{imports}{holder}@kernel\ndef k(a):\n{uses}    P(1)"
    )


@pytest.mark.parametrize(("second", "error"), [('"l->l"', "no signature of 'f' takes"), ("(float,)", "")])
def test_signatures_are_read_as_by_import(tmp_path, second, error):
    text = f'@pk.vectorize(["f4(float32)", {second}])\ndef f(x): return x\n@kernel\ndef k(a): a[0] = f(a[0])'
    (tmp_path / "k.py").write_text(IMPORTS + text)
    assert pyker("compile", tmp_path / "k.py", "--emit", "ir", "--dtype", "float32").returncode == 0
    done = pyker("compile", tmp_path / "k.py", "--emit", "ir", "--dtype", "float64")
    assert (done.returncode, error in done.stderr) == (bool(error), True)


def test_a_stored_version_1_package_still_runs(c_host):
    package = load(HERE / "stored_v1")
    a, out = np.arange(1000, dtype=np.float32), np.zeros(1000, np.float32)
    package.sum(a, a[::-1], out)
    np.testing.assert_array_equal(out, 999)
    with pytest.raises(IndexError):
        package.sum(a, a[1:], out)
    image = np.arange(12, dtype=np.float32).reshape(3, 4)
    package.scale(image.T, 0.5)
    np.testing.assert_array_equal(image.ravel(), np.arange(12) * 0.5)
    assert c_host(HERE / "stored_v1", "sum", 2, 2, 2).stdout == "ret: 100 102\n"


def test_devices_lists_opencl_before_the_host():
    listing = pyker("devices").stdout
    assert pk.devices()[0].kind != "host"
    assert pk.devices()[0].name in listing.splitlines()[0] and listing.splitlines()[-1].startswith("host")


def test_cache_counts_and_clears(tmp_path, sum_package):
    cache = {"PYKER_CACHE_DIR": str(tmp_path)}
    assert (
        pyker("cache", **cache).stdout
        == f"folder:  {tmp_path}\nentries: 0\nsize:    0 bytes\nlimit:   512.0 MiB\n"
    )
    call = "import numpy, package; package.sum(*numpy.ones((3, 4)))"
    path = f"import sys; sys.path.append({str(sum_package.parent)!r}); "
    subprocess.run([sys.executable, "-c", path + call], env=os.environ | cache, check=True)
    assert "entries: 1\n" in pyker("cache", **cache).stdout
    assert pyker("cache", "clear", **cache).stdout.startswith("removed 1 entry")
    assert "entries: 0\n" in pyker("cache", **cache).stdout


def test_a_package_without_checksums_is_kept_beside_the_new_one(tmp_path):
    stored = Path(__file__).parent / "stored_v1"
    (tmp_path / "k.py").write_text(IMPORTS + "@pk.task\ndef k(): return 1\n")
    for backup in "k_cl.old", "k_cl.old-2":
        shutil.rmtree(tmp_path / "k_cl", ignore_errors=True)
        shutil.copytree(stored, tmp_path / "k_cl")
        done = pyker("compile", tmp_path / "k.py")
        assert done.returncode == 0 and backup in done.stderr and (tmp_path / "k_cl/k.cl").exists()
        assert (tmp_path / backup / "scale.cl").read_bytes() == (stored / "scale.cl").read_bytes()


def test_a_kernel_whose_items_would_race_still_runs_as_one_item(tmp_path):
    (tmp_path / "k.py").write_text(IMPORTS + "@kernel\ndef k(a: pk.int64[:]):\n    a[0] = 2 * a[0] + 1\n")
    assert pyker("compile", tmp_path / "k.py").returncode == 0
    k, a = load(tmp_path / "k_cl").k, np.array([3])
    k(a, global_work_size=1)
    with pytest.raises(ValueError, match="race"):
        k(a, global_work_size=2)
    assert a[0] == 7
